/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Codes a whole group, in the slices that the module uses. For tests and benchmarks in C or C++. */
#ifndef SDR_CODEC_WHOLE_H
#define SDR_CODEC_WHOLE_H

#include "ec/codec.h"
#include "lib/quantum.h"

static inline void codec_finish(struct sdr_codec_task *task)
{
	do
		sdr_quantum_begin();
	while (!sdr_codec_continue(task));
}

static inline void codec_encode(enum sdr_code code, const struct sdr_shard *data, u32 k,
				u8 *const *parity, u32 m, u32 len)
{
	struct sdr_codec_task task;

	sdr_codec_begin_encode(&task, code, data, k, parity, m, len);
	codec_finish(&task);
}

/* Rebuilds all the shards that it can, points @data at them, and returns how many. */
static inline u32 codec_decode(enum sdr_code code, struct sdr_shard *data, u32 k,
			       u8 *const *parity, u32 m, u32 len, u8 *const *out, u8 *rebuilt,
			       struct sdr_codec_scratch *scratch)
{
	struct sdr_codec_task task;
	u32 count = 0, more;

	while ((more = sdr_codec_begin_decode(&task, code, data, k, parity, m, len, out + count,
					      rebuilt + count, scratch))) {
		codec_finish(&task);
		for (; more; more--, count++)
			data[rebuilt[count]].data = out[count];
	}
	return count;
}

#endif
