// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The states, attributes and events of queue pairs. */

#include <linux/sched/mm.h>

#include "rdma/driver.h"
#include "verbs/device.h"
#include "verbs/ops.h"
#include "verbs/qp.h"

#define SDR_MAX_TIMER_CODE 31
#define SDR_MAX_RETRY_CODE 7
#define SDR_CONNECT_RETRIES 8

void sdr_vqp_event(struct sdr_vqp *qp, enum ib_event_type type)
{
	struct ib_qp *ibqp = qp->ibqp;
	struct ib_event event = { .device = ibqp->device, .element.qp = ibqp, .event = type };

	if (ibqp->event_handler)
		ibqp->event_handler(&event, ibqp->qp_context);
}

void sdr_drv_qp_event(struct sdr_qp *core, enum sdr_qp_event event)
{
	struct sdr_vqp *qp = sdr_vqp_of(core);

	switch (event) {
	case SDR_EVENT_FIRST_REQUEST:
		if (qp->state == IB_QPS_RTR)
			sdr_vqp_event(qp, IB_EVENT_COMM_EST);
		return;
	case SDR_EVENT_DRAINED:
		if (qp->state == IB_QPS_SQD && qp->tell_drained)
			sdr_vqp_event(qp, IB_EVENT_SQ_DRAINED);
		qp->tell_drained = false;
		return;
	default:
		break;
	}

	WRITE_ONCE(qp->state, IB_QPS_ERR);
	if (event == SDR_EVENT_ACCESS_ERROR)
		sdr_vqp_event(qp, IB_EVENT_QP_ACCESS_ERR);
	else if (event == SDR_EVENT_REQUEST_ERROR)
		sdr_vqp_event(qp, IB_EVENT_QP_REQ_ERR);
	else if (event == SDR_EVENT_FATAL)
		sdr_vqp_event(qp, IB_EVENT_QP_FATAL);
}

bool sdr_vqp_fail(struct sdr_vqp *qp)
{
	WRITE_ONCE(qp->state, IB_QPS_ERR);
	return sdr_vqp_is_datagram(qp) ? sdr_ud_run(qp) : sdr_qp_fail(&qp->core);
}

void sdr_vqp_reset(struct sdr_vqp *qp)
{
	struct sdr_qp_attr attr = {};

	sdr_loans_recall(&qp->loans);
	sdr_vqp_lock(qp);
	/* Whoever has already found the QP sees RESET under its lock, and touches nothing else. */
	WRITE_ONCE(qp->state, IB_QPS_RESET);
	while (!sdr_qp_reset(&qp->core)) {
		sdr_vqp_unlock(qp);
		cond_resched();
		sdr_vqp_lock(qp);
	}
	/* The choice of coding is not a verbs attribute, and lasts as long as the QP. */
	attr.coding = qp->core.attr.coding;
	sdr_qp_configure(&qp->core, &attr);
	sdr_sq_reset(qp);
	sdr_rq_reset(qp);
	to_sdr_ibqp(qp->ibqp)->record = (struct sdr_qp_record){};
	qp->qkey = 0;
	sdr_vqp_unlock(qp);
	sdr_loans_resume(&qp->loans);
}

static int sdr_qp_check_values(const struct ib_qp_attr *attr, int mask)
{
	if (mask & (~IB_QP_ATTR_STANDARD_BITS | IB_QP_ALT_PATH | IB_QP_CAP))
		return -EOPNOTSUPP;
	if (mask & IB_QP_PATH_MIG_STATE && attr->path_mig_state != IB_MIG_MIGRATED)
		return -EOPNOTSUPP;
	if ((mask & IB_QP_STATE && attr->qp_state > IB_QPS_ERR) ||
	    (mask & IB_QP_PORT && attr->port_num != 1) ||
	    (mask & IB_QP_PKEY_INDEX && attr->pkey_index) ||
	    (mask & IB_QP_PATH_MTU && ib_mtu_enum_to_int(attr->path_mtu) < 0) ||
	    (mask & IB_QP_DEST_QPN && attr->dest_qp_num > SDR_MULTICAST_QPN) ||
	    (mask & IB_QP_TIMEOUT && attr->timeout > SDR_MAX_TIMER_CODE) ||
	    (mask & IB_QP_MIN_RNR_TIMER && attr->min_rnr_timer > SDR_MAX_TIMER_CODE) ||
	    (mask & IB_QP_RETRY_CNT && attr->retry_cnt > SDR_MAX_RETRY_CODE) ||
	    (mask & IB_QP_RNR_RETRY && attr->rnr_retry > SDR_MAX_RETRY_CODE))
		return -EINVAL;
	return 0;
}

static void sdr_qp_record(struct sdr_vqp *qp, const struct ib_qp_attr *attr, int mask)
{
	struct sdr_qp_record *record = &to_sdr_ibqp(qp->ibqp)->record;

	if (mask & IB_QP_AV) {
		record->ah_attr = attr->ah_attr;
		record->ah_attr.grh.sgid_attr = NULL;
	}
	if (mask & IB_QP_RQ_PSN)
		record->rq_psn = attr->rq_psn;
	if (mask & IB_QP_SQ_PSN)
		record->sq_psn = attr->sq_psn;
	if (mask & IB_QP_DEST_QPN)
		record->dest_qpn = attr->dest_qp_num;
	if (mask & IB_QP_PATH_MTU)
		record->path_mtu = attr->path_mtu;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		record->max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		record->max_dest_rd_atomic = attr->max_dest_rd_atomic;
	if (mask & IB_QP_QKEY)
		qp->qkey = attr->qkey;
}

