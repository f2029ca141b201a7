// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The field's tables, and the cutting of a ragged sum into pieces that vector code can take. */
#include "ec/gf.h"

struct sdr_gf_tables sdr_gf;

static u8 times_two(u8 a)
{
	return (u8)(a << 1) ^ (a & 0x80 ? 0x1d : 0);
}

static u8 product(u8 a, u8 b)
{
	u8 sum = 0;

	for (; b; b >>= 1, a = times_two(a))
		if (b & 1)
			sum ^= a;
	return sum;
}

/* Byte 7 - i of the matrix selects the input bits whose parity is bit i of the product. */
static u64 bit_matrix(u8 a)
{
	u64 matrix = 0;
	u32 in, out;

	for (in = 0; in < 8; in++, a = times_two(a))
		for (out = 0; out < 8; out++)
			if (a & BIT(out))
				matrix |= BIT_ULL(8 * (7 - out) + in);
	return matrix;
}

void sdr_gf_init(void)
{
	u32 i, nibble;
	u8 a = 1;

	for (i = 0; i < ARRAY_SIZE(sdr_gf.power); i++, a = times_two(a)) {
		sdr_gf.power[i] = a * SDR_GF_FACTOR_SCALE;
		sdr_gf.log[a] = i % SDR_GF_ORDER;
	}
	for (i = 0; i < 256; i++) {
		for (nibble = 0; nibble < 16; nibble++) {
			sdr_gf.low[i].product[nibble] = product(i, nibble);
			sdr_gf.high[i].product[nibble] = product(i, nibble << 4);
		}
		sdr_gf.matrix[i] = bit_matrix(i);
	}
	memset(sdr_gf.edge + SDR_GF_MAX_WIDTH, 0xff, SDR_GF_MAX_WIDTH);
}

static void compute_range(const struct sdr_gf_ops *ops, const struct sdr_gf_sum *sum, u32 from,
			  u32 to)
{
	if (to < ops->width)
		ops = &sdr_gf_scalar;
	if (sum->factor)
		ops->multiply_add(sum, from, to);
	else
		ops->add(sum, from, to);
}

/* Picture the sources as the bars of a histogram. This covers it with at most n rectangles, each
 * as wide as it can be, since the outputs are read and written once for each.
 */
static void compute_ragged(const struct sdr_gf_ops *ops, const struct sdr_gf_sum *sum, u32 from,
			   u32 limit)
{
	const struct sdr_shard *src = sum->src;
	const size_t stride = sum->stride;
	u32 i, covered = from;

	for (i = 0; i < sum->n; i++) {
		const u32 len = clamp(src[i * stride].len, from, limit);

		while (covered < len) {
			struct sdr_gf_sum part = *sum;
			u32 end, to = len;

			for (end = i + 1; end < sum->n && src[end * stride].len > covered; end++)
				to = min(to, src[end * stride].len);
			part.src += i * stride;
			part.n = end - i;
			if (part.factor)
				part.factor += i;
			part.fresh = sum->fresh && !i;
			compute_range(ops, &part, covered, to);
			covered = to;
		}
		covered = len;
	}
}

static bool all_reach(const struct sdr_gf_sum *sum, u32 to)
{
	size_t i = 0;

	while (i < sum->n && sum->src[i].len >= to)
		i++;
	return i == sum->n;
}

static void compute_classes(const struct sdr_gf_ops *ops, const struct sdr_gf_sum *sum, u32 from,
			    u32 to)
{
	const u32 m = sum->rows, size = sum->n / m, larger = sum->n % m;
	struct sdr_gf_sum class = { .stride = m, .rows = 1, .fresh = sum->fresh };
	u32 i;

	for (i = 0; i < m && i < sum->n; i++) {
		class.src = sum->src + i;
		class.n = size + (i < larger);
		class.out = sum->out + i;
		compute_ragged(ops, &class, from, to);
	}
}

void sdr_gf_compute(const struct sdr_gf_ops *ops, const struct sdr_gf_sum *sum, u32 from, u32 to)
{
	const bool vector = ops != &sdr_gf_scalar && to >= ops->width;

	if (all_reach(sum, to) && (sum->factor || (vector && sum->n >= sum->rows)))
		compute_range(ops, sum, from, to);
	else if (sum->factor)
		compute_ragged(ops, sum, from, to);
	else
		compute_classes(ops, sum, from, to);
}
