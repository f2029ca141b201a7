// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One batch, for one path: built without a lock, recorded as sent, and handed to the driver.
 * It takes parity first, then resends, then reports, then the sources in turn.
 */
#include "transport/flow/lane.h"

/* With this much spare, the last packet takes reports and an ACK before they are due. */
#define PIGGYBACK_BYTES 384
#define TURN_COST 400

static void add_sources(struct sdr_lane *lane)
{
	struct sdr_sender *sender = &lane->sender;
	struct sdr_fill *fill = &lane->runner.fill;
	struct sdr_source *source;
	struct sdr_turn *turn;
	bool more = true;

	while (more && !fill->full) {
		spin_lock(&sender->lock);
		turn = list_first_entry_or_null(&sender->ready, struct sdr_turn, link);
		source = turn ? turn->source : NULL;
		if (turn)
			list_del_init(&turn->link);
		lane->runner.sole_source = list_empty(&sender->ready);
		spin_unlock(&sender->lock);
		if (!source)
			break;
		lane->flow->host->upper->fill(source, fill);
		more = sdr_quantum_step(TURN_COST);
	}
}

static void add_reports(struct sdr_lane *lane)
{
	struct sdr_sender *sender = &lane->sender;
	struct sdr_fill *fill = &lane->runner.fill;
	bool more = true;

	fill->quota_bytes = SDR_BATCH_BYTES;
	fill->full = false;
	while (more && !fill->full) {
		spin_lock(&sender->lock);
		fill->source = list_first_entry_or_null(&sender->reporting, struct sdr_source,
							reporting);
		if (fill->source)
			list_del_init(&fill->source->reporting);
		more = !list_empty(&sender->reporting);
		spin_unlock(&sender->lock);
		if (fill->source)
			lane->flow->host->upper->report(fill->source, fill);
		more &= sdr_quantum_step(TURN_COST);
	}
}

static void build_batch(struct sdr_lane *lane, const struct sdr_agenda *agenda)
{
	struct sdr_coding_state *coding = &lane->runner.coding;
	struct sdr_fill *fill = &lane->runner.fill;
	u32 quota_bytes;

	if (agenda->coding)
		sdr_batch_add_parity(fill);

	/* Encoding may have left no time for data. */
	quota_bytes = coding->parity || !sdr_quantum_has_room() ? 0 : agenda->quota_bytes;
	fill->quota_bytes = quota_bytes;
	while (agenda->resends && sdr_batch_add_resend(fill))
		;
	if (agenda->reports_due) {
		add_reports(lane);
		fill->quota_bytes = quota_bytes;
	}
	if (agenda->sources && quota_bytes)
		add_sources(lane);

	if (sdr_batch_spare_bytes(fill) < PIGGYBACK_BYTES)
		return;
	if (agenda->reports && !agenda->reports_due)
		add_reports(lane);
	if ((agenda->ack || agenda->ack_soon) && fill->open_size && fill->open_units)
		fill->trailer_bytes = sdr_ack_put(lane, fill->frame->buf.data + fill->frame->len,
						  sdr_batch_spare_bytes(fill));
}

static void build_probes(struct sdr_lane *lane, u32 size_bytes, bool first)
{
	struct sdr_fill *fill = &lane->runner.fill;

	if (size_bytes && !sdr_batch_add_probe(fill, size_bytes))
		sdr_congestion_probed(lane->flow, 0, 0, SDR_PROBE_UNANSWERED);
	/* GRO may join this one to it, and a Linux router drops the two as one. The very first
	 * trial does without, since many flows may start at once.
	 */
	if (size_bytes && !first)
		sdr_batch_add_probe(fill, SDR_HDR_BYTES);
	sdr_batch_add_probe(fill, SDR_HDR_BYTES);
}

/* Asks for four ACKs a window, however small it is. */
static bool wants_ack(struct sdr_lane *lane, const struct sdr_agenda *agenda)
{
	struct sdr_runner *runner = &lane->runner;
	const struct sdr_fill *fill = &runner->fill;

	runner->unasked_bytes += fill->bytes + (fill->open_size ? fill->frame->len : 0);
	if (!agenda->probe && (!(agenda->resends || agenda->sources) ||
			       runner->unasked_bytes * READ_ONCE(lane->flow->spread.nr_open) <
			       sdr_flow_limit(lane->flow, ack_bytes)))
		return false;
	runner->unasked_bytes = 0;
	return true;
}

