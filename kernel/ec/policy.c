// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The coding policy.
 *
 * A group is as large as the traffic makes it within a small part of the round trip, since
 * its losses are repaired only when it closes. Its parity is then the least that meets the target.
 * One failed group delays a whole round trip of messages, so each group gets its share, by size,
 * of the failures that the target allows a round trip.
 *
 * The code is none if nothing is lost or a resend is about as quick as parity; XOR if loss is below
 * the threshold and XOR meets the target at a sensible overhead; and MDS otherwise. A stronger code
 * is taken at once, and a weaker one only after it would have done with room to spare for a while.
 *
 * A sparse flow would need minutes to see its first loss, and a starting one has seen nothing yet.
 * So until the path has been tried, the last packets of their queues are coded for a loss of 1%.
 */
#include "ec/odds.h"
#include "ec/policy.h"

#define PPM 1000000u
#define MIN_IDLE_NS (100 * NSEC_PER_USEC)
#define DWELL_NS (10 * NSEC_PER_SEC)
/* With the target off, groups are still sized for something. */
#define DEFAULT_FAIL_PPB (SDR_PPB / 2000)
/* A full path gains more from less parity than it loses to a stall every ten round trips. */
#define SATURATED_FAIL_PPB (SDR_PPB / 10)
/* XOR is worth its lower CPU cost while it adds no more than a tenth. */
#define XOR_DATA_PER_PARITY 10
/* What a path is taken to lose until it has been tried. */
#define PRESUMED_LOSS_PPM (PPM / 100)
/* Bounds how long data waits for the encoding of a stripe. */
#define MAX_STRIPE_PACKETS 800

static u64 per_interval(u64 rate_per_s, u64 interval_ns)
{
	return mul_u64_u64_div_u64(rate_per_s, interval_ns, NSEC_PER_SEC);
}

/* Keeps four significant bits, rounding up, so that noise seldom changes a sizing. */
static u32 coarse(u32 value)
{
	return value < 16 ? value : round_up(value, 1u << (fls64(value) - 4));
}

static u32 allowed_ppb(const struct sdr_sizing *sizing, u32 k)
{
	return div_u64((u64)sizing->fail_ppb * k, max(sizing->round_packets, k));
}

/* More than SDR_EC_MAX_M if the target is out of reach. */
static u32 parity_needed(const struct sdr_sizing *sizing, u32 k)
{
	const u32 allowed = allowed_ppb(sizing, k);
	u32 m;

	if (sizing->code == SDR_CODE_MDS)
		return sdr_odds_mds_parity(k, sizing->loss_ppm, sizing->burst_x16, allowed);
	for (m = 1; m <= min_t(u32, k, SDR_EC_MAX_M); m++)
		if (sdr_odds_group_fails_ppb(SDR_CODE_XOR, k, m, sizing->loss_ppm) <= allowed)
			return m;
	return SDR_EC_MAX_M + 1;
}

u32 sdr_plan_parity(const struct sdr_sizing *sizing, u32 k)
{
	const bool is_xor = sizing->code == SDR_CODE_XOR;
	u32 m = sizing->fixed_m;

	if (!m) {
		m = parity_needed(sizing, k);
		if (is_xor && m > SDR_EC_MAX_M)
			m = DIV_ROUND_UP(k, 4);
		m = min(m, 1 + k * sizing->max_overhead_pct / 100);
	}
	return clamp_t(u32, is_xor ? min(m, k) : m, 1, SDR_EC_MAX_M);
}

static bool is_bursty(const struct sdr_loss *loss)
{
	/* Independent losses have runs of 1 / (1 - p), and the estimate has noise. */
	return loss->burst_x16 > 18 + loss->ppm / (PPM / 32);
}

/* A burst goes on with chance 1 - 1/b at each packet, and a group sees every nth packet. */
static u32 burst_in_group(u32 burst_x16, u32 interleave)
{
	u32 stay = 65536;

	while (interleave--)
		stay = stay * (burst_x16 - 16) / burst_x16;
	return DIV_ROUND_UP(16 * 65536, 65536 - stay);
}

static void plan_times(const struct sdr_ec_config *config, const struct sdr_facts *facts,
		       struct sdr_plan *plan)
{
	const u32 max_latency_us = READ_ONCE(config->max_latency_us);

	plan->idle_ns = max_latency_us ? max_latency_us * NSEC_PER_USEC :
					 max_t(u64, facts->rtt_ns / 32, MIN_IDLE_NS);
	/* A wait hides in jitter that the messages suffer anyway. */
	plan->wait_ns = facts->rtt_ns / 16 + min(facts->jitter_ns / 2, facts->rtt_ns / 16);
	if (facts->saturated)
		plan->wait_ns = facts->rtt_ns / 2;
	plan->wait_ns = max(plan->wait_ns, plan->idle_ns);
	plan->life_ns = max(plan->wait_ns, facts->rtt_ns / 2);
}

