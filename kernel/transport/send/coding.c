// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Which packets are coded, and what the policy is told. */
#include "transport/flow/lane.h"

#define REVIEW_NS (50 * NSEC_PER_MSEC)
#define LOAD_MEMORY_NS (500 * NSEC_PER_MSEC)
/* Between the two, a flow stays as it was. */
#define SATURATED_PERMILLE 700
#define UNSATURATED_PERMILLE 600
/* Under this, a flow can afford parity that may not be needed. */
#define SPARSE_PERMILLE 50
/* For so long after a queue has shown its tail, resends are worth their parity. */
#define EXPOSED_ROUNDS 8

void sdr_coding_init(struct sdr_coding_state *coding, u32 first_group, u64 now_ns)
{
	memset(coding, 0, sizeof(*coding));
	coding->stripe.first_group = first_group;
	coding->load.since_ns = now_ns;
}

/* Moves a mean toward @amount per @span_ns, scaled by @scale, as far as @span_ns of @memory_ns. */
static u64 blend(u64 mean, u64 amount, u64 scale, u64 span_ns, u64 memory_ns)
{
	return mul_u64_u64_div_u64(mean, memory_ns - span_ns, memory_ns) +
	       mul_u64_u64_div_u64(amount, scale, memory_ns);
}

static void measure_load(struct sdr_load *load, u64 rtt_ns, u64 now_ns)
{
	const u64 span_ns = now_ns - load->since_ns;
	u64 memory_ns, data_ns;

	if (span_ns < REVIEW_NS)
		return;
	load->age_ns += span_ns;
	memory_ns = max(min(max_t(u64, 6 * rtt_ns, LOAD_MEMORY_NS), load->age_ns), span_ns);
	data_ns = mul_u64_u64_div_u64(min(load->busy_ns, span_ns), load->data_bytes + 1,
				      load->data_bytes + load->parity_bytes + 1);

	load->large_pps =
		blend(load->large_pps, load->large_packets, NSEC_PER_SEC, span_ns, memory_ns);
	load->rate_pps =
		blend(load->rate_pps, load->data_packets, NSEC_PER_SEC, span_ns, memory_ns);
	load->share_permille = blend(load->share_permille, data_ns, 1000, span_ns, memory_ns);
	load->saturated = load->share_permille >
			  (load->saturated ? UNSATURATED_PERMILLE : SATURATED_PERMILLE);
	load->since_ns = now_ns;
	load->busy_ns = 0;
	load->data_bytes = 0;
	load->parity_bytes = 0;
	load->data_packets = 0;
	load->large_packets = 0;
}

static bool lock_changed(const struct sdr_plan *plan, const struct sdr_ec_config *config)
{
	return READ_ONCE(config->manual) ? !plan->locked || plan->code != READ_ONCE(config->code) :
					   plan->locked;
}

bool sdr_coding_review_is_due(const struct sdr_lane *lane, u64 now_ns)
{
	const struct sdr_coding_state *coding = &lane->runner.coding;

	return now_ns >= coding->review_ns ||
	       lock_changed(&coding->policy.plan, &lane->flow->host->config->ec);
}

static void show(struct sdr_sender *sender, const struct sdr_plan *plan,
		 const struct sdr_loss *loss)
{
	spin_lock(&sender->lock);
	sender->shown = (struct sdr_coding_info){ *loss, plan->code, plan->k, plan->m };
	spin_unlock(&sender->lock);
}

void sdr_coding_review(struct sdr_lane *lane, u64 now_ns)
{
	struct sdr_coding_state *coding = &lane->runner.coding;
	const struct sdr_plan *plan = &coding->policy.plan;
	struct sdr_host *host = lane->flow->host;
	const enum sdr_code was = plan->code;
	struct sdr_load *load = &coding->load;
	struct sdr_facts facts;

	coding->review_ns = now_ns + REVIEW_NS;
	measure_load(load, sdr_flow_rtt_ns(lane->flow), now_ns);
	facts = (struct sdr_facts){
		.rate_pps = load->rate_pps,
		.small_messages = load->large_pps < load->rate_pps / 2,
		.saturated = load->saturated,
	};
	sdr_congestion_get_facts(lane->flow, load->share_permille < SPARSE_PERMILLE, &facts,
				 now_ns);
	sdr_policy_update(&coding->policy, &host->config->ec, &facts, now_ns);
	show(&lane->sender, plan, &facts.loss);

	if (plan->code != was) {
		sdr_count(host, SDR_CNT_EC_SWITCHES, 1);
		sdr_drv_trace_policy(lane->link, was, plan->code, facts.loss.ppm, plan->reason);
	}
}

bool sdr_coding_wanted(const struct sdr_lane *lane, u32 hints, u32 resends, u64 now_ns)
{
	const struct sdr_coding_state *coding = &lane->runner.coding;
	const struct sdr_flow *flow = lane->flow;

	if (!(hints & SDR_HINT_CODABLE) || resends > READ_ONCE(flow->host->config->ec.max_retry))
		return false;
	if (coding->policy.plan.locked ||
	    hints & (SDR_HINT_ALWAYS | SDR_HINT_EXPOSED | SDR_HINT_TAIL))
		return true;
	return resends && now_ns - coding->exposed_ns < EXPOSED_ROUNDS * sdr_flow_rtt_ns(flow);
}

u32 sdr_coding_room(const struct sdr_coding_state *coding)
{
	const struct sdr_plan *plan = &coding->policy.plan;
	const struct sdr_stripe *stripe = &coding->stripe;

	if (!stripe->count)
		return plan->interleave * plan->max_k;
	return stripe->close_ns ? stripe->interleave * stripe->max_k - stripe->count : 1;
}

void sdr_coding_enlist(struct sdr_fill *fill)
{
	struct sdr_coding_state *coding = &fill->lane->runner.coding;
	const struct sdr_plan *plan = &coding->policy.plan;
	const struct sdr_frame *frame = fill->frame;
	const struct sdr_shard shard = { frame->buf.data + SDR_SHARD_OFFSET,
					 frame->len - SDR_SHARD_OFFSET };
	struct sdr_stripe *stripe = &coding->stripe;
	const u64 now_ns = fill->outlook.now_ns;
	struct sdr_draft *draft = fill->draft;

	if (coding->computing || !sdr_stripe_deadline_ns(stripe) ||
	    !sdr_stripe_add(stripe, plan, &shard, frame->buf.owner, now_ns, &draft->hdr.group,
			    &draft->hdr.index))
		return;

	sdr_drv_buf_get(&frame->buf, 1);
	draft->hdr.flags |= SDR_HDR_CODED;
	if (stripe->count == 1) {
		coding->stripe_txn = fill->first_txn + fill->batch.count;
		coding->stripe_marks = 0;
	}
	coding->stripe_marks |= draft->marks;
	if (!draft->resends && draft->hints & SDR_HINT_DATA)
		coding->exposed_ns = now_ns;
	sdr_stripe_note(stripe, plan, draft->hints & SDR_HINT_LARGE,
			draft->resends || draft->hints & SDR_HINT_END, now_ns);
	sdr_count(fill->outlook.flow->host, SDR_CNT_EC_DATA_BYTES, frame->len);
}
