/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the portable core may use when it is compiled into the module. */
#ifndef SDR_PORT_H
#define SDR_PORT_H

#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/percpu.h>
#include <linux/random.h>
#include <linux/rbtree.h>
#include <linux/rculist.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <linux/timekeeping.h>
#include <linux/types.h>

#include "sdr_copy.h"
#include "sdr_crc.h"
#include "sdr_simd.h"

static_assert(BITS_PER_LONG == 64, "times and byte counts are read without locks");

/* Never sleeps, and may fail. */
void *sdr_alloc(size_t bytes);

/* The same, charged to the memory cgroup of the calling process, if there is one. */
void *sdr_alloc_charged(size_t bytes);

static inline void sdr_free(void *ptr)
{
	kfree(ptr);
}

/* As sdr_free(), for what is allocated for each packet or message. @bytes is what was asked for. */
void sdr_recycle(void *ptr, size_t bytes);

static inline u64 sdr_now_ns(void)
{
	return ktime_get_ns();
}

/* Since 1970. */
static inline u64 sdr_wall_ns(void)
{
	return ktime_get_real_ns();
}

static inline u64 sdr_random(void)
{
	return get_random_u64();
}

static inline void sdr_percpu_add(u64 __percpu *counter, u64 n)
{
	this_cpu_add(*counter, n);
}

#endif
