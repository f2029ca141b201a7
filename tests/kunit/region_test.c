// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Copies to and from a region whose blocks are partly adjacent and partly not. */
#include <kunit/test.h>

#include "verbs/memory.h"

#define BLOCK 64
#define NR_BLOCKS 6
#define BYTES (NR_BLOCKS * BLOCK)
#define POOL_BYTES (10 * BLOCK)
#define UNTOUCHED 0xee

/* Where each block lies in the pool: runs of one, three and two. */
static const u8 places[NR_BLOCKS] = { 8, 1, 2, 3, 5, 6 };

struct fixture {
	struct sdr_memory memory;
	u8 *pool;
	u8 expected[POOL_BYTES];
	u8 data[BYTES];
};

static int region_test_init(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);
	/* Apart, so that KASAN sees any step beyond either. */
	void **blocks = kunit_kcalloc(test, NR_BLOCKS, sizeof(*blocks), GFP_KERNEL);
	u8 *pool = kunit_kmalloc(test, POOL_BYTES, GFP_KERNEL);

	if (!f || !blocks || !pool)
		return -ENOMEM;
	for (int i = 0; i < NR_BLOCKS; i++)
		blocks[i] = pool + places[i] * BLOCK;
	for (int i = 0; i < BYTES; i++)
		f->data[i] = i % 199;
	f->memory = (struct sdr_memory){ .blocks = blocks, .shift = ilog2(BLOCK) };
	f->pool = pool;
	test->priv = f;
	return 0;
}

static u32 pool_offset(u32 offset)
{
	return places[offset / BLOCK] * BLOCK + offset % BLOCK;
}

static u32 run_length(const struct sdr_memory *memory, u64 offset, u32 len)
{
	sdr_memory_run(memory, offset, &len);
	return len;
}

static void run_joins_adjacent_blocks(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_EXPECT_EQ(test, run_length(&f->memory, 1, BYTES - 1), BLOCK - 1);
	KUNIT_EXPECT_EQ(test, run_length(&f->memory, BLOCK + 5, 4 * BLOCK), 3 * BLOCK - 5);
	KUNIT_EXPECT_EQ(test, run_length(&f->memory, BLOCK + 5, 2 * BLOCK), 2 * BLOCK);
	KUNIT_EXPECT_EQ(test, run_length(&f->memory, 4 * BLOCK, 2 * BLOCK), 2 * BLOCK);
}

static void run_without_blocks_is_linear(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct sdr_memory memory = { .base = (uintptr_t)f->pool };
	u32 len = BYTES;

	KUNIT_EXPECT_PTR_EQ(test, sdr_memory_run(&memory, 77, &len), (void *)f->pool + 77);
	KUNIT_EXPECT_EQ(test, len, BYTES);
}

static void check_ranges(struct kunit *test,
			 void (*write)(const struct sdr_memory *, u64, struct sdr_bytes, u32))
{
	static const u32 lengths[] = { 1, 2, 3, 7, 8, 9, 63, 64, 65, 71, 72, 200, BYTES };
	struct fixture *f = test->priv;
	struct sdr_frag frags[2];
	u8 back[BYTES];

	for (u32 offset = 0; offset < BYTES; offset += 7) {
		for (int i = 0; i < ARRAY_SIZE(lengths); i++) {
			u32 len = min(lengths[i], BYTES - offset);

			memset(f->pool, UNTOUCHED, POOL_BYTES);
			memset(f->expected, UNTOUCHED, POOL_BYTES);
			for (u32 j = 0; j < len; j++)
				f->expected[pool_offset(offset + j)] = f->data[j];

			/* In two pieces, cut at every place within a word in turn. */
			frags[0] = (struct sdr_frag){ f->data, f->data + 1 + (offset + i) % 19 };
			frags[1] = (struct sdr_frag){ frags[0].end, f->data + BYTES };
			write(&f->memory, offset, (struct sdr_bytes){ f->data, frags }, len);
			KUNIT_ASSERT_FALSE_MSG(test, memcmp(f->pool, f->expected, POOL_BYTES),
					       "writing %u bytes at %u", len, offset);
			memset(back, UNTOUCHED, sizeof(back));
			sdr_memory_read(&f->memory, offset, back, len);
			KUNIT_ASSERT_FALSE_MSG(test, memcmp(back, f->data, len),
					       "reading %u bytes at %u", len, offset);
		}
	}
}

static void write_changes_exactly_its_range(struct kunit *test)
{
	check_ranges(test, sdr_memory_write);
}

static void ascending_write_changes_exactly_its_range(struct kunit *test)
{
	check_ranges(test, sdr_memory_write_ascending);
}

static struct kunit_case region_cases[] = {
	KUNIT_CASE(run_joins_adjacent_blocks),
	KUNIT_CASE(run_without_blocks_is_linear),
	KUNIT_CASE(write_changes_exactly_its_range),
	KUNIT_CASE(ascending_write_changes_exactly_its_range),
	{}
};

static struct kunit_suite region_suite = {
	.name = "sdr_region",
	.init = region_test_init,
	.test_cases = region_cases,
};

kunit_test_suite(region_suite);
