// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Starting requests, and cutting them into segments.
 *
 * One request at a time is being sent. It stays at the head of the driver's queue until its last
 * byte is copied; after that only a small record of it is left, and for a read its scatter list.
 */
#include "rdma/emit.h"

#define MAX_READS 4096
/* Beyond so many reads, an overlap with all of them together counts as one with each. A mistake
 * costs a copy at worst, so a short read looks at fewer.
 */
#define OVERLAP_SEARCH 64
#define BYTES_PER_LOOK 128
#define ALLOC_RETRY_NS NSEC_PER_MSEC

struct extent {
	u64 lo;
	u64 hi;
	u64 after_msn;
};

/* Where a read will land, and the latest earlier one that lands there too. */
static struct extent find_overlap(const struct sdr_requester *req, const struct sdr_wqe *wqe)
{
	const struct sdr_sgl *sgl = &wqe->sgl;
	const u32 looks = min_t(u32, sgl->length / BYTES_PER_LOOK, OVERLAP_SEARCH);
	struct extent extent = { .lo = U64_MAX };
	struct sdr_node *node = req->reads.last;
	u32 i;

	for (i = 0; i < sgl->count; i++) {
		if (!sgl->sge[i].length)
			continue;
		extent.lo = min(extent.lo, sgl->sge[i].addr);
		extent.hi = max(extent.hi, sgl->sge[i].addr + sgl->sge[i].length);
	}
	/* Its addresses say nothing about what it overlaps. */
	if (unlikely(wqe->flags & SDR_WR_ALIASED))
		extent = (struct extent){ 0, U64_MAX };
	if (extent.lo >= req->read_hi || extent.hi <= req->read_lo)
		return extent;
	for (i = 0; node; i++, node = sdr_tree_prev(node)) {
		const struct sdr_request *read = container_of(node, struct sdr_request, node);

		if (i == looks || (extent.lo < read->hi && read->lo < extent.hi)) {
			extent.after_msn = node->key + 1;
			break;
		}
	}
	return extent;
}

/* Responses need no credit, so memory is reserved here for those that might be held. */
static bool reserve_overlap(struct sdr_qp *qp, u32 length)
{
	struct sdr_requester *req = &qp->req;
	const u64 needed = req->overlap_bytes + length + SDR_SEGMENT_COST;
	u64 most;

	/* Each QP may always hold a packet. */
	if (needed <= max_t(u64, req->overlap_reserved, SDR_RESERVE_BYTES))
		return true;
	/* A segment's cost is some more than its payload. */
	most = sdr_source_share(&qp->source, req->overlap_reserved).busy_bytes / 4 * 3;
	return needed <= most &&
	       sdr_source_reserve(&qp->source, &req->overlap_reserved, min(2 * needed, most));
}

static bool must_wait(struct sdr_qp *qp, const struct sdr_wqe *wqe, const struct extent *extent)
{
	const struct sdr_requester *req = &qp->req;

	/* Earlier requests have been copied, so only a response can still need the key. */
	if (wqe->op == SDR_OP_LOCAL_INV)
		return wqe->flags & SDR_WR_FENCE ? !list_empty(&req->started) :
						   req->nr_reads && req->read_hi == U64_MAX;
	if (wqe->flags & SDR_WR_FENCE && req->nr_reads)
		return true;
	if (sdr_op_is_rd_atomic(wqe->op) && req->nr_reads == MAX_READS)
		return true;
	return extent->after_msn && !reserve_overlap(qp, wqe->sgl.length);
}

static enum sdr_status check(struct sdr_qp *qp, const struct sdr_wqe *wqe)
{
	const u32 access = sdr_op_is_rd_atomic(wqe->op) ? SDR_ACCESS_LOCAL_WRITE :
						      SDR_ACCESS_LOCAL_READ;

