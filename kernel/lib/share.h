/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Fixed-point shares, and conversions between bytes, times and rates in bytes a second. */
#ifndef SDR_SHARE_H
#define SDR_SHARE_H

#include <sdr_port.h>

#define SDR_ONE 65536u
#define SDR_PERCENT(n) ((n) * SDR_ONE / 100)
#define SDR_PERMILLE(n) ((n) * SDR_ONE / 1000)
/* 16 GiB and 2 Tb/s keep a product with a share, or of a window with 10^9, within 64 bits. */
#define SDR_MAX_WINDOW BIT_ULL(34)
#define SDR_MAX_RATE BIT_ULL(38)

static inline u64 sdr_scale(u64 value, u32 share)
{
	return value * share / SDR_ONE;
}

/* At most SDR_ONE. */
static inline u32 sdr_share_of(u64 part, u64 whole)
{
	return part >= whole ? SDR_ONE : (u32)div64_u64(part * SDR_ONE, whole);
}

static inline u64 sdr_rate_of(u64 bytes, u64 ns)
{
	return div64_u64((bytes < SDR_MAX_WINDOW ? bytes : SDR_MAX_WINDOW) * NSEC_PER_SEC,
			 ns ? ns : 1);
}

static inline u64 sdr_bytes_in(u64 rate, u64 ns)
{
	return mul_u64_u64_div_u64(rate, ns, NSEC_PER_SEC);
}

static inline u64 sdr_distance(u64 a, u64 b)
{
	return a > b ? a - b : b - a;
}

#endif
