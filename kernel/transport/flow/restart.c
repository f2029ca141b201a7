// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A host that has lost a flow says so, and silence then means only that the network is down.
 *
 * The answer names the id that was not found. Ids are random and never come back, so it is true
 * whoever provoked it, and only someone on the path can forge it.
 */
#include "transport/flow/lane.h"

/* Between the answers for the ids of one bucket. */
#define ANSWER_GAP_NS NSEC_PER_MSEC

void sdr_restart_answer(struct sdr_host *host, const struct sdr_origin *from,
			const struct sdr_hdr *provoking)
{
	struct sdr_hdr hdr = { .type = SDR_PKT_RESTART, .flow_id = provoking->flow_id };
	u64 *allowed_ns = &host->restart_ns[hdr.flow_id % SDR_RESTART_BUCKETS];
	const struct sdr_flow_key key = { from->local, from->peer };
	const u64 now_ns = sdr_now_ns();
	u8 packet[SDR_HDR_BYTES];

	if ((!sdr_type_is_numbered(provoking->type) && provoking->type != SDR_PKT_NOTICE) ||
	    now_ns < READ_ONCE(*allowed_ns) || sdr_flow_find(host, hdr.flow_id))
		return;
	WRITE_ONCE(*allowed_ns, now_ns + ANSWER_GAP_NS);
	sdr_wire_seal(packet, &hdr);
	/* The path that the packet came by is the likeliest to work. */
	sdr_drv_send_control(host, NULL, &key, provoking->path % READ_ONCE(host->config->paths),
			     packet, sizeof(packet));
}

enum sdr_drop sdr_restart_receive(struct sdr_host *host, const struct sdr_origin *from, u64 peer_id)
{
	enum sdr_drop drop = SDR_DROP_NO_FLOW;
	struct sdr_flow *flow;

	spin_lock(&host->lock);
	list_for_each_entry(flow, sdr_address_bucket(host, &from->local, &from->peer), by_address) {
		if (!peer_id || READ_ONCE(flow->peer_id) != peer_id || !sdr_flow_joins(flow, from))
			continue;
		spin_lock(&flow->lock);
		WRITE_ONCE(flow->retired, true);
		WRITE_ONCE(flow->dead, true);
		flow->linger_ns = 0;
		sdr_lane_wake(flow->lanes[0]);
		spin_unlock(&flow->lock);
		drop = SDR_DROP_NONE;
	}
	spin_unlock(&host->lock);
	return drop;
}
