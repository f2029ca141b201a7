// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The consumer's side of a send queue: from slots to checked requests, and on to completions. */

#include "rdma/driver.h"
#include "verbs/cq.h"
#include "verbs/mr.h"
#include "verbs/qp.h"

static_assert(sizeof(struct sdr_sge) == sizeof(struct sdr_abi_sge));
static_assert(offsetof(struct sdr_sge, length) == offsetof(struct sdr_abi_sge, length));
static_assert(offsetof(struct sdr_sge, key) == offsetof(struct sdr_abi_sge, lkey));
static_assert(SDR_ABI_MAX_SGE == SDR_MAX_SGE);
static_assert((int)SDR_RNR_RETRY_EXC_ERR == (int)IB_WC_RNR_RETRY_EXC_ERR);

static const struct sdr_opcode {
	u8 op;		/* enum sdr_op */
	u8 flags;	/* SDR_WR_* */
	u8 completion;	/* enum ib_wc_opcode */
} sdr_opcodes[] = {
	[SDR_WQE_WRITE] = { SDR_OP_WRITE, 0, IB_WC_RDMA_WRITE },
	[SDR_WQE_WRITE_IMM] = { SDR_OP_WRITE, SDR_WR_IMM, IB_WC_RDMA_WRITE },
	[SDR_WQE_SEND] = { SDR_OP_SEND, 0, IB_WC_SEND },
	[SDR_WQE_SEND_IMM] = { SDR_OP_SEND, SDR_WR_IMM, IB_WC_SEND },
	[SDR_WQE_SEND_INV] = { SDR_OP_SEND, SDR_WR_INVALIDATE, IB_WC_SEND },
	[SDR_WQE_READ] = { SDR_OP_READ, 0, IB_WC_RDMA_READ },
	[SDR_WQE_CMP_SWAP] = { SDR_OP_CMP_SWAP, 0, IB_WC_COMP_SWAP },
	[SDR_WQE_FETCH_ADD] = { SDR_OP_FETCH_ADD, 0, IB_WC_FETCH_ADD },
	[SDR_WQE_ATOMIC_WRITE] = { SDR_OP_ATOMIC_WRITE, 0, IB_WC_ATOMIC_WRITE },
	[SDR_WQE_FLUSH] = { SDR_OP_FLUSH, 0, IB_WC_FLUSH },
	[SDR_WQE_LOCAL_INV] = { SDR_OP_LOCAL_INV, 0, IB_WC_LOCAL_INV },
	[SDR_WQE_BIND_MW] = { SDR_OP_LOCAL, 0, IB_WC_BIND_MW },
	[SDR_WQE_REG_MR] = { SDR_OP_LOCAL, 0, IB_WC_REG_MR },
};

enum sdr_status sdr_sgl_load(struct sdr_sgl *sgl, const void *sge, u32 count)
{
	const struct sdr_sge *list = sge;
	u64 length = 0;
	u32 i;

	for (i = 0; i < count; i++)
		length += list[i].length;
	if (unlikely(length > SDR_MAX_MESSAGE)) {
		*sgl = (struct sdr_sgl){};
		return SDR_LOC_LEN_ERR;
	}
	*sgl = (struct sdr_sgl){ .sge = list, .count = count, .length = length };
	return SDR_OK;
}

static enum sdr_status sdr_sq_load_data(struct sdr_sq *sq, const struct sdr_send_wqe *slot)
{
	const struct sdr_abi_sge *from = (const void *)(slot + 1);
	struct sdr_send_wqe *copy = sq->copy;
	struct sdr_abi_sge *to = (void *)(copy + 1);
	struct sdr_wqe *wqe = &sq->wqe;
	u32 i;

	if ((copy->flags & SDR_WQE_INLINE) && (wqe->op == SDR_OP_SEND || wqe->op == SDR_OP_WRITE)) {
		if (copy->length > sq->max_inline)
			return SDR_LOC_LEN_ERR;
		memcpy(to, from, copy->length);
		wqe->inline_data = (const u8 *)to;
		wqe->sgl.length = copy->length;
		return SDR_OK;
	}

