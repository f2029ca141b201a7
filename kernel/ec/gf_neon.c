// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* NEON: a product is two table look-ups, one for each nibble, in 32 registers of 16 bytes. */
#include "ec/gf.h"

#ifdef SDR_SIMD_NEON

#define GF_TARGET /* codec.mk lifts the ban on vector registers for this file. */
#define GF_ROWS 8
#define GF_COLUMNS(rows) ((rows) <= 4 ? 4 : 2)

typedef u64 gf_vec __attribute__((__vector_size__(16)));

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

static __always_inline struct gf_table gf_lookup(size_t factor)
{
	return (struct gf_table){
		*(const gf_vec *)sdr_gf_low(factor),
		*(const gf_vec *)sdr_gf_high(factor),
	};
}

static __always_inline gf_vec shuffle(gf_vec table, gf_vec index)
{
	gf_vec product;

	asm("tbl %0.16b, {%1.16b}, %2.16b" : "=w" (product) : "w" (table), "w" (index));
	return product;
}

static __always_inline gf_vec gf_madd(gf_vec sum, struct gf_table table, struct gf_operand in)
{
	return sum ^ shuffle(table.low, in.low) ^ shuffle(table.high, in.high);
}

#include "ec/gf_vector.h"

const struct sdr_gf_ops sdr_gf_neon = {
	.name = "neon",
	.usable = sdr_cpu_has_neon,
	.width = GF_WIDTH,
	.add = vector_add,
	.multiply_add = vector_multiply_add,
};

#endif
