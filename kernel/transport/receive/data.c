// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Claiming packets' numbers, and handing their bodies up exactly once.
 *
 * A packet is checked in full, and all memory that it could need is at hand, before its data number
 * is claimed: from then on it will be acknowledged, and must not be lost.
 */
#include "transport/flow/lane.h"

#define MAX_PUT_OFF_NS NSEC_PER_MSEC

/* Takes the receiver's lock, with room in the next ACK for a run's news. */
static void begin_claims(struct sdr_lane *lane)
	__acquires(&lane->receiver.lock)
{
	spin_lock(&lane->receiver.lock);
	while (unlikely(sdr_arrivals_is_full(&lane->receiver.arrivals))) {
		spin_unlock(&lane->receiver.lock);
		sdr_ack_send(lane);
		spin_lock(&lane->receiver.lock);
	}
}

/* Returns whether an ACK is due at once. */
static __always_inline bool note(struct sdr_rx *rx, const struct sdr_hdr *hdr, u32 count,
				 bool rebuilt)
{
	struct sdr_arrivals *arr = &rx->lane->receiver.arrivals;

	if (unlikely(rx->marked) && !rebuilt)
		arr->ce_packets += count;
	/* All of a run but the last have one length. Slices count as the packet that they make. */
	if (!rebuilt && (hdr->type == SDR_PKT_DATA || hdr->type == SDR_PKT_PARITY))
		rx->lane->receiver.bytes += (count - 1) * (SDR_HDR_BYTES + hdr->body_len) +
					    SDR_HDR_BYTES + hdr[count - 1].body_len;
	return sdr_arrivals_note(arr, hdr, count, rebuilt, rx->now_ns) ||
	       hdr[count - 1].flags & SDR_HDR_ACK_NOW;
}

/* The peer's probe timeout runs from its last packet. So while the two ends answer each other and
 * nothing is missing, each arrival may put the ACK off, up to a bound.
 */
static void delay_ack(struct sdr_lane *lane, u64 now_ns, bool in_order)
{
	const u64 delay_ns = sdr_flow_limit(lane->flow, ack_delay_ns);
	struct sdr_receiver *receiver = &lane->receiver;
	const u64 arrival_ns = receiver->arrival_ns;

	receiver->arrival_ns = now_ns;
	if (receiver->ack_ns == SDR_NEVER)
		receiver->latest_ack_ns = now_ns + max_t(u64, delay_ns, MAX_PUT_OFF_NS);
	else if (!in_order || receiver->ack_ns <= now_ns ||
		 READ_ONCE(lane->sender.recovery.last_sent_ns) < arrival_ns)
		return;
	WRITE_ONCE(receiver->ack_ns, min(now_ns + delay_ns, receiver->latest_ack_ns));
}

static void end_claims(struct sdr_rx *rx, bool noted, bool in_order, bool urgent)
	__releases(&rx->lane->receiver.lock)
{
	struct sdr_receiver *receiver = &rx->lane->receiver;

	if (urgent)
		WRITE_ONCE(receiver->ack_ns, min(receiver->ack_ns, rx->now_ns));
	else if (noted)
		delay_ack(rx->lane, rx->now_ns, in_order);
	spin_unlock(&receiver->lock);
}

/* Packets that already have a drop are left out. A duplicate is dropped, but acknowledged. */
static void claim(struct sdr_rx *rx, const struct sdr_hdr *hdrs, u8 *drops, u32 count, bool rebuilt)
{
	struct sdr_arrivals *arr = &rx->lane->receiver.arrivals;
	bool noted = false, urgent = false;
	u32 i, first = 0;

	begin_claims(rx->lane);
	for (i = 0; i <= count; i++) {
		if (i < count && !drops[i]) {
			drops[i] = sdr_arrivals_claim(arr, hdrs[i].dsn);
			if (likely(!drops[i]) || drops[i] == SDR_DROP_DUPLICATE)
				continue;
		}
		if (i > first) {
			urgent |= note(rx, hdrs + first, i - first, rebuilt);
			noted = true;
		}
		first = i + 1;
	}
	end_claims(rx, noted, false, urgent);
}

/* The usual run is sound, and continues the data numbers. */
static bool claim_all(struct sdr_rx *rx, u32 count)
{
	struct sdr_arrivals *arr = &rx->lane->receiver.arrivals;
	const u32 dsn = rx->hdrs[0].dsn;
	bool claimed;
	u32 i;

	for (i = 0; i < count; i++)
		if (rx->drops[i] || rx->hdrs[i].dsn != dsn + i)
			return false;
	begin_claims(rx->lane);
	claimed = sdr_arrivals_claim_next(arr, dsn, count);
	end_claims(rx, claimed, !arr->gaps.first, claimed && note(rx, rx->hdrs, count, false));
	return claimed;
}

static void deliver(struct sdr_rx *rx, const struct sdr_body *bodies, u32 count)
{
	struct sdr_flow *flow = rx->lane->flow;

	flow->host->upper->deliver(rx, flow->host, flow, bodies, count);
}

void sdr_data_take_run(struct sdr_rx *rx, u32 count)
{
	u32 first, end;

	if (likely(claim_all(rx, count))) {
		deliver(rx, rx->bodies, count);
		return;
	}
	claim(rx, rx->hdrs, rx->drops, count, false);
	for (first = 0; first < count; first = end + 1) {
		for (end = first; end < count && !rx->drops[end]; end++)
			;
		if (end > first)
			deliver(rx, rx->bodies + first, end - first);
		if (end < count)
			sdr_host_drop(rx->lane->flow->host, rx->drops[end]);
	}
}

enum sdr_drop sdr_data_take_one(struct sdr_rx *rx, const struct sdr_hdr *hdr, const u8 *data,
				bool rebuilt)
{
	const struct sdr_body body = { sdr_bytes_at(data), hdr->body_len };
	u8 drop = SDR_DROP_NONE;

	if (!sdr_wire_count_units(body.bytes, body.len))
		return SDR_DROP_MALFORMED;
	if (sdr_reserve_renew(rx) < 0)
		return SDR_DROP_NO_MEMORY;
	claim(rx, hdr, &drop, 1, rebuilt);
	if (!drop)
		deliver(rx, &body, 1);
	return drop;
}

void sdr_data_acknowledge(struct sdr_rx *rx, const struct sdr_hdr *hdr)
{
	begin_claims(rx->lane);
	end_claims(rx, true, false, note(rx, hdr, 1, false));
}
