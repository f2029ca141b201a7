/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Bytes that a NIC may have left in several pieces. The caller knows how many there are. */
#ifndef SDR_BYTES_H
#define SDR_BYTES_H

#include <sdr_port.h>

/* One of an array. None is empty. */
struct sdr_frag {
	const u8 *start;
	const u8 *end;
};

/* A position. Without a fragment, all that follows it is in one piece. */
struct sdr_bytes {
	const u8 *data;
	const struct sdr_frag *frag;
};

/* The body of a packet. */
struct sdr_body {
	struct sdr_bytes bytes;
	u32 len;
	u32 crc;
};

static inline struct sdr_bytes sdr_bytes_at(const void *data)
{
	return (struct sdr_bytes){ (const u8 *)data, NULL };
}

/* How many of the next @len bytes, which is not 0, lie at bytes->data. */
static inline u32 sdr_bytes_span(struct sdr_bytes *bytes, u32 len)
{
	size_t span;

	if (!bytes->frag)
		return len;
	if (bytes->data == bytes->frag->end)
		bytes->data = (++bytes->frag)->start;
	span = bytes->frag->end - bytes->data;
	return span < len ? span : len;
}

/* Moves past @len bytes, and returns them. */
static inline struct sdr_bytes sdr_bytes_take(struct sdr_bytes *bytes, u32 len)
{
	u32 span = len ? sdr_bytes_span(bytes, len) : 0;
	const struct sdr_bytes taken = { bytes->data, span < len ? bytes->frag : NULL };

	for (bytes->data += span; (len -= span); bytes->data += span)
		span = sdr_bytes_span(bytes, len);
	return taken;
}

void sdr_bytes_gather(void *to, struct sdr_bytes from, u32 len);

static inline void sdr_bytes_copy(void *to, struct sdr_bytes from, u32 len)
{
	if (from.frag)
		sdr_bytes_gather(to, from, len);
	else
		sdr_copy(to, from.data, len);
}

/* Moves past @len bytes, and returns them in one piece: where they lie, or else in @spare. */
static inline const u8 *sdr_bytes_pull(struct sdr_bytes *bytes, u32 len, void *spare)
{
	const struct sdr_bytes taken = sdr_bytes_take(bytes, len);

	if (!taken.frag)
		return taken.data;
	sdr_bytes_gather(spare, taken, len);
	return (const u8 *)spare;
}

/* Runs each body through its crc, which is the bare register. */
void sdr_bodies_crc(struct sdr_body *bodies, u32 count);

#endif
