// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Posting: a process's doorbells, and the producer's side of a kernel consumer's rings. */

#include "verbs/datagram.h"
#include "verbs/device.h"
#include "verbs/ops.h"
#include "verbs/qp.h"

static_assert(sizeof(struct ib_sge) == sizeof(struct sdr_abi_sge));
static_assert(SDR_WQE_FENCE == IB_SEND_FENCE && SDR_WQE_SIGNALED == IB_SEND_SIGNALED &&
	      SDR_WQE_SOLICITED == IB_SEND_SOLICITED && SDR_WQE_INLINE == IB_SEND_INLINE);

void sdr_vqp_kick(struct sdr_vqp *qp)
{
	lockdep_assert_held(&qp->core.lock);
	if (qp->state == IB_QPS_RESET)
		return;
	if (sdr_vqp_is_datagram(qp))
		sdr_ud_run(qp);
	else
		sdr_qp_kick(&qp->core);
}

/* Later posts need no doorbell until the QP has found that queue empty again. */
static void sdr_unpark_if_posted(struct sdr_ring *ring, u32 ahead)
{
	if (ring->parked && sdr_ring_has(ring, ahead))
		sdr_ring_set_parked(ring, false);
}

static void sdr_vqp_answer(struct sdr_vqp *qp)
{
	if (qp->state == IB_QPS_RESET)
		return;
	sdr_unpark_if_posted(&qp->sq.ring, qp->sq.started);
	sdr_unpark_if_posted(&qp->rq.ring, 0);
	sdr_vqp_kick(qp);
}

static void sdr_vqp_doorbell(struct sdr_vqp *qp, bool send)
{
	sdr_vqp_lock(qp);
	if (sdr_gather_doorbell(qp, send))
		sdr_qp_set_timer(&qp->core);
	else
		sdr_vqp_answer(qp);
	sdr_vqp_unlock(qp);
}

void sdr_vqp_doorbell_work(struct work_struct *work)
{
	struct sdr_vqp *qp = container_of(work, struct sdr_vqp, doorbell);

	sdr_vqp_lock(qp);
	sdr_vqp_answer(qp);
	sdr_vqp_unlock(qp);
}

/* No process maps these rings, so the producer keeps its index in the header. */
static void *sdr_post_slot(const struct sdr_ring *ring, u32 tail)
{
	/* Pairs with the release in sdr_ring_consume(). */
	if (tail - smp_load_acquire(&ring->header->head) > ring->mask)
		return NULL;
	return sdr_ring_slot(ring, tail);
}

static void sdr_post_publish(const struct sdr_ring *ring, u32 tail, struct work_struct *doorbell)
{
	if (tail == ring->header->tail)
		return;
	/* Pairs with the acquire in sdr_ring_refresh(). */
	smp_store_release(&ring->header->tail, tail);
	/* Pairs with the fence in sdr_ring_has_or_park(). */
	smp_mb();
	if (READ_ONCE(ring->header->wake))
		queue_work(sdr_doorbell_wq, doorbell);
}

static int sdr_post_data(const struct sdr_sq *sq, struct sdr_send_wqe *wqe,
			 const struct ib_send_wr *wr)
{
	u8 *data = (u8 *)(wqe + 1);
	int i;

	if (wr->num_sge < 0 || wr->num_sge > sq->ring.max_sge)
		return -EINVAL;
	if (!(wr->send_flags & IB_SEND_INLINE)) {
		wqe->num_sge = wr->num_sge;
		memcpy(data, wr->sg_list, wr->num_sge * sizeof(*wr->sg_list));
		return 0;
	}
	for (i = 0; i < wr->num_sge; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];

		if (sge->length > sq->reader.max_inline - wqe->length)
			return -EINVAL;
		memcpy(data + wqe->length, ib_virt_dma_to_ptr(sge->addr), sge->length);
		wqe->length += sge->length;
	}
	return 0;
}

