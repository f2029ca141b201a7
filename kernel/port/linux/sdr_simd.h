/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Which vector instructions the CPU has, and how the module gets to use them. */
#ifndef SDR_SIMD_H
#define SDR_SIMD_H

#include <linux/types.h>

#if defined(CONFIG_X86_64) && !defined(CONFIG_UML)
#include <asm/cpufeature.h>
#include <asm/fpu/api.h>

#define SDR_SIMD_X86 1

static inline bool sdr_cpu_has_ssse3(void)
{
	return boot_cpu_has(X86_FEATURE_SSSE3);
}

/* The kernel clears these feature bits when it does not save the registers they need. */
static inline bool sdr_cpu_has_avx2(void)
{
	return boot_cpu_has(X86_FEATURE_AVX) && boot_cpu_has(X86_FEATURE_AVX2);
}

static inline bool sdr_cpu_has_avx512(void)
{
	return boot_cpu_has(X86_FEATURE_AVX512F) && boot_cpu_has(X86_FEATURE_AVX512BW);
}

static inline bool sdr_cpu_has_gfni(void)
{
	return boot_cpu_has(X86_FEATURE_GFNI);
}

/* Calls fn(arg) with the vector registers at its disposal, unless this context forbids that. */
static inline bool sdr_simd_try(void (*fn)(const void *arg), const void *arg)
{
	if (!irq_fpu_usable())
		return false;
	kernel_fpu_begin();
	fn(arg);
	kernel_fpu_end();
	return true;
}

#elif defined(CONFIG_ARM64) && defined(CONFIG_KERNEL_MODE_NEON)
#include <asm/cpufeature.h>
#include <asm/neon.h>
#include <asm/simd.h>

#define SDR_SIMD_NEON 1

static inline bool sdr_cpu_has_neon(void)
{
	return cpu_have_named_feature(ASIMD);
}

static inline bool sdr_simd_try(void (*fn)(const void *arg), const void *arg)
{
	if (!may_use_simd())
		return false;
#ifdef scoped_ksimd /* Kernels that have it want a save area from the caller. */
	scoped_ksimd()
		fn(arg);
#else
	kernel_neon_begin();
	fn(arg);
	kernel_neon_end();
#endif
	return true;
}

#else

static inline bool sdr_simd_try(void (*fn)(const void *arg), const void *arg)
{
	return false;
}

#endif

#endif