static void plan_sizing(const struct sdr_ec_config *config, const struct sdr_facts *facts,
			struct sdr_plan *plan)
{
	const u64 round_packets = per_interval(facts->rate_pps, facts->rtt_ns);
	const u32 target_ppm = READ_ONCE(config->target_ppm);
	struct sdr_sizing *sizing = &plan->sizing;

	sizing->code = plan->code == SDR_CODE_MDS ? SDR_CODE_MDS : SDR_CODE_XOR;
	sizing->loss_ppm = min(coarse(facts->saturated ? facts->loss.ppm : facts->loss.high_ppm),
			       PPM / 2);
	if (plan->codes_tails) {
		sizing->code = SDR_CODE_MDS;
		sizing->loss_ppm = PRESUMED_LOSS_PPM;
	}
	sizing->burst_x16 = 16;
	if (is_bursty(&facts->loss))
		sizing->burst_x16 = coarse(burst_in_group(facts->loss.burst_x16, plan->interleave));
	sizing->fail_ppb = target_ppm ? (PPM - target_ppm) * (SDR_PPB / PPM) : DEFAULT_FAIL_PPB;
	if (facts->saturated)
		sizing->fail_ppb = max(sizing->fail_ppb, SATURATED_FAIL_PPB);
	sizing->round_packets = coarse(clamp_t(u64, round_packets, 1, 1u << 24));
	sizing->max_overhead_pct = READ_ONCE(config->max_overhead_pct);
}

static void plan_batching(const struct sdr_ec_config *config, const struct sdr_facts *facts,
			  struct sdr_plan *plan)
{
	plan->batch_k = plan->max_k;
	plan->max_batch_k = plan->max_k;
	plan->min_pack_bytes = READ_ONCE(config->min_pkt_bytes);
	/* On a full path, the parity of small groups would displace a tenth of the data. */
	if (!READ_ONCE(config->batching) || (facts->saturated && !READ_ONCE(config->manual)))
		return;
	plan->max_batch_k = min_t(u32, plan->max_k, SDR_MAX_BATCH);
	plan->batch_k = min_t(u64, max_t(u64, per_interval(facts->rate_pps, plan->wait_ns),
					 SDR_MIN_BATCH), plan->max_batch_k);
}

static bool resend_is_cheaper(const struct sdr_facts *facts, const struct sdr_plan *plan,
			      u32 margin_pct)
{
	return facts->rtt_ns * margin_pct < 400 * min_t(u64, plan->idle_ns, NSEC_PER_MSEC);
}

/* Shrinks @k until the most parity meets the target. */
static u32 largest_mds_group(const struct sdr_sizing *sizing, u32 k)
{
	u32 fail_ppb[SDR_EC_MAX_K];

	sdr_odds_mds_limits(k, sizing->loss_ppm, sizing->burst_x16, fail_ppb);
	while (k > 8 && fail_ppb[k - 1] > allowed_ppb(sizing, k))
		k = k * 3 / 4;
	return k;
}

/* Fills in the plan for @code, but for m. */
static void plan_for(const struct sdr_ec_config *config, const struct sdr_facts *facts,
		     enum sdr_code code, struct sdr_plan *plan)
{
	u64 packets, room;

	*plan = (struct sdr_plan){ .code = code, .interleave = 1, .saturated = facts->saturated };
	plan_times(config, facts, plan);
	plan->codes_tails = facts->loss.untried && facts->has_room && !READ_ONCE(config->manual) &&
			     !resend_is_cheaper(facts, plan, 100);
	packets = per_interval(facts->rate_pps, plan->wait_ns);
	if (is_bursty(&facts->loss))
		plan->interleave = clamp_t(u64, min_t(u64, facts->loss.burst_x16 / 6, packets / 16),
					   1, SDR_MAX_INTERLEAVE);
	plan_sizing(config, facts, plan);

	/* The receiver keeps open groups in a pool of a quarter of its budget. */
	room = div_u64(facts->peer_free_bytes / 8, facts->packet_bytes);
	room = min_t(u64, room, MAX_STRIPE_PACKETS);
	plan->max_k = clamp_t(u32, (u32)room / plan->interleave, SDR_MIN_BATCH, SDR_EC_MAX_K);
	if (code == SDR_CODE_MDS)
		plan->max_k = largest_mds_group(&plan->sizing, plan->max_k);
	plan_batching(config, facts, plan);
	plan->k = clamp_t(u64, div_u64(packets, plan->interleave), 1,
			  facts->small_messages ? plan->max_batch_k : plan->max_k);
}

