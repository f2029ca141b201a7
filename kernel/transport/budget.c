// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory that a flow holds for its peer.
 *
 * A peer that keeps to the advertised budget overshoots it by at most a packet for each QP and
 * what was under way. Past that, the flow takes only the packet that everything waits for; and at
 * twice that, a QP that would hold more is failed.
 *
 * Packets are kept until they are acknowledged, so a peer that answers slowly holds memory too. A
 * host's flows have a second total_budget for that, beyond a little that each may always send.
 */
#include "transport/flow.h"

/* The most that holding one packet can cost. */
#define SOURCE_SLACK_BYTES (SDR_MAX_PACKET + SDR_MAX_UNITS * 384)

static u64 flow_budget_bytes(const struct sdr_flow *flow)
{
	return (u64)READ_ONCE(flow->host->config->flow_budget_mib) << 20;
}

static u64 total_budget_bytes(const struct sdr_flow *flow)
{
	return (u64)READ_ONCE(flow->host->config->total_budget_mib) << 20;
}

static u64 left_of(u64 budget, const atomic64_t *held)
{
	return budget - min_t(u64, budget, atomic64_read(held));
}

static u64 total_free_bytes(const struct sdr_flow *flow)
{
	return left_of(total_budget_bytes(flow), flow->host->held_bytes);
}

void sdr_flow_charge(struct sdr_flow *flow, s64 bytes)
{
	atomic64_add(bytes, &flow->held_bytes);
	atomic64_add(bytes, flow->host->held_bytes);
}

u64 sdr_flow_free_bytes(const struct sdr_flow *flow)
{
	/* Other flows are offered the same memory. */
	return min(left_of(flow_budget_bytes(flow), &flow->held_bytes), total_free_bytes(flow) / 2);
}

u32 sdr_flow_free_kib(const struct sdr_flow *flow)
{
	return min_t(u64, sdr_flow_free_bytes(flow) >> 10, U32_MAX);
}

static bool exceeds(const struct sdr_flow *flow, u32 eighths)
{
	const u64 slack = (u64)READ_ONCE(flow->nr_sources) * SOURCE_SLACK_BYTES * eighths / 8;
	const u64 total = atomic64_read(flow->host->held_bytes);
	const u64 held = atomic64_read(&flow->held_bytes);

	return held > slack && (held > flow_budget_bytes(flow) / 8 * eighths + slack ||
				total > total_budget_bytes(flow) / 8 * eighths + slack);
}

bool sdr_flow_over_budget(const struct sdr_flow *flow)
{
	return exceeds(flow, 9);
}

bool sdr_flow_overdrawn(const struct sdr_flow *flow)
{
	return exceeds(flow, 16);
}

u64 sdr_flow_pool_limit_bytes(const struct sdr_flow *flow)
{
	return min(flow_budget_bytes(flow) / 4, total_free_bytes(flow));
}

void sdr_flow_count_flight(struct sdr_flow *flow)
{
	const u64 bytes = round_down(flow->books.inflight_bytes, SDR_FLIGHT_STEP_BYTES);
	atomic64_t *total = &flow->host->flight_bytes;

	if (bytes != flow->counted_bytes)
		atomic64_add(bytes - flow->counted_bytes, total);
	flow->counted_bytes = bytes;
	flow->allowed_bytes = max_t(u64, bytes + left_of(total_budget_bytes(flow), total) / 2,
				    2 * SDR_FLIGHT_STEP_BYTES);
}
