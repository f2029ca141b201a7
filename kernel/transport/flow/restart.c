// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A host that has lost a flow says so, and silence then means only that the network is down.
 *
 * Anyone can provoke an answer from any host, so an answer proves only that its sender did not know
 * an id at some time. Ids never come back, so that is enough if the time was after the flow began.
 * The echo shows that it was, since nobody without the keys can foresee a tag.
 */
#include "transport/flow/lane.h"

/* Between the answers for the peers and ids of one bucket. */
#define ANSWER_GAP_NS NSEC_PER_MSEC

void sdr_restart_answer(struct sdr_host *host, const struct sdr_origin *from,
			const struct sdr_hdr *provoking, union sdr_wire_header_tag tag)
{
	struct sdr_hdr hdr = {
		.type = SDR_PKT_RESTART, .txn = provoking->txn, .dsn = provoking->flow_id,
	};
	const u32 hash = sdr_crc32c(host->hash_seed, &from->peer, sizeof(from->peer));
	u64 *allowed_ns = &host->restart_ns[(hash ^ provoking->flow_id) % SDR_RESTART_BUCKETS];
	const struct sdr_flow_key key = { from->local, from->peer };
	const u64 now_ns = sdr_now_ns();
	struct sdr_wire_hdr wire = {};

	if ((!sdr_type_is_numbered(provoking->type) && provoking->type != SDR_PKT_NOTICE) ||
	    now_ns < READ_ONCE(*allowed_ns) || sdr_flow_find(host, provoking->flow_id))
		return;
	WRITE_ONCE(*allowed_ns, now_ns + ANSWER_GAP_NS);
	wire.prefix.body_tag.echo.tag = tag;
	wire.prefix.body_tag.echo.lane = provoking->lane;
	wire.prefix.body_tag.echo.type = provoking->type;
	/* The path that the packet came by is the likeliest to work. */
	if (sdr_loose_seal_restart(host, from, &wire, &hdr))
		sdr_drv_send_control(host, NULL, &key,
				     provoking->path % READ_ONCE(host->config->paths), (u8 *)&wire,
				     sizeof(wire));
}

static bool echoes_flow(struct sdr_flow *flow, const struct sdr_wire_prefix *restart)
{
	const __le64 tag = restart->body_tag.echo.tag.mac;
	struct sdr_history *history;
	const struct sdr_sent *sent;
	struct sdr_sender *sender;
	bool echoed;

	if (restart->body_tag.echo.type == SDR_PKT_NOTICE)
		return tag && tag == READ_ONCE(flow->notices.tag);
	if (restart->body_tag.echo.lane >= sdr_flow_nr_lanes(flow))
		return false;
	sender = &flow->lanes[restart->body_tag.echo.lane]->sender;
	history = &sender->recovery.history;
	spin_lock(&sender->lock);
	sent = sdr_history_flying(history,
				  sdr_seq_expand(be32_to_cpu(restart->txn), history->next_txn));
	echoed = sent && sent->tag == tag;
	spin_unlock(&sender->lock);
	return echoed;
}

enum sdr_drop sdr_restart_receive(struct sdr_host *host, const struct sdr_origin *from,
				  const struct sdr_wire_hdr *restart)
{
	enum sdr_drop drop = SDR_DROP_NO_FLOW;
	struct sdr_flow *flow;

	spin_lock(&host->lock);
	list_for_each_entry(flow, sdr_address_bucket(host, &from->local, &from->peer), by_address) {
		if (sdr_flow_is_up(flow) && sdr_flow_joins(flow, from) &&
		    sdr_short_id(flow->peer_id) == be32_to_cpu(restart->prefix.dsn) &&
		    echoes_flow(flow, &restart->prefix)) {
			sdr_flow_kill(flow);
			drop = SDR_DROP_NONE;
		}
	}
	spin_unlock(&host->lock);
	return drop;
}
