// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Telling a silent peer from a slow one.
 *
 * The flow resends for as long as it takes, so a QP's timeout and retry count only set how long its
 * peer may say nothing. The QP looks several times in that span, and probes after each look that
 * found silence. Looks are counted, not timed: a host that was stalled itself blames nobody.
 */
#include "rdma/internal.h"

#define LOOKS 8
#define MIN_SILENCE_NS (4 * NSEC_PER_SEC)
#define MIN_SILENCE_ROUNDS 16

static u64 look_interval_ns(const struct sdr_qp *qp)
{
	const u64 asked_ns = (4096ULL << (qp->attr.timeout % 32)) * (qp->attr.retry_cnt + 1);
	const u64 rounds_ns = MIN_SILENCE_ROUNDS * sdr_flow_rtt_ns(qp->source.flow);

	return max_t(u64, max(asked_ns, rounds_ns), MIN_SILENCE_NS) / LOOKS;
}

void sdr_watch_start(struct sdr_qp *qp)
{
	struct sdr_requester *req = &qp->req;

	req->heard = false;
	req->silent_looks = 0;
	req->watch_ns = sdr_now_ns() + look_interval_ns(qp);
}

static void give_up(struct sdr_qp *qp)
{
	struct sdr_requester *req = &qp->req;
	struct sdr_request *request = list_first_entry(&req->started, struct sdr_request, link);

	if (qp->reliable || qp->pairing.paired) {
		sdr_count(qp->host, SDR_CNT_RETRY_EXCEEDED, 1);
		request->status = SDR_RETRY_EXC_ERR;
	} else if (req->sending) {
		/* UC promises no delivery, so sending to nobody succeeds. */
		req->abandoned = true;
		req->next_msn--;
		req->sending->op = SDR_OP_LOCAL;
		sdr_request_sent(qp);
	}
}

void sdr_watch_look(struct sdr_qp *qp, u64 now_ns)
{
	struct sdr_requester *req = &qp->req;

	req->watch_ns = SDR_NEVER;
	if (list_empty(&req->started))
		return;
	req->silent_looks = req->heard ? 0 : min(req->silent_looks + 1, LOOKS);
	req->heard = false;
	/* A timeout of 0 means for ever. */
	if (req->silent_looks == LOOKS && (qp->attr.timeout || !qp->reliable)) {
		give_up(qp);
		return;
	}
	if (req->silent_looks && qp->pairing.paired) {
		req->probe_due = true;
		sdr_qp_want_report(qp, SDR_REPORT_URGENT);
	}
	req->watch_ns = now_ns + look_interval_ns(qp);
}