	if (wqe->status != SDR_OK)
		return wqe->status;
	if (wqe->op >= SDR_OP_LOCAL)
		return sdr_drv_sq_run_local(qp);
	if (!qp->reliable && !sdr_op_has_data(wqe->op))
		return SDR_LOC_QP_OP_ERR;
	if (wqe->op == SDR_OP_FLUSH || wqe->op == SDR_OP_ATOMIC_WRITE)
		return SDR_OK;
	if (sdr_op_is_atomic(wqe->op) && wqe->sgl.length != sizeof(u64))
		return SDR_LOC_LEN_ERR;
	if (wqe->inline_data)
		return sdr_op_has_data(wqe->op) ? SDR_OK : SDR_LOC_QP_OP_ERR;
	/* What goes in one segment is checked as it is copied. */
	if (qp->pairing.used && wqe->op <= SDR_OP_READ && wqe->sgl.count == 1 &&
	    wqe->sgl.length <= SDR_MIN_PIECE_BYTES)
		return SDR_OK;
	return sdr_sgl_check(qp, &wqe->sgl, wqe->sgl.length, access) ? SDR_OK : SDR_LOC_PROT_ERR;
}

static void add_read(struct sdr_requester *req, struct sdr_request *request,
		     const struct sdr_sgl *sgl, const struct extent *extent)
{
	u32 i;

	INIT_LIST_HEAD(&request->held);
	request->after_msn = extent->after_msn;
	request->lo = extent->lo;
	request->hi = extent->hi;
	request->arrived = 0;
	for (i = 0; i < sgl->count; i++)
		request->sge[i] = sgl->sge[i];
	req->read_lo = req->nr_reads ? min(req->read_lo, extent->lo) : extent->lo;
	req->read_hi = req->nr_reads ? max(req->read_hi, extent->hi) : extent->hi;
	req->nr_reads++;
	if (extent->after_msn)
		req->overlap_bytes += request->length + SDR_SEGMENT_COST;
	sdr_tree_insert(&req->reads, &request->node, request->node.key);
}

static void number(struct sdr_requester *req, struct sdr_request *request)
{
	const u64 msn = req->next_msn++;

	request->receive = req->next_receive;
	if (request->op == SDR_OP_SEND ||
	    (request->op == SDR_OP_WRITE && request->flags & SDR_WR_IMM))
		req->next_receive++;
	request->barrier = req->barrier_msn > req->acked_msn ? msn + 1 - req->barrier_msn : 0;
	if (sdr_op_is_atomic(request->op) || request->flags & SDR_WR_INVALIDATE)
		req->barrier_msn = msn + 1;
	req->mean_length += request->length / 8 - req->mean_length / 8;
	req->sending = request;
}

bool sdr_request_start(struct sdr_qp *qp)
{
	struct sdr_requester *req = &qp->req;
	struct sdr_request *request;
	struct extent extent = {};
	const struct sdr_wqe *wqe;
	bool read;
	u32 nr_sge;

	wqe = req->sending || req->halted || !qp->attr.sending ? NULL : sdr_drv_sq_peek(qp);
	if (!wqe)
		return false;
	read = wqe->status == SDR_OK && sdr_op_is_rd_atomic(wqe->op);
	if (read)
		extent = find_overlap(req, wqe);
	if (must_wait(qp, wqe, &extent))
		return false;
	nr_sge = read ? wqe->sgl.count : 0;
	request = sdr_alloc(sdr_request_bytes(nr_sge));
	if (!request) {
		sdr_qp_resume_at(qp, sdr_now_ns() + ALLOC_RETRY_NS);
		return false;
	}

	request->node.key = req->next_msn;
	request->id = wqe->id;
	request->tag = wqe->tag;
	request->length = sdr_op_is_atomic(wqe->op) ? sizeof(u64) : wqe->sgl.length;
	request->done = 0;
	request->op = wqe->op;
	request->flags = wqe->flags;
	request->answered = false;
	request->nr_sge = nr_sge;
	request->copies = 0;
	request->status = check(qp, wqe);
	list_add_tail(&request->link, &req->started);
	if (request->status != SDR_OK || request->op >= SDR_OP_LOCAL || req->abandoned) {
		request->op = SDR_OP_LOCAL;
		req->halted = request->status != SDR_OK;
		sdr_drv_sq_pop(qp);
		return true;
	}
	if (read)
		add_read(req, request, &wqe->sgl, &extent);
	number(req, request);
	if (!qp->pairing.paired)
		sdr_pair_insist(qp);
	sdr_watch_start(qp);
	return false;
}

