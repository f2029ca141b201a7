// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The codecs as the kernel compiles them, in the contexts that it calls them from. */
#include <kunit/test.h>
#include <linux/completion.h>
#include <linux/prandom.h>
#include <linux/timer.h>
#include <linux/vmalloc.h>

#include "codec_check.h"

static int codec_test_init(struct kunit *test)
{
	struct codec_check *check = vmalloc(sizeof(*check));

	sdr_codec_init();
	test->priv = check;
	return check ? 0 : -ENOMEM;
}

static void codec_test_exit(struct kunit *test)
{
	sdr_codec_select(sdr_codec_available(0));
	vfree(test->priv);
}

/* Returns the index of the first known group that comes out wrong, or -1. Never sleeps. */
static int first_wrong_vector(struct codec_check *check)
{
	for (int i = 0; i < ARRAY_SIZE(codec_vectors); i++) {
		const struct codec_vector *v = &codec_vectors[i];

		if (codec_check_encode(check, v) != v->digest || !codec_check_decode(check, v))
			return i;
	}
	return -1;
}

static void check_each_implementation(struct kunit *test, int (*run)(struct codec_check *check))
{
	const char *name;

	for (u32 nth = 0; (name = sdr_codec_available(nth)); nth++) {
		KUNIT_ASSERT_EQ(test, sdr_codec_select(name), 0);
		KUNIT_EXPECT_EQ_MSG(test, run(test->priv), -1, "%s", name);
	}
}

static void codec_in_a_task(struct kunit *test)
{
	check_each_implementation(test, first_wrong_vector);
}

static int run_without_bottom_halves(struct codec_check *check)
{
	int wrong;

	local_bh_disable();
	wrong = first_wrong_vector(check);
	local_bh_enable();
	return wrong;
}

static void codec_with_bottom_halves_off(struct kunit *test)
{
	check_each_implementation(test, run_without_bottom_halves);
}

struct softirq_run {
	struct timer_list timer;
	struct completion done;
	struct codec_check *check;
	int wrong;
};

static void softirq_run_expired(struct timer_list *timer)
{
	struct softirq_run *run = container_of(timer, struct softirq_run, timer);

	run->wrong = first_wrong_vector(run->check);
	complete(&run->done);
}

static int run_in_a_softirq(struct codec_check *check)
{
	struct softirq_run run = { .check = check };

	init_completion(&run.done);
	timer_setup_on_stack(&run.timer, softirq_run_expired, 0);
	mod_timer(&run.timer, jiffies);
	wait_for_completion(&run.done);
	timer_delete_sync(&run.timer);
	destroy_timer_on_stack(&run.timer);
	return run.wrong;
}

static void codec_in_a_softirq(struct kunit *test)
{
	check_each_implementation(test, run_in_a_softirq);
}

#ifdef SDR_SIMD_X86
/* To the codec this looks like a softirq that has interrupted another user of the registers. */
static void codec_while_the_vector_registers_are_taken(struct kunit *test)
{
	bool usable;
	int wrong;

	kernel_fpu_begin();
	usable = irq_fpu_usable();
	wrong = first_wrong_vector(test->priv);
	kernel_fpu_end();
	KUNIT_EXPECT_FALSE(test, usable);
	KUNIT_EXPECT_EQ(test, wrong, -1);
}
#endif

static void codec_agrees_with_its_scalar_twin(struct kunit *test)
{
	struct rnd_state random;
	const char *name;

	prandom_seed_state(&random, 1);
	for (int round = 0; round < 32; round++) {
		struct codec_vector v = { .code = round % 4 ? SDR_CODE_MDS : SDR_CODE_XOR };

		v.k = 1 + prandom_u32_state(&random) % 24;
		v.m = 1 + prandom_u32_state(&random) % 12;
		v.len = 1 + prandom_u32_state(&random) % 600;
		v.ragged = round % 3;
		KUNIT_ASSERT_EQ(test, sdr_codec_select("scalar"), 0);
		v.digest = codec_check_encode(test->priv, &v);
		for (u32 nth = 0; (name = sdr_codec_available(nth)); nth++) {
			KUNIT_ASSERT_EQ(test, sdr_codec_select(name), 0);
			KUNIT_EXPECT_EQ_MSG(test, codec_check_encode(test->priv, &v), v.digest,
					    "%s, round %d", name, round);
			KUNIT_EXPECT_TRUE_MSG(test, codec_check_decode(test->priv, &v),
					      "%s, round %d", name, round);
		}
	}
}

static struct kunit_case codec_cases[] = {
	KUNIT_CASE(codec_in_a_task),
	KUNIT_CASE(codec_with_bottom_halves_off),
	KUNIT_CASE(codec_in_a_softirq),
#ifdef SDR_SIMD_X86
	KUNIT_CASE(codec_while_the_vector_registers_are_taken),
#endif
	KUNIT_CASE(codec_agrees_with_its_scalar_twin),
	{}
};

static struct kunit_suite codec_suite = {
	.name = "sdr_codec",
	.init = codec_test_init,
	.exit = codec_test_exit,
	.test_cases = codec_cases,
};

kunit_test_suite(codec_suite);