static int sdr_post_fill(const struct sdr_vqp *qp, struct sdr_send_wqe *wqe,
			 const struct ib_send_wr *wr)
{
	u32 opcode = wr->opcode == IB_WR_REG_MR ? SDR_WQE_REG_MR : wr->opcode;

	/* Up to here, the opcodes of the ring are those of enum ib_wr_opcode. */
	if (wr->opcode != IB_WR_REG_MR && opcode > SDR_WQE_SEND_INV)
		return -EOPNOTSUPP;
	/* ib_drain_sq() posts a WRITE to any type of QP, only to have it flushed. */
	if (!(qp->sq.reader.opcodes & BIT(opcode)) && READ_ONCE(qp->state) != IB_QPS_ERR)
		return -EINVAL;
	*wqe = (struct sdr_send_wqe){
		.wr_id = wr->wr_id,
		.opcode = opcode,
		.flags = wr->send_flags &
			 (IB_SEND_FENCE | IB_SEND_SIGNALED | IB_SEND_SOLICITED | IB_SEND_INLINE),
		.imm_data = wr->ex.imm_data,
	};

	switch (opcode) {
	case SDR_WQE_WRITE:
	case SDR_WQE_WRITE_IMM:
	case SDR_WQE_READ:
		wqe->rkey = rdma_wr(wr)->rkey;
		wqe->rdma.addr = rdma_wr(wr)->remote_addr;
		break;
	case SDR_WQE_CMP_SWAP:
	case SDR_WQE_FETCH_ADD:
		wqe->rkey = atomic_wr(wr)->rkey;
		wqe->rdma.addr = atomic_wr(wr)->remote_addr;
		wqe->rdma.operand = atomic_wr(wr)->compare_add;
		wqe->rdma.swap = atomic_wr(wr)->swap;
		break;
	case SDR_WQE_REG_MR:
		wqe->rkey = reg_wr(wr)->key;
		wqe->bind.addr = reg_wr(wr)->mr->iova;
		wqe->bind.length = reg_wr(wr)->mr->length;
		wqe->bind.access = reg_wr(wr)->access;
		return 0;
	case SDR_WQE_LOCAL_INV:
		return 0;
	default:
		if (!sdr_vqp_is_datagram(qp))
			break;
		if (!ud_wr(wr)->ah)
			return -EINVAL;
		wqe->ud.ah_index = to_sdr_ah(ud_wr(wr)->ah)->index;
		wqe->ud.qpn = ud_wr(wr)->remote_qpn;
		wqe->ud.qkey = ud_wr(wr)->remote_qkey;
	}
	return sdr_post_data(&qp->sq, wqe, wr);
}

int sdr_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr, const struct ib_send_wr **bad_wr)
{
	struct sdr_vqp *qp = to_sdr_vqp(ibqp);
	const struct sdr_ring *ring = &qp->sq.ring;
	unsigned long flags;
	int err = 0;
	u32 tail;

	if (qp->user && !wr) {
		sdr_vqp_doorbell(qp, true);
		return 0;
	}
	if (qp->user || READ_ONCE(qp->state) < IB_QPS_RTS) {
		*bad_wr = wr;
		return -EINVAL;
	}

	spin_lock_irqsave(&qp->post_lock, flags);
	for (tail = ring->header->tail; wr; wr = wr->next, tail++) {
		struct sdr_send_wqe *wqe = sdr_post_slot(ring, tail);

		err = wqe ? sdr_post_fill(qp, wqe, wr) : -ENOMEM;
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	sdr_post_publish(ring, tail, &qp->doorbell);
	spin_unlock_irqrestore(&qp->post_lock, flags);
	return err;
}

static int sdr_post_receives(const struct sdr_ring *ring, struct work_struct *doorbell,
			     const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr)
{
	int err = 0;
	u32 tail;

	for (tail = ring->header->tail; wr; wr = wr->next, tail++) {
		struct sdr_recv_wqe *wqe = sdr_post_slot(ring, tail);

		if (!wqe || wr->num_sge < 0 || wr->num_sge > ring->max_sge) {
			err = wqe ? -EINVAL : -ENOMEM;
			*bad_wr = wr;
			break;
		}
		wqe->wr_id = wr->wr_id;
		wqe->num_sge = wr->num_sge;
		memcpy(wqe + 1, wr->sg_list, wr->num_sge * sizeof(*wr->sg_list));
	}
	sdr_post_publish(ring, tail, doorbell);
	return err;
}

int sdr_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr)
{
	struct sdr_vqp *qp = to_sdr_vqp(ibqp);
	unsigned long flags;
	int err;

	if (qp->user && !wr) {
		sdr_vqp_doorbell(qp, false);
		return 0;
	}
	if (qp->user || qp->rq.srq || READ_ONCE(qp->state) == IB_QPS_RESET) {
		*bad_wr = wr;
		return -EINVAL;
	}

	spin_lock_irqsave(&qp->post_lock, flags);
	err = sdr_post_receives(&qp->rq.ring, &qp->doorbell, wr, bad_wr);
	spin_unlock_irqrestore(&qp->post_lock, flags);
	return err;
}

int sdr_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
		      const struct ib_recv_wr **bad_wr)
{
	struct sdr_srq *srq = to_sdr_srq(ibsrq);
	unsigned long flags;
	int err;

	if (srq->user && !wr) {
		sdr_srq_doorbell(srq);
		return 0;
	}
	if (srq->user) {
		*bad_wr = wr;
		return -EINVAL;
	}

	spin_lock_irqsave(&srq->post_lock, flags);
	err = sdr_post_receives(&srq->ring, &srq->doorbell, wr, bad_wr);
	spin_unlock_irqrestore(&srq->post_lock, flags);
	return err;
}
