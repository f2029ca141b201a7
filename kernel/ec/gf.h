/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Arithmetic on buffers in GF(2^8), modulo x^8 + x^4 + x^3 + x^2 + 1. Private to the codecs. */
#ifndef SDR_EC_GF_H
#define SDR_EC_GF_H

#include "ec/codec.h"

#define SDR_GF_ORDER 255 /* of the multiplicative group, which 2 generates */
#define SDR_GF_MAX_WIDTH 64 /* bytes in the widest vector */

/* A factor is a field element times this. x86 scales an index by at most 8, so that is what lets
 * one addressing mode reach the element's row in each multiplication table.
 */
#define SDR_GF_FACTOR_SCALE 2

struct sdr_gf_nibbles {
	u8 product[16];
};

struct sdr_gf_tables {
	/* Products with each value of a byte's low nibble, and of its high nibble. */
	struct sdr_gf_nibbles low[256], high[256];
	/* Multiplication as an 8 x 8 bit matrix, laid out for GF2P8AFFINEQB. */
	u64 matrix[256];
	/* SDR_GF_MAX_WIDTH times 0x00, then as many times 0xff. */
	u8 edge[2 * SDR_GF_MAX_WIDTH];
	/* log[0] is 0, so that a product formed from logarithms passes over a zero term. */
	u8 log[256];
	/* The factor for 2^i; long enough for a sum of three logarithms. */
	u16 power[3 * SDR_GF_ORDER + 1];
} __aligned(SDR_GF_MAX_WIDTH);

extern struct sdr_gf_tables sdr_gf;

static inline const struct sdr_gf_nibbles *sdr_gf_low(size_t factor)
{
	return (const void *)((const u8 *)sdr_gf.low + factor * (16 / SDR_GF_FACTOR_SCALE));
}

static inline const struct sdr_gf_nibbles *sdr_gf_high(size_t factor)
{
	return (const void *)((const u8 *)sdr_gf.high + factor * (16 / SDR_GF_FACTOR_SCALE));
}

static inline const u64 *sdr_gf_matrix(size_t factor)
{
	return (const void *)((const u8 *)sdr_gf.matrix + factor * (8 / SDR_GF_FACTOR_SCALE));
}

/**
 * struct sdr_gf_sum - linear combinations of shards
 * @src: the first source
 * @n: number of sources, at least 1
 * @stride: distance between sources in @src; 1 when there are factors
 * @factor: factor[i][r] multiplies source i in output r; NULL for a plain sum into one output
 * @out: the outputs, which overlap no source
 * @rows: number of outputs
 * @fresh: replace the outputs, as far as the first source reaches, rather than add to them
 */
struct sdr_gf_sum {
	const struct sdr_shard *src;
	u32 n;
	u32 stride;
	const u16 (*factor)[SDR_EC_MAX_M];
	u8 *const *out;
	u32 rows;
	bool fresh;
};

/**
 * struct sdr_gf_ops - one instruction set's implementation
 * @name: as sdr_codec_name() reports it
 * @usable: whether this CPU has the instructions
 * @width: the least @to that the operations take
 * @cheap_products: a product takes one instruction
 * @add: computes bytes [@from, @to) of a plain sum. Every source has at least @to bytes. Vector
 *       code also takes several classes, with a stride of 1, if none is empty.
 * @multiply_add: the same for a sum with factors
 */
struct sdr_gf_ops {
	const char *name;
	bool (*usable)(void);
	u32 width;
	bool cheap_products;
	void (*add)(const struct sdr_gf_sum *sum, u32 from, u32 to);
	void (*multiply_add)(const struct sdr_gf_sum *sum, u32 from, u32 to);
};

extern const struct sdr_gf_ops sdr_gf_scalar, sdr_gf_neon;
extern const struct sdr_gf_ops sdr_gf_ssse3, sdr_gf_avx2, sdr_gf_avx512;
extern const struct sdr_gf_ops sdr_gf_gfni256, sdr_gf_gfni512;

void sdr_gf_init(void);

/* Bytes [@from, @to) of a sum whose sources have any lengths, and a stride of 1. Without factors,
 * each residue class of the sources, modulo sum->rows, has an output of its own.
 */
void sdr_gf_compute(const struct sdr_gf_ops *ops, const struct sdr_gf_sum *sum, u32 from, u32 to);

#endif
