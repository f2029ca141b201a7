// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Held payloads are copies. Keeping the packet instead would save a copy, but would pin whatever
 * else shares its pages, and then no budget could be stated.
 */
#include "rdma/internal.h"

bool sdr_hold(struct sdr_qp *qp, struct sdr_rx *rx, struct list_head *list,
	      const struct sdr_segment *seg, bool before_last)
{
	struct sdr_held *held;

	if (sdr_flow_overdrawn(qp->source.flow))
		return false;
	held = sdr_rx_alloc(rx, sizeof(*held) + seg->len);
	held->offset = seg->offset;
	held->len = seg->len;
	sdr_copy(held->data, seg->payload, seg->len);
	list_add_tail(&held->link, before_last ? list->prev : list);
	sdr_flow_charge(qp->source.flow, seg->len + SDR_SEGMENT_COST);
	return true;
}

u32 sdr_hold_release(struct sdr_qp *qp, struct sdr_held *held)
{
	const u32 cost = held->len + SDR_SEGMENT_COST;

	list_del(&held->link);
	sdr_rx_release(held);
	sdr_flow_charge(qp->source.flow, -(s64)cost);
	return cost;
}
