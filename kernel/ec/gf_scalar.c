// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sums without vector registers: for other CPUs, contexts that forbid them, and tiny shards. */
#include "ec/gf.h"

static bool scalar_usable(void)
{
	return true;
}

static void scalar_add(const struct sdr_gf_sum *sum, u32 from, u32 to)
{
	u8 *out = sum->out[0];
	size_t i, pos;

	if (sum->fresh)
		memset(out + from, 0, to - from);
	for (i = 0; i < sum->n; i++) {
		const u8 *in = sum->src[i * sum->stride].data;

		for (pos = from; pos + sizeof(u64) <= to; pos += sizeof(u64)) {
			u64 a, b;

			memcpy(&a, out + pos, sizeof(a));
			memcpy(&b, in + pos, sizeof(b));
			a ^= b;
			memcpy(out + pos, &a, sizeof(a));
		}
		for (; pos < to; pos++)
			out[pos] ^= in[pos];
	}
}

static void scalar_multiply_add(const struct sdr_gf_sum *sum, u32 from, u32 to)
{
	size_t row, i, pos;

	for (row = 0; row < sum->rows; row++) {
		u8 *out = sum->out[row];

		if (sum->fresh)
			memset(out + from, 0, to - from);
		for (i = 0; i < sum->n; i++) {
			const u8 *low = sdr_gf_low(sum->factor[i][row])->product;
			const u8 *high = sdr_gf_high(sum->factor[i][row])->product;
			const u8 *in = sum->src[i].data;

			for (pos = from; pos < to; pos++)
				out[pos] ^= low[in[pos] & 15] ^ high[in[pos] >> 4];
		}
	}
}

const struct sdr_gf_ops sdr_gf_scalar = {
	.name = "scalar",
	.usable = scalar_usable,
	.width = 1,
	.add = scalar_add,
	.multiply_add = scalar_multiply_add,
};
