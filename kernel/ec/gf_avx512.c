// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* AVX-512: a product is two table look-ups, one for each nibble, in 32 registers of 64 bytes. */
#include "ec/gf.h"

#ifdef SDR_SIMD_X86

#define GF_TARGET __attribute__((__target__("avx512f,avx512bw")))
#define GF_ROWS 8
#define GF_COLUMNS(rows) ((rows) <= 4 ? 4 : 2)

typedef u64 gf_vec __attribute__((__vector_size__(64)));

struct gf_operand {
	gf_vec low, high;
};

struct gf_table {
	gf_vec low, high;
};

static __always_inline GF_TARGET struct gf_operand gf_prepare(gf_vec v)
{
	const u64 nibble = 0x0f0f0f0f0f0f0f0fULL;

	return (struct gf_operand){ v & nibble, (v >> 4) & nibble };
}

static __always_inline GF_TARGET struct gf_table gf_lookup(size_t factor)
{
	struct gf_table table;

	asm("vbroadcasti32x4 %1, %0" : "=v" (table.low) : "m" (*sdr_gf_low(factor)));
	asm("vbroadcasti32x4 %1, %0" : "=v" (table.high) : "m" (*sdr_gf_high(factor)));
	return table;
}

static __always_inline GF_TARGET gf_vec gf_madd(gf_vec sum, struct gf_table table,
						struct gf_operand in)
{
	gf_vec low, high;

	/* 0x96 is the truth table of a three-way XOR. */
	asm("vpshufb %4, %3, %1; vpshufb %6, %5, %2; vpternlogq $0x96, %2, %1, %0"
	    : "+v" (sum), "=&v" (low), "=&v" (high)
	    : "v" (table.low), "v" (in.low), "v" (table.high), "v" (in.high));
	return sum;
}

#include "ec/gf_vector.h"

const struct sdr_gf_ops sdr_gf_avx512 = {
	.name = "avx512",
	.usable = sdr_cpu_has_avx512,
	.width = GF_WIDTH,
	.add = vector_add,
	.multiply_add = vector_multiply_add,
};

#endif
