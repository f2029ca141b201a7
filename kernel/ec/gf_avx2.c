// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* AVX2: a product is two table look-ups, one for each nibble, in 16 registers of 32 bytes. */
#include "ec/gf.h"

#ifdef SDR_SIMD_X86

#define GF_TARGET __attribute__((__target__("avx2")))
#define GF_ROWS 4
#define GF_COLUMNS(rows) ((rows) <= 2 ? 3 : 2)

typedef u64 gf_vec __attribute__((__vector_size__(32)));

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

	asm("vbroadcasti128 %1, %0" : "=x" (table.low) : "m" (*sdr_gf_low(factor)));
	asm("vbroadcasti128 %1, %0" : "=x" (table.high) : "m" (*sdr_gf_high(factor)));
	return table;
}

/* One statement, so that the product needs a register for no longer than that. */
static __always_inline GF_TARGET gf_vec shuffle_add(gf_vec sum, gf_vec table, gf_vec index)
{
	gf_vec product;

	asm("vpshufb %3, %2, %1; vpxor %1, %0, %0"
	    : "+x" (sum), "=&x" (product) : "x" (table), "x" (index));
	return sum;
}

static __always_inline GF_TARGET gf_vec gf_madd(gf_vec sum, struct gf_table table,
						struct gf_operand in)
{
	return shuffle_add(shuffle_add(sum, table.low, in.low), table.high, in.high);
}

#include "ec/gf_vector.h"

const struct sdr_gf_ops sdr_gf_avx2 = {
	.name = "avx2",
	.usable = sdr_cpu_has_avx2,
	.width = GF_WIDTH,
	.add = vector_add,
	.multiply_add = vector_multiply_add,
};

#endif
