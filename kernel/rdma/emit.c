// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A QP's turn in its flow: requests and responses, or its report. */
#include "rdma/emit.h"

void sdr_emit_turn(struct sdr_source *source, struct sdr_fill *fill)
{
	struct sdr_qp *qp = container_of(source, struct sdr_qp, source);

	spin_lock(&qp->lock);
	if (source->flow != sdr_fill_outlook(fill)->flow)
		goto out_unlock;
	sdr_source_begin_turn(source, fill);
	if (qp->state == SDR_QP_CONNECTED && qp->pairing.paired) {
		/* Neither direction of a QP may starve the other. */
		const bool respond_first = !qp->respond_first;

		qp->respond_first = respond_first;
		if (respond_first)
			sdr_respond_fill(qp, fill);
		sdr_request_fill(qp, fill);
		if (!respond_first)
			sdr_respond_fill(qp, fill);
		sdr_source_end_turn(source, fill);
		sdr_qp_settle(qp);
	}
out_unlock:
	spin_unlock(&qp->lock);
}

static struct sdr_segment report_of(struct sdr_qp *qp, u64 now_ns)
{
	const struct sdr_message *first = sdr_responder_first(qp);

	sdr_credit_offer(qp, now_ns);
	return (struct sdr_segment){
		.op = SDR_SEG_REPORT,
		.flags = (first && first->admitted ? SDR_SEG_ADMITTED : 0) |
			 (qp->credit.recalling ? SDR_SEG_RECALL : 0),
		.msn = sdr_responder_done_msn(qp) + qp->pairing.nonce,
		.addr = qp->credit.limit,
		.key = ++qp->credit.serial,
		.imm = qp->resp.refusal,
	};
}

static bool emit_bare(struct sdr_qp *qp, struct sdr_fill *fill, struct sdr_segment *seg, u32 hints)
{
	u8 *payload = sdr_emit_reserve(fill, 0, 0, hints, &seg->len);

	sdr_emit_address(qp, seg);
	if (payload)
		sdr_emit_commit(qp, fill, payload, seg, hints);
	return payload;
}

static void put_report(struct sdr_qp *qp, struct sdr_fill *fill)
{
	struct sdr_segment report = report_of(qp, sdr_fill_outlook(fill)->now_ns);
	/* Nobody waits for a probe or a lazy report, and the next one says it all again. */
	const u32 hints = qp->report == SDR_REPORT_URGENT ?
			  sdr_emit_coding_hints(qp) | SDR_HINT_EXPOSED | SDR_HINT_TAIL |
			  SDR_HINT_END : 0;

	if (qp->turns.asked_ns)
		sdr_turns_pass(&qp->turns, false, sdr_fill_outlook(fill)->now_ns);
	if (qp->watch.probe_due) {
		struct sdr_segment probe = {
			.op = SDR_SEG_PROBE,
			.addr = qp->req.sent_cost,
			.key = qp->req.report_serial,
		};

		qp->watch.probe_due = !emit_bare(qp, fill, &probe, 0);
	}
	if (!qp->watch.probe_due && emit_bare(qp, fill, &report, hints))
		qp->report = SDR_REPORT_NONE;
	else
		sdr_source_want_report(&qp->source, true);
}

void sdr_emit_report(struct sdr_source *source, struct sdr_fill *fill)
{
	struct sdr_qp *qp = container_of(source, struct sdr_qp, source);

	spin_lock(&qp->lock);
	if (source->flow == sdr_fill_outlook(fill)->flow && qp->report &&
	    qp->state == SDR_QP_CONNECTED) {
		put_report(qp, fill);
		/* New credit may have begun a watch. */
		sdr_qp_set_timer(qp);
	}
	spin_unlock(&qp->lock);
}
