/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Which vector instructions the CPU has. A process may always use them. */
#ifndef SDR_SIMD_H
#define SDR_SIMD_H

#include <stdbool.h>

#if defined(__x86_64__)
#define SDR_SIMD_X86 1

static inline bool sdr_cpu_has_ssse3(void)
{
	return __builtin_cpu_supports("ssse3");
}

static inline bool sdr_cpu_has_avx2(void)
{
	return __builtin_cpu_supports("avx2");
}

static inline bool sdr_cpu_has_avx512(void)
{
	return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw");
}

static inline bool sdr_cpu_has_gfni(void)
{
	return __builtin_cpu_supports("gfni");
}

#elif defined(__aarch64__)
#define SDR_SIMD_NEON 1

static inline bool sdr_cpu_has_neon(void)
{
	return true; /* The Linux ABI for arm64 requires it. */
}

#endif

static inline bool sdr_simd_try(void (*fn)(const void *arg), const void *arg)
{
	fn(arg);
	return true;
}

#endif
