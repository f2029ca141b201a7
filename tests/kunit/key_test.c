// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Who may use a key for what, and that a change to one waits for the copies under way. */
#include <kunit/test.h>
#include <linux/delay.h>
#include <linux/kthread.h>

#include "verbs/key.h"

#define IOVA 0x7f0000001000ULL
#define LENGTH 4096
#define ALL_RIGHTS \
	(SDR_KEY_LOCAL_READ | IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | \
	 IB_ACCESS_REMOTE_WRITE | IB_ACCESS_MW_BIND)
#define MAX_KEYS 256

struct fixture {
	struct sdr_key_table table;
	struct ib_pd pd, other_pd;
	struct sdr_key_user qp, sibling, stranger;
	struct sdr_key *keys[MAX_KEYS];
	int nr_keys;
};

static int key_test_init(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	if (!f)
		return -ENOMEM;
	f->qp = (struct sdr_key_user){ &f->table, &f->pd, &f->pd, 1 };
	f->sibling = (struct sdr_key_user){ &f->table, &f->pd, &f->pd, 2 };
	f->stranger = (struct sdr_key_user){ &f->table, &f->other_pd, &f->other_pd, 3 };
	test->priv = f;
	return sdr_key_table_init(&f->table);
}

/* Latest first, so that windows go before their regions. */
static int free_last(struct fixture *f)
{
	int err = sdr_key_free(&f->table, f->keys[f->nr_keys - 1]);

	f->nr_keys -= !err;
	return err;
}

static void key_test_exit(struct kunit *test)
{
	struct fixture *f = test->priv;

	while (f->nr_keys && !free_last(f))
		;
	KUNIT_EXPECT_EQ(test, f->nr_keys, 0);
	sdr_key_table_fini(&f->table);
}

#define WITHOUT_BH(call) ({ \
	typeof(call) result; \
	local_bh_disable(); \
	result = (call); \
	local_bh_enable(); \
	result; \
})

static struct sdr_key *new_key(struct kunit *test, enum sdr_key_kind kind)
{
	struct fixture *f = test->priv;
	struct sdr_key *key = sdr_key_alloc(&f->table, kind, &f->pd, NULL);

	KUNIT_ASSERT_NOT_NULL(test, key);
	f->keys[f->nr_keys++] = key;
	return key;
}

static struct sdr_key *new_region(struct kunit *test, u32 access)
{
	struct sdr_view view = { .offset = 100, .iova = IOVA, .length = LENGTH, .access = access };
	struct sdr_key *key = new_key(test, SDR_KEY_REGION);

	KUNIT_ASSERT_EQ(test, WITHOUT_BH(sdr_key_set(key, key->pd, &view)), 0);
	return key;
}

static bool allows(const struct sdr_key_user *user, u32 value, u32 access)
{
	struct sdr_key *key;

	local_bh_disable();
	key = sdr_key_enter(user, value, access);
	if (key)
		sdr_key_leave(key);
	local_bh_enable();
	return key;
}

static bool bind(const struct sdr_key_user *user, const struct sdr_key *window,
		 const struct sdr_key *region, u64 offset, u64 length, u32 access)
{
	struct sdr_bind request = {
		.addr = IOVA + offset,
		.length = length,
		.window = window->value,
		.region = region->value,
		.access = access,
		.variant = window->value + 1,
		.kind = window->kind,
	};

	return WITHOUT_BH(sdr_key_bind(user, &request));
}

static bool invalidate(const struct sdr_key_user *user, u32 value, bool remote)
{
	return WITHOUT_BH(sdr_key_invalidate(user, value, remote));
}

static bool fast_register(const struct sdr_key_user *user, u32 value)
{
	struct sdr_key *key;

	local_bh_disable();
	key = sdr_key_begin_register(user, value);
	if (key) {
		key->view = (struct sdr_view){ .length = LENGTH, .access = ALL_RIGHTS };
		sdr_key_end_register(key, value, true);
	}
	local_bh_enable();
	return key;
}

static void alloc_varies_every_bit(struct kunit *test)
{
	u32 ones = 0, zeros = 0;

	for (int i = 0; i < MAX_KEYS; i++) {
		u32 value = new_key(test, SDR_KEY_REGION)->value;

		ones |= value;
		zeros |= ~value;
	}
	KUNIT_EXPECT_EQ(test, ones & zeros, U32_MAX);
}

