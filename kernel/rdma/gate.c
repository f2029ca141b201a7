// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The order gate: what may touch memory, and when.
 *
 * The oldest incomplete message may always, but for a WRITE's final segment, which goes last.
 * Of later ones, only a SEND whose receive is posted and a WRITE to a relaxed region may, and
 * neither passes an atomic or an invalidation. Everything else is held until it is the oldest.
 * Errors and RNR are decided only then, so a later message that cannot be placed just waits.
 *
 * A response may wait for the path for many round trips. Storage servers send their replies behind
 * other requests' READs, and their clients would get them all at once, with the path then idle. So
 * SENDs and WRITEs pass a READ of a relaxed region, as the verbs specification lets them unless
 * they are fenced. Errors still wait for it, and so does the invalidation of its key.
 */
#include "rdma/internal.h"

/* Bounds the search for a key among the READs that have been passed. */
#define MAX_PASSED 4096
#define SEARCH_COST 20

enum sdr_early {
	EARLY_UNKNOWN,
	EARLY_ALLOWED,
	EARLY_FORBIDDEN,
};

/* What the checks on the oldest message can come to. */
enum verdict {
	GO,
	NO_RECEIVE,
	RECEIVE_FAILS,
	BAD_REQUEST,
	BAD_ACCESS,
};

static u32 right_for(enum sdr_op op)
{
	if (op == SDR_OP_READ)
		return SDR_ACCESS_REMOTE_READ;
	return sdr_op_is_rd_atomic(op) ? SDR_ACCESS_REMOTE_ATOMIC : SDR_ACCESS_REMOTE_WRITE;
}

static enum sdr_status receive_status(struct sdr_qp *qp, const struct sdr_rqe *rqe, u32 total)
{
	if (rqe->status != SDR_OK)
		return rqe->status;
	if (total > rqe->sgl.length)
		return SDR_LOC_LEN_ERR;
	if (!sdr_sgl_check(qp, &rqe->sgl, total, SDR_RECEIVE_RIGHTS))
		return SDR_LOC_PROT_ERR;
	return SDR_OK;
}

/* A response that goes in one segment is checked as it is read. */
static bool needs_check(const struct sdr_message *msg)
{
	return msg->total > (msg->op == SDR_OP_READ ? SDR_MIN_PIECE_BYTES : 0);
}

/* The whole message is checked before its first byte lands, so that a bad one changes nothing. */
static enum verdict admit(struct sdr_qp *qp, struct sdr_message *msg)
{
	const u32 right = right_for(msg->op);
	enum sdr_grant grant;

	if (msg->admitted)
		return GO;
	if (msg->op == SDR_OP_SEND) {
		const struct sdr_rqe *rqe = sdr_drv_rq_peek(qp, 0, true);

		if (!rqe)
			return NO_RECEIVE;
		if (receive_status(qp, rqe, msg->total) != SDR_OK)
			return RECEIVE_FAILS;
	} else if (msg->op != SDR_OP_FLUSH) {
		if (!(qp->attr.access & right) || (sdr_op_is_atomic(msg->op) && msg->addr % 8))
			return BAD_REQUEST;
		grant = needs_check(msg) ?
			sdr_drv_mem_check(qp, msg->key, msg->addr, msg->total, right) : SDR_GRANTED;
		if (!grant)
			return BAD_ACCESS;
		msg->passable = msg->op == SDR_OP_READ && grant == SDR_GRANTED_RELAXED;
	}
	msg->admitted = true;
	return GO;
}

static const struct sdr_rqe *later_receive(struct sdr_qp *qp, const struct sdr_message *msg)
{
	const u32 ahead = msg->key - qp->pairing.nonce - qp->resp.receive;

	return ahead < SDR_MAX_WR ? sdr_drv_rq_peek(qp, ahead, false) : NULL;
}

