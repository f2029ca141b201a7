// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The consumer's side of a QP's receives, from its own queue or a shared one. */

#include "rdma/driver.h"
#include "verbs/cq.h"
#include "verbs/qp.h"

#define SDR_FLUSH_COST 300

void sdr_rq_load(struct sdr_rq *rq, const struct sdr_ring *ring, u32 index)
{
	sdr_slot_read_receive(&rq->rqe, rq->copy, ring, index);
	rq->copy_index = index;
	rq->copied = true;
}

static const struct sdr_rqe *sdr_rq_peek_own(struct sdr_vqp *qp, u32 ahead, bool wait)
{
	struct sdr_rq *rq = &qp->rq;
	u32 index = rq->ring.head + ahead;

	if (rq->copied && rq->copy_index == index)
		return &rq->rqe;
	if (unlikely(rq->gather.until_ns) && wait && !sdr_ring_has(&rq->ring, ahead) &&
	    sdr_gather_continues(qp, &rq->gather, index))
		return NULL;
	if (!(wait ? sdr_ring_has_or_park(&rq->ring, ahead) : sdr_ring_has(&rq->ring, ahead)))
		return NULL;
	if (wait && rq->ring.parked)
		sdr_ring_set_parked(&rq->ring, false);
	sdr_rq_load(rq, &rq->ring, index);
	return &rq->rqe;
}

const struct sdr_rqe *sdr_drv_rq_peek(struct sdr_qp *core, u32 ahead, bool oldest)
{
	struct sdr_vqp *qp = sdr_vqp_of(core);
	struct sdr_rq *rq = &qp->rq;

	lockdep_assert_held(&core->lock);
	if (!rq->srq)
		return sdr_rq_peek_own(qp, ahead, oldest);
	if (!ahead && (rq->copied || (oldest && !sdr_srq_take(qp, true, 0))))
		return &rq->rqe;
	return NULL;
}

enum sdr_drop sdr_rq_poll(struct sdr_vqp *qp, u32 len)
{
	struct sdr_rq *rq = &qp->rq;

	if (rq->srq && !rq->copied)
		return sdr_srq_take(qp, false, len);
	if (!rq->srq && !sdr_rq_peek_own(qp, 0, false))
		return SDR_DROP_NO_RECEIVE;
	return sdr_rqe_is_short(&rq->rqe, len) ? SDR_DROP_TOO_LONG : SDR_DROP_NONE;
}

void sdr_rq_complete(struct sdr_vqp *qp, struct ib_wc *wc, bool solicited)
{
	struct sdr_rq *rq = &qp->rq;

	lockdep_assert_held(&qp->core.lock);
	if (rq->srq) {
		wc->wr_id = rq->copy->wr_id;
		rq->copied = false;
	} else {
		const struct sdr_recv_wqe *slot = sdr_ring_slot(&rq->ring, rq->ring.head);

		wc->wr_id = READ_ONCE(slot->wr_id);
		if (rq->copy_index == rq->ring.head)
			rq->copied = false;
		sdr_ring_consume(&rq->ring);
	}
	wc->qp = qp->ibqp;
	wc->port_num = 1;
	sdr_cq_push(qp->recv_cq, wc, solicited);
}

void sdr_drv_rq_complete(struct sdr_qp *core, const struct sdr_recv_done *done)
{
	struct ib_wc wc = {
		.status = (enum ib_wc_status)done->status,
		.opcode = done->op == SDR_OP_WRITE ? IB_WC_RECV_RDMA_WITH_IMM : IB_WC_RECV,
		.byte_len = done->length,
	};

	if (done->flags & SDR_WR_IMM) {
		wc.wc_flags = IB_WC_WITH_IMM;
		wc.ex.imm_data = cpu_to_be32(done->imm);
	} else if (done->flags & SDR_WR_INVALIDATE) {
		wc.wc_flags = IB_WC_WITH_INVALIDATE;
		wc.ex.invalidate_rkey = done->imm;
	}
	sdr_rq_complete(sdr_vqp_of(core), &wc, done->flags & SDR_WR_SOLICITED);
}

bool sdr_drv_rq_flush(struct sdr_qp *core)
{
	struct ib_wc wc = { .status = IB_WC_WR_FLUSH_ERR, .opcode = IB_WC_RECV };
	struct sdr_vqp *qp = sdr_vqp_of(core);
	struct sdr_rq *rq = &qp->rq;

	if (!rq->srq) {
		while (sdr_ring_has_or_park(&rq->ring, 0)) {
			if (!sdr_quantum_step(SDR_FLUSH_COST))
				return false;
			sdr_rq_complete(qp, &wc, false);
		}
		return true;
	}

	sdr_srq_stop_waiting(qp);
	if (rq->copied)
		sdr_rq_complete(qp, &wc, false);
	if (!rq->last_wqe_told) {
		rq->last_wqe_told = true;
		sdr_vqp_event(qp, IB_EVENT_QP_LAST_WQE_REACHED);
	}
	return true;
}

void sdr_rq_reset(struct sdr_vqp *qp)
{
	struct sdr_rq *rq = &qp->rq;

	if (rq->srq) {
		sdr_srq_stop_waiting(qp);
	} else {
		sdr_ring_discard(&rq->ring);
		sdr_ring_set_parked(&rq->ring, false);
	}
	rq->gather = (struct sdr_gather){};
	rq->copied = false;
	rq->last_wqe_told = false;
}
