// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Telling a silent peer from a slow one.
 *
 * The flow resends for as long as it takes, and a peer that is gone says so. Silence therefore
 * means that the network is down, and a QP's timeout and retry count only set the least time for
 * which it is waited out. The QP looks at intervals, and probes after each look that found silence.
 * Looks are counted, not timed: a host that was stalled itself blames nobody.
 *
 * A silent peer may have failed without being able to say so. What is held for it is therefore
 * frozen until it is heard again.
 */
#include "rdma/internal.h"

#define MIN_INTERVAL_NS (500 * NSEC_PER_MSEC)
#define INTERVAL_ROUNDS 2
#define MIN_LOOKS 8
/* Two probes have gone unanswered by then. */
#define FREEZE_LOOKS 3

static u64 interval_ns(const struct sdr_qp *qp)
{
	return max_t(u64, INTERVAL_ROUNDS * sdr_flow_rtt_ns(qp->source.flow), MIN_INTERVAL_NS);
}

static bool is_patience_over(const struct sdr_qp *qp)
{
	u64 patience_ns = (4096ULL << (qp->attr.timeout % 32)) * (qp->attr.retry_cnt + 1);

	/* A timeout of 0 means for ever. */
	if (!qp->attr.timeout && qp->reliable)
		return false;
	if (qp->pairing.paired)
		patience_ns = max_t(u64, patience_ns,
				    READ_ONCE(qp->host->config->peer_timeout_s) * NSEC_PER_SEC);
	/* The first look may have come just after the wait began. */
	return qp->watch.waiting_looks > MIN_LOOKS &&
	       (qp->watch.waiting_looks - 1) * interval_ns(qp) >= patience_ns;
}

void sdr_watch_begin(struct sdr_qp *qp)
{
	qp->watch.heard = false;
	qp->watch.silent_looks = 0;
	qp->watch.waiting_looks = !list_empty(&qp->req.started);
	qp->watch.look_ns = sdr_now_ns() + interval_ns(qp);
}

void sdr_watch_probe(struct sdr_qp *qp)
{
	qp->watch.probe_due = true;
	sdr_qp_want_report(qp, SDR_REPORT_LAZY);
}

static void give_up(struct sdr_qp *qp)
{
	struct sdr_requester *req = &qp->req;
	struct sdr_request *request = list_first_entry(&req->started, struct sdr_request, link);

	if (qp->reliable || qp->pairing.paired) {
		request->status = SDR_RETRY_EXC_ERR;
	} else if (req->sending) {
		/* UC promises no delivery, so sending to nobody succeeds. */
		req->abandoned = true;
		req->next_msn--;
		req->sending->op = SDR_OP_LOCAL;
		sdr_request_sent(qp);
	}
}

static bool may_recall(const struct sdr_qp *qp)
{
	return qp->credit.grown && !qp->credit.recalling && qp->pairing.paired;
}

void sdr_watch_look(struct sdr_qp *qp, u64 now_ns)
{
	const bool waiting = !list_empty(&qp->req.started), holding = qp->resp.messages.first;
	struct sdr_watch *watch = &qp->watch;
	/* Probes are short, and cross a path that carries no data. */
	const bool answered = watch->heard && !sdr_flow_is_impassable(qp->source.flow);

	watch->silent_looks = watch->heard ? 0 : watch->silent_looks + 1;
	watch->waiting_looks = answered || !waiting ? 0 : watch->waiting_looks + 1;
	watch->frozen = holding && watch->silent_looks >= FREEZE_LOOKS;
	watch->heard = false;
	if (may_recall(qp))
		sdr_credit_look(qp, now_ns);
	watch->look_ns = waiting || holding || may_recall(qp) ? now_ns + interval_ns(qp) :
								SDR_NEVER;
	if (waiting && is_patience_over(qp)) {
		give_up(qp);
		return;
	}
	if (!watch->silent_looks || !qp->pairing.paired)
		return;
	/* The peer may have missed the last hello, and given up. */
	if (waiting && !qp->req.reported)
		sdr_pair_remind(qp);
	/* With no request waiting, a long silence is probed less often. */
	if (waiting || (holding && (!watch->frozen || watch->silent_looks % MIN_LOOKS == 0)))
		sdr_watch_probe(qp);
}