static bool may_go_early(struct sdr_qp *qp, struct sdr_message *msg)
{
	const struct sdr_rqe *rqe;
	bool allowed;

	if (qp->resp.msn < msg->after_msn)
		return false;
	if (msg->early != EARLY_UNKNOWN)
		return msg->early == EARLY_ALLOWED;
	if (msg->op == SDR_OP_WRITE) {
		allowed = qp->attr.access & SDR_ACCESS_REMOTE_WRITE &&
			  sdr_drv_mem_check(qp, msg->key, msg->addr, msg->total,
					    SDR_ACCESS_REMOTE_WRITE) == SDR_GRANTED_RELAXED;
	} else {
		/* UC skips messages, so it cannot tell which receive a later one will get. */
		rqe = qp->reliable ? later_receive(qp, msg) : NULL;
		if (!rqe)
			return false;
		allowed = receive_status(qp, rqe, msg->total) == SDR_OK;
	}
	msg->early = allowed ? EARLY_ALLOWED : EARLY_FORBIDDEN;
	return allowed;
}

static bool is_premature(const struct sdr_message *msg, u32 offset, u32 len)
{
	return msg->op == SDR_OP_WRITE && offset + len == msg->total &&
	       msg->placed + len < msg->total;
}

/* The receive of a SEND that has passed the gate. */
static const struct sdr_sgl *scatter_list(struct sdr_qp *qp, const struct sdr_message *msg)
{
	const struct sdr_rqe *rqe =
		msg->admitted ? sdr_drv_rq_peek(qp, 0, true) : later_receive(qp, msg);

	return rqe && rqe->status == SDR_OK ? &rqe->sgl : NULL;
}

static bool place(struct sdr_qp *qp, struct sdr_message *msg, const struct sdr_piece *piece)
{
	const struct sdr_sgl *sgl;

	if (msg->skipped) {
		msg->placed += piece->ticket.len;
		if (piece->held)
			sdr_hold_placed(qp, piece);
		return true;
	}
	if (msg->op == SDR_OP_WRITE)
		return sdr_place_remote(qp, msg, piece);
	sgl = scatter_list(qp, msg);
	return sgl && sdr_place_scattered(qp, sgl, piece, &msg->placed);
}

static bool may_land(struct sdr_qp *qp, struct sdr_message *msg)
{
	/* Until it is admitted, a SEND has credit to be held with, so its checks can wait. */
	if (msg->op == SDR_OP_SEND && !msg->admitted && !sdr_quantum_step(0))
		return false;
	return msg->node.key == qp->resp.msn ? admit(qp, msg) == GO : may_go_early(qp, msg);
}

bool sdr_gate_pass(struct sdr_qp *qp, struct sdr_message *msg, const struct sdr_segment *seg)
{
	const struct sdr_piece piece = sdr_piece_arrived(seg, msg->node.key);

	return !is_premature(msg, seg->offset, seg->len) && may_land(qp, msg) &&
	       place(qp, msg, &piece);
}

bool sdr_gate_open(struct sdr_qp *qp, struct sdr_message *msg, const struct sdr_segment *seg,
		   u32 len, struct sdr_range *range)
{
	struct sdr_sge where = { msg->addr + seg->offset, len, msg->key };
	const struct sdr_sgl *sgl;

	if (msg->skipped || !may_land(qp, msg))
		return false;
	if (msg->op == SDR_OP_WRITE)
		return sdr_drv_range_open(qp, &where, SDR_ACCESS_REMOTE_WRITE, seg->len, range);
	sgl = scatter_list(qp, msg);
	return sgl && sdr_sgl_locate(sgl, seg->offset, len, &where) &&
	       sdr_drv_range_open(qp, &where, SDR_RECEIVE_RIGHTS, seg->len, range);
}

static void complete_receive(struct sdr_qp *qp, const struct sdr_message *msg,
			     enum sdr_status status)
{
	const struct sdr_recv_done done = {
		.status = status,
		.op = msg->op,
		.flags = msg->flags & SDR_SEG_WR_FLAGS,
		.length = msg->total,
		.imm = msg->imm,
	};

	qp->resp.receive++;
	sdr_drv_rq_complete(qp, &done);
}

