// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Shared receive queues. The ring is parked for as long as any QP waits for it. */

#include "verbs/device.h"
#include "verbs/ops.h"
#include "verbs/qp.h"

static void sdr_srq_remove_waiter(struct sdr_srq *srq, struct sdr_vqp *qp)
{
	lockdep_assert_held(&srq->lock);
	if (!list_empty(&qp->rq.waiting)) {
		list_del_init(&qp->rq.waiting);
		srq->nr_waiters--;
	}
	if (!srq->nr_waiters && srq->ring.parked)
		sdr_ring_set_parked(&srq->ring, false);
}

static void sdr_srq_check_limit(struct sdr_srq *srq)
{
	struct ib_event event;

	if (!srq->limit || sdr_ring_has(&srq->ring, srq->limit - 1))
		return;
	srq->limit = 0;
	event.device = srq->ibsrq.device;
	event.element.srq = &srq->ibsrq;
	event.event = IB_EVENT_SRQ_LIMIT_REACHED;
	if (srq->ibsrq.event_handler)
		srq->ibsrq.event_handler(&event, srq->ibsrq.srq_context);
}

enum sdr_drop sdr_srq_take(struct sdr_vqp *qp, bool wait, u32 len)
{
	enum sdr_drop drop = SDR_DROP_NO_RECEIVE;
	struct sdr_srq *srq = qp->rq.srq;

	spin_lock(&srq->lock);
	if (wait ? sdr_ring_has_or_park(&srq->ring, 0) : sdr_ring_has(&srq->ring, 0)) {
		sdr_rq_load(&qp->rq, &srq->ring, srq->ring.head);
		drop = sdr_rqe_is_short(&qp->rq.rqe, len) ? SDR_DROP_TOO_LONG : SDR_DROP_NONE;
		qp->rq.copied = !drop;
	}
	if (!drop) {
		sdr_ring_consume(&srq->ring);
		sdr_srq_remove_waiter(srq, qp);
		sdr_srq_check_limit(srq);
	} else if (wait && list_empty(&qp->rq.waiting)) {
		list_add_tail(&qp->rq.waiting, &srq->waiters);
		srq->nr_waiters++;
	}
	spin_unlock(&srq->lock);
	return drop;
}

void sdr_srq_stop_waiting(struct sdr_vqp *qp)
{
	struct sdr_srq *srq = qp->rq.srq;

	spin_lock(&srq->lock);
	sdr_srq_remove_waiter(srq, qp);
	spin_unlock(&srq->lock);
}

/* Kicks the QPs that wait, longest first, while there are entries. One that starts to wait during
 * this has seen the ring empty, so the next post rings again.
 */
void sdr_srq_doorbell(struct sdr_srq *srq)
{
	struct sdr_vqp *qp;
	u32 turns;

	spin_lock_bh(&srq->lock);
	for (turns = srq->nr_waiters; turns && srq->nr_waiters; turns--) {
		if (!sdr_ring_has(&srq->ring, 0))
			break;
		qp = list_first_entry(&srq->waiters, struct sdr_vqp, rq.waiting);
		sdr_srq_remove_waiter(srq, qp);
		/* Bottom halves stay disabled, which keeps the QP allocated. */
		spin_unlock(&srq->lock);
		sdr_vqp_lock(qp);
		sdr_vqp_kick(qp);
		sdr_vqp_unlock(qp);
		local_bh_enable();

		cond_resched();
		spin_lock_bh(&srq->lock);
	}
	spin_unlock_bh(&srq->lock);
}

static void sdr_srq_doorbell_work(struct work_struct *work)
{
	sdr_srq_doorbell(container_of(work, struct sdr_srq, doorbell));
}

static struct sdr_area *sdr_srq_alloc_ring(struct sdr_ring *ring, u32 max_wr, u32 max_sge,
					   struct ib_udata *udata)
{
	struct sdr_area *area;

	if (!max_wr || max_wr > SDR_MAX_WR || max_sge > SDR_MAX_SGE)
		return ERR_PTR(-EINVAL);
	area = sdr_area_alloc(sdr_ring_plan_receives(ring, max_wr, max_sge), udata);
	if (!area)
		return ERR_PTR(-ENOMEM);
	ring->header = area->base;
	return area;
}

