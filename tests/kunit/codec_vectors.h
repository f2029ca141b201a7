/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Groups with known parity, for tests that cannot link ISA-L. A unit test checks each digest
 * against ISA-L. Between them they use every height of tile, and lengths below and beside the
 * vector widths.
 */
#ifndef SDR_CODEC_VECTORS_H
#define SDR_CODEC_VECTORS_H

#include "ec/codec.h"

#define CODEC_VECTOR_MAX_LEN 1408

struct codec_vector {
	enum sdr_code code;
	u32 k, m, len;
	bool ragged;
	u32 digest;
};

static const struct codec_vector codec_vectors[] = {
	{ SDR_CODE_MDS, 1, 1, 333, false, 0xf9b316dd },
	{ SDR_CODE_MDS, 3, 2, 15, false, 0xc26bf6cb },
	{ SDR_CODE_MDS, 5, 2, 511, false, 0x69898a01 },
	{ SDR_CODE_MDS, 7, 3, 401, true, 0xb69d8ef5 },
	{ SDR_CODE_MDS, 8, 4, 1408, false, 0xf3f6a323 },
	{ SDR_CODE_MDS, 9, 5, 257, false, 0x663e990b },
	{ SDR_CODE_MDS, 20, 6, 700, true, 0x002dfec9 },
	{ SDR_CODE_MDS, 21, 7, 191, false, 0x1a8729af },
	{ SDR_CODE_MDS, 32, 8, 1407, true, 0x4a1b9a94 },
	{ SDR_CODE_MDS, 200, 32, 161, false, 0xd60642be },
	{ SDR_CODE_XOR, 5, 1, 7, false, 0x1c682550 },
	{ SDR_CODE_XOR, 3, 5, 100, true, 0xfa1d4b4c },
	{ SDR_CODE_XOR, 32, 8, 1408, false, 0x4efce10a },
	{ SDR_CODE_XOR, 200, 7, 1001, true, 0xa0b0bf2a },
};

/* Fills @bytes, which has room for vector->len, with a data shard. Returns the shard's length. */
static inline u32 codec_vector_shard(const struct codec_vector *vector, u32 index, u8 *bytes)
{
	const u32 len = vector->len - (vector->ragged ? index * index * 37 % vector->len : 0);
	u32 state = index + vector->k;

	for (u32 i = 0; i < len; i++) {
		state = state * 1664525 + 1013904223;
		bytes[i] = state >> 24;
	}
	return len;
}

/* FNV-1a of all the parity. */
static inline u32 codec_vector_digest(const struct codec_vector *vector, u8 *const *parity)
{
	u32 digest = 0x811c9dc5;

	for (u32 j = 0; j < vector->m; j++)
		for (u32 i = 0; i < vector->len; i++)
			digest = (digest ^ parity[j][i]) * 0x01000193;
	return digest;
}

#endif
