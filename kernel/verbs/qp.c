// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Making, finding and destroying queue pairs. */

#include "net/account.h"
#include "rdma/driver.h"
#include "verbs/cq.h"
#include "verbs/device.h"
#include "verbs/ops.h"
#include "verbs/qp.h"

/* Numbers are not reused soon, and still few enough for a table of three levels. */
#define SDR_QPN_RANGE XA_LIMIT(16, 4 * SDR_MAX_QP - 1)

#define SDR_UD_OPCODES (BIT(SDR_WQE_SEND) | BIT(SDR_WQE_SEND_IMM))
#define SDR_UC_OPCODES \
	(SDR_UD_OPCODES | BIT(SDR_WQE_WRITE) | BIT(SDR_WQE_WRITE_IMM) | BIT(SDR_WQE_LOCAL_INV))
#define SDR_RC_OPCODES \
	(SDR_UC_OPCODES | BIT(SDR_WQE_SEND_INV) | BIT(SDR_WQE_READ) | BIT(SDR_WQE_CMP_SWAP) | \
	 BIT(SDR_WQE_FETCH_ADD) | BIT(SDR_WQE_ATOMIC_WRITE) | BIT(SDR_WQE_FLUSH))

#if !defined(CONFIG_DEBUG_SPINLOCK) && !defined(CONFIG_PREEMPT_RT)
/* With its two private slots, a usual QP then stays under 2 KiB besides its rings. */
static_assert(sizeof(struct sdr_vqp) <= 1024 && sizeof(struct sdr_ibqp) <= 512 &&
	      sizeof(struct sdr_area) <= 128);
#endif

struct sdr_qp *sdr_drv_qp_find(struct sdr_host *host, u32 qpn)
{
	struct sdr_vqp *qp = xa_load(&sdr_device_of_host(host)->qps, qpn);

	return qp && !sdr_vqp_is_datagram(qp) ? &qp->core : NULL;
}

struct sdr_qp *sdr_device_next_qp(struct sdr_device *dev, u32 after_qpn)
{
	unsigned long qpn = after_qpn;
	struct sdr_vqp *qp;

	do {
		qp = xa_find_after(&dev->qps, &qpn, ULONG_MAX, XA_PRESENT);
	} while (qp && sdr_vqp_is_datagram(qp));
	return qp ? &qp->core : NULL;
}

/* Returns whether nothing is left to flush. */
static bool sdr_device_fail_user_qp(struct sdr_device *dev, unsigned long qpn)
{
	struct sdr_vqp *qp;
	bool done = true;

	local_bh_disable();
	qp = xa_load(&dev->qps, qpn);
	if (qp && qp->user) {
		sdr_vqp_lock(qp);
		sdr_ring_close(&qp->sq.ring);
		if (!qp->rq.srq)
			sdr_ring_close(&qp->rq.ring);
		done = qp->state == IB_QPS_RESET || sdr_vqp_fail(qp);
		sdr_vqp_unlock(qp);
	}
	local_bh_enable();
	cond_resched();
	return done;
}

void sdr_device_fail_user_qps(struct sdr_device *dev)
{
	unsigned long qpn;
	void *unused;

	/* The rings are closed, so a process that keeps posting cannot prolong this. */
	xa_for_each(&dev->qps, qpn, unused)
		while (!sdr_device_fail_user_qp(dev, qpn))
			;
}

static u32 sdr_qp_opcodes(enum ib_qp_type type, bool user)
{
	u32 registration = user ? BIT(SDR_WQE_BIND_MW) : BIT(SDR_WQE_REG_MR);

	switch (type) {
	case IB_QPT_RC:
		return SDR_RC_OPCODES | registration;
	case IB_QPT_UC:
		return SDR_UC_OPCODES | registration;
	case IB_QPT_UD:
		return SDR_UD_OPCODES;
	case IB_QPT_GSI:
		return user ? 0 : SDR_UD_OPCODES;
	default:
		return 0;
	}
}

static int sdr_qp_check_init(const struct ib_qp_init_attr *init, bool user)
{
	const struct ib_qp_cap *cap = &init->cap;

	if (!sdr_qp_opcodes(init->qp_type, user) || init->create_flags || init->rwq_ind_tbl)
		return -EOPNOTSUPP;
	if (!init->send_cq || !init->recv_cq)
		return -EINVAL;
	if (cap->max_send_wr > SDR_MAX_WR || cap->max_send_sge > SDR_MAX_SGE ||
	    cap->max_inline_data > SDR_ABI_MAX_INLINE)
		return -EINVAL;
	if (!init->srq && (cap->max_recv_wr > SDR_MAX_WR || cap->max_recv_sge > SDR_MAX_SGE))
		return -EINVAL;
	return 0;
}

static int sdr_qp_alloc_queues(struct sdr_vqp *qp, const struct ib_qp_cap *cap,
			       struct ib_udata *udata)
{
	struct sdr_sq *sq = &qp->sq;
	struct sdr_rq *rq = &qp->rq;
	const struct sdr_ring *receives = rq->srq ? &rq->srq->ring : &rq->ring;
	size_t sq_bytes, rq_bytes = 0;

	sq_bytes = sdr_slot_plan_sends(&sq->reader, &sq->ring, cap->max_send_wr, cap->max_send_sge,
				       cap->max_inline_data);
	if (!rq->srq)
		rq_bytes = sdr_ring_plan_receives(&rq->ring, cap->max_recv_wr, cap->max_recv_sge);

	/* One private slot for each queue. */
	sq->reader.copy = kmalloc(sq->ring.slot_bytes + receives->slot_bytes, GFP_KERNEL_ACCOUNT);
	if (!sq->reader.copy)
		return -ENOMEM;
	rq->copy = (void *)sq->reader.copy + sq->ring.slot_bytes;

