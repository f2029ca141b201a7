/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the portable core may use when it is compiled into the module. */
#ifndef SDR_PORT_H
#define SDR_PORT_H

#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/crc32c.h>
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

static inline u64 sdr_random(void)
{
	return get_random_u64();
}

#ifdef CONFIG_X86_64
#define SDR_SHORT_CRC_BYTES 256

static inline u32 sdr_crc32c_short(u32 crc, const u8 *data, u32 len)
{
	u64 wide = crc;

	for (; len >= 8; len -= 8, data += 8)
		asm("crc32q %1, %0" : "+r"(wide) : "m"(*(const u64 *)data));
	crc = wide;
	if (len & 4)
		asm("crc32l %1, %0" : "+r"(crc) : "m"(*(const u32 *)data));
	for (data += len & 4, len %= 4; len; len--)
		asm("crc32b %1, %0" : "+r"(crc) : "m"(*data++));
	return crc;
}
#endif

/* The bare CRC register: the caller inverts it before and after. */
static inline u32 sdr_crc32c(u32 crc, const void *data, u32 len)
{
#ifdef CONFIG_X86_64
	/* For a header, the way through the crypto API costs several times the sum itself. */
	if (len <= SDR_SHORT_CRC_BYTES && cpu_feature_enabled(X86_FEATURE_XMM4_2))
		return sdr_crc32c_short(crc, data, len);
#endif
	return crc32c(crc, data, len);
}

static inline void sdr_percpu_add(u64 __percpu *counter, u64 n)
{
	this_cpu_add(*counter, n);
}

#endif
