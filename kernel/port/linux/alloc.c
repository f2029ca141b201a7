// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory for the portable core. kfree() takes objects of any cache, so sdr_free() needs no size. */
#include <linux/sizes.h>

#include <sdr_port.h>

#include "alloc.h"

/* kmalloc() would give a jumbo packet 16 KiB. Three of these fill a slab of 32 KiB. */
#define SDR_JUMBO_BYTES ALIGN_DOWN(SZ_32K / 3, 128)

static struct kmem_cache *jumbo_cache __read_mostly;

void *sdr_alloc(size_t bytes)
{
	if (bytes > SZ_8K && bytes <= SDR_JUMBO_BYTES)
		return kmem_cache_alloc(jumbo_cache, GFP_ATOMIC | __GFP_NOWARN);
	return kmalloc(bytes, GFP_ATOMIC | __GFP_NOWARN);
}

int sdr_alloc_init(void)
{
	jumbo_cache = kmem_cache_create(KBUILD_MODNAME "_jumbo", SDR_JUMBO_BYTES, 0,
					SLAB_HWCACHE_ALIGN, NULL);
	return jumbo_cache ? 0 : -ENOMEM;
}

void sdr_alloc_exit(void)
{
	kmem_cache_destroy(jumbo_cache);
}
