// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The rules of the coding policy that its settings promise, whatever its tuning. */
#include <kunit/test.h>
#include <linux/sizes.h>

#include "ec/odds.h"
#include "ec/policy.h"

#define PERCENT 10000

/* A half-loaded long path with independent losses. */
static struct sdr_facts long_path(u32 loss_ppm)
{
	return (struct sdr_facts){
		.loss = { .ppm = loss_ppm, .high_ppm = loss_ppm, .burst_x16 = 16 },
		.rtt_ns = 180 * NSEC_PER_MSEC,
		.rate_pps = 7000,
		.peer_free_bytes = SZ_1G,
		.packet_bytes = 8900,
	};
}

static struct sdr_ec_config defaults(void)
{
	struct sdr_ec_config config;

	sdr_codec_init();
	sdr_ec_config_defaults(&config);
	return config;
}

static enum sdr_code choice(const struct sdr_ec_config *config, struct sdr_facts facts)
{
	struct sdr_plan plan;

	sdr_plan_choose(config, &facts, &plan);
	return plan.code;
}

static void policy_follows_the_loss(struct kunit *test)
{
	const struct sdr_ec_config config = defaults();

	KUNIT_EXPECT_EQ(test, choice(&config, long_path(0)), SDR_CODE_NONE);
	KUNIT_EXPECT_EQ(test, choice(&config, long_path(PERCENT / 100)), SDR_CODE_XOR);
	KUNIT_EXPECT_EQ(test, choice(&config, long_path(8 * PERCENT)), SDR_CODE_MDS);
}

static void policy_resends_on_a_short_path(struct kunit *test)
{
	const struct sdr_ec_config config = defaults();
	struct sdr_facts facts = long_path(PERCENT);

	facts.rtt_ns = 20 * NSEC_PER_USEC;
	KUNIT_EXPECT_EQ(test, choice(&config, facts), SDR_CODE_NONE);
}

static void policy_without_a_target_switches_at_the_threshold(struct kunit *test)
{
	struct sdr_ec_config config = defaults();

	config.target_ppm = 0;
	config.switch_threshold_ppm = 3 * PERCENT;
	KUNIT_EXPECT_EQ(test, choice(&config, long_path(3 * PERCENT - 1)), SDR_CODE_XOR);
	KUNIT_EXPECT_EQ(test, choice(&config, long_path(3 * PERCENT)), SDR_CODE_MDS);
}

static void policy_obeys_a_manual_lock(struct kunit *test)
{
	const struct sdr_facts facts = long_path(0);
	struct sdr_ec_config config = defaults();
	struct sdr_plan plan;

	config.manual = true;
	config.k = 32;
	config.m = 8;
	for (config.code = SDR_CODE_XOR; config.code <= SDR_CODE_MDS; config.code++) {
		sdr_plan_choose(&config, &facts, &plan);
		KUNIT_EXPECT_EQ(test, plan.code, config.code);
		KUNIT_EXPECT_TRUE(test, plan.locked);
		KUNIT_EXPECT_EQ(test, plan.k, 32);
		KUNIT_EXPECT_EQ(test, plan.m, 8);
	}
	config.code = SDR_CODE_NONE;
	KUNIT_EXPECT_EQ(test, choice(&config, long_path(8 * PERCENT)), SDR_CODE_NONE);
}

static void policy_meets_the_target_for_a_round_trip(struct kunit *test)
{
	const struct sdr_ec_config config = defaults();
	struct sdr_plan plan;

	for (u32 loss_ppm = PERCENT; loss_ppm <= 10 * PERCENT; loss_ppm += PERCENT) {
		const struct sdr_facts facts = long_path(loss_ppm);
		const u64 packets = div_u64(facts.rate_pps * facts.rtt_ns, NSEC_PER_SEC);
		u64 fails_ppb;

		sdr_plan_choose(&config, &facts, &plan);
		fails_ppb = sdr_odds_group_fails_ppb(plan.code, plan.k, plan.m, loss_ppm);
		KUNIT_EXPECT_LE_MSG(test, div_u64(fails_ppb * packets, plan.k),
				    (1000000 - config.target_ppm) * 1000, "loss %u ppm", loss_ppm);
	}
}

