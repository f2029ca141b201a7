/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the portable core may use when it is compiled for user space. */
#ifndef SDR_PORT_H
#define SDR_PORT_H

#include "sdr_types.h"
#include "sdr_list.h"
#include "sdr_rbtree.h"
#include "sdr_simd.h"
#include "sdr_sync.h"

/* The program that links the core supplies these. sdr_alloc() may fail. */
void *sdr_alloc(size_t bytes);
#define sdr_alloc_charged sdr_alloc
void sdr_free(void *ptr);
u64 sdr_now_ns(void);
u64 sdr_wall_ns(void);
u64 sdr_random(void);
/* The bare CRC register: the caller inverts it before and after. */
u32 sdr_crc32c(u32 crc, const void *data, u32 len);

#define SDR_CRC_STREAMS 3

static inline void sdr_crc32c_streams(u32 *crc, const u8 **at, u32 n, u32 len)
{
	u32 i;

	for (i = 0; i < n; i++)
		crc[i] = sdr_crc32c(crc[i], at[i], len);
}

static inline void sdr_recycle(void *ptr, size_t bytes)
{
	(void)bytes;
	sdr_free(ptr);
}

#define sdr_copy memcpy
#define memzero_explicit explicit_bzero

#endif