/* The pace did not hold it the first time. If it counted now, a slow flow with many QPs would send
 * nothing else.
 */
static bool is_resent_report(const struct sdr_fill *fill)
{
	return fill->batch.count == 1 && fill->drafts->resends &&
	       !(fill->drafts->hints & SDR_HINT_DATA);
}

static void record_batch(struct sdr_lane *lane, const struct sdr_agenda *agenda, u64 now_ns)
{
	struct sdr_runner *runner = &lane->runner;
	struct sdr_departure departure = {
		.planned_ns = agenda->now_ns,
		.sent_ns = now_ns,
		.bytes = runner->fill.bytes,
		.limit = lane->sender.limit,
		.paced = agenda->paced_bytes && !is_resent_report(&runner->fill),
		.size_probe = agenda->size_probe,
	};

	if (runner->behind_ns) {
		departure.behind_ns = now_ns - runner->behind_ns;
		runner->behind_ns = now_ns;
	}
	if (!agenda->probe)
		lane->sender.recovery.totals.bytes += runner->fill.bytes;
	sdr_recovery_add_batch(lane, &runner->fill, &departure);
}

static void follow_route(struct sdr_lane *lane, u64 now_ns)
{
	const u32 peer_bytes = sdr_flow_limit(lane->flow, peer_max_packet);
	struct sdr_runner *runner = &lane->runner;
	struct sdr_route route;
	u32 limit_bytes, hint_bytes;

	sdr_drv_link_route(lane->link, &route);
	sdr_paths_set_count(&lane->sender.paths,
			    route.single_path ? 1 : READ_ONCE(lane->flow->host->config->paths));

	limit_bytes = min(route.max_packet, peer_bytes);
	hint_bytes = min(route.hinted_packet, peer_bytes);
	if (likely(limit_bytes == runner->limit_bytes && hint_bytes == runner->hint_bytes) ||
	    !route.max_packet)
		return;
	runner->limit_bytes = limit_bytes;
	runner->hint_bytes = hint_bytes;
	sdr_congestion_set_route(lane->flow, limit_bytes, hint_bytes, now_ns);
}

void sdr_send_step(struct sdr_lane *lane, struct sdr_agenda *agenda)
	__must_hold(&lane->sender.lock)
{
	struct sdr_sender *sender = &lane->sender;
	struct sdr_fill *fill = &lane->runner.fill;
	const bool first = !sender->recovery.newest_sent_ns;
	u32 size_bytes = 0, refused = 0;
	bool ack_now;

	follow_route(lane, agenda->now_ns);
	/* The step was planned before the number of paths was read. */
	if (unlikely(agenda->path >= sender->paths.count))
		agenda->path = 0;
	if (unlikely(agenda->size_probe)) {
		size_bytes = sdr_congestion_plan_probe(lane->flow, sender->paths.count,
						       &agenda->path, agenda->now_ns);
		if (!size_bytes)
			return;
	}
	sdr_batch_begin(fill, agenda);
	if (!sender->recovery.inflight_bytes)
		lane->runner.unasked_bytes = 0;
	spin_unlock(&sender->lock);

	/* An ACK that is due never waits for copies or for encoding. */
	if (agenda->ack && (agenda->resends || agenda->sources || agenda->coding) &&
	    sdr_ack_send_if_due(lane, agenda->now_ns)) {
		agenda->ack = false;
		agenda->ack_soon = false;
	}
	if (unlikely(agenda->probe))
		build_probes(lane, size_bytes, first);
	else
		build_batch(lane, agenda);
	ack_now = wants_ack(lane, agenda);
	sdr_batch_close(fill);
	sdr_batch_seal(fill, ack_now);

	spin_lock(&sender->lock);
	if (fill->batch.count)
		record_batch(lane, agenda, sdr_now_ns());
	sdr_coding_note_sent(lane);
	spin_unlock(&sender->lock);

	if (fill->batch.count) {
		fill->batch.frames[fill->batch.count - 1].len += fill->trailer_bytes;
		if (unlikely(!sdr_drv_link_send(lane->link, &fill->batch)))
			refused = fill->batch.count;
	}
	if (agenda->ack && !agenda->probe && !fill->trailer_bytes)
		sdr_ack_send(lane);

	spin_lock(&sender->lock);
	if (unlikely(refused))
		sdr_loss_refused(&sender->recovery, fill->first_txn, refused);
}