int sdr_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init, struct ib_udata *udata)
{
	struct sdr_device *dev = to_sdr_device(ibsrq->device);
	struct sdr_srq *srq = to_sdr_srq(ibsrq);
	int err;

	if (init->srq_type != IB_SRQT_BASIC)
		return -EOPNOTSUPP;
	srq->user = udata;
	spin_lock_init(&srq->lock);
	spin_lock_init(&srq->post_lock);
	INIT_LIST_HEAD(&srq->waiters);
	INIT_WORK(&srq->doorbell, sdr_srq_doorbell_work);

	if (!sdr_quota_take(dev, SDR_QUOTA_SRQ, srq->user))
		return -ENOMEM;
	srq->area = sdr_srq_alloc_ring(&srq->ring, init->attr.max_wr, init->attr.max_sge, udata);
	err = PTR_ERR_OR_ZERO(srq->area);
	if (err)
		goto err_quota;
	if (udata) {
		err = sdr_ring_respond(&srq->ring, srq->area, udata->outbuf, udata->outlen);
		if (err)
			goto err_free;
	}
	init->attr.max_wr = sdr_ring_slots(&srq->ring);
	init->attr.max_sge = srq->ring.max_sge;
	return 0;

err_free:
	sdr_area_free(srq->area);
err_quota:
	sdr_quota_put(dev, SDR_QUOTA_SRQ, srq->user);
	return err;
}

int sdr_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct sdr_srq *srq = to_sdr_srq(ibsrq);

	cancel_work_sync(&srq->doorbell);
	sdr_area_free(srq->area);
	sdr_quota_put(to_sdr_device(ibsrq->device), SDR_QUOTA_SRQ, srq->user);
	return 0;
}

static int sdr_srq_respond_resized(const struct sdr_ring *ring, const struct sdr_area *area,
				   struct ib_udata *udata)
{
	struct sdr_modify_srq_req req;

	if (udata->inlen < sizeof(req))
		return -EINVAL;
	if (ib_copy_from_udata(&req, udata, sizeof(req)))
		return -EFAULT;
	return sdr_ring_respond(ring, area, u64_to_user_ptr(req.resp_addr),
				sizeof(struct sdr_queue_resp));
}

/* Leaves in *@area whichever area is not in use afterwards. */
static int sdr_srq_switch_ring(struct sdr_srq *srq, struct sdr_ring *ring, struct sdr_area **area,
			       u32 max_wr, u32 limit, struct sdr_ring_move *move)
{
	if (sdr_ring_refresh(&srq->ring) > max_wr || limit > sdr_ring_slots(ring))
		return -EINVAL;
	if (!sdr_ring_move(ring, &srq->ring, move))
		return -EAGAIN;
	srq->ring = *ring;
	srq->limit = limit;
	swap(srq->area, *area);
	return 0;
}

/* Resizes, and sets the limit if @limit is not NULL: both or neither. */
static int sdr_srq_resize(struct sdr_srq *srq, u32 max_wr, const u32 *limit, struct ib_udata *udata)
{
	struct sdr_ring_move move = {};
	struct sdr_area *area;
	struct sdr_ring ring;
	int err;

	area = sdr_srq_alloc_ring(&ring, max_wr, srq->ring.max_sge, udata);
	if (IS_ERR(area))
		return PTR_ERR(area);
	err = udata ? sdr_srq_respond_resized(&ring, area, udata) : 0;
	if (err)
		goto out_free;

	do {
		spin_lock_bh(&srq->lock);
		limit = limit ?: &srq->limit;
		if (srq->user) {
			err = sdr_srq_switch_ring(srq, &ring, &area, max_wr, *limit, &move);
		} else {
			spin_lock_irq(&srq->post_lock);
			err = sdr_srq_switch_ring(srq, &ring, &area, max_wr, *limit, &move);
			spin_unlock_irq(&srq->post_lock);
		}
		spin_unlock_bh(&srq->lock);
		cond_resched();
	} while (err == -EAGAIN);
out_free:
	sdr_area_free(area);
	return err;
}

int sdr_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		   struct ib_udata *udata)
{
	struct sdr_srq *srq = to_sdr_srq(ibsrq);
	int err = 0;

	if (mask & ~(IB_SRQ_MAX_WR | IB_SRQ_LIMIT))
		return -EOPNOTSUPP;
	if (mask & IB_SRQ_MAX_WR)
		return sdr_srq_resize(srq, attr->max_wr,
				      mask & IB_SRQ_LIMIT ? &attr->srq_limit : NULL, udata);
	if (!mask)
		return 0;

	spin_lock_bh(&srq->lock);
	if (attr->srq_limit <= sdr_ring_slots(&srq->ring))
		srq->limit = attr->srq_limit;
	else
		err = -EINVAL;
	spin_unlock_bh(&srq->lock);
	return err;
}

int sdr_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct sdr_srq *srq = to_sdr_srq(ibsrq);

	spin_lock_bh(&srq->lock);
	attr->max_wr = sdr_ring_slots(&srq->ring);
	attr->max_sge = srq->ring.max_sge;
	attr->srq_limit = srq->limit;
	spin_unlock_bh(&srq->lock);
	return 0;
}
