// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/flow.h"

static void get_paths(const struct sdr_flow *flow, struct sdr_flow_info *info)
{
	const struct sdr_paths *paths = &flow->paths;
	u32 i;

	info->nr_paths = paths->count;
	for (i = 0; i < paths->count; i++) {
		const struct sdr_path *path = &paths->path[i];

		info->paths[i] = (struct sdr_path_info){
			.rtt_ns = flow->est.path[i].rtt_ns,
			.queue_ns = flow->est.path[i].queue_ns,
			.sent_packets = path->sent_packets,
			.lost_packets = path->lost_packets,
			.entropy = path->entropy,
			.usable = path->usable,
		};
	}
}

void sdr_flow_get_info(struct sdr_flow *flow, struct sdr_flow_info *info)
{
	const struct sdr_plan *plan = &flow->coding.policy.plan;

	memset(info, 0, sizeof(*info));
	info->key = flow->key;
	info->id = flow->id;
	info->held_bytes = atomic64_read(&flow->held_bytes);

	spin_lock(&flow->lock);
	info->rtt_ns = flow->est.srtt_ns;
	info->min_rtt_ns = flow->est.base.ns;
	info->jitter_ns = flow->est.deviation_ns;
	info->rate_bps = flow->peer_id ? 8 * sdr_cc_rate(&flow->cc) : 0;
	info->window_bytes = flow->cc.window_bytes;
	info->inflight_bytes = flow->books.inflight_bytes;
	info->peer_free_bytes = flow->books.peer_free_bytes;
	info->controller = flow->peer_id ? sdr_cc_name(&flow->cc) : "none";
	info->loss_ppm = flow->coding.loss.ppm;
	info->burst_x16 = flow->coding.loss.burst_x16;
	info->max_packet = flow->mtu.packet_bytes;
	info->qps = flow->nr_sources;
	info->code = plan->code;
	if (plan->code != SDR_CODE_NONE) {
		info->k = plan->k;
		info->m = plan->m;
	}
	info->limit = flow->limit;
	get_paths(flow, info);
	spin_unlock(&flow->lock);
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
