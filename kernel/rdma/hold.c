// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Held payloads are copies, at the expense of the QP's owner. Keeping the packet instead would save
 * a copy, but would pin whatever else shares its pages, and then no budget could be stated.
 */
#include "rdma/internal.h"

#define PACKET_COST (SDR_MAX_PACKET + SDR_SEGMENT_COST + SDR_MESSAGE_COST)

/* The most that a peer can cause to be held while it keeps to its credit. It may overshoot by a
 * segment, and the end of its oldest WRITE needs none. A response's segments at most double it.
 */
static u64 honest_cost(const struct sdr_qp *qp)
{
	return qp->credit.reserved + 2 * qp->req.overlap_bytes + 3 * PACKET_COST;
}

bool sdr_hold_charge(struct sdr_qp *qp, u32 cost)
{
	if (qp->held_cost + cost > honest_cost(qp))
		return false;
	qp->held_cost += cost;
	sdr_flow_charge(qp->source.flow, cost);
	return true;
}

void sdr_hold_uncharge(struct sdr_qp *qp, u32 cost)
{
	qp->held_cost -= cost;
	sdr_flow_charge(qp->source.flow, -(s64)cost);
}

bool sdr_hold(struct sdr_qp *qp, struct sdr_rx *rx, struct list_head *list,
	      const struct sdr_segment *seg, bool before_last)
{
	struct sdr_held *held;

	if (!sdr_hold_charge(qp, seg->len + SDR_SEGMENT_COST))
		return false;
	held = sdr_rx_alloc(rx, qp->source.account, sizeof(*held) + seg->len);
	held->offset = seg->offset;
	held->len = seg->len;
	sdr_bytes_copy(held->data, seg->payload, seg->len);
	list_add_tail(&held->link, before_last ? list->prev : list);
	return true;
}

u32 sdr_hold_release(struct sdr_qp *qp, struct sdr_held *held)
{
	const u32 cost = held->len + SDR_SEGMENT_COST;

	list_del(&held->link);
	sdr_rx_release(held);
	sdr_hold_uncharge(qp, cost);
	return cost;
}

void sdr_hold_placed(struct sdr_qp *qp, const struct sdr_piece *piece)
{
	const u32 cost = sdr_hold_release(qp, piece->held);

	if (piece->ticket.response)
		return;
	qp->resp.held_cost -= cost;
	qp->resp.placed_cost += cost;
	sdr_qp_want_report(qp, SDR_REPORT_LAZY);
}