void sdr_request_sent(struct sdr_qp *qp)
{
	qp->req.sending = NULL;
	sdr_drv_sq_pop(qp);
}

/* The sent_cost at which the request must stop. The oldest message is never held for its turn, so
 * it needs credit only while it may lack a receive.
 */
static u64 credit_end(const struct sdr_requester *req, const struct sdr_request *request)
{
	if (request->node.key == req->acked_msn &&
	    (request->op != SDR_OP_SEND || req->admitted_msn > request->node.key))
		return U64_MAX;
	return max_t(u64, req->credit, 1);
}

static bool copy_payload(struct sdr_qp *qp, const struct sdr_wqe *wqe, u32 offset, u8 *to, u32 len)
{
	if (sdr_op_is_atomic(wqe->op))
		*(struct sdr_wire_atomic *)to = (struct sdr_wire_atomic){ cpu_to_be64(wqe->operand),
									  cpu_to_be64(wqe->swap) };
	else if (len && wqe->inline_data)
		memcpy(to, wqe->inline_data + offset, len);
	else
		return sdr_sgl_gather(qp, &wqe->sgl, offset, to, len);
	return true;
}

static u32 payload_bytes(const struct sdr_request *request)
{
	if (sdr_op_has_data(request->op))
		return request->length;
	return sdr_op_is_atomic(request->op) ? sizeof(struct sdr_wire_atomic) : 0;
}

/* Sends a run of the request's middle, from @seg on, if it can. Other lanes take their turns while
 * it is copied, so anything may have happened to the QP when it returns true.
 */
static noinline bool fill_run(struct sdr_qp *qp, const struct sdr_wqe *wqe, struct sdr_fill *fill,
			      struct sdr_segment *seg, u64 cost, u32 hints)
	__must_hold(&qp->lock)
{
	struct sdr_request *request = qp->req.sending;
	struct sdr_emit_run run;
	struct sdr_sge from;

	sdr_sgl_locate(&wqe->sgl, seg->offset, seg->total - seg->offset, &from);
	if ((seg->addr + seg->offset) % SDR_CUT_BYTES ||
	    !sdr_emit_reserve_run(qp, fill, from, SDR_ACCESS_LOCAL_READ,
				  sdr_fill_outlook(fill)->queue_bytes, cost, hints, &run))
		return false;
	request->done = seg->offset + run.count * run.piece_bytes;
	qp->req.sent_cost += run.count * (run.piece_bytes + SDR_SEGMENT_COST);
	request->copies++;
	qp->copies++;
	spin_unlock(&qp->lock);
	sdr_emit_commit_run(fill, &run, seg, hints);
	spin_lock(&qp->lock);
	qp->copies--;
	request->copies--;
	/* Its completion, or an error, may have waited for this. */
	if (unlikely(request != qp->req.sending || qp->resp.messages.first))
		sdr_qp_kick(qp);
	return true;
}

enum progress {
	STOPPED,
	GOES_ON,
	SENT,
};