static void enter_checks_value_domain_and_rights(struct kunit *test)
{
	u32 value = new_region(test, SDR_KEY_LOCAL_READ | IB_ACCESS_REMOTE_READ)->value;
	struct fixture *f = test->priv;

	KUNIT_EXPECT_TRUE(test, allows(&f->qp, value, 0));
	KUNIT_EXPECT_TRUE(test, allows(&f->sibling, value, IB_ACCESS_REMOTE_READ));
	KUNIT_EXPECT_FALSE(test, allows(&f->stranger, value, IB_ACCESS_REMOTE_READ));
	KUNIT_EXPECT_FALSE(test, allows(&f->qp, value, IB_ACCESS_LOCAL_WRITE));
	KUNIT_EXPECT_FALSE(test, allows(&f->qp, value,
					IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE));
	for (int bit = 0; bit < 32; bit++)
		KUNIT_EXPECT_FALSE(test, allows(&f->qp, value ^ BIT(bit), 0));

	KUNIT_EXPECT_EQ(test, free_last(f), 0);
	KUNIT_EXPECT_FALSE(test, allows(&f->qp, value, 0));
}

static void enter_gives_the_srq_domain_only_receives(struct kunit *test)
{
	u32 value = new_region(test, ALL_RIGHTS)->value;
	struct fixture *f = test->priv;

	f->stranger.receive_pd = &f->pd;
	f->qp.receive_pd = f->stranger.pd;
	KUNIT_EXPECT_TRUE(test, allows(&f->stranger, value, SDR_RECEIVE_RIGHTS));
	KUNIT_EXPECT_FALSE(test, allows(&f->qp, value, SDR_RECEIVE_RIGHTS));
	KUNIT_EXPECT_FALSE(test, allows(&f->stranger, value, IB_ACCESS_LOCAL_WRITE));
	KUNIT_EXPECT_FALSE(test, allows(&f->stranger, value, IB_ACCESS_REMOTE_WRITE));
	KUNIT_EXPECT_FALSE(test, allows(&f->stranger, value, 0));
}

static void covers_never_wraps(struct kunit *test)
{
	struct sdr_view view = { .iova = IOVA, .length = LENGTH };

	KUNIT_EXPECT_TRUE(test, sdr_view_covers(&view, IOVA, LENGTH));
	KUNIT_EXPECT_TRUE(test, sdr_view_covers(&view, IOVA + LENGTH - 1, 1));
	KUNIT_EXPECT_FALSE(test, sdr_view_covers(&view, IOVA - 1, 1));
	KUNIT_EXPECT_FALSE(test, sdr_view_covers(&view, IOVA + 1, LENGTH));
	KUNIT_EXPECT_FALSE(test, sdr_view_covers(&view, U64_MAX, 2));
	KUNIT_EXPECT_FALSE(test, sdr_view_covers(&view, IOVA + 8, U64_MAX - 3));
}

static void fast_region_is_valid_between_register_and_invalidate(struct kunit *test)
{
	u32 first = new_key(test, SDR_KEY_FAST_REGION)->value, second = first ^ 1;
	struct fixture *f = test->priv;

	KUNIT_EXPECT_FALSE(test, allows(&f->qp, first, 0));
	KUNIT_EXPECT_FALSE(test, fast_register(&f->stranger, first));
	KUNIT_EXPECT_TRUE(test, fast_register(&f->qp, first));
	KUNIT_EXPECT_FALSE(test, fast_register(&f->qp, second));
	KUNIT_EXPECT_FALSE(test, invalidate(&f->qp, second, false));
	KUNIT_EXPECT_FALSE(test, invalidate(&f->stranger, first, true));
	KUNIT_EXPECT_TRUE(test, allows(&f->qp, first, IB_ACCESS_REMOTE_WRITE));

	KUNIT_EXPECT_TRUE(test, invalidate(&f->qp, first, true));
	KUNIT_EXPECT_FALSE(test, allows(&f->qp, first, IB_ACCESS_REMOTE_WRITE));
	KUNIT_EXPECT_TRUE(test, fast_register(&f->qp, second));
	KUNIT_EXPECT_FALSE(test, allows(&f->qp, first, IB_ACCESS_REMOTE_WRITE));
	KUNIT_EXPECT_TRUE(test, allows(&f->qp, second, IB_ACCESS_REMOTE_WRITE));
}