static void plan_locked(const struct sdr_ec_config *config, const struct sdr_facts *facts,
			struct sdr_plan *plan)
{
	const u32 k = READ_ONCE(config->k);

	plan_for(config, facts, READ_ONCE(config->code), plan);
	plan->reason = "manual";
	plan->locked = true;
	plan->sizing.fixed_m = READ_ONCE(config->m);
	if (k) {
		plan->k = k;
		plan->max_k = k;
		plan->batch_k = k;
		plan->max_batch_k = k;
		plan->interleave = 1;
		/* While there is a queue, only a stalled flow closes a group short. */
		plan->life_ns = max(plan->idle_ns, 4 * facts->rtt_ns + 50 * NSEC_PER_MSEC);
		plan->wait_ns = plan->life_ns;
	}
}

/* With @margin_pct above 100, the facts are taken to be that much worse than they look. */
static enum sdr_code code_for(const struct sdr_ec_config *config, const struct sdr_facts *facts,
			      u32 margin_pct, const char **reason)
{
	const u32 loss_ppm = min(facts->loss.ppm * margin_pct / 100, PPM);
	struct sdr_plan plan;

	*reason = "no loss";
	if (!loss_ppm)
		return SDR_CODE_NONE;
	plan_for(config, facts, SDR_CODE_NONE, &plan);
	*reason = "a resend is cheaper";
	if (resend_is_cheaper(facts, &plan, margin_pct))
		return SDR_CODE_NONE;
	*reason = "loss is at the threshold";
	if (loss_ppm >= READ_ONCE(config->switch_threshold_ppm))
		return SDR_CODE_MDS;
	*reason = "loss is below the threshold";
	if (!READ_ONCE(config->target_ppm))
		return SDR_CODE_XOR;
	*reason = "losses come in bursts";
	if (is_bursty(&facts->loss))
		return SDR_CODE_MDS;
	*reason = "XOR misses the target";
	plan.sizing.loss_ppm = loss_ppm;
	if (parity_needed(&plan.sizing, plan.k) > 1 + plan.k / XOR_DATA_PER_PARITY)
		return SDR_CODE_MDS;
	*reason = "XOR meets the target";
	return SDR_CODE_XOR;
}

static void choose(const struct sdr_ec_config *config, const struct sdr_facts *facts,
		   struct sdr_plan *plan)
{
	const char *reason;

	if (READ_ONCE(config->manual)) {
		plan_locked(config, facts, plan);
		return;
	}
	plan_for(config, facts, code_for(config, facts, 100, &reason), plan);
	plan->reason = reason;
}

void sdr_plan_choose(const struct sdr_ec_config *config, const struct sdr_facts *facts,
		     struct sdr_plan *plan)
{
	choose(config, facts, plan);
	if (plan->code != SDR_CODE_NONE)
		plan->m = sdr_plan_parity(&plan->sizing, plan->k);
}

static bool keeps_stronger_code(struct sdr_policy *policy, const struct sdr_ec_config *config,
				const struct sdr_facts *facts, u64 now_ns)
{
	const char *reason;

	/* The estimate has already waited before it says that loss has ended. */
	if (policy->plan.locked || !facts->loss.ppm)
		return false;
	if (code_for(config, facts, 150, &reason) >= policy->plan.code)
		policy->needed_ns = now_ns;
	return now_ns - policy->needed_ns < DWELL_NS;
}

void sdr_policy_update(struct sdr_policy *policy, const struct sdr_ec_config *config,
		       const struct sdr_facts *facts, u64 now_ns)
{
	struct sdr_plan plan;

	choose(config, facts, &plan);
	if (plan.locked || plan.code >= policy->plan.code) {
		policy->needed_ns = now_ns;
	} else if (keeps_stronger_code(policy, config, facts, now_ns)) {
		plan_for(config, facts, policy->plan.code, &plan);
		plan.reason = policy->plan.reason;
	}
	if (memcmp(&plan.sizing, &policy->plan.sizing, sizeof(plan.sizing)))
		memset(policy->parity, 0, sizeof(policy->parity));
	policy->plan = plan;
	if (plan.code != SDR_CODE_NONE)
		policy->plan.m = sdr_policy_parity(policy, plan.k);
}

u32 sdr_policy_parity(struct sdr_policy *policy, u32 k)
{
	if (!policy->parity[k])
		policy->parity[k] = sdr_plan_parity(&policy->plan.sizing, k);
	return policy->parity[k];
}
