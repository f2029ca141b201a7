// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* AVX2: a product is two table look-ups, one for each nibble, in 16 registers of 32 bytes. */
#include "ec/gf.h"

#ifdef SDR_SIMD_X86

#define GF_TARGET __attribute__((__target__("avx2")))
#define GF_ROWS 4
#define GF_COLUMNS(rows) ((rows) <= 2 ? 4 : (rows) == 3 ? 3 : 2)
#define GF_PARTS 2

typedef u64 gf_vec __attribute__((__vector_size__(32)));

struct gf_operand {
	gf_vec nibbles;
};

struct gf_table {
	gf_vec products;
};

static __always_inline GF_TARGET struct gf_operand gf_prepare_part(gf_vec v, bool high)
{
	const gf_vec zero = { 0 }, mask = zero | 0x0f0f0f0f0f0f0f0fULL;

	if (!high)
		return (struct gf_operand){ v & mask };
	/* Masking first takes the load along, and needs no second mask. */
	asm("vpandn %2, %1, %0" : "=x" (v) : "x" (mask), "xm" (v));
	return (struct gf_operand){ v >> 4 };
}

static __always_inline GF_TARGET struct gf_table gf_lookup_part(size_t factor, bool high)
{
	struct gf_table table;

	asm("vbroadcasti128 %1, %0"
	    : "=x" (table.products) : "m" (*(high ? sdr_gf_high(factor) : sdr_gf_low(factor))));
	return table;
}

/* One statement, so that the product needs a register for no longer than that. */
static __always_inline GF_TARGET gf_vec gf_madd(gf_vec sum, struct gf_table table,
						struct gf_operand in)
{
	gf_vec product, total;

	asm volatile("vpshufb %3, %2, %1; vpxor %1, %4, %0"
		     : "=x" (total), "=&x" (product)
		     : "x" (table.products), "x" (in.nibbles), "x" (sum));
	return total;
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
