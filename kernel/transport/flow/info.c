// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/flow/lane.h"

static void add_totals(const struct sdr_lane *lane, struct sdr_flow_info *info)
{
	const struct sdr_sender *sender = &lane->sender;
	const struct sdr_sent_totals *sent = &sender->recovery.totals;
	u64 *limited_ns = info->lanes[lane->index].limited_ns;
	u32 i;

	info->sent.bytes += sent->bytes;
	info->sent.parity_bytes += sent->parity_bytes;
	info->sent.resent_packets += sent->resent_packets;
	info->sent.rebuilt_packets += sent->rebuilt_packets;
	for (i = 0; i < SDR_MAX_PATHS; i++) {
		info->sent_packets += sender->paths.path[i].sent_packets;
		info->lost_packets += sender->paths.path[i].lost_packets;
	}
	memcpy(limited_ns, sender->limited_ns, sizeof(sender->limited_ns));
	limited_ns[sender->held_by] += sdr_now_ns() - lane->runner.last_step_ns;
}

/* The first lane stands for all in what they decide alike. */
static void add_lane(struct sdr_lane *lane, struct sdr_flow_info *info)
{
	struct sdr_sender *sender = &lane->sender;
	const struct sdr_paths *paths = &sender->paths;
	u32 i;

	spin_lock(&sender->lock);
	if (!lane->index) {
		info->loss_ppm = sender->shown.loss.ppm;
		info->burst_x16 = sender->shown.loss.burst_x16;
		info->nr_paths = paths->count;
	}
	if (sender->shown.code > info->code) {
		info->code = sender->shown.code;
		info->k = sender->shown.k;
		info->m = sender->shown.m;
	}
	info->limit = max_t(u32, info->limit, sender->limit);
	info->backoff = max(info->backoff, sender->recovery.backoff);
	add_totals(lane, info);
	for (i = 0; i < paths->count; i++) {
		info->paths[i].sent_packets += paths->path[i].sent_packets;
		info->paths[i].lost_packets += paths->path[i].lost_packets;
		info->paths[i].entropy = sdr_paths_entropy(paths, i);
		if (!lane->index || (lane->index < info->nr_lanes && paths->own & BIT(i)))
			info->paths[i].usable = paths->path[i].usable;
	}
	spin_unlock(&sender->lock);

	spin_lock(&lane->receiver.lock);
	info->received_bytes += lane->receiver.bytes;
	spin_unlock(&lane->receiver.lock);
}

static void add_congestion(const struct sdr_congestion *cong, struct sdr_flow_info *info)
{
	u32 i;

	info->rtt_ns = cong->est.srtt_ns;
	/* The base is of full packets alone, and falls only on several samples. */
	info->min_rtt_ns = min(cong->est.base.ns, cong->est.srtt_ns);
	info->jitter_ns = cong->est.deviation_ns;
	info->rate_bps = 8 * sdr_cc_rate(&cong->cc);
	info->window_bytes = cong->cc.window_bytes;
	info->inflight_bytes = cong->limits.inflight_bytes;
	info->peer_free_bytes = cong->peer_free_bytes;
	info->controller = sdr_cc_name(&cong->cc);
	info->max_packet = cong->mtu.packet_bytes;
	info->limit = SDR_LIMIT_APPLICATION;
	for (i = 0; i < SDR_MAX_PATHS; i++) {
		info->paths[i].rtt_ns = cong->est.path[i].rtt_ns;
		info->paths[i].queue_ns = cong->est.path[i].queue_ns;
	}
}

void sdr_flow_get_info(struct sdr_flow *flow, struct sdr_flow_info *info)
{
	u32 i, nr_lanes = 0;

	memset(info, 0, sizeof(*info));
	info->key = flow->key;
	info->id = flow->id;
	info->held_bytes = atomic64_read(&flow->usage.held_bytes);
	info->controller = "none";
	info->limit = SDR_LIMIT_PAIRING;

	spin_lock(&flow->lock);
	info->qps = flow->nr_sources;
	info->nr_lanes = flow->spread.nr_open;
	if (flow->peer_id) {
		nr_lanes = flow->nr_lanes;
		info->established_ns = flow->established_ns;
		add_congestion(&flow->congestion, info);
	}
	spin_unlock(&flow->lock);

	for (i = 0; i < nr_lanes; i++)
		add_lane(flow->lanes[i], info);
}

struct sdr_flow *sdr_host_next_flow(struct sdr_host *host, u64 after_id)
{
	struct sdr_flow *flow, *next = NULL;
	u32 i;

	for (i = sdr_id_bucket(after_id); i < SDR_FLOW_BUCKETS && !next; i++)
		list_for_each_entry_rcu(flow, &host->by_id[i], by_id, true)
			if (flow->id > after_id && (!next || flow->id < next->id))
				next = flow;
	return next;
}