	if (copy->num_sge > sq->ring.max_sge || (copy->flags & SDR_WQE_INLINE))
		return SDR_LOC_QP_OP_ERR;
	for (i = 0; i < copy->num_sge; i++)
		to[i] = from[i];
	barrier(); /* Keeps the compiler from reading the ring again in place of the copy. */
	return sdr_sgl_load(&wqe->sgl, to, copy->num_sge);
}

static enum sdr_status sdr_sq_load_flush(struct sdr_wqe *wqe, const struct sdr_send_wqe *copy)
{
	/* Placement types have the values of SDR_FLUSH_*; the levels are range and region. */
	if (!copy->flush.type || copy->flush.type & ~(SDR_FLUSH_GLOBAL | SDR_FLUSH_PERSISTENT) ||
	    copy->flush.level > 1)
		return SDR_LOC_QP_OP_ERR;
	wqe->imm = copy->flush.type | (copy->flush.level ? SDR_FLUSH_WHOLE_REGION : 0);
	if (copy->flush.level)
		return SDR_OK;
	if (copy->length > SDR_MAX_MESSAGE)
		return SDR_LOC_LEN_ERR;
	wqe->sgl.length = copy->length;
	return SDR_OK;
}

static enum sdr_status sdr_sq_load(struct sdr_vqp *qp, const struct sdr_send_wqe *slot)
{
	struct sdr_send_wqe *copy = qp->sq.copy;
	struct sdr_wqe *wqe = &qp->sq.wqe;
	const struct sdr_opcode *opcode;
	enum sdr_status status;

	*copy = *slot;
	barrier(); /* Keeps the compiler from reading the ring again in place of the copy. */

	wqe->id = copy->wr_id;
	wqe->sgl = (struct sdr_sgl){};
	wqe->inline_data = NULL;
	wqe->remote_addr = copy->rdma.addr;
	wqe->rkey = copy->rkey;
	wqe->imm = 0;
	wqe->operand = copy->rdma.operand;
	wqe->swap = copy->rdma.swap;
	if (unlikely(copy->opcode >= ARRAY_SIZE(sdr_opcodes) ||
		     !(qp->opcodes & BIT(copy->opcode)))) {
		wqe->op = SDR_OP_SEND;
		wqe->flags = 0;
		wqe->tag = IB_WC_SEND;
		return SDR_LOC_QP_OP_ERR;
	}

	opcode = &sdr_opcodes[copy->opcode];
	wqe->op = opcode->op;
	wqe->tag = opcode->completion;
	wqe->flags = opcode->flags;
	if (copy->flags & SDR_WQE_FENCE)
		wqe->flags |= SDR_WR_FENCE;
	if (copy->flags & SDR_WQE_SIGNALED || qp->sq.signal_all)
		wqe->flags |= SDR_WR_SIGNALED;

	switch (wqe->op) {
	case SDR_OP_SEND:
	case SDR_OP_WRITE:
		if (copy->flags & SDR_WQE_SOLICITED)
			wqe->flags |= SDR_WR_SOLICITED;
		if (opcode->flags & SDR_WR_IMM)
			wqe->imm = be32_to_cpu(copy->imm_data);
		else if (opcode->flags & SDR_WR_INVALIDATE)
			wqe->imm = copy->invalidate_rkey;
		return sdr_sq_load_data(&qp->sq, slot);
	case SDR_OP_READ:
		return sdr_sq_load_data(&qp->sq, slot);
	case SDR_OP_CMP_SWAP:
	case SDR_OP_FETCH_ADD:
		status = sdr_sq_load_data(&qp->sq, slot);
		return status || wqe->sgl.length == sizeof(u64) ? status : SDR_LOC_LEN_ERR;
	case SDR_OP_ATOMIC_WRITE:
		wqe->sgl.length = sizeof(u64);
		return SDR_OK;
	case SDR_OP_FLUSH:
		return sdr_sq_load_flush(wqe, copy);
	default:
		return SDR_OK;
	}
}

