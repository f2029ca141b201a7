// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory that is held for peers.
 *
 * A source reserves memory before it invites its peer to fill it, so what arrives can always be
 * kept. It draws on three budgets: its flow's, its account's and the total. In each it may take
 * three quarters of what others leave, so a newcomer finds some, and busy sources converge on equal
 * parts. What sources keep while idle comes from the upper half alone, however many they are.
 *
 * Packets are kept until they are acknowledged, so a peer that answers slowly holds memory too. A
 * host's flows have a second total_budget for that, beyond a little that each may always send.
 */
#include "transport/flow/flow.h"

#define NR_BUDGETS 3
/* The first idle source gets a ninth of the upper half, and the nth about 7 / n^2 of it. */
#define IDLE_PARTS 8

struct budgets {
	struct sdr_budget *budget[NR_BUDGETS];
	u64 limit_bytes[NR_BUDGETS];
};

static u64 flow_budget_bytes(const struct sdr_flow *flow)
{
	return (u64)READ_ONCE(flow->host->config->flow_budget_mib) << 20;
}

static u64 total_budget_bytes(const struct sdr_flow *flow)
{
	return (u64)READ_ONCE(flow->host->config->total_budget_mib) << 20;
}

static u64 left_of(u64 budget, const atomic64_t *used)
{
	return budget - min_t(u64, budget, atomic64_read(used));
}

static struct budgets budgets_of(const struct sdr_source *source)
{
	struct sdr_flow *flow = source->flow;
	struct sdr_budget *total = &flow->host->totals->budget, *own = &source->account->budget;
	const u64 total_bytes = total_budget_bytes(flow);
	/* An account with no limit of its own must leave some to the others too. */
	const u64 fair_bytes = (left_of(total_bytes, &total->reserved_bytes) +
				atomic64_read(&own->reserved_bytes)) / 4 * 3;

	return (struct budgets){
		{ &flow->usage.budget, own, total },
		{ flow_budget_bytes(flow), min(sdr_drv_account_limit(source->account), fair_bytes),
		  total_bytes },
	};
}

struct sdr_share sdr_source_share(const struct sdr_source *source, u64 own_bytes)
{
	const struct budgets budgets = budgets_of(source);
	struct sdr_share share = { U64_MAX, U64_MAX };
	u32 i;

	for (i = 0; i < NR_BUDGETS; i++) {
		const struct sdr_budget *budget = budgets.budget[i];
		const u64 limit = budgets.limit_bytes[i];
		const u64 left = left_of(limit + own_bytes, &budget->reserved_bytes);
		const u64 upper = left - min(left, limit / 2);

		share.busy_bytes = min(share.busy_bytes, left / 4 * 3);
		share.idle_bytes = min(share.idle_bytes,
				       div64_u64(upper,
						 IDLE_PARTS + atomic64_read(&budget->users)));
	}
	return share;
}

/* Returns whether every budget covers the result. */
static bool add_reserved(const struct budgets *budgets, s64 bytes)
{
	bool covered = true;
	u32 i;

	for (i = 0; i < NR_BUDGETS; i++)
		covered &= atomic64_add_return(bytes, &budgets->budget[i]->reserved_bytes) <=
			   budgets->limit_bytes[i];
	return covered;
}

bool sdr_source_reserve(struct sdr_source *source, u64 *own_bytes, u64 bytes)
{
	const s64 change = bytes - *own_bytes;
	struct budgets budgets;

	if (!change)
		return true;
	budgets = budgets_of(source);
	/* Another CPU may have been offered the same share. */
	if (!add_reserved(&budgets, change) && change > 0) {
		add_reserved(&budgets, -change);
		return false;
	}
	source->reserved_bytes += change;
	*own_bytes = bytes;
	return true;
}

void sdr_budgets_count_source(const struct sdr_source *source, int sign)
{
	const struct budgets budgets = budgets_of(source);
	u32 i;

	add_reserved(&budgets, sign * (s64)source->reserved_bytes);
	for (i = 0; i < NR_BUDGETS; i++)
		atomic64_add(sign, &budgets.budget[i]->users);
}

void sdr_flow_charge(struct sdr_flow *flow, s64 bytes)
{
	atomic64_add(bytes, &flow->usage.held_bytes);
	atomic64_add(bytes, &flow->host->totals->held_bytes);
}

static u64 total_free_bytes(const struct sdr_flow *flow)
{
	return left_of(total_budget_bytes(flow), &flow->host->totals->held_bytes);
}

u32 sdr_flow_free_kib(const struct sdr_flow *flow)
{
	/* Other flows are told of the same memory. */
	const u64 bytes = min(left_of(flow_budget_bytes(flow), &flow->usage.held_bytes),
			      total_free_bytes(flow) / 2);

	return min_t(u64, bytes >> 10, U32_MAX);
}

u64 sdr_flow_pool_limit_bytes(const struct sdr_flow *flow)
{
	return min(flow_budget_bytes(flow) / 4, total_free_bytes(flow));
}

void sdr_flow_count_flight(struct sdr_flow *flow)
{
	struct sdr_congestion *cong = &flow->congestion;
	const u64 bytes = round_down(cong->limits.inflight_bytes, SDR_FLIGHT_STEP_BYTES);
	atomic64_t *total = &flow->host->flight_bytes;

	if (bytes != cong->counted_bytes)
		atomic64_add(bytes - cong->counted_bytes, total);
	cong->counted_bytes = bytes;
	cong->allowed_bytes = max_t(u64, bytes + left_of(total_budget_bytes(flow), total) / 2,
				    2 * SDR_FLIGHT_STEP_BYTES);
}
