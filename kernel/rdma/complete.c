// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Responses and reports, and the completions that follow from them, in posting order.
 *
 * A response lands on arrival, unless an earlier read into the same memory is still incomplete;
 * then it is held until its own request is the oldest.
 */
#include "rdma/internal.h"

static struct sdr_request *oldest(struct sdr_requester *req)
{
	return list_first_entry_or_null(&req->started, struct sdr_request, link);
}

static struct sdr_held *first_held(struct sdr_request *request)
{
	if (!sdr_op_is_rd_atomic(request->op))
		return NULL;
	return list_first_entry_or_null(&request->held, struct sdr_held, link);
}

/* It holds nothing any more. */
static void drop_request(struct sdr_qp *qp, struct sdr_request *request)
{
	struct sdr_requester *req = &qp->req;

	if (sdr_op_is_rd_atomic(request->op)) {
		sdr_tree_remove(&req->reads, &request->node);
		req->nr_reads--;
		if (request->after_msn)
			req->overlap_bytes -= request->length + SDR_SEGMENT_COST;
		if (req->overlap_reserved && !req->overlap_bytes)
			sdr_source_reserve(&qp->source, &req->overlap_reserved, 0);
	}
	list_del(&request->link);
	sdr_recycle(request, sdr_request_bytes(request->nr_sge));
}

static void finish(struct sdr_qp *qp, struct sdr_request *request, enum sdr_status status)
{
	const struct sdr_send_done done = {
		.id = request->id,
		.status = status,
		.tag = request->tag,
		.length = request->length,
		.signaled = request->flags & SDR_WR_SIGNALED || status != SDR_OK,
	};

	if (request == qp->req.sending)
		sdr_request_sent(qp);
	drop_request(qp, request);
	sdr_drv_sq_complete(qp, &done);
}

static void place_response(struct sdr_qp *qp, struct sdr_request *read, struct sdr_piece piece)
{
	const struct sdr_sgl sgl = { read->sge, read->nr_sge, read->length };

	if (read->status == SDR_OK && !sdr_place_scattered(qp, &sgl, &piece, &read->done))
		read->status = SDR_LOC_PROT_ERR;
}

static __always_inline bool is_done(const struct sdr_qp *qp, const struct sdr_request *request)
{
	if (request == qp->req.sending || request->copies)
		return false;
	if (sdr_op_is_rd_atomic(request->op))
		return request->answered && request->done == request->length;
	return request->op == SDR_OP_LOCAL || !qp->reliable ||
	       request->node.key < qp->req.acked_msn;
}

static noinline bool needs_peer(const struct sdr_qp *qp, const struct sdr_request *request)
{
	if (!request || is_done(qp, request))
		return false;
	/* UC promises no delivery, so it fails only if it cannot send. */
	if (!qp->reliable)
		return qp->req.blocked || sdr_flow_is_dead(qp->source.flow);
	if (!sdr_op_is_rd_atomic(request->op))
		return true;
	if (request->answered && request->arrived == request->length)
		return false;
	return qp->pairing.peer == SDR_PEER_GONE || request->node.key >= qp->req.acked_msn;
}

static noinline bool is_grace_over(struct sdr_qp *qp)
{
	if (sdr_now_ns() >= qp->pairing.grace_ns)
		return true;
	sdr_qp_resume_at(qp, qp->pairing.grace_ns);
	return false;
}

/* Whether there is a request, and it must fail now because its peer has ended. */
static inline bool is_orphan(struct sdr_qp *qp, const struct sdr_request *request)
{
	return unlikely(qp->pairing.peer != SDR_PEER_PRESENT) && needs_peer(qp, request) &&
	       is_grace_over(qp);
}

/* Does one step of work on the oldest request, if there is any. */
static bool work_off(struct sdr_qp *qp, struct sdr_request *request)
{
	struct sdr_requester *req = &qp->req;
	struct sdr_held *held = first_held(request);
	enum sdr_status status = request->status;

	if (!status && request->op != SDR_OP_LOCAL && request->node.key == req->acked_msn)
		status = req->refusal;
	if (!status && is_orphan(qp, request))
		status = SDR_RETRY_EXC_ERR;
	if (status != SDR_OK) {
		if (status == SDR_RETRY_EXC_ERR)
			sdr_count(qp->host, SDR_CNT_RETRY_EXCEEDED, 1);
		/* The flush completes it, once nothing more can land in its memory. */
		request->status = status;
		req->failing = true;
		sdr_qp_enter_error(qp, SDR_EVENT_FAILED);
		return false;
	}
	if (held) {
		sdr_quantum_use(held->len / 4);
		place_response(qp, request, sdr_piece_held(held, request->node.key, true));
		return true;
	}
	if (!is_done(qp, request))
		return false;
	finish(qp, request, SDR_OK);
	return true;
}

void sdr_requester_run(struct sdr_qp *qp)
{
	struct sdr_requester *req = &qp->req;

	while (sdr_qp_may_step(qp)) {
		if (oldest(req) && work_off(qp, oldest(req)))
			continue;
		if (qp->state != SDR_QP_CONNECTED)
			return;
		if (!sdr_request_start(qp) && !is_orphan(qp, oldest(req)))
			break;
	}
	if (req->draining && !oldest(req)) {
		req->draining = false;
		sdr_drv_qp_event(qp, SDR_EVENT_DRAINED);
	}
}

static u64 expand_msn(const struct sdr_qp *qp, u32 msn)
{
	return sdr_seq_expand(msn - qp->pairing.peer_nonce, qp->req.next_msn);
}