/* One write checks all of such a message, and so it needs no record. */
bool sdr_gate_pass_whole(struct sdr_qp *qp, const struct sdr_segment *seg)
{
	const struct sdr_recv_done done = {
		.op = SDR_OP_SEND,
		.flags = seg->flags & SDR_SEG_WR_FLAGS,
		.length = seg->len,
		.imm = seg->imm,
	};
	const struct sdr_rqe *rqe;

	if (!seg->len || seg->len >= SDR_MIN_OFFLOAD_BYTES || seg->flags & SDR_WR_INVALIDATE)
		return false;
	if (seg->op == SDR_OP_WRITE) {
		if (seg->flags & SDR_WR_IMM || !(qp->attr.access & SDR_ACCESS_REMOTE_WRITE) ||
		    !sdr_drv_mem_write(qp, seg->key, seg->addr, seg->payload, seg->len,
				       SDR_ACCESS_REMOTE_WRITE))
			return false;
	} else {
		if (seg->op != SDR_OP_SEND || !sdr_quantum_step(0))
			return false;
		rqe = sdr_drv_rq_peek(qp, 0, true);
		if (!rqe || rqe->status != SDR_OK || !rqe->sgl.count ||
		    rqe->sgl.sge->length < seg->len ||
		    !sdr_sgl_scatter(qp, &rqe->sgl, 0, seg->payload, seg->len, SDR_RECEIVE_RIGHTS))
			return false;
		qp->resp.receive++;
		sdr_drv_rq_complete(qp, &done);
	}
	sdr_count(qp->host, SDR_CNT_PLACED_DIRECT_BYTES, seg->len);
	return true;
}

/* 10 and 15 us, doubling with every second code; code 0 comes after 31. */
static u64 rnr_timer_ns(u32 code)
{
	code = code % 32 ?: 32;
	if (code == 1)
		return 10 * NSEC_PER_USEC;
	return (code % 2 ? 15 : 10) * NSEC_PER_USEC << code / 2;
}

/* The message stays, and the wait stands for as many retries as its requester would have made. */
static void wait_for_receive(struct sdr_qp *qp, const struct sdr_message *msg)
{
	const u32 retries = msg->flags >> SDR_SEG_RNR_SHIFT;
	const u64 now_ns = sdr_now_ns();
	struct sdr_responder *resp = &qp->resp;

	if (!resp->rnr_ns) {
		sdr_count(qp->host, SDR_CNT_RNR_WAITS, 1);
		resp->rnr_ns = retries == SDR_RNR_FOREVER ? SDR_NEVER :
			       now_ns + retries * (rnr_timer_ns(qp->attr.min_rnr_timer) +
						   sdr_flow_rtt_ns(qp->source.flow));
	}
	if (now_ns >= resp->rnr_ns)
		sdr_responder_refuse(qp, SDR_RNR_RETRY_EXC_ERR);
}

static void fail_receive(struct sdr_qp *qp, const struct sdr_message *msg)
{
	const struct sdr_rqe *rqe = sdr_drv_rq_peek(qp, 0, true);
	enum sdr_status status = rqe ? receive_status(qp, rqe, msg->total) : SDR_OK;

	if (status == SDR_OK)
		status = SDR_LOC_PROT_ERR;
	sdr_qp_enter_error(qp, rqe ? SDR_EVENT_FAILED : SDR_EVENT_FATAL);
	if (rqe)
		complete_receive(qp, msg, status);
	/* UC's requester hears of no errors. */
	if (qp->reliable)
		sdr_responder_refuse(qp, status == SDR_LOC_LEN_ERR ? SDR_REM_INV_REQ_ERR :
								     SDR_REM_OP_ERR);
}

/* Returns whether the gate can go on. */
static bool reject(struct sdr_qp *qp, struct sdr_message *msg, enum verdict verdict)
{
	if (sdr_responder_is_behind(qp))
		return false;
	if (verdict == RECEIVE_FAILS) {
		if (!sdr_qp_is_copying(qp))
			fail_receive(qp, msg);
	} else if (!qp->reliable) {
		sdr_host_drop(qp->host, verdict == NO_RECEIVE ? SDR_DROP_NO_RECEIVE :
								SDR_DROP_BAD_SEGMENT);
		msg->admitted = true;
		msg->skipped = true;
		return true;
	} else if (verdict == NO_RECEIVE) {
		wait_for_receive(qp, msg);
	} else {
		sdr_responder_refuse(qp, verdict == BAD_ACCESS ? SDR_REM_ACCESS_ERR :
								 SDR_REM_INV_REQ_ERR);
		sdr_qp_enter_error(qp, verdict == BAD_ACCESS ? SDR_EVENT_ACCESS_ERROR :
							       SDR_EVENT_REQUEST_ERROR);
	}
	return false;
}

