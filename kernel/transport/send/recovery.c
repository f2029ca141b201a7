// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The records of sent packets, from the batch to the queue of resends. */
#include "transport/flow/lane.h"

void sdr_recovery_init(struct sdr_recovery *rec, u64 first_number)
{
	rec->loss_ns = SDR_NEVER;
	rec->trim_ns = SDR_NEVER;
	rec->peer_serial = first_number;
	rec->peer_next_dsn = first_number;
	rec->peer_ce_packets = first_number;
	sdr_history_init(&rec->history, first_number);
	INIT_LIST_HEAD(&rec->resends);
	INIT_LIST_HEAD(&rec->withheld);
}

static void record(struct sdr_recovery *rec, struct sdr_sent *sent, const struct sdr_draft *draft,
		   const struct sdr_frame *frame)
{
	sent->len = frame->len;
	sent->tag = ((const struct sdr_wire_hdr *)frame->buf.data)->tag.mac;
	if (!sdr_draft_has_data(draft)) {
		if (draft->hdr.type == SDR_PKT_PARITY)
			rec->totals.parity_bytes += frame->len;
		if (draft->hdr.type == SDR_PKT_PROBE)
			sdr_sent_block(sent)->uncounted |= BIT_ULL(sent->slot);
		if (draft->hdr.type == SDR_PKT_PROBE && draft->hdr.body_len)
			sent->flags |= SDR_SENT_SIZE_PROBE;
		return;
	}

	sent->buf = frame->buf;
	sent->marks = draft->marks;
	sent->hints = draft->hints;
	sent->resends = draft->resends;
	if (!(draft->hints & SDR_HINT_DATA))
		rec->report_bytes += frame->len;
	if (draft->hdr.flags & SDR_HDR_CODED) {
		sent->group = draft->hdr.group;
		sent->flags |= SDR_SENT_CODED;
		sdr_sent_block(sent)->awaits_parity |= BIT_ULL(sent->slot);
	}
}

void sdr_recovery_add_batch(struct sdr_lane *lane, const struct sdr_fill *fill,
			    struct sdr_departure *departure)
{
	struct sdr_path *path = &lane->sender.paths.path[fill->path];
	struct sdr_recovery *rec = &lane->sender.recovery;
	const struct sdr_frame *frame = fill->batch.frames;
	struct sdr_sent common = { .parity_ns = SDR_NEVER, .path = fill->path };
	const struct sdr_draft *draft, *end = fill->draft;
	struct list_head *last = path->flight.prev;

	rec->inflight_bytes += fill->bytes;
	sdr_congestion_depart(lane, departure);
	common.sent_ns = departure->sent_ns;
	common.sent_bytes = departure->sent_bytes;
	common.train_ns = departure->train_ns;

	for (draft = fill->drafts; draft < end; draft++, frame++) {
		struct sdr_sent *sent = sdr_history_append(&rec->history, &common);

		sent->link.prev = last;
		last->next = &sent->link;
		last = &sent->link;
		record(rec, sent, draft, frame);
	}
	last->next = &path->flight;
	path->flight.prev = last;
	path->sent_packets += fill->batch.count;
	sdr_paths_add_flight(&lane->sender.paths, fill->path, fill->bytes);
	rec->nr_flying += fill->batch.count;
	WRITE_ONCE(rec->last_sent_ns, common.sent_ns);
}

void sdr_recovery_release(struct sdr_recovery *rec, struct sdr_sent *sent)
{
	if (sent->buf.data) {
		const struct sdr_buf buf = sdr_recovery_take_data(rec, sent);

		sdr_drv_buf_put(&buf, 1);
	}
}

void sdr_recovery_requeue(struct sdr_lane *lane, struct sdr_sent *sent, enum sdr_repair why)
{
	struct sdr_sender *sender = &lane->sender;

	if (unlikely(sent->flags & SDR_SENT_SIZE_PROBE)) {
		const bool passed = why == SDR_REPAIR_SACK &&
				    sender->paths.path[sent->path].newest_txn >= sdr_sent_txn(sent);

		sdr_congestion_probed(lane->flow, sent->len, sent->sent_ns,
				      passed ? SDR_PROBE_LOST : SDR_PROBE_UNANSWERED);
	}
	sdr_sent_block(sent)->flying &= ~BIT_ULL(sent->slot);
	list_del(&sent->link);
	sender->recovery.nr_flying--;
	if (!(sent->flags & SDR_SENT_REBUILT))
		sender->recovery.inflight_bytes -= sent->len;
	sdr_paths_add_flight(&sender->paths, sent->path, -(s64)sent->len);
	if (!sent->buf.data)
		return;
	sent->repair = why;
	sdr_sent_block(sent)->queued |= BIT_ULL(sent->slot);
	list_add_tail(&sent->link, &sender->recovery.resends);
}

void sdr_recovery_unqueue(struct sdr_sent *sent)
{
	sdr_sent_block(sent)->queued &= ~BIT_ULL(sent->slot);
	list_del(&sent->link);
}

void sdr_recovery_release_withheld(struct sdr_lane *lane)
{
	struct sdr_recovery *rec = &lane->sender.recovery;

	if (rec->withheld_marks & ~READ_ONCE(lane->flow->notices.withheld_marks)) {
		list_splice_init(&rec->withheld, &rec->resends);
		rec->withheld_marks = 0;
	}
}
