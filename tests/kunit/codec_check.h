/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Checks the selected codec on a known group. Shared by the KUnit suite and the arm64 test. */
#ifndef SDR_CODEC_CHECK_H
#define SDR_CODEC_CHECK_H

#include "codec_vectors.h"
#include "codec_whole.h"

#define CODEC_CHECK_JUNK 0xa5
/* Odd, so that the buffers take every alignment; and there is always a byte to spare. */
#define CODEC_CHECK_ROOM (CODEC_VECTOR_MAX_LEN + 1)

struct codec_check {
	u8 data_bytes[SDR_EC_MAX_K][CODEC_CHECK_ROOM];
	u8 parity_bytes[SDR_EC_MAX_M][CODEC_CHECK_ROOM];
	u8 out_bytes[SDR_EC_MAX_M][CODEC_CHECK_ROOM];
	struct sdr_shard data[SDR_EC_MAX_K];
	u8 *parity[SDR_EC_MAX_M];
	u8 *out[SDR_EC_MAX_M];
	u8 rebuilt[SDR_EC_MAX_M];
	struct sdr_codec_scratch scratch;
};

/* Makes the group's data and encodes it. Returns the parity's digest. */
static inline u32 codec_check_encode(struct codec_check *check, const struct codec_vector *v)
{
	memset(check, CODEC_CHECK_JUNK, sizeof(*check));
	for (u32 i = 0; i < v->k; i++) {
		check->data[i].data = check->data_bytes[i];
		check->data[i].len = codec_vector_shard(v, i, check->data_bytes[i]);
	}
	for (u32 j = 0; j < v->m; j++) {
		check->parity[j] = check->parity_bytes[j];
		check->out[j] = check->out_bytes[j];
	}
	codec_encode(v->code, check->data, v->k, check->parity, v->m, v->len);
	return codec_vector_digest(v, check->parity);
}

/* Loses the last data shards of the encoded group, as many as it can bear. True if they return. */
static inline bool codec_check_decode(struct codec_check *check, const struct codec_vector *v)
{
	const u32 lost = min(v->k, v->m), first = v->k - lost;

	for (u32 i = first; i < v->k; i++)
		check->data[i].data = NULL;
	if (codec_decode(v->code, check->data, v->k, check->parity, v->m, v->len, check->out,
			 check->rebuilt, &check->scratch) != lost)
		return false;
	for (u32 i = 0; i < lost; i++) {
		const u32 len = check->data[first + i].len;
		u8 *original = check->data_bytes[first + i];

		memset(original + len, 0, v->len - len);
		if (check->rebuilt[i] != first + i || memcmp(check->out[i], original, v->len + 1) ||
		    check->parity[i][v->len] != CODEC_CHECK_JUNK)
			return false;
	}
	return true;
}

#endif
