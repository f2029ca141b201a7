// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Making and freeing lanes, and their control packets. */
#include "transport/flow/lane.h"

static struct sdr_lane *lane_open(struct sdr_flow *flow, u32 index)
{
	const u64 first = sdr_first_number(flow->id);
	struct sdr_lane *lane = sdr_alloc_charged(sizeof(*lane));

	if (!lane)
		return NULL;
	memset(lane, 0, sizeof(*lane));
	lane->flow = flow;
	lane->index = index;
	spin_lock_init(&lane->incoming.lock);
	spin_lock_init(&lane->outgoing.lock);
	atomic64_set(&lane->control_number, first - 1);

	spin_lock_init(&lane->receiver.lock);
	lane->receiver.ack_ns = SDR_NEVER;
	lane->receiver.pool_ns = SDR_NEVER;
	sdr_decoder_init(&lane->decoder, &flow->usage.pool_bytes, &flow->host->totals->held_bytes);

	spin_lock_init(&lane->sender.lock);
	lane->sender.timer_ns = SDR_NEVER;
	INIT_LIST_HEAD(&lane->sender.ready);
	INIT_LIST_HEAD(&lane->sender.reporting);
	INIT_LIST_HEAD(&lane->sender.guest.link);
	sdr_recovery_init(&lane->sender.recovery, first);
	lane->runner.fill.outlook.flow = flow;
	lane->runner.fill.lane = lane;
	lane->runner.fill.next_dsn = first;

	lane->link = sdr_drv_link_open(flow->host, lane, &flow->key);
	if (!lane->link) {
		sdr_free(lane);
		return NULL;
	}
	sdr_quantum_use(sizeof(*lane));
	return lane;
}

void sdr_lane_establish(struct sdr_lane *lane, u64 peer_id, u64 now_ns)
{
	struct sdr_flow *flow = lane->flow;

	sdr_arrivals_init(&lane->receiver.arrivals, sdr_first_number(peer_id), &flow->usage.gaps);
	lane->receiver.replay.top_txn = sdr_first_number(peer_id);
	lane->receiver.replay.top_control = sdr_first_number(peer_id);
	sdr_paths_init(&lane->sender.paths, flow->congestion.ports, now_ns);
	sdr_coding_init(&lane->runner.coding, sdr_first_number(flow->id), now_ns);
}

bool sdr_flow_add_lanes(struct sdr_flow *flow, u32 count)
{
	lockdep_assert_held(&flow->lock);
	while (flow->nr_lanes < count) {
		struct sdr_lane *lane = flow->closed ? NULL : lane_open(flow, flow->nr_lanes);

		if (!lane)
			return false;
		if (flow->peer_id)
			sdr_lane_establish(lane, flow->peer_id, sdr_now_ns());
		atomic64_add(1, &flow->refs);
		flow->lanes[lane->index] = lane;
		/* Pairs with the acquire in sdr_flow_nr_lanes(). */
		smp_store_release(&flow->nr_lanes, lane->index + 1);
	}
	return true;
}

bool sdr_lane_free(struct sdr_lane *lane)
{
	struct sdr_flow *flow = lane->flow;

	sdr_coding_fini(&lane->runner.coding);
	if (!sdr_history_fini(&lane->sender.recovery.history) || !sdr_slices_fini(lane) ||
	    !sdr_arrivals_fini(&lane->receiver.arrivals) || !sdr_decoder_fini(&lane->decoder) ||
	    (!lane->index && !sdr_notices_fini(&flow->notices)))
		return false;
	memzero_explicit(lane->incoming.keys, sizeof(lane->incoming.keys));
	memzero_explicit(lane->outgoing.keys, sizeof(lane->outgoing.keys));
	memzero_explicit(&lane->runner.fill.seals, sizeof(lane->runner.fill.seals));
	sdr_free(lane);

	if (atomic64_dec_and_test(&flow->refs)) {
		atomic64_add(-(s64)flow->congestion.counted_bytes, &flow->host->flight_bytes);
		sdr_free(flow);
	}
	return true;
}

bool sdr_lane_begin_control(struct sdr_lane *lane, struct sdr_seal *seal, u64 *number)
{
	const struct sdr_secret *secret;

	if (!sdr_host_secret(lane->flow->host, lane->flow->sealed, &secret))
		return false;
	*number = atomic64_add_return(1, &lane->control_number);
	sdr_flow_outgoing_seal(lane, secret, SDR_SPACE_CONTROL, *number, seal);
	return sdr_seal_hold(seal);
}

bool sdr_lane_seal_control(struct sdr_lane *lane, struct sdr_seal *seal, u64 number, u8 type,
			   u8 *packet, u32 len)
{
	struct sdr_hdr hdr = {
		.type = type,
		.lane = lane->index,
		.flow_id = sdr_short_id(lane->flow->peer_id),
		.txn = number,
		.body_len = len - SDR_HDR_BYTES,
	};
	const bool sealed = sdr_seal_packet(seal, number, packet, &hdr);

	sdr_seal_release(seal);
	return sealed;
}

bool sdr_lane_send_from(struct sdr_lane *lane, u8 type, u16 entropy, u8 *packet, u32 len)
{
	struct sdr_flow *flow = lane->flow;
	struct sdr_seal seal;
	u64 number;

	if (!sdr_lane_begin_control(lane, &seal, &number) ||
	    !sdr_lane_seal_control(lane, &seal, number, type, packet, len)) {
		sdr_count(flow->host, SDR_CNT_XMIT_DISCARDS, 1);
		return false;
	}
	sdr_drv_send_control(flow->host, lane->link, &flow->key, entropy, packet, len);
	return true;
}

/* A lane that only receives knows nothing of the paths, so all go by the first lane's. */
u16 sdr_lane_control_entropy(struct sdr_lane *lane)
{
	const struct sdr_paths *paths = &lane->flow->lanes[0]->sender.paths;
	const u32 path = sdr_path_after(READ_ONCE(paths->usable), READ_ONCE(lane->control_turn));

	WRITE_ONCE(lane->control_turn, path);
	return sdr_paths_entropy(paths, path);
}

bool sdr_lane_send_control(struct sdr_lane *lane, u8 type, u8 *packet, u32 len)
{
	return sdr_lane_send_from(lane, type, sdr_lane_control_entropy(lane), packet, len);
}
