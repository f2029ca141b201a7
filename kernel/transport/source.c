// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Requests for a flow's attention. */
#include "transport/flow.h"

/* Urgent reports are gathered over a time that is small beside the round trip. */
#define MAX_REPORT_GAP_NS (500 * NSEC_PER_USEC)

void sdr_source_init(struct sdr_source *source, struct sdr_account *account)
{
	memset(source, 0, sizeof(*source));
	source->account = account;
	INIT_LIST_HEAD(&source->member);
	INIT_LIST_HEAD(&source->ready);
	INIT_LIST_HEAD(&source->reporting);
}

void sdr_source_want_fill(struct sdr_source *source)
{
	struct sdr_flow *flow = source->flow;

	spin_lock(&flow->lock);
	if (list_empty(&source->ready))
		list_add_tail(&source->ready, &flow->ready);
	spin_unlock(&flow->lock);
}

void sdr_source_want_report(struct sdr_source *source, bool now)
{
	struct sdr_flow *flow = source->flow;

	spin_lock(&flow->lock);
	if (list_empty(&source->reporting))
		list_add_tail(&source->reporting, &flow->reporting);
	if (now)
		flow->ack_ns = min(flow->ack_ns, flow->last_ack_ns +
				   min_t(u64, flow->est.srtt_ns / 64, MAX_REPORT_GAP_NS));
	else if (flow->ack_ns == SDR_NEVER)
		flow->ack_ns = sdr_now_ns() + sdr_flow_ack_delay_ns(flow);
	spin_unlock(&flow->lock);
}

void sdr_source_want_timer(struct sdr_source *source, u64 deadline_ns)
{
	struct sdr_flow *flow = source->flow;

	spin_lock(&flow->lock);
	if (source->armed)
		sdr_tree_remove(&flow->timers, &source->node);
	sdr_tree_insert(&flow->timers, &source->node, deadline_ns);
	source->armed = true;
	spin_unlock(&flow->lock);
}
