// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The states of a QP, and what it asks of its flow. */
#include "rdma/internal.h"

static void forget_connection(struct sdr_qp *qp)
{
	qp->pairing = (struct sdr_pairing){ .retry_ns = SDR_NEVER };
	memset(&qp->req, 0, sizeof(qp->req));
	INIT_LIST_HEAD(&qp->req.started);
	qp->resp = (struct sdr_responder){ .end_msn = U64_MAX };
	memset(&qp->credit, 0, sizeof(qp->credit));
	qp->watch = (struct sdr_watch){ .look_ns = SDR_NEVER };
	memset(&qp->turns, 0, sizeof(qp->turns));
	qp->state = SDR_QP_IDLE;
	qp->resume_ns = SDR_NEVER;
}

static void forget_requests_to_flow(struct sdr_qp *qp)
{
	qp->timer_ns = SDR_NEVER;
	qp->report = SDR_REPORT_NONE;
}

void sdr_qp_init(struct sdr_qp *qp, struct sdr_host *host, struct sdr_account *account, u32 qpn,
		 bool reliable)
{
	memset(qp, 0, sizeof(*qp));
	spin_lock_init(&qp->lock);
	sdr_source_init(&qp->source, account);
	qp->host = host;
	qp->qpn = qpn;
	qp->reliable = reliable;
	forget_connection(qp);
	forget_requests_to_flow(qp);
}

void sdr_qp_lock(struct sdr_qp *qp)
	__acquires(&qp->lock)
{
	spin_lock(&qp->lock);
}

void sdr_qp_unlock(struct sdr_qp *qp)
	__releases(&qp->lock)
{
	spin_unlock(&qp->lock);
}

void sdr_qp_unlock_and_send(struct sdr_qp *qp)
	__releases(&qp->lock)
{
	struct sdr_flow *flow = qp->source.flow;

	spin_unlock(&qp->lock);
	if (flow)
		sdr_flow_send(flow);
}

int sdr_qp_join(struct sdr_qp *qp, const struct sdr_flow_key *key)
{
	const int err = sdr_source_attach(&qp->source, qp->host, key);

	if (!err)
		forget_requests_to_flow(qp);
	return err;
}

void sdr_qp_enter_error(struct sdr_qp *qp, enum sdr_qp_event event)
{
	qp->state = SDR_QP_ERROR;
	sdr_drv_qp_event(qp, event);
}

static u64 deadline_ns(const struct sdr_qp *qp)
{
	const u64 rnr_ns = qp->resp.rnr_ns && !qp->watch.frozen ? qp->resp.rnr_ns : SDR_NEVER;

	if (qp->state != SDR_QP_CONNECTED)
		return qp->resume_ns;
	return min(min(qp->pairing.retry_ns, qp->watch.look_ns), min(rnr_ns, qp->resume_ns));
}

inline void sdr_qp_set_timer(struct sdr_qp *qp)
{
	if (deadline_ns(qp) < qp->timer_ns) {
		qp->timer_ns = deadline_ns(qp);
		sdr_source_want_timer(&qp->source, qp->timer_ns);
	}
}

static void end_connection(struct sdr_qp *qp)
{
	if (qp->source.flow)
		sdr_end_tell(qp);
	sdr_responder_close(qp, 0);
}

/* Returns whether it has done all that it can for now. If not, it goes on later. */
static bool shed_failed(struct sdr_qp *qp)
{
	bool done;

	if (qp->state == SDR_QP_ERROR)
		end_connection(qp);
	done = sdr_responder_shed(qp);
	if (qp->state == SDR_QP_ERROR && !sdr_qp_is_copying(qp)) {
		done &= sdr_requester_shed(qp, true);
		done &= sdr_drv_rq_flush(qp);
	}
	if (!done)
		sdr_drv_qp_defer(qp);
	return done;
}

void sdr_qp_settle(struct sdr_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	if (qp->state == SDR_QP_IDLE)
		return;
	if (unlikely(qp->state == SDR_QP_ERROR || qp->resp.end_msn != U64_MAX))
		shed_failed(qp);
	if (!qp->source.flow)
		return;
	sdr_qp_want_turn(qp);
	sdr_qp_set_timer(qp);
}

void sdr_qp_kick(struct sdr_qp *qp)
{
	if (qp->state == SDR_QP_CONNECTED)
		sdr_gate_run(qp);
	if (qp->state == SDR_QP_CONNECTED)
		sdr_requester_run(qp);
	sdr_qp_settle(qp);
}

void sdr_qp_written(struct sdr_qp *qp, const struct sdr_ticket *ticket)
{
	qp->writes--;
	sdr_place_finish(qp, ticket);
	sdr_qp_kick(qp);
}

void sdr_qp_configure(struct sdr_qp *qp, const struct sdr_qp_attr *attr)
{
	if (attr->sending != qp->attr.sending)
		qp->req.draining = !attr->sending && qp->state == SDR_QP_CONNECTED;
	qp->attr = *attr;
	if (qp->state == SDR_QP_CONNECTED)
		sdr_qp_kick(qp);
}

int sdr_qp_connect(struct sdr_qp *qp, const struct sdr_addr *local, const struct sdr_addr *peer,
		   u8 tclass, u32 peer_qpn)
{
	/* Most peers use the same class; pairing moves the QP if this one does not. */
	const struct sdr_flow_key key = { *local, *peer, tclass, tclass };
	const int err = sdr_qp_join(qp, &key);

	if (err)
		return err;
	qp->peer_qpn = peer_qpn;
	qp->state = SDR_QP_CONNECTED;
	sdr_pair_start(qp);
	sdr_qp_kick(qp);
	return 0;
}

bool sdr_qp_fail(struct sdr_qp *qp)
{
	qp->state = SDR_QP_ERROR;
	return shed_failed(qp) && !qp->copies;
}

bool sdr_qp_reset(struct sdr_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	WARN_ON_ONCE(qp->writes);
	qp->state = SDR_QP_IDLE;
	end_connection(qp);
	if (qp->copies || !sdr_responder_shed(qp) || !sdr_requester_shed(qp, false))
		return false;
	if (qp->source.flow)
		sdr_source_detach(&qp->source);
	qp->attr.sending = false;
	forget_connection(qp);
	forget_requests_to_flow(qp);
	return true;
}

void sdr_qp_timer(struct sdr_source *source, struct sdr_flow *flow, u64 now_ns)
{
	struct sdr_qp *qp = container_of(source, struct sdr_qp, source);

	spin_lock(&qp->lock);
	if (source->flow == flow) {
		qp->timer_ns = SDR_NEVER;
		qp->resume_ns = SDR_NEVER;
		if (qp->state == SDR_QP_CONNECTED && qp->pairing.paired && sdr_flow_is_dead(flow))
			sdr_end_lose_peer(qp);
		if (qp->state == SDR_QP_CONNECTED && now_ns >= qp->pairing.retry_ns)
			sdr_pair_retry(qp, now_ns);
		if (qp->state == SDR_QP_CONNECTED && now_ns >= qp->watch.look_ns)
			sdr_watch_look(qp, now_ns);
		sdr_qp_kick(qp);
	}
	spin_unlock(&qp->lock);
}
