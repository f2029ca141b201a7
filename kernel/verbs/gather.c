// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Turns a stream of doorbells into batches.
 *
 * A doorbell sends at once and leaves the queue empty, so a process that posts small requests one
 * by one would pay a system call and a packet for each. Once it has rung several times in a row
 * without a completion or a message to react to, it is not waiting for anything. Its queue is then
 * polled by the flow's timer, for as long as each poll finds a batch.
 */

#include "verbs/cq.h"
#include "verbs/qp.h"

#define SDR_ROW_GAP_NS (100 * NSEC_PER_USEC)
#define SDR_ROW_DOORBELLS 3
#define SDR_POLL_NS (30 * NSEC_PER_USEC)
#define SDR_WORTHWHILE_REQUESTS 4

static u32 sdr_gather_position(const struct sdr_sq *sq)
{
	return sq->ring.head + sq->started;
}

static void sdr_gather_begin(struct sdr_sq *sq, u64 now_ns)
{
	sq->gather.until_ns = now_ns + SDR_POLL_NS;
	sq->gather.position = sdr_gather_position(sq);
}

/* Changes when the process takes a send completion, or a message arrives for it. */
static u32 sdr_gather_progress(struct sdr_vqp *qp)
{
	struct sdr_cq *cq = qp->send_cq;
	u32 polled;

	spin_lock(&cq->lock);
	polled = READ_ONCE(cq->ring.header->head);
	spin_unlock(&cq->lock);
	return polled + qp->core.resp.msn;
}

bool sdr_gather_doorbell(struct sdr_vqp *qp)
{
	struct sdr_gather *gather = &qp->sq.gather;
	u32 progress;
	u64 now_ns;

	if (!qp->user || qp->state != IB_QPS_RTS || sdr_vqp_is_datagram(qp) || !qp->sq.ring.parked)
		return false;
	now_ns = sdr_now_ns();
	progress = sdr_gather_progress(qp);
	if (progress != gather->progress || now_ns - gather->doorbell_ns > SDR_ROW_GAP_NS)
		gather->in_row = 0;
	gather->progress = progress;
	gather->doorbell_ns = now_ns;
	if (++gather->in_row < SDR_ROW_DOORBELLS)
		return false;
	sdr_gather_begin(&qp->sq, now_ns);
	sdr_ring_set_parked(&qp->sq.ring, false);
	sdr_qp_kick_at(&qp->core, gather->until_ns);
	return true;
}

bool sdr_gather_continues(struct sdr_vqp *qp)
{
	struct sdr_gather *gather = &qp->sq.gather;
	u64 now_ns = sdr_now_ns();

	if (now_ns >= gather->until_ns &&
	    sdr_gather_position(&qp->sq) - gather->position >= SDR_WORTHWHILE_REQUESTS)
		sdr_gather_begin(&qp->sq, now_ns);
	if (now_ns >= gather->until_ns || qp->state != IB_QPS_RTS) {
		gather->until_ns = 0;
		return false;
	}
	sdr_qp_resume_at(&qp->core, gather->until_ns);
	return true;
}