static bool flush(struct sdr_qp *qp, const struct sdr_message *msg)
{
	if (!msg->total && !(msg->imm & SDR_FLUSH_WHOLE_REGION))
		return true;
	return sdr_drv_mem_flush(qp, msg->key, msg->addr, msg->total, msg->imm);
}

/* What is left to do once all of a message is in place. */
static enum verdict conclude(struct sdr_qp *qp, struct sdr_message *msg)
{
	u64 old;

	if (msg->skipped)
		return GO;
	if (msg->op == SDR_OP_FLUSH)
		return flush(qp, msg) ? GO : BAD_ACCESS;
	if (msg->op == SDR_OP_ATOMIC_WRITE)
		return sdr_drv_mem_atomic(qp, msg->key, msg->addr, msg->op, msg->operand, 0, &old) ?
		       GO : BAD_ACCESS;
	if (msg->op == SDR_OP_WRITE) {
		msg->flags &= ~SDR_WR_INVALIDATE;
		if (!(msg->flags & SDR_WR_IMM))
			return GO;
	}
	if (!sdr_drv_rq_peek(qp, 0, true))
		return NO_RECEIVE;
	if (msg->flags & SDR_WR_INVALIDATE && !sdr_drv_mem_invalidate(qp, msg->imm))
		return BAD_ACCESS;
	complete_receive(qp, msg, SDR_OK);
	return GO;
}

static bool release_one(struct sdr_qp *qp, struct sdr_message *msg)
{
	struct sdr_held *held = list_first_entry(&msg->held, struct sdr_held, link);
	const struct sdr_piece piece = sdr_piece_held(held, msg->node.key, false);

	if (is_premature(msg, held->offset, held->len))
		return false;
	sdr_quantum_use(held->len / 4);
	return place(qp, msg, &piece) ||
	       reject(qp, msg, msg->op == SDR_OP_SEND ? RECEIVE_FAILS : BAD_ACCESS);
}

static bool let_pass(struct sdr_qp *qp, struct sdr_message *read)
{
	return read->passable && read->node.key - sdr_responder_done_msn(qp) < MAX_PASSED &&
	       sdr_responder_pass(qp, read);
}

/* Whether the oldest message must wait for READs that have been passed. */
static bool waits_for_reads(struct sdr_qp *qp, struct sdr_message *msg)
{
	struct sdr_node *node = qp->resp.messages.first;

	if (likely(node == &msg->node))
		return false;
	if (!sdr_op_has_data(msg->op))
		return true;
	if (!(msg->flags & SDR_WR_INVALIDATE))
		return false;
	for (; node != &msg->node; node = sdr_tree_next(node)) {
		sdr_quantum_use(SEARCH_COST);
		if (container_of(node, struct sdr_message, node)->key == msg->imm)
			return true;
	}
	return false;
}

/* Returns whether there may be more to do. */
static bool step(struct sdr_qp *qp, struct sdr_message *msg)
{
	enum verdict verdict = admit(qp, msg);

	if (verdict != GO)
		return reject(qp, msg, verdict);
	if (msg->op == SDR_OP_SEND)
		qp->resp.rnr_ns = 0;
	/* A read is carried out as its response is sent. */
	if (sdr_op_is_rd_atomic(msg->op))
		return let_pass(qp, msg);
	if (!list_empty(&msg->held))
		return release_one(qp, msg);
	if ((sdr_op_has_data(msg->op) && msg->placed < msg->total) || waits_for_reads(qp, msg))
		return false;
	verdict = conclude(qp, msg);
	if (verdict != GO)
		return reject(qp, msg, verdict);
	sdr_responder_retire(qp, msg);
	return true;
}

void sdr_gate_run(struct sdr_qp *qp)
{
	struct sdr_message *msg;

	while ((msg = sdr_responder_oldest(qp)) && sdr_qp_may_step(qp) && step(qp, msg))
		;
}