/* The request that @seg answers, if it still expects @len bytes. */
static __always_inline struct sdr_request *find_answered(struct sdr_qp *qp,
							 const struct sdr_segment *seg, u32 len)
{
	struct sdr_node *node = sdr_tree_find(&qp->req.reads, expand_msn(qp, seg->msn));
	struct sdr_request *read = sdr_tree_entry(node, struct sdr_request);

	return read && read != qp->req.sending && seg->total == read->length &&
	       len <= read->length - read->arrived ? read : NULL;
}

static void count_answer(struct sdr_requester *req, struct sdr_request *read, u32 len)
{
	read->answered = true;
	read->arrived += len;
	/* The responder answers a read only when all before it is done. */
	req->acked_msn = max(req->acked_msn, read->node.key);
}

static bool may_land(struct sdr_requester *req, const struct sdr_request *read)
{
	return oldest(req)->node.key >= read->after_msn;
}

bool sdr_requester_claim(struct sdr_qp *qp, const struct sdr_segment *seg,
			 struct sdr_ticket *ticket, struct sdr_range *range)
{
	struct sdr_request *read = find_answered(qp, seg, ticket->len);
	struct sdr_sge where;
	struct sdr_sgl sgl;

	if (!read || read->status != SDR_OK || !may_land(&qp->req, read))
		return false;
	sgl = (struct sdr_sgl){ read->sge, read->nr_sge, read->length };
	if (!sdr_sgl_locate(&sgl, seg->offset, ticket->len, &where) ||
	    !sdr_drv_range_open(qp, &where, SDR_ACCESS_LOCAL_WRITE, seg->len, range))
		return false;
	count_answer(&qp->req, read, ticket->len);
	ticket->msn = read->node.key;
	ticket->response = true;
	return true;
}

enum sdr_drop sdr_requester_response(struct sdr_qp *qp, struct sdr_rx *rx, struct sdr_segment *seg)
{
	struct sdr_request *read = find_answered(qp, seg, seg->len);
	u64 value;

	if (!read)
		return SDR_DROP_BAD_SEGMENT;
	if (read->op != SDR_OP_READ) {
		__be64 wire;

		if (seg->len != sizeof(wire))
			return SDR_DROP_BAD_SEGMENT;
		sdr_bytes_copy(&wire, seg->payload, sizeof(wire));
		value = be64_to_cpu(wire);
		seg->payload = sdr_bytes_at(&value);
	}
	count_answer(&qp->req, read, seg->len);
	if (may_land(&qp->req, read))
		place_response(qp, read, sdr_piece_arrived(seg, read->node.key));
	else if (!sdr_hold(qp, rx, &read->held, seg, false))
		read->status = SDR_BAD_RESP_ERR;
	seg->payload.data = NULL;
	sdr_requester_run(qp);
	return SDR_DROP_NONE;
}

static bool is_refusal(u32 status)
{
	return status == SDR_REM_INV_REQ_ERR || status == SDR_REM_ACCESS_ERR ||
	       status == SDR_REM_OP_ERR || status == SDR_RNR_RETRY_EXC_ERR;
}

bool sdr_requester_acknowledge(struct sdr_qp *qp, u32 wire_msn, u32 refusal)
{
	struct sdr_requester *req = &qp->req;
	const u64 msn = expand_msn(qp, wire_msn);

	if (msn > req->next_msn - !!req->sending || (refusal && !is_refusal(refusal)))
		return false;
	if (msn >= req->acked_msn && !req->refusal) {
		req->acked_msn = msn;
		req->refusal = refusal;
	}
	return true;
}

enum sdr_drop sdr_requester_report(struct sdr_qp *qp, const struct sdr_segment *seg)
{
	struct sdr_requester *req = &qp->req;

	if (!sdr_requester_acknowledge(qp, seg->msn, seg->imm))
		return SDR_DROP_BAD_SEGMENT;
	/* Reports are cumulative, and may overtake each other. */
	if (sdr_seq_before(req->report_serial, seg->key)) {
		req->report_serial = seg->key;
		req->reported = true;
		req->credit = seg->addr;
		if (seg->flags & SDR_SEG_ADMITTED)
			req->admitted_msn = expand_msn(qp, seg->msn) + 1;
		if (seg->flags & SDR_SEG_RECALL)
			sdr_watch_probe(qp);
	}
	req->blocked = false;
	sdr_requester_run(qp);
	return SDR_DROP_NONE;
}

static void flush_unstarted(struct sdr_qp *qp, const struct sdr_wqe *wqe)
{
	const struct sdr_send_done done = {
		.id = wqe->id,
		.status = SDR_FLUSH_ERR,
		.tag = wqe->tag,
		.signaled = true,
	};

	sdr_drv_sq_pop(qp);
	sdr_drv_sq_complete(qp, &done);
}

bool sdr_requester_shed(struct sdr_qp *qp, bool flush)
{
	struct sdr_requester *req = &qp->req;
	const struct sdr_wqe *wqe;

	do {
		struct sdr_request *request = oldest(req);

		if (request && first_held(request)) {
			sdr_hold_release(qp, first_held(request));
		} else if (request && flush) {
			finish(qp, request, req->failing ? request->status : SDR_FLUSH_ERR);
			req->failing = false;
		} else if (request) {
			drop_request(qp, request);
			req->sending = NULL;
		} else {
			wqe = flush ? sdr_drv_sq_peek(qp) : NULL;
			if (!wqe)
				return true;
			flush_unstarted(qp, wqe);
		}
	} while (sdr_quantum_step(2 * SDR_STEP_COST));
	return false;
}
