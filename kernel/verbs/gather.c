// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Turns a stream of doorbells into batches.
 *
 * A doorbell sends at once and leaves the queue empty, so a process that posts small requests one
 * by one would pay a system call and a packet for each. Once it has rung several times in a row
 * without a completion or a message to react to, it is not waiting for anything. Its queue is then
 * polled by the lane's timer, for as long as each poll finds a batch. One whose last row was long,
 * and has only just ended, is expected to do the same again. If it signalled few of those requests,
 * it marks its batches that way, and the next signalled one rings.
 *
 * The same goes for a process that posts receives one by one while many messages wait for them.
 */

#include "verbs/cq.h"
#include "verbs/qp.h"

#define SDR_ROW_GAP_NS (100 * NSEC_PER_USEC)
#define SDR_ROW_DOORBELLS 3
#define SDR_POLL_NS (30 * NSEC_PER_USEC)
#define SDR_WORTHWHILE_REQUESTS 4
#define SDR_LONG_ROW 16
#define SDR_FEW_SIGNALED 8
#define SDR_HABIT_NS (2 * NSEC_PER_MSEC)

static void sdr_gather_begin(struct sdr_gather *gather, u32 position, u64 now_ns)
{
	gather->until_ns = now_ns + SDR_POLL_NS;
	gather->position = position;
}

/* The queue's next entry is at @position. A change of @progress ends a row. */
static bool sdr_gather_ring(struct sdr_vqp *qp, struct sdr_gather *gather, struct sdr_ring *ring,
			    u32 position, u32 progress)
{
	const u64 now_ns = sdr_now_ns(), gap_ns = now_ns - gather->doorbell_ns;
	const u32 row = position - gather->first;
	const bool habit = gather->polled && row >= SDR_LONG_ROW && gap_ns < SDR_HABIT_NS;
	const bool marked = habit && gather->signaled && gather->signaled <= row / SDR_FEW_SIGNALED;

	if (progress != gather->progress || gap_ns > SDR_ROW_GAP_NS)
		gather->in_row = 0;
	gather->progress = progress;
	gather->doorbell_ns = now_ns;
	gather->first = position;
	gather->signaled = 0;
	gather->polled = gather->in_row + 1 >= SDR_ROW_DOORBELLS || habit;
	gather->in_row += !gather->polled;
	if (!gather->polled)
		return false;

	sdr_gather_begin(gather, position, now_ns);
	sdr_ring_set_parked(ring, false);
	if (marked && !ring->closed) {
		gather->until_ns += SDR_POLL_NS;
		gather->marked = true;
		WRITE_ONCE(ring->header->wake, SDR_WAKE_SIGNALED);
	}
	sdr_qp_resume_at(&qp->core, gather->until_ns);
	return true;
}

static void sdr_gather_unmark(struct sdr_sq *sq, u64 until_ns)
{
	sq->gather.marked = false;
	sq->gather.until_ns = until_ns;
	sdr_ring_set_parked(&sq->ring, sq->ring.parked);
}

bool sdr_gather_doorbell(struct sdr_vqp *qp, bool send)
{
	struct sdr_sq *sq = &qp->sq;
	struct sdr_rq *rq = &qp->rq;
	struct sdr_cq *cq = qp->send_cq;
	u32 polled;

	if (send && sq->gather.marked)
		sdr_gather_unmark(sq, 0);
	if (qp->core.state != SDR_QP_CONNECTED || !(send ? sq->ring.parked : rq->ring.parked))
		return false;
	if (!send)
		return sdr_gather_ring(qp, &rq->gather, &rq->ring, rq->ring.head,
				       sq->ring.head + sq->started);

	spin_lock(&cq->lock);
	polled = READ_ONCE(cq->ring.header->head);
	spin_unlock(&cq->lock);
	return qp->state == IB_QPS_RTS &&
	       sdr_gather_ring(qp, &sq->gather, &sq->ring, sq->ring.head + sq->started,
			       polled + qp->core.resp.msn);
}

bool sdr_gather_continues(struct sdr_vqp *qp, struct sdr_gather *gather, u32 position)
{
	const u64 now_ns = sdr_now_ns();

	if (now_ns >= gather->until_ns && gather->marked)
		sdr_gather_unmark(&qp->sq, gather->until_ns);
	if (now_ns >= gather->until_ns && position - gather->position >= SDR_WORTHWHILE_REQUESTS)
		sdr_gather_begin(gather, position, now_ns);
	if (now_ns >= gather->until_ns || qp->core.state != SDR_QP_CONNECTED) {
		gather->until_ns = 0;
		return false;
	}
	sdr_qp_resume_at(&qp->core, gather->until_ns);
	return true;
}