const struct sdr_wqe *sdr_drv_sq_peek(struct sdr_qp *core)
{
	struct sdr_vqp *qp = sdr_vqp_of(core);
	struct sdr_sq *sq = &qp->sq;

	lockdep_assert_held(&core->lock);
	if (sq->peeked)
		return &sq->wqe;
	if (sq->gather.until_ns && !sdr_ring_has(&sq->ring, sq->started) &&
	    sdr_gather_continues(qp))
		return NULL;
	if (!sdr_ring_has_or_park(&sq->ring, sq->started))
		return NULL;
	if (sq->ring.parked)
		sdr_ring_set_parked(&sq->ring, false);
	sq->wqe.status = sdr_sq_load(qp, sdr_ring_slot(&sq->ring, sq->ring.head + sq->started));
	sq->peeked = true;
	return &sq->wqe;
}

void sdr_drv_sq_pop(struct sdr_qp *core)
{
	struct sdr_sq *sq = &sdr_vqp_of(core)->sq;

	sq->peeked = false;
	sq->started++;
}

u32 sdr_drv_sq_waiting(struct sdr_qp *core)
{
	struct sdr_sq *sq = &sdr_vqp_of(core)->sq;

	return sdr_ring_refresh(&sq->ring) - sq->started - sq->peeked;
}

enum sdr_status sdr_drv_sq_run_local(struct sdr_qp *core)
{
	struct sdr_vqp *qp = sdr_vqp_of(core);
	const struct sdr_send_wqe *copy = qp->sq.copy;
	struct sdr_bind bind;
	bool done;

	switch (copy->opcode) {
	case SDR_WQE_LOCAL_INV:
		done = sdr_key_invalidate(&qp->keys, copy->invalidate_rkey, false);
		break;
	case SDR_WQE_REG_MR:
		done = sdr_mr_register(&qp->keys, copy->rkey, copy->bind.addr, copy->bind.length,
				       copy->bind.access);
		break;
	default:
		bind = (struct sdr_bind){
			.addr = copy->bind.addr,
			.length = copy->bind.length,
			.window = copy->rkey,
			.region = copy->bind.mr_lkey,
			.access = copy->bind.access,
			.variant = copy->new_rkey & SDR_KEY_VARIANT,
			.kind = copy->flags & SDR_WQE_BIND_TYPE_1 ? SDR_KEY_WINDOW_1 :
								    SDR_KEY_WINDOW_2,
		};
		done = sdr_key_bind(&qp->keys, &bind);
	}
	/* The specification has one status for every failed memory management operation. */
	return done ? SDR_OK : SDR_MW_BIND_ERR;
}

void sdr_drv_sq_complete(struct sdr_qp *core, const struct sdr_send_done *done)
{
	struct sdr_vqp *qp = sdr_vqp_of(core);

	lockdep_assert_held(&core->lock);
	qp->sq.started--;
	sdr_ring_consume(&qp->sq.ring);
	if (done->signaled) {
		struct ib_wc wc = {
			.wr_id = done->id,
			.status = (enum ib_wc_status)done->status,
			.opcode = done->tag,
			.byte_len = done->length,
			.qp = qp->ibqp,
			.port_num = 1,
		};

		sdr_cq_push(qp->send_cq, &wc, false);
	}
}

void sdr_sq_reset(struct sdr_vqp *qp)
{
	sdr_ring_discard(&qp->sq.ring);
	sdr_ring_set_parked(&qp->sq.ring, true);
	qp->sq.gather = (struct sdr_gather){};
	qp->sq.started = 0;
	qp->sq.peeked = false;
}