	qp->area = sdr_area_alloc(sq_bytes + rq_bytes, udata);
	if (!qp->area) {
		kfree(sq->reader.copy);
		return -ENOMEM;
	}
	sq->ring.header = qp->area->base;
	if (!rq->srq)
		rq->ring.header = qp->area->base + sq_bytes;
	sdr_sq_reset(qp);
	return 0;
}

static void sdr_qp_free_queues(struct sdr_vqp *qp)
{
	sdr_area_free(qp->area);
	kfree(qp->sq.reader.copy);
}

void sdr_vqp_get_cap(const struct sdr_vqp *qp, struct ib_qp_cap *cap)
{
	cap->max_send_wr = sdr_ring_slots(&qp->sq.ring);
	cap->max_send_sge = qp->sq.ring.max_sge;
	cap->max_inline_data = qp->sq.reader.max_inline;
	cap->max_recv_wr = qp->rq.srq ? 0 : sdr_ring_slots(&qp->rq.ring);
	cap->max_recv_sge = qp->rq.ring.max_sge;
}

static int sdr_qp_respond(const struct sdr_vqp *qp, struct ib_udata *udata)
{
	struct sdr_create_qp_resp resp = { .max_inline = qp->sq.reader.max_inline };

	if (udata->outlen < sizeof(resp))
		return -EINVAL;
	sdr_area_describe(qp->area, &resp.map);
	sdr_ring_describe(&qp->sq.ring, qp->area, &resp.sq);
	if (!qp->rq.srq)
		sdr_ring_describe(&qp->rq.ring, qp->area, &resp.rq);
	return ib_copy_to_udata(udata, &resp, sizeof(resp));
}

static void sdr_vqp_init(struct sdr_vqp *qp, struct ib_qp *ibqp, const struct ib_qp_init_attr *init)
{
	struct sdr_device *dev = to_sdr_device(ibqp->device);

	qp->ibqp = ibqp;
	qp->type = init->qp_type;
	qp->state = IB_QPS_RESET;
	qp->sq.reader.opcodes = sdr_qp_opcodes(qp->type, qp->user);
	qp->send_cq = to_sdr_cq(init->send_cq);
	qp->recv_cq = to_sdr_cq(init->recv_cq);
	qp->keys = (struct sdr_key_user){
		.table = &dev->keys,
		.pd = ibqp->pd,
		.receive_pd = init->srq ? init->srq->pd : ibqp->pd,
		.qp_serial = atomic64_inc_return(&dev->qp_serial),
	};
	qp->sq.reader.signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->rq.srq = init->srq ? to_sdr_srq(init->srq) : NULL;
	INIT_LIST_HEAD(&qp->rq.waiting);
	spin_lock_init(&qp->post_lock);
	INIT_WORK(&qp->doorbell, sdr_vqp_doorbell_work);
}

/* Gives the QP a number, and then lets packets find it. */
static int sdr_vqp_publish(struct sdr_device *dev, struct sdr_vqp *qp)
{
	struct sdr_account *account = sdr_account_get(qp->user);
	u32 qpn = SDR_GSI_QPN;
	int err;

	if (!account)
		return -ENOMEM;
	if (qp->type == IB_QPT_GSI)
		err = xa_insert(&dev->qps, qpn, NULL, GFP_KERNEL);
	else
		err = xa_alloc_cyclic(&dev->qps, &qpn, NULL, SDR_QPN_RANGE, &dev->next_qpn,
				      GFP_KERNEL);
	if (err < 0) {
		sdr_account_put(account);
		return err;
	}
	qp->ibqp->qp_num = qpn;
	sdr_qp_init(&qp->core, &dev->endpoint.host, account, qpn, qp->type == IB_QPT_RC);
	/* The entry is reserved, so this allocates nothing. */
	xa_store(&dev->qps, qpn, qp, GFP_KERNEL);
	return 0;
}

int sdr_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct sdr_ibqp *handle = to_sdr_ibqp(ibqp);
	struct sdr_device *dev = to_sdr_device(ibqp->device);
	struct sdr_vqp *qp;
	int err;

	err = sdr_qp_check_init(init, udata);
	if (err)
		return err;
	if (!sdr_quota_take(dev, SDR_QUOTA_QP, udata))
		return -ENOMEM;
	qp = kzalloc(sizeof(*qp), GFP_KERNEL_ACCOUNT);
	if (!qp) {
		err = -ENOMEM;
		goto err_quota;
	}
	qp->user = udata;
	sdr_vqp_init(qp, ibqp, init);

	err = sdr_qp_alloc_queues(qp, &init->cap, udata);
	if (err)
		goto err_free;
	err = udata ? sdr_qp_respond(qp, udata) : 0;
	if (!err)
		err = sdr_vqp_publish(dev, qp);
	if (err)
		goto err_queues;

	sdr_vqp_get_cap(qp, &init->cap);
	handle->qp = qp;
	mutex_init(&handle->modify_lock);
	return 0;

err_queues:
	sdr_qp_free_queues(qp);
err_free:
	kfree(qp);
err_quota:
	sdr_quota_put(dev, SDR_QUOTA_QP, udata);
	return err;
}

int sdr_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct sdr_device *dev = to_sdr_device(ibqp->device);
	struct sdr_vqp *qp = to_sdr_vqp(ibqp);

	xa_erase(&dev->qps, ibqp->qp_num);
	sdr_vqp_reset(qp);
	cancel_work_sync(&qp->doorbell);

	sdr_account_put(qp->core.source.account);
	sdr_qp_free_queues(qp);
	sdr_quota_put(dev, SDR_QUOTA_QP, qp->user);
	kfree_rcu(qp, rcu);
	return 0;
}
