// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Hands what arrives to the QP that it names.
 *
 * The QP is found and locked once for all its segments in a row. Packets that continue one message
 * are claimed together, and copied with the lock dropped, so several CPUs can place for one QP.
 */

#include "rdma/internal.h"

static enum sdr_drop admit(struct sdr_qp *qp, struct sdr_flow *flow, const struct sdr_segment *seg)
{
	if (qp->state != SDR_QP_CONNECTED)
		return SDR_DROP_QP_STATE;
	if (qp->source.flow != flow)
		return SDR_DROP_STALE_NONCE;
	if (!sdr_segment_is_valid(seg))
		return SDR_DROP_BAD_SEGMENT;
	if (!sdr_pair_admit(qp, seg))
		return SDR_DROP_STALE_NONCE;
	if (unlikely(qp->pairing.peer != SDR_PEER_PRESENT) && !sdr_end_spares(qp, seg))
		return SDR_DROP_QP_STATE;
	qp->credit.hungry |= seg->flags & SDR_SEG_HUNGRY;
	if (unlikely(qp->watch.frozen)) {
		qp->watch.frozen = false;
		sdr_qp_resume_at(qp, sdr_now_ns());
	}
	return SDR_DROP_NONE;
}

static enum sdr_drop take_segment(struct sdr_qp *qp, struct sdr_rx *rx, struct sdr_segment *seg)
{
	switch (seg->op) {
	case SDR_SEG_RESPONSE:
		return sdr_requester_response(qp, rx, seg);
	case SDR_SEG_REPORT:
		return sdr_requester_report(qp, seg);
	case SDR_SEG_PROBE:
		sdr_credit_probed(qp, seg);
		sdr_qp_want_report(qp, SDR_REPORT_LAZY);
		return SDR_DROP_NONE;
	default:
		return sdr_responder_request(qp, rx, seg);
	}
}

static bool may_begin_run(const struct sdr_segment *seg, const struct sdr_body *body)
{
	return seg->len >= SDR_MIN_RUN_BYTES && body->len == SDR_UNIT_HDR_BYTES + seg->len &&
	       seg->offset + seg->len < seg->total;
}

/* @seg is the first of @count alike. False, with nothing changed, if they must go one by one. */
static bool take_run(struct sdr_qp *qp, const struct sdr_segment *seg,
		     const struct sdr_body *bodies, u32 count)
	__must_hold(&qp->lock)
{
	struct sdr_ticket ticket = { .len = count * seg->len };
	struct sdr_range range;

	if (seg->op == SDR_SEG_RESPONSE ? !sdr_requester_claim(qp, seg, &ticket, &range) :
					  !sdr_responder_claim(qp, seg, &ticket, &range))
		return false;
	qp->copies++;
	spin_unlock(&qp->lock);
	sdr_drv_range_write(&range, bodies, count);
	sdr_drv_range_close(&range);
	sdr_quantum_use(ticket.len / 4);
	spin_lock(&qp->lock);
	qp->copies--;
	sdr_place_finish(qp, &ticket);
	if (!ticket.response && qp->state == SDR_QP_CONNECTED)
		sdr_credit_placed(qp);
	sdr_qp_kick(qp);
	return true;
}

/* What is left of a delivery. */
struct cursor {
	const struct sdr_body *body;
	const struct sdr_body *end;
	const struct sdr_body *run_end;
	struct sdr_body rest;		/* Of the body at hand. */
	struct sdr_segment seg;
};

static __always_inline bool advance(struct cursor *at)
{
	while (!at->rest.len || !sdr_segment_next(&at->rest, &at->seg)) {
		if (++at->body == at->end)
			return false;
		at->rest = *at->body;
	}
	return true;
}

static enum sdr_drop take_next(struct sdr_qp *qp, struct sdr_rx *rx, struct cursor *at)
{
	const struct sdr_body *body = at->body;

	if (may_begin_run(&at->seg, body)) {
		if (at->run_end <= body)
			at->run_end = body + sdr_segment_count_run(&at->seg, body, at->end - body);
		if (take_run(qp, &at->seg, body, at->run_end - body)) {
			at->body = at->run_end - 1;
			return SDR_DROP_NONE;
		}
	}
	sdr_quantum_use(SDR_STEP_COST + at->seg.len / 4);
	return take_segment(qp, rx, &at->seg);
}

/* Returns whether a segment for another QP follows. */
static bool take_for_qp(struct sdr_qp *qp, struct sdr_rx *rx, struct sdr_flow *flow,
			struct cursor *at)
{
	bool more, taken = false;

	spin_lock(&qp->lock);
	do {
		enum sdr_drop drop = admit(qp, flow, &at->seg);

		if (likely(!drop)) {
			drop = take_next(qp, rx, at);
			taken = true;
		}
		if (unlikely(drop))
			sdr_host_drop(qp->host, drop);
		more = advance(at);
	} while (more && at->seg.qpn == qp->qpn);
	if (taken)
		sdr_qp_settle(qp);
	spin_unlock(&qp->lock);
	return more;
}

void sdr_deliver(struct sdr_rx *rx, struct sdr_host *host, struct sdr_flow *flow,
		 const struct sdr_body *bodies, u32 count)
{
	struct cursor at __uninitialized;
	bool more;

	at.body = bodies;
	at.end = bodies + count;
	at.run_end = bodies;
	at.rest = *bodies;
	for (more = advance(&at); more;) {
		struct sdr_qp *qp = sdr_drv_qp_find(host, at.seg.qpn);

		if (!qp)
			sdr_host_drop(host, SDR_DROP_NO_QP);
		more = qp ? take_for_qp(qp, rx, flow, &at) : advance(&at);
	}
}
