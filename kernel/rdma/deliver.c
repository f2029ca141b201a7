// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Hands what arrives to the QP that it names. */
#include "rdma/internal.h"

static enum sdr_drop take_segment(struct sdr_qp *qp, struct sdr_rx *rx, struct sdr_flow *flow,
				  struct sdr_segment *seg)
{
	enum sdr_drop drop = SDR_DROP_NONE;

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
		sdr_qp_kick_at(qp, sdr_now_ns());
	}
	if (qp->resp.latest && sdr_responder_continue(qp, seg))
		return SDR_DROP_NONE;

	switch (seg->op) {
	case SDR_SEG_RESPONSE:
		drop = sdr_requester_response(qp, rx, seg);
		break;
	case SDR_SEG_REPORT:
		drop = sdr_requester_report(qp, seg);
		break;
	case SDR_SEG_PROBE:
		sdr_credit_probed(qp, seg);
		sdr_qp_want_report(qp, SDR_REPORT_LAZY);
		break;
	default:
		drop = sdr_responder_request(qp, rx, seg);
	}
	sdr_qp_settle(qp);
	return drop;
}

void sdr_upper_deliver(struct sdr_rx *rx, struct sdr_host *host, struct sdr_flow *flow,
		       const u8 *body, u32 len)
{
	const u8 *end = body + len;
	struct sdr_segment seg;
	struct sdr_qp *qp = NULL;

	while (body < end && sdr_segment_next(&body, end, &seg)) {
		enum sdr_drop drop = SDR_DROP_NO_QP;

		if (!qp || qp->qpn != seg.qpn)
			qp = sdr_drv_qp_find(host, seg.qpn);
		if (qp) {
			spin_lock(&qp->lock);
			drop = take_segment(qp, rx, flow, &seg);
			spin_unlock(&qp->lock);
		}
		if (drop)
			sdr_host_drop(host, drop);
	}
}

enum sdr_drop sdr_upper_unbound(struct sdr_host *host, const struct sdr_origin *from, u8 type,
				const u8 *body, u32 len)
{
	return type == SDR_PKT_HELLO ? sdr_pair_hello(host, from, body, len) :
				       sdr_datagram_receive(host, from, body, len);
}