static void invalidate_spares_regions_and_type_1_windows(struct kunit *test)
{
	struct sdr_key *region = new_region(test, ALL_RIGHTS);
	struct sdr_key *window = new_key(test, SDR_KEY_WINDOW_1);
	struct fixture *f = test->priv;

	KUNIT_ASSERT_TRUE(test, bind(&f->qp, window, region, 0, 64, IB_ACCESS_REMOTE_READ));
	for (int remote = 0; remote < 2; remote++) {
		KUNIT_EXPECT_FALSE(test, invalidate(&f->qp, region->value, remote));
		KUNIT_EXPECT_FALSE(test, invalidate(&f->qp, window->value, remote));
	}
	KUNIT_EXPECT_TRUE(test, allows(&f->qp, window->value, IB_ACCESS_REMOTE_READ));
}

static void bind_needs_the_regions_consent(struct kunit *test)
{
	struct sdr_key *unwilling = new_region(test, ALL_RIGHTS & ~IB_ACCESS_MW_BIND);
	struct sdr_key *read_only = new_region(test, SDR_KEY_LOCAL_READ | IB_ACCESS_MW_BIND);
	struct sdr_key *window = new_key(test, SDR_KEY_WINDOW_1);
	struct fixture *f = test->priv;

	KUNIT_EXPECT_FALSE(test, bind(&f->qp, window, unwilling, 0, 64, IB_ACCESS_REMOTE_READ));
	KUNIT_EXPECT_FALSE(test, bind(&f->qp, window, read_only, 0, 64, IB_ACCESS_REMOTE_WRITE));
	KUNIT_EXPECT_FALSE(test, bind(&f->qp, window, read_only, 1, LENGTH, IB_ACCESS_REMOTE_READ));
	KUNIT_EXPECT_FALSE(test, bind(&f->qp, window, window, 0, 64, IB_ACCESS_REMOTE_READ));
	KUNIT_EXPECT_FALSE(test, bind(&f->stranger, window, read_only, 0, 64, 0));
	KUNIT_EXPECT_TRUE(test, bind(&f->qp, window, read_only, 0, LENGTH, IB_ACCESS_REMOTE_READ));
}

static void bound_window_pins_its_region(struct kunit *test)
{
	struct sdr_key *region = new_region(test, ALL_RIGHTS);
	struct sdr_key *window = new_key(test, SDR_KEY_WINDOW_1);
	struct fixture *f = test->priv;
	u32 old;

	KUNIT_ASSERT_TRUE(test, bind(&f->qp, window, region, 24, 64, ALL_RIGHTS));
	KUNIT_EXPECT_EQ(test, sdr_view_offset(&window->view, IOVA + 30), 130);
	KUNIT_EXPECT_TRUE(test, allows(&f->sibling, window->value, IB_ACCESS_REMOTE_WRITE));
	KUNIT_EXPECT_FALSE(test, allows(&f->qp, window->value, 0));
	KUNIT_EXPECT_FALSE(test, allows(&f->qp, window->value, IB_ACCESS_LOCAL_WRITE));
	KUNIT_ASSERT_EQ(test, sdr_key_free(&f->table, region), -EBUSY);
	KUNIT_EXPECT_EQ(test, WITHOUT_BH(sdr_key_set(region, &f->pd, &region->view)), -EBUSY);

	old = window->value;
	KUNIT_EXPECT_TRUE(test, bind(&f->qp, window, region, 0, 0, 0));
	KUNIT_EXPECT_FALSE(test, allows(&f->qp, old, IB_ACCESS_REMOTE_WRITE));
	KUNIT_EXPECT_FALSE(test, allows(&f->qp, window->value, IB_ACCESS_REMOTE_WRITE));
	KUNIT_EXPECT_EQ(test, WITHOUT_BH(sdr_key_set(region, &f->pd, &region->view)), 0);
}

