// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* GFNI with AVX2: a product is one bit-matrix instruction, in 16 registers of 32 bytes. */
#include "ec/gf.h"

#ifdef SDR_SIMD_X86

#define GF_TARGET __attribute__((__target__("avx2,gfni")))
#define GF_ROWS 6
#define GF_COLUMNS(rows) ((rows) <= 2 ? 4 : 2)

typedef u64 gf_vec __attribute__((__vector_size__(32)));

struct gf_operand {
	gf_vec bytes;
};

struct gf_table {
	gf_vec matrix;
};

static __always_inline GF_TARGET struct gf_operand gf_prepare(gf_vec v)
{
	return (struct gf_operand){ v };
}

static __always_inline GF_TARGET struct gf_table gf_lookup(size_t factor)
{
	struct gf_table table;

	asm("vpbroadcastq %1, %0" : "=x" (table.matrix) : "m" (*sdr_gf_matrix(factor)));
	return table;
}

static __always_inline GF_TARGET gf_vec gf_madd(gf_vec sum, struct gf_table table,
						struct gf_operand in)
{
	gf_vec product;

	asm("vgf2p8affineqb $0, %3, %2, %1; vpxor %1, %0, %0"
	    : "+x" (sum), "=&x" (product) : "x" (in.bytes), "x" (table.matrix));
	return sum;
}

static bool gfni256_usable(void)
{
	return sdr_cpu_has_avx2() && sdr_cpu_has_gfni();
}

#include "ec/gf_vector.h"

const struct sdr_gf_ops sdr_gf_gfni256 = {
	.name = "gfni256",
	.usable = gfni256_usable,
	.width = GF_WIDTH,
	.cheap_products = true,
	.add = vector_add,
	.multiply_add = vector_multiply_add,
};

#endif
