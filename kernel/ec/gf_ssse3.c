// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* SSSE3: a product is two table look-ups, one for each nibble, in 16 registers of 16 bytes. */
#include "ec/gf.h"

#ifdef SDR_SIMD_X86

#define GF_TARGET __attribute__((__target__("ssse3")))
#define GF_ROWS 4
#define GF_COLUMNS(rows) ((rows) <= 2 ? 3 : 2)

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

static __always_inline GF_TARGET struct gf_table gf_lookup(size_t factor)
{
	return (struct gf_table){
		*(const gf_vec *)sdr_gf_low(factor),
		*(const gf_vec *)sdr_gf_high(factor),
	};
}

static __always_inline GF_TARGET gf_vec shuffle_add(gf_vec sum, gf_vec table, gf_vec index)
{
	asm("pshufb %2, %1; pxor %1, %0" : "+x" (sum), "+x" (table) : "x" (index));
	return sum;
}

static __always_inline GF_TARGET gf_vec gf_madd(gf_vec sum, struct gf_table table,
						struct gf_operand in)
{
	return shuffle_add(shuffle_add(sum, table.low, in.low), table.high, in.high);
}

#include "ec/gf_vector.h"

const struct sdr_gf_ops sdr_gf_ssse3 = {
	.name = "ssse3",
	.usable = sdr_cpu_has_ssse3,
	.width = GF_WIDTH,
	.add = vector_add,
	.multiply_add = vector_multiply_add,
};

#endif
