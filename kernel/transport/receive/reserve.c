// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory for what a received packet leaves behind. A packet that has been acknowledged must not be
 * lost, so each CPU has a reserve, which it uses only when the allocator fails.
 */
#include "transport/flow/lane.h"

struct sdr_chunk {
	atomic64_t users;
	u32 used;
	u8 bytes[SDR_RESERVE_BYTES] __aligned(8);
};

static_assert(sizeof(struct sdr_chunk) <= 32768, "larger atomic allocations fail too readily");

/* Less than the longest allocation is left over in each. */
#define SURE_BYTES (SDR_RESERVE_BYTES - SDR_MAX_PACKET - SDR_UNIT_RESERVE_BYTES)

struct piece {
	struct sdr_chunk *chunk;	/* NULL if it came from the allocator. */
	size_t bytes;			/* 0 if it is an account's, and so cannot be reused. */
};

size_t sdr_rx_bytes(void)
{
	return sizeof(struct sdr_rx);
}

static void chunk_put(struct sdr_chunk *chunk)
{
	if (chunk && atomic64_dec_and_test(&chunk->users))
		sdr_free(chunk);
}

void sdr_rx_fini(struct sdr_rx *rx)
{
	u32 i;

	for (i = 0; i < SDR_RESERVE_CHUNKS; i++)
		chunk_put(rx->chunks[i]);
	memset(rx->chunks, 0, sizeof(rx->chunks));
	rx->whole_chunks = 0;
}

static bool chunk_renew(struct sdr_chunk **chunk)
{
	if (*chunk && atomic64_read(&(*chunk)->users) > 1) {
		chunk_put(*chunk);
		*chunk = NULL;
	}
	if (!*chunk) {
		*chunk = sdr_alloc(sizeof(**chunk));
		if (!*chunk)
			return false;
		atomic64_set(&(*chunk)->users, 1);
		sdr_quantum_use(sizeof(**chunk) / 4);
	}
	(*chunk)->used = 0;
	return true;
}

int sdr_reserve_renew(struct sdr_rx *rx)
{
	while (unlikely(rx->whole_chunks < SDR_RESERVE_CHUNKS) &&
	       chunk_renew(&rx->chunks[rx->whole_chunks]))
		rx->whole_chunks++;
	return rx->whole_chunks ? (int)((rx->whole_chunks - 1) * SURE_BYTES) : -1;
}

void *sdr_rx_alloc(struct sdr_rx *rx, struct sdr_account *account, u32 bytes)
{
	struct sdr_chunk **chunk = rx->chunks;
	struct piece *piece;

	bytes = round_up(sizeof(*piece) + bytes, 8);
	piece = account ? sdr_drv_account_alloc(account, bytes) : sdr_alloc(bytes);
	if (piece) {
		*piece = (struct piece){ .bytes = account ? 0 : bytes };
		return piece + 1;
	}

	while ((*chunk)->used + bytes > sizeof((*chunk)->bytes))
		chunk++;
	WARN_ON_ONCE(chunk >= rx->chunks + SDR_RESERVE_CHUNKS);
	piece = (struct piece *)&(*chunk)->bytes[(*chunk)->used];
	piece->chunk = *chunk;
	(*chunk)->used += bytes;
	atomic64_add(1, &(*chunk)->users);
	rx->whole_chunks = 0;
	return piece + 1;
}

void sdr_rx_release(void *ptr)
{
	struct piece *piece = (struct piece *)ptr - 1;

	if (piece->chunk)
		chunk_put(piece->chunk);
	else
		sdr_recycle(piece, piece->bytes);
}
