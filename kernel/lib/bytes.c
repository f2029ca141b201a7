// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lib/bytes.h"

void sdr_bytes_gather(void *to, struct sdr_bytes from, u32 len)
{
	u32 span;

	for (; len; len -= span, to = (u8 *)to + span, from.data += span) {
		span = sdr_bytes_span(&from, len);
		sdr_copy(to, from.data, span);
	}
}

/* Of @n bodies of one length. */
static __always_inline void crc_together(struct sdr_body *bodies, const u32 n)
{
	struct sdr_bytes at[SDR_CRC_STREAMS] __uninitialized;
	const u8 *data[SDR_CRC_STREAMS] __uninitialized;
	u32 crc[SDR_CRC_STREAMS] __uninitialized;
	u32 i, span, left;
	bool whole = true;

#pragma GCC unroll 4
	for (i = 0; i < n; i++) {
		data[i] = bodies[i].bytes.data;
		crc[i] = bodies[i].crc;
		whole &= !bodies[i].bytes.frag;
	}
	if (likely(whole)) {
		sdr_crc32c_streams(crc, data, n, bodies->len);
		goto out;
	}
#pragma GCC unroll 4
	for (i = 0; i < n; i++)
		at[i] = bodies[i].bytes;
	for (left = bodies->len; left; left -= span) {
		span = left;
#pragma GCC unroll 4
		for (i = 0; i < n; i++)
			span = sdr_bytes_span(&at[i], span);
#pragma GCC unroll 4
		for (i = 0; i < n; i++) {
			data[i] = at[i].data;
			at[i].data += span;
		}
		sdr_crc32c_streams(crc, data, n, span);
	}
out:
#pragma GCC unroll 4
	for (i = 0; i < n; i++)
		bodies[i].crc = crc[i];
}

void sdr_bodies_crc(struct sdr_body *bodies, u32 count)
{
	u32 n;

	for (; count; count -= n, bodies += n) {
		n = count > 1 && bodies[1].len == bodies->len ? 2 : 1;
		/* Four go in pairs, so that none is left alone. */
		if (n == 2 && count > 2 && count != 4 && bodies[2].len == bodies->len)
			n = 3;
		if (n == 3)
			crc_together(bodies, 3);
		else if (n == 2)
			crc_together(bodies, 2);
		else
			crc_together(bodies, 1);
	}
}