static enum progress fill_request(struct sdr_qp *qp, struct sdr_request *request,
				  struct sdr_fill *fill)
{
	struct sdr_outlook *outlook = sdr_fill_outlook(fill);
	const struct sdr_wqe *wqe = sdr_drv_sq_peek(qp);
	const u32 size = payload_bytes(request), base = qp->pairing.peer_nonce;
	const u32 message_hints = sdr_emit_message_hints(qp, size);
	struct sdr_requester *req = &qp->req;
	const u64 end_cost = credit_end(req, request);
	const u64 behind_bytes = sdr_op_has_data(request->op) ?
				 (u64)sdr_drv_sq_waiting(qp) * req->mean_length : 0;
	struct sdr_segment seg = {
		.op = request->op,
		.flags = (request->flags & SDR_SEG_WR_FLAGS) |
			 qp->attr.rnr_retry << SDR_SEG_RNR_SHIFT,
		.msn = request->node.key + base,
		.barrier = request->barrier,
		.offset = request->done,
		.total = request->length,
		.key = request->op == SDR_OP_SEND ? request->receive + base : wqe->rkey,
		.imm = wqe->imm,
		.addr = request->op == SDR_OP_SEND ? 0 : wqe->remote_addr,
	};

	sdr_emit_address(qp, &seg);
	if (req->sent_cost + behind_bytes + size - seg.offset + SDR_MESSAGE_COST >= req->credit)
		seg.flags |= SDR_SEG_HUNGRY;
	req->blocked = false;
	do {
		const u32 left = size - seg.offset;
		u32 hints = message_hints | sdr_emit_backlog_hint(outlook, behind_bytes + left);
		u8 *payload = NULL;

		if (likely(req->sent_cost < end_cost)) {
			if (hints & SDR_HINT_LARGE && seg.offset && !wqe->inline_data &&
			    fill_run(qp, wqe, fill, &seg, end_cost - req->sent_cost, hints))
				return sdr_fill_has_room(fill) ? GOES_ON : STOPPED;
			payload = sdr_emit_reserve(fill, seg.addr + seg.offset, left, hints,
						   &seg.len);
		} else {
			req->blocked = true;
			outlook->budget_limited = true;
		}
		if (!payload) {
			request->done = seg.offset;
			return STOPPED;
		}
		if (!copy_payload(qp, wqe, seg.offset, payload, seg.len)) {
			request->status = SDR_LOC_PROT_ERR;
			req->halted = true;
			return SENT;
		}
		if (seg.len == left) {
			hints |= SDR_HINT_END;
			/* A read needs no report: its response says it all. */
			if (request->flags & SDR_WR_SIGNALED &&
			    behind_bytes <= outlook->bdp_bytes && qp->reliable &&
			    !sdr_op_is_rd_atomic(request->op))
				seg.flags |= SDR_SEG_URGENT;
		}
		req->sent_cost += seg.len + SDR_SEGMENT_COST + (seg.offset ? 0 : SDR_MESSAGE_COST);
		sdr_emit_commit(qp, fill, payload, &seg, hints);
		seg.offset += seg.len;
	} while (seg.offset < size);
	return SENT;
}

void sdr_request_fill(struct sdr_qp *qp, struct sdr_fill *fill)
{
	if (qp->turns.asked_ns && qp->req.sending)
		sdr_turns_pass(&qp->turns, true, sdr_fill_outlook(fill)->now_ns);
	while (qp->state == SDR_QP_CONNECTED && qp->req.sending) {
		const enum progress progress = fill_request(qp, qp->req.sending, fill);

		if (progress == STOPPED)
			break;
		if (progress == GOES_ON)
			continue;
		qp->req.sending->done = 0;
		sdr_request_sent(qp);
		/* Usually nothing can complete until the peer answers. */
		if (!qp->reliable || qp->req.halted || qp->pairing.peer != SDR_PEER_PRESENT ||
		    sdr_request_start(qp))
			sdr_requester_run(qp);
	}
	/* No credit will come. */
	if (unlikely(qp->req.blocked) && qp->pairing.peer != SDR_PEER_PRESENT)
		sdr_qp_resume_at(qp, sdr_fill_outlook(fill)->now_ns);
}
