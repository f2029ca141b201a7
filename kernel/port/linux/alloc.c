// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory for the portable core. kfree() takes objects of any cache, so sdr_free() needs no size.
 *
 * A few sizes are wanted all the time: the record of a message, the copy of a payload, and a block
 * of sent packets. The allocator, with the clearing that it may do, would be a tenth of a packet's
 * cost, so each CPU keeps spares. Deferred work frees the surplus, since one free can make the page
 * allocator drain thousands of pages. Bottom halves are disabled.
 */

/* Under PREEMPT_RT, local_lock.h needs this and does not include it. */
#include <linux/spinlock.h>
#include <linux/local_lock.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/workqueue.h>
#include <sdr_port.h>

#include "alloc.h"

/* kmalloc() would give a jumbo packet 16 KiB. Three of these fill a slab of 32 KiB. */
#define SDR_JUMBO_BYTES ALIGN_DOWN(SZ_32K / 3, 128)
#define SDR_SURPLUS_MS 10

enum {
	SDR_RECORD,
	SDR_PAYLOAD,
	SDR_BLOCK,
	SDR_JUMBO,
	SDR_NR_SIZES,
};

static const struct {
	u32 over_bytes;
	u32 bytes;
	u32 spares;
} sdr_sizes[SDR_NR_SIZES] = {
	[SDR_RECORD] = { 96, 192, 256 },
	[SDR_PAYLOAD] = { SZ_1K, SZ_2K, 64 },
	[SDR_BLOCK] = { SZ_4K, SZ_8K, 4 },
	[SDR_JUMBO] = { SZ_8K, SDR_JUMBO_BYTES, 64 },
};

struct sdr_spare_objects {
	local_lock_t lock;
	void **first[SDR_NR_SIZES];	/* Each begins with a pointer to the next. */
	u32 count[SDR_NR_SIZES];
	struct delayed_work trim;
};

static DEFINE_PER_CPU(struct sdr_spare_objects, sdr_spare_objects) = {
	.lock = INIT_LOCAL_LOCK(lock),
};

static struct kmem_cache *jumbo_cache __read_mostly;

/* SDR_NR_SIZES if it is none of them. */
static __always_inline u32 size_of(size_t bytes)
{
	u32 i;

#pragma GCC unroll 4
	for (i = 0; i < SDR_NR_SIZES; i++)
		if (bytes > sdr_sizes[i].over_bytes && bytes <= sdr_sizes[i].bytes)
			break;
	return i;
}

static void *allocate(size_t bytes, gfp_t gfp)
{
	const u32 size = size_of(bytes);

	gfp |= GFP_ATOMIC | __GFP_NOWARN;
	if (size == SDR_JUMBO)
		return kmem_cache_alloc(jumbo_cache, gfp);
	return kmalloc(size < SDR_NR_SIZES ? sdr_sizes[size].bytes : bytes, gfp);
}

static __always_inline void *pop(struct sdr_spare_objects *spares, u32 size, u32 keep)
{
	void **ptr = spares->first[size];

	if (spares->count[size] <= keep)
		return NULL;
	spares->first[size] = *ptr;
	spares->count[size]--;
	return ptr;
}

static __always_inline void *take_spare(u32 size, u32 keep)
{
	void *ptr;

	local_lock_nested_bh(&sdr_spare_objects.lock);
	ptr = pop(this_cpu_ptr(&sdr_spare_objects), size, keep);
	local_unlock_nested_bh(&sdr_spare_objects.lock);
	return ptr;
}

void *sdr_alloc(size_t bytes)
{
	const u32 size = size_of(bytes);

	return (size < SDR_NR_SIZES ? take_spare(size, 0) : NULL) ?: allocate(bytes, 0);
}

void *sdr_alloc_charged(size_t bytes)
{
	return allocate(bytes, __GFP_ACCOUNT);
}

void sdr_recycle(void *ptr, size_t bytes)
{
	struct sdr_spare_objects *spares = this_cpu_ptr(&sdr_spare_objects);
	const u32 size = size_of(bytes);

	/* KASAN sees a use after free only if there is a free. */
	if (IS_ENABLED(CONFIG_KASAN) || size == SDR_NR_SIZES) {
		kfree(ptr);
		return;
	}
	local_lock_nested_bh(&sdr_spare_objects.lock);
	*(void **)ptr = spares->first[size];
	spares->first[size] = ptr;
	if (unlikely(spares->count[size]++ >= sdr_sizes[size].spares))
		schedule_delayed_work_on(smp_processor_id(), &spares->trim,
					 msecs_to_jiffies(SDR_SURPLUS_MS));
	local_unlock_nested_bh(&sdr_spare_objects.lock);
}

static void trim_spares(struct work_struct *work)
{
	u32 size = 0;

	while (size < SDR_NR_SIZES) {
		void *ptr;

		local_bh_disable();
		ptr = take_spare(size, sdr_sizes[size].spares);
		local_bh_enable();
		kfree(ptr);
		size += !ptr;
		cond_resched();
	}
}

int sdr_alloc_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		INIT_DELAYED_WORK(&per_cpu_ptr(&sdr_spare_objects, cpu)->trim, trim_spares);
	jumbo_cache = kmem_cache_create(KBUILD_MODNAME "_jumbo", SDR_JUMBO_BYTES, 0,
					SLAB_HWCACHE_ALIGN, NULL);
	return jumbo_cache ? 0 : -ENOMEM;
}

void sdr_alloc_exit(void)
{
	u32 size;
	int cpu;

	for_each_possible_cpu(cpu)
		cancel_delayed_work_sync(&per_cpu_ptr(&sdr_spare_objects, cpu)->trim);
	for_each_possible_cpu(cpu) {
		struct sdr_spare_objects *spares = per_cpu_ptr(&sdr_spare_objects, cpu);

		for (size = 0; size < SDR_NR_SIZES; size++)
			while (spares->count[size])
				kfree(pop(spares, size, 0));
	}
	kmem_cache_destroy(jumbo_cache);
}
