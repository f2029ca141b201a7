// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory for the portable core. kfree() takes objects of any cache, so sdr_free() needs no size.
 *
 * Two sizes are wanted for each packet: the record of a message, and the copy of a jumbo payload.
 * The allocator, with the clearing that it may do, would be a tenth of their packets' cost, so each
 * CPU keeps a few of both. Bottom halves are disabled.
 */
/* Under PREEMPT_RT, local_lock.h needs this and does not include it. */
#include <linux/spinlock.h>
#include <linux/local_lock.h>
#include <linux/sizes.h>

#include <sdr_port.h>

#include "alloc.h"

#define SDR_RECORD_BYTES 192
/* kmalloc() would give a jumbo packet 16 KiB. Three of these fill a slab of 32 KiB. */
#define SDR_JUMBO_BYTES ALIGN_DOWN(SZ_32K / 3, 128)
#define SDR_SPARE_RECORDS 256
#define SDR_SPARE_JUMBOS 64

struct sdr_spares {
	local_lock_t lock;
	u32 nr_records;
	u32 nr_jumbos;
	void *records[SDR_SPARE_RECORDS];
	void *jumbos[SDR_SPARE_JUMBOS];
};

static DEFINE_PER_CPU(struct sdr_spares, sdr_spare_objects) = {
	.lock = INIT_LOCAL_LOCK(lock),
};

static struct kmem_cache *jumbo_cache __read_mostly;

static bool is_record(size_t bytes)
{
	return bytes > SDR_RECORD_BYTES / 2 && bytes <= SDR_RECORD_BYTES;
}

static bool is_jumbo(size_t bytes)
{
	return bytes > SZ_8K && bytes <= SDR_JUMBO_BYTES;
}

static void *allocate(size_t bytes, gfp_t gfp)
{
	gfp |= GFP_ATOMIC | __GFP_NOWARN;
	if (is_jumbo(bytes))
		return kmem_cache_alloc(jumbo_cache, gfp);
	return kmalloc(is_record(bytes) ? SDR_RECORD_BYTES : bytes, gfp);
}

void *sdr_alloc(size_t bytes)
{
	struct sdr_spares *spares = this_cpu_ptr(&sdr_spare_objects);
	void *ptr = NULL;

	local_lock_nested_bh(&sdr_spare_objects.lock);
	if (is_record(bytes) && spares->nr_records)
		ptr = spares->records[--spares->nr_records];
	else if (is_jumbo(bytes) && spares->nr_jumbos)
		ptr = spares->jumbos[--spares->nr_jumbos];
	local_unlock_nested_bh(&sdr_spare_objects.lock);
	return ptr ?: allocate(bytes, 0);
}

void *sdr_alloc_charged(size_t bytes)
{
	return allocate(bytes, __GFP_ACCOUNT);
}

void sdr_recycle(void *ptr, size_t bytes)
{
	struct sdr_spares *spares = this_cpu_ptr(&sdr_spare_objects);
	/* KASAN sees a use after free only if there is a free. */
	bool keep = !IS_ENABLED(CONFIG_KASAN);

	local_lock_nested_bh(&sdr_spare_objects.lock);
	if (keep && is_record(bytes) && spares->nr_records < SDR_SPARE_RECORDS)
		spares->records[spares->nr_records++] = ptr;
	else if (keep && is_jumbo(bytes) && spares->nr_jumbos < SDR_SPARE_JUMBOS)
		spares->jumbos[spares->nr_jumbos++] = ptr;
	else
		keep = false;
	local_unlock_nested_bh(&sdr_spare_objects.lock);
	if (!keep)
		kfree(ptr);
}

int sdr_alloc_init(void)
{
	jumbo_cache = kmem_cache_create(KBUILD_MODNAME "_jumbo", SDR_JUMBO_BYTES, 0,
					SLAB_HWCACHE_ALIGN, NULL);
	return jumbo_cache ? 0 : -ENOMEM;
}

void sdr_alloc_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct sdr_spares *spares = per_cpu_ptr(&sdr_spare_objects, cpu);

		while (spares->nr_records)
			kfree(spares->records[--spares->nr_records]);
		while (spares->nr_jumbos)
			kfree(spares->jumbos[--spares->nr_jumbos]);
	}
	kmem_cache_destroy(jumbo_cache);
}
