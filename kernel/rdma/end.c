// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The end of a connection.
 *
 * A QP that fails or is reset tells its peer at once, with its last report. The peer then places
 * nothing more of it, discards what it holds, and fails the requests that the report leaves open.
 *
 * What the QP had completed may drain first: UC requests, and the responses before a refusal, so
 * that the error falls on the request that caused it.
 *
 * Open requests fail only after a grace. Programs such as ibv_srq_pingpong send more than their
 * peer waits for, and count on finishing with their other QPs before the surplus times out.
 */
#include "rdma/internal.h"

/* Several times as long as the other QPs' reports are held back on a short path. */
#define MIN_GRACE_NS (2 * NSEC_PER_MSEC)

static_assert(sizeof(struct sdr_wire_end) == SDR_LAST_WORDS_BYTES, "a notice carries it");

void sdr_end_tell(struct sdr_qp *qp)
{
	const struct sdr_pairing *pairing = &qp->pairing;
	struct sdr_requester *req = &qp->req;
	struct sdr_request *oldest =
		list_first_entry_or_null(&req->started, struct sdr_request, link);
	const u64 completed_msn = oldest ? oldest->node.key : req->next_msn;
	const struct sdr_wire_end end = {
		.qpn = cpu_to_be32(qp->peer_qpn),
		.nonce = cpu_to_be32(pairing->peer_nonce),
		.sender_nonce = cpu_to_be32(pairing->nonce),
		.msn = cpu_to_be32(sdr_responder_done_msn(qp) + pairing->nonce),
		.completed_msn = cpu_to_be32(completed_msn + pairing->peer_nonce),
		.refusal = qp->resp.refusal,
		.flags = pairing->used ? SDR_END_USED : 0,
	};

	if (pairing->peer_nonce && pairing->peer == SDR_PEER_PRESENT)
		sdr_source_end(&qp->source, &end,
			       (req->next_msn > req->acked_msn ? SDR_END_UNFINISHED : 0) |
			       (!qp->reliable || qp->resp.refusal ? SDR_END_DRAIN : 0));
}

void sdr_end_lose_peer(struct sdr_qp *qp)
{
	qp->pairing.peer = SDR_PEER_GONE;
	/* Until a segment has passed, the peer may yet begin anew. */
	if (qp->pairing.used)
		sdr_responder_close(qp, sdr_responder_done_msn(qp));
}

bool sdr_end_spares(const struct sdr_qp *qp, const struct sdr_segment *seg)
{
	if (qp->pairing.peer != SDR_PEER_DRAINING)
		return false;
	if (qp->reliable)
		return seg->op == SDR_SEG_RESPONSE;
	return sdr_op_has_data(seg->op) && sdr_responder_expand(qp, seg->msn) < qp->resp.end_msn;
}

static enum sdr_drop take_end(struct sdr_qp *qp, const struct sdr_wire_end *end, bool draining)
{
	const u32 peer_nonce = be32_to_cpu(end->sender_nonce);
	struct sdr_pairing *pairing = &qp->pairing;

	if (be32_to_cpu(end->nonce) != pairing->nonce)
		return SDR_DROP_STALE_NONCE;
	/* Its segments could still pair the QP, unless it is bound first. */
	if (!pairing->used && end->flags & SDR_END_USED) {
		sdr_pair_with(qp, peer_nonce);
		pairing->used = true;
	}
	if (!pairing->paired || peer_nonce != pairing->peer_nonce)
		return SDR_DROP_STALE_NONCE;
	if (pairing->peer == SDR_PEER_GONE)
		return SDR_DROP_NONE;

	if (pairing->peer == SDR_PEER_PRESENT)
		pairing->grace_ns = sdr_now_ns() +
				    max_t(u64, sdr_flow_rtt_ns(qp->source.flow), MIN_GRACE_NS);
	if (draining && pairing->used) {
		pairing->peer = SDR_PEER_DRAINING;
		sdr_responder_close(qp, qp->reliable ? sdr_responder_done_msn(qp) :
				    sdr_responder_expand(qp, be32_to_cpu(end->completed_msn)));
	} else {
		sdr_end_lose_peer(qp);
	}
	if (!sdr_requester_acknowledge(qp, be32_to_cpu(end->msn), end->refusal))
		return SDR_DROP_BAD_SEGMENT;
	return SDR_DROP_NONE;
}

void sdr_end_hear(struct sdr_host *host, struct sdr_flow *flow, const u8 *words, bool draining)
{
	enum sdr_drop drop = SDR_DROP_NONE;
	struct sdr_wire_end end;
	struct sdr_qp *qp;

	/* Both ends often end together, so it is no fault to find no QP. */
	memcpy(&end, words, sizeof(end));
	qp = sdr_drv_qp_find(host, be32_to_cpu(end.qpn));
	if (!qp)
		return;
	spin_lock(&qp->lock);
	if (qp->state == SDR_QP_CONNECTED && qp->source.flow == flow) {
		drop = take_end(qp, &end, draining);
		sdr_qp_kick(qp);
	}
	spin_unlock(&qp->lock);
	if (drop)
		sdr_host_drop(host, drop);
}