static void type_2_window_belongs_to_one_qp(struct kunit *test)
{
	struct sdr_key *region = new_region(test, ALL_RIGHTS);
	struct sdr_key *window = new_key(test, SDR_KEY_WINDOW_2);
	struct fixture *f = test->priv;

	KUNIT_ASSERT_TRUE(test, bind(&f->qp, window, region, 24, 64,
				     IB_ACCESS_REMOTE_READ | IB_ZERO_BASED));
	KUNIT_EXPECT_EQ(test, sdr_view_offset(&window->view, 6), 130);
	KUNIT_EXPECT_TRUE(test, allows(&f->qp, window->value, IB_ACCESS_REMOTE_READ));
	KUNIT_EXPECT_FALSE(test, allows(&f->sibling, window->value, IB_ACCESS_REMOTE_READ));
	KUNIT_EXPECT_FALSE(test, bind(&f->qp, window, region, 0, 64, IB_ACCESS_REMOTE_READ));
	KUNIT_EXPECT_FALSE(test, invalidate(&f->sibling, window->value, true));

	KUNIT_EXPECT_TRUE(test, invalidate(&f->qp, window->value, true));
	KUNIT_EXPECT_FALSE(test, allows(&f->qp, window->value, IB_ACCESS_REMOTE_READ));
	KUNIT_EXPECT_TRUE(test, bind(&f->sibling, window, region, 0, 64, IB_ACCESS_REMOTE_READ));
}

struct copier {
	const struct sdr_key_user *user;
	u32 value;
	bool copying;
};

static int copy_slowly(void *data)
{
	struct copier *copier = data;
	struct sdr_key *key;

	while (!kthread_should_stop()) {
		local_bh_disable();
		key = sdr_key_enter(copier->user, copier->value, IB_ACCESS_REMOTE_WRITE);
		if (key) {
			WRITE_ONCE(copier->copying, true);
			mdelay(1);
			WRITE_ONCE(copier->copying, false);
			sdr_key_leave(key);
		}
		local_bh_enable();
		cond_resched();
	}
	return 0;
}

static void invalidate_outlasts_a_copy_on_another_cpu(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct copier copier = { &f->qp, new_key(test, SDR_KEY_FAST_REGION)->value };
	struct task_struct *thread;

	if (num_online_cpus() < 2)
		kunit_skip(test, "needs two CPUs");
	migrate_disable();
	thread = kthread_run_on_cpu(copy_slowly, &copier,
				    cpumask_any_but(cpu_online_mask, raw_smp_processor_id()),
				    "sdr_copier/%u");
	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, thread);
	for (int round = 0; round < 20 && !IS_ERR(thread); round++) {
		if (!fast_register(&f->qp, copier.value)) {
			KUNIT_FAIL(test, "the key is still valid in round %d", round);
			break;
		}
		while (!READ_ONCE(copier.copying))
			cond_resched();
		KUNIT_EXPECT_TRUE(test, invalidate(&f->qp, copier.value, false));
		KUNIT_EXPECT_FALSE(test, READ_ONCE(copier.copying));
	}
	migrate_enable();
	if (!IS_ERR(thread))
		kthread_stop(thread);
}

static struct kunit_case key_cases[] = {
	KUNIT_CASE(alloc_varies_every_bit),
	KUNIT_CASE(enter_checks_value_domain_and_rights),
	KUNIT_CASE(enter_gives_the_srq_domain_only_receives),
	KUNIT_CASE(covers_never_wraps),
	KUNIT_CASE(fast_region_is_valid_between_register_and_invalidate),
	KUNIT_CASE(invalidate_spares_regions_and_type_1_windows),
	KUNIT_CASE(bind_needs_the_regions_consent),
	KUNIT_CASE(bound_window_pins_its_region),
	KUNIT_CASE(type_2_window_belongs_to_one_qp),
	KUNIT_CASE(invalidate_outlasts_a_copy_on_another_cpu),
	{}
};

static struct kunit_suite key_suite = {
	.name = "sdr_key",
	.init = key_test_init,
	.exit = key_test_exit,
	.test_cases = key_cases,
};

kunit_test_suite(key_suite);
