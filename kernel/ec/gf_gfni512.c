// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* GFNI with AVX-512: a product is one bit-matrix instruction, in 32 registers of 64 bytes. */
#include "ec/gf.h"

#ifdef SDR_SIMD_X86

#define GF_TARGET __attribute__((__target__("avx512f,avx512bw,gfni")))
#define GF_ROWS 8
#define GF_COLUMNS(rows) ((rows) <= 4 ? 4 : 2)
#define GF_PAIRS 1

typedef u64 gf_vec __attribute__((__vector_size__(64)));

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

	asm("vpbroadcastq %1, %0" : "=v" (table.matrix) : "m" (*sdr_gf_matrix(factor)));
	return table;
}

static __always_inline GF_TARGET gf_vec gf_madd(gf_vec sum, struct gf_table table,
						struct gf_operand in)
{
	gf_vec product;

	asm("vgf2p8affineqb $0, %3, %2, %1; vpxorq %1, %0, %0"
	    : "+v" (sum), "=&v" (product) : "v" (in.bytes), "v" (table.matrix));
	return sum;
}

/* One port multiplies, and XORs compete for it. A three-way XOR (0x96) halves their number. */
static __always_inline GF_TARGET gf_vec gf_madd2(gf_vec sum, struct gf_table table,
						 struct gf_operand in, struct gf_table table2,
						 struct gf_operand in2)
{
	gf_vec product, product2;

	asm("vgf2p8affineqb $0, %4, %3, %1; vgf2p8affineqb $0, %6, %5, %2\n\t"
	    "vpternlogq $0x96, %2, %1, %0"
	    : "+v" (sum), "=&v" (product), "=&v" (product2)
	    : "v" (in.bytes), "v" (table.matrix), "v" (in2.bytes), "v" (table2.matrix));
	return sum;
}

static bool gfni512_usable(void)
{
	return sdr_cpu_has_avx512() && sdr_cpu_has_gfni();
}

#include "ec/gf_vector.h"

const struct sdr_gf_ops sdr_gf_gfni512 = {
	.name = "gfni512",
	.usable = gfni512_usable,
	.width = GF_WIDTH,
	.cheap_products = true,
	.add = vector_add,
	.multiply_add = vector_multiply_add,
};

#endif
