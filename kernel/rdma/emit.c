// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A QP's turn in its flow: requests and responses, or its report. */
#include "rdma/internal.h"

/* A shorter piece of a message is not worth its header. */
#define MIN_PIECE_BYTES (2 * SDR_CUT_BYTES)

u8 *sdr_emit_reserve(struct sdr_fill *fill, u32 left, u32 hints, u16 *len)
{
	u32 room;
	u8 *unit = sdr_fill_reserve(fill, SDR_UNIT_HDR_BYTES + min_t(u32, left, MIN_PIECE_BYTES),
				    hints, &room);

	if (!unit)
		return NULL;
	room -= SDR_UNIT_HDR_BYTES;
	*len = left <= room ? left : round_down(room, SDR_CUT_BYTES);
	return unit + SDR_UNIT_HDR_BYTES;
}

static void put_segment(struct sdr_qp *qp, u8 *unit, struct sdr_segment *seg)
{
	seg->qpn = qp->peer_qpn;
	seg->nonce = qp->pairing.peer_nonce;
	seg->sender_nonce = qp->pairing.nonce;
	sdr_segment_put(unit, seg);
	qp->pairing.used = true;
}

void sdr_emit_commit(struct sdr_qp *qp, struct sdr_fill *fill, u8 *payload,
		     struct sdr_segment *seg, u32 cost, u32 hints)
{
	put_segment(qp, payload - SDR_UNIT_HDR_BYTES, seg);
	sdr_fill_commit(fill, SDR_UNIT_HDR_BYTES + seg->len, cost, hints);
}

static u32 coding_hints(const struct sdr_qp *qp)
{
	if (qp->attr.coding == SDR_CODING_NEVER)
		return 0;
	return SDR_HINT_CODABLE | (qp->attr.coding == SDR_CODING_ALWAYS ? SDR_HINT_ALWAYS : 0);
}

u32 sdr_emit_hints(const struct sdr_qp *qp, struct sdr_fill *fill, u32 total, u64 backlog_bytes)
{
	struct sdr_outlook *outlook = sdr_fill_outlook(fill);

	outlook->queue_bytes = backlog_bytes;
	return coding_hints(qp) | SDR_HINT_DATA |
	       (total >= SDR_SMALL_MESSAGE ? SDR_HINT_LARGE : 0) |
	       (backlog_bytes <= outlook->bdp_bytes ? SDR_HINT_EXPOSED : 0);
}

void sdr_upper_fill(struct sdr_source *source, struct sdr_fill *fill)
{
	struct sdr_qp *qp = container_of(source, struct sdr_qp, source);

	spin_lock(&qp->lock);
	if (source->flow == sdr_fill_outlook(fill)->flow) {
		qp->fill_wanted = false;
		if (qp->state == SDR_QP_CONNECTED && qp->pairing.paired) {
			/* Neither direction of a QP may starve the other. */
			qp->respond_first = !qp->respond_first;
			if (qp->respond_first)
				sdr_respond_fill(qp, fill);
			sdr_request_fill(qp, fill);
			if (!qp->respond_first)
				sdr_respond_fill(qp, fill);
			sdr_qp_settle(qp);
		}
	}
	spin_unlock(&qp->lock);
}

static struct sdr_segment report_of(const struct sdr_qp *qp)
{
	return (struct sdr_segment){
		.op = SDR_SEG_REPORT,
		.msn = qp->resp.msn + qp->pairing.nonce,
		.addr = qp->resp.placed_cost,
		.total = min_t(u64, qp->resp.held_cost >> 10, U32_MAX),
		.imm = qp->resp.refusal,
	};
}

void sdr_emit_last_report(struct sdr_qp *qp, u8 *unit)
{
	struct sdr_segment seg = report_of(qp);

	put_segment(qp, unit, &seg);
}

static bool emit_bare(struct sdr_qp *qp, struct sdr_fill *fill, struct sdr_segment *seg, u32 hints)
{
	u8 *payload = sdr_emit_reserve(fill, 0, hints, &seg->len);

	if (payload)
		sdr_emit_commit(qp, fill, payload, seg, 0, hints);
	return payload;
}

static void emit_report(struct sdr_qp *qp, struct sdr_fill *fill)
{
	const u32 urgent = qp->report == SDR_REPORT_URGENT ? SDR_HINT_EXPOSED | SDR_HINT_END : 0;
	struct sdr_segment probe = { .op = SDR_SEG_PROBE }, report = report_of(qp);

	if (qp->req.probe_due && emit_bare(qp, fill, &probe, coding_hints(qp)))
		qp->req.probe_due = false;
	if (!qp->req.probe_due && emit_bare(qp, fill, &report, coding_hints(qp) | urgent))
		qp->report = SDR_REPORT_NONE;
	else
		sdr_source_want_report(&qp->source, true);
}

void sdr_upper_report(struct sdr_source *source, struct sdr_fill *fill)
{
	struct sdr_qp *qp = container_of(source, struct sdr_qp, source);

	spin_lock(&qp->lock);
	if (source->flow == sdr_fill_outlook(fill)->flow && qp->report)
		emit_report(qp, fill);
	spin_unlock(&qp->lock);
}