static void sdr_qp_merge(struct sdr_qp_attr *to, const struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_ACCESS_FLAGS)
		to->access = attr->qp_access_flags;
	if (mask & IB_QP_TIMEOUT)
		to->timeout = attr->timeout;
	if (mask & IB_QP_RETRY_CNT)
		to->retry_cnt = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		to->rnr_retry = attr->rnr_retry;
	if (mask & IB_QP_MIN_RNR_TIMER)
		to->min_rnr_timer = attr->min_rnr_timer;
}

/* A transition to a state that is neither RESET nor ERR. */
static int sdr_qp_advance(struct sdr_vqp *qp, enum ib_qp_state next, const struct ib_qp_attr *attr,
			  int mask, const struct sdr_origin *route)
{
	struct sdr_qp_attr before = qp->core.attr, after = before;
	enum ib_qp_state state = qp->state;
	int err;

	/* A connection keeps its path. */
	if (mask & IB_QP_AV && next != IB_QPS_RTR)
		return -EOPNOTSUPP;
	sdr_qp_merge(&after, attr, mask);
	after.sending = next == IB_QPS_RTS;

	if (mask & IB_QP_AV) {
		sdr_qp_configure(&qp->core, &after);
		err = sdr_qp_connect(&qp->core, &route->local, &route->peer, route->tclass,
				     attr->dest_qp_num);
		if (err) {
			sdr_qp_configure(&qp->core, &before);
			return err;
		}
	}

	sdr_qp_record(qp, attr, mask);
	WRITE_ONCE(qp->state, next);
	if (state == IB_QPS_RTS && next == IB_QPS_SQD)
		qp->tell_drained = mask & IB_QP_EN_SQD_ASYNC_NOTIFY && attr->en_sqd_async_notify;

	if (!sdr_vqp_is_datagram(qp))
		sdr_qp_configure(&qp->core, &after);
	else if (next == IB_QPS_SQD)
		sdr_drv_qp_event(&qp->core, SDR_EVENT_DRAINED);
	if (next == IB_QPS_RTS)
		sdr_vqp_kick(qp);
	return 0;
}

static int sdr_qp_change(struct sdr_vqp *qp, const struct ib_qp_attr *attr, int mask,
			 const struct sdr_origin *route)
{
	enum ib_qp_state next;
	int err = 0;

	sdr_vqp_lock(qp);
	next = mask & IB_QP_STATE ? attr->qp_state : qp->state;
	if (!ib_modify_qp_is_ok(qp->state, next, qp->type, mask))
		err = -EINVAL;
	else if (next == IB_QPS_ERR)
		sdr_vqp_fail(qp);
	else if (next != IB_QPS_RESET)
		err = sdr_qp_advance(qp, next, attr, mask, route);
	sdr_vqp_unlock(qp);
	/* Nothing lands once the QP is known to be in error. */
	while (!err && next == IB_QPS_ERR && READ_ONCE(qp->core.copies))
		cond_resched();
	if (!err && next == IB_QPS_RESET)
		sdr_vqp_reset(qp);
	return err;
}

int sdr_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	struct mutex *modify_lock = &to_sdr_ibqp(ibqp)->modify_lock;
	struct sdr_vqp *qp = to_sdr_vqp(ibqp);
	int retries = SDR_CONNECT_RETRIES;
	struct sdr_origin route = {};
	int err;

	err = sdr_qp_check_values(attr, mask);
	if (!err && mask & IB_QP_AV)
		err = sdr_route_from_ah_attr(to_sdr_device(ibqp->device), &attr->ah_attr, true,
					     &route);
	if (err)
		return err;

	mutex_lock(modify_lock);
	/* Connecting allocates under spinlocks, where it cannot wait for memory to be reclaimed. */
	while ((err = sdr_qp_change(qp, attr, mask, &route)) == -ENOMEM && retries--)
		memalloc_retry_wait(GFP_KERNEL);
	mutex_unlock(modify_lock);
	return err;
}

int sdr_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_qp_init_attr *init)
{
	struct sdr_vqp *qp = to_sdr_vqp(ibqp);
	const struct sdr_qp_record *record = &to_sdr_ibqp(qp->ibqp)->record;

	sdr_vqp_lock(qp);
	*attr = (struct ib_qp_attr){
		.qp_state = qp->state,
		.cur_qp_state = qp->state,
		.path_mtu = record->path_mtu,
		.qkey = qp->qkey,
		.rq_psn = record->rq_psn,
		.sq_psn = record->sq_psn,
		.dest_qp_num = record->dest_qpn,
		.qp_access_flags = qp->core.attr.access,
		.ah_attr = record->ah_attr,
		.sq_draining = qp->state == IB_QPS_SQD && qp->sq.started,
		.max_rd_atomic = record->max_rd_atomic,
		.max_dest_rd_atomic = record->max_dest_rd_atomic,
		.min_rnr_timer = qp->core.attr.min_rnr_timer,
		.port_num = 1,
		.timeout = qp->core.attr.timeout,
		.retry_cnt = qp->core.attr.retry_cnt,
		.rnr_retry = qp->core.attr.rnr_retry,
	};
	sdr_vqp_unlock(qp);
	attr->ah_attr.type = RDMA_AH_ATTR_TYPE_ROCE;
	sdr_vqp_get_cap(qp, &attr->cap);

	*init = (struct ib_qp_init_attr){
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = attr->cap,
		.sq_sig_type = qp->sq.reader.signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = qp->type,
		.port_num = 1,
	};
	return 0;
}