static void policy_caps_the_overhead(struct kunit *test)
{
	const struct sdr_facts facts = long_path(20 * PERCENT);
	struct sdr_ec_config config = defaults();
	struct sdr_plan plan;

	config.max_overhead_pct = 10;
	sdr_plan_choose(&config, &facts, &plan);
	for (u32 k = 1; k <= plan.max_k; k++)
		KUNIT_EXPECT_LE(test, sdr_plan_parity(&plan.sizing, k), 1 + k / 10);
}

static void policy_plans_within_the_codecs_limits_for_any_facts(struct kunit *test)
{
	static const u32 losses_ppm[] = { 1, PERCENT, 30 * PERCENT, 100 * PERCENT };
	const struct sdr_ec_config config = defaults();
	struct sdr_plan plan;

	for (u32 n = 0; n < 32 * ARRAY_SIZE(losses_ppm); n++) {
		struct sdr_facts facts = long_path(losses_ppm[n / 32]);

		facts.rtt_ns = n & 1 ? 10 * NSEC_PER_SEC : NSEC_PER_MSEC;
		facts.rate_pps = n & 2 ? 50000000 : 0;
		facts.peer_free_bytes = n & 4 ? (u64)U32_MAX << 10 : 0;
		facts.loss.burst_x16 = n & 8 ? 24 * 16 : 16;
		facts.saturated = n & 16;
		sdr_plan_choose(&config, &facts, &plan);
		KUNIT_EXPECT_TRUE_MSG(test, plan.k >= 1 && plan.k <= plan.max_k &&
				      plan.max_k <= SDR_EC_MAX_K && plan.m <= SDR_EC_MAX_M &&
				      plan.interleave >= 1 &&
				      plan.interleave <= SDR_MAX_INTERLEAVE &&
				      (plan.m || plan.code == SDR_CODE_NONE), "case %u", n);
	}
}

static void policy_rises_at_once_and_does_not_flap(struct kunit *test)
{
	struct sdr_policy *policy = kunit_kzalloc(test, sizeof(*policy), GFP_KERNEL);
	struct sdr_ec_config config = defaults();
	struct sdr_facts facts;
	u64 now_ns = 0;

	KUNIT_ASSERT_NOT_NULL(test, policy);
	config.target_ppm = 0;
	for (int i = 0; i < 60; i++, now_ns += NSEC_PER_SEC) {
		facts = long_path(config.switch_threshold_ppm - (i % 20 ? PERCENT / 4 : 0));
		sdr_policy_update(policy, &config, &facts, now_ns);
		KUNIT_ASSERT_EQ_MSG(test, policy->plan.code, SDR_CODE_MDS, "after %d s", i);
	}
	facts = long_path(PERCENT / 100);
	for (int i = 0; i < 60; i++, now_ns += NSEC_PER_SEC)
		sdr_policy_update(policy, &config, &facts, now_ns);
	KUNIT_EXPECT_EQ(test, policy->plan.code, SDR_CODE_XOR);
}

static struct kunit_case policy_cases[] = {
	KUNIT_CASE(policy_follows_the_loss),
	KUNIT_CASE(policy_resends_on_a_short_path),
	KUNIT_CASE(policy_without_a_target_switches_at_the_threshold),
	KUNIT_CASE(policy_obeys_a_manual_lock),
	KUNIT_CASE(policy_meets_the_target_for_a_round_trip),
	KUNIT_CASE(policy_caps_the_overhead),
	KUNIT_CASE(policy_plans_within_the_codecs_limits_for_any_facts),
	KUNIT_CASE(policy_rises_at_once_and_does_not_flap),
	{}
};

static struct kunit_suite policy_suite = {
	.name = "sdr_policy",
	.test_cases = policy_cases,
};

kunit_test_suite(policy_suite);
