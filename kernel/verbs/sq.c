// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The consumer's side of a send queue: requests for the core, and their completions. */

#include "rdma/driver.h"
#include "rdma/segment.h"
#include "verbs/cq.h"
#include "verbs/device.h"
#include "verbs/mr.h"
#include "verbs/qp.h"

static_assert((int)SDR_RNR_RETRY_EXC_ERR == (int)IB_WC_RNR_RETRY_EXC_ERR);

/* enum ib_wc_opcode, by enum sdr_wqe_opcode */
static const u8 sdr_completion_opcodes[] = {
	[SDR_WQE_WRITE] = IB_WC_RDMA_WRITE,
	[SDR_WQE_WRITE_IMM] = IB_WC_RDMA_WRITE,
	[SDR_WQE_SEND] = IB_WC_SEND,
	[SDR_WQE_SEND_IMM] = IB_WC_SEND,
	[SDR_WQE_SEND_INV] = IB_WC_SEND,
	[SDR_WQE_READ] = IB_WC_RDMA_READ,
	[SDR_WQE_CMP_SWAP] = IB_WC_COMP_SWAP,
	[SDR_WQE_FETCH_ADD] = IB_WC_FETCH_ADD,
	[SDR_WQE_ATOMIC_WRITE] = IB_WC_ATOMIC_WRITE,
	[SDR_WQE_FLUSH] = IB_WC_FLUSH,
	[SDR_WQE_LOCAL_INV] = IB_WC_LOCAL_INV,
	[SDR_WQE_BIND_MW] = IB_WC_BIND_MW,
	[SDR_WQE_REG_MR] = IB_WC_REG_MR,
};

/* A kernel consumer's other keys are those of fast regions, whose pages are not listed. */
static bool sdr_sq_is_aliased(const struct sdr_vqp *qp, const struct sdr_sgl *sgl)
{
	const struct ib_pd *pd = qp->keys.pd;
	bool aliased = false;
	u32 i;

	if (qp->user && likely(!atomic_read(&to_sdr_pd(pd)->nr_aliased)))
		return false;
	for (i = 0; i < sgl->count && !aliased; i++) {
		const u32 value = sgl->sge[i].key;
		struct sdr_key *key = qp->user ? sdr_key_enter(&qp->keys, value, 0) : NULL;

		aliased = key ? key->view.aliased : value != pd->local_dma_lkey;
		if (key)
			sdr_key_leave(key);
	}
	return aliased;
}

const struct sdr_wqe *sdr_drv_sq_peek(struct sdr_qp *core)
{
	struct sdr_vqp *qp = sdr_vqp_of(core);
	struct sdr_sq *sq = &qp->sq;

	lockdep_assert_held(&core->lock);
	if (sq->peeked)
		return &sq->reader.wqe;
	if (sq->gather.until_ns && !sdr_ring_has(&sq->ring, sq->started) &&
	    sdr_gather_continues(qp, &sq->gather, sq->ring.head + sq->started))
		return NULL;
	if (!sdr_ring_has_or_park(&sq->ring, sq->started))
		return NULL;
	if (sq->ring.parked)
		sdr_ring_set_parked(&sq->ring, false);
	sdr_slot_read_send(&sq->reader, &sq->ring, sq->ring.head + sq->started);
	if (sdr_op_is_rd_atomic(sq->reader.wqe.op) && sdr_sq_is_aliased(qp, &sq->reader.wqe.sgl))
		sq->reader.wqe.flags |= SDR_WR_ALIASED;
	if (sq->reader.wqe.flags & SDR_WR_SIGNALED && sq->gather.signaled < U8_MAX)
		sq->gather.signaled++;
	sq->peeked = true;
	return &sq->reader.wqe;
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
	const struct sdr_send_wqe *copy = qp->sq.reader.copy;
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
			.opcode = sdr_completion_opcodes[done->tag],
			.byte_len = done->length,
			.qp = qp->ibqp,
			.port_num = 1,
		};

		sdr_cq_push(qp->send_cq, &wc, false);
	}
}

void sdr_drv_qp_defer(struct sdr_qp *core)
{
	queue_work(sdr_doorbell_wq, &sdr_vqp_of(core)->doorbell);
}

void sdr_sq_reset(struct sdr_vqp *qp)
{
	sdr_ring_discard(&qp->sq.ring);
	sdr_ring_set_parked(&qp->sq.ring, true);
	qp->sq.gather = (struct sdr_gather){};
	qp->sq.started = 0;
	qp->sq.peeked = false;
}
