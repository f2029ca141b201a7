// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sending ACKs, from any CPU. */
#include "transport/flow/lane.h"

#define SPARSE_ACK_NS (10 * NSEC_PER_MSEC)

/* An ACK that cannot be sealed stays due. If its news must make room, it is written and lost. */
static noinline void put_off(struct sdr_lane *lane, u8 *packet, u32 room)
{
	struct sdr_receiver *receiver = &lane->receiver;
	const u64 now_ns = sdr_now_ns();

	spin_lock(&receiver->lock);
	if (room >= SDR_MAX_ACK && sdr_arrivals_is_full(&receiver->arrivals))
		sdr_arrivals_put_ack(&receiver->arrivals, packet + SDR_HDR_BYTES, 0, 0, now_ns);
	WRITE_ONCE(receiver->ack_ns, now_ns + sdr_flow_seal_retry_ns(lane->flow));
	spin_unlock(&receiver->lock);
}

u32 sdr_ack_put(struct sdr_lane *lane, u8 *packet, u32 room)
{
	struct sdr_receiver *receiver = &lane->receiver;
	struct sdr_flow *flow = lane->flow;
	const u32 max_packet =
		min_t(u32, sdr_drv_max_packet(flow->host, &flow->key), SDR_MAX_PACKET);
	const u32 free_kib = sdr_flow_free_kib(flow);
	struct sdr_seal seal __uninitialized;
	u64 now_ns, number;
	u32 len;

	if (unlikely(!sdr_lane_begin_control(lane, &seal, &number))) {
		put_off(lane, packet, room);
		return 0;
	}
	spin_lock(&receiver->lock);
	len = SDR_HDR_BYTES + sdr_arrivals_ack_bytes(&receiver->arrivals);
	if (len > room) {
		spin_unlock(&receiver->lock);
		sdr_seal_release(&seal);
		return 0;
	}
	now_ns = sdr_now_ns();
	sdr_arrivals_put_ack(&receiver->arrivals, packet + SDR_HDR_BYTES, free_kib, max_packet,
			     now_ns);
	WRITE_ONCE(receiver->last_ack_ns, now_ns);
	WRITE_ONCE(receiver->ack_ns, SDR_NEVER);
	if (unlikely(receiver->partials.first))
		sdr_slices_purge(lane, sdr_arrivals_first_missing(&receiver->arrivals));
	spin_unlock(&receiver->lock);

	return sdr_lane_seal_control(lane, &seal, number, SDR_PKT_ACK, packet, len) ? len : 0;
}

/* ACKs that are far apart may answer a peer that hears none of them, because a NAT or a firewall
 * passes path 0 alone. Every other one takes that path.
 */
static u16 ack_entropy(struct sdr_lane *lane, u64 previous_ns)
{
	bool first_path;

	if (likely(READ_ONCE(lane->receiver.last_ack_ns) < previous_ns + SPARSE_ACK_NS))
		return sdr_lane_control_entropy(lane);
	first_path = !READ_ONCE(lane->acked_on_first_path);
	WRITE_ONCE(lane->acked_on_first_path, first_path);
	return first_path ? 0 : sdr_lane_control_entropy(lane);
}

noinline void sdr_ack_send(struct sdr_lane *lane)
{
	const u64 previous_ns = READ_ONCE(lane->receiver.last_ack_ns);
	u8 packet[SDR_MAX_ACK] __uninitialized;
	const u32 len = sdr_ack_put(lane, packet, sizeof(packet));

	if (likely(len))
		sdr_drv_send_control(lane->flow->host, lane->link, &lane->flow->key,
				     ack_entropy(lane, previous_ns), packet, len);
}

bool sdr_ack_send_if_due(struct sdr_lane *lane, u64 now_ns)
{
	if (now_ns < READ_ONCE(lane->receiver.ack_ns) || !sdr_flow_is_up(lane->flow))
		return false;
	sdr_ack_send(lane);
	return true;
}
