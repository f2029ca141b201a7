/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A lane's open groups at the receiver. It has its own lock, and holds only copies. */
#ifndef SDR_EC_DECODER_H
#define SDR_EC_DECODER_H

#include "ec/codec.h"
#include "lib/bytes.h"
#include "lib/tree.h"

#define SDR_GROUP_BITS 24

struct sdr_shard_copy {
	struct sdr_shard_copy *next;
	u32 len;
	u32 slot;		/* The index of data, or SDR_EC_MAX_K plus that of parity. */
	u8 data[] __aligned(16);
};

struct sdr_decoder {
	spinlock_t lock;		/* Also while a slice is decoded. */
	bool busy;			/* sdr_decoder_rebuild() has work. Read without the lock. */
	struct sdr_tree groups;
	struct list_head solvable;
	struct sdr_decoding *work;	/* For the first of those. */
	struct sdr_shard_copy *rebuilt;
	u32 rebuilt_group;
	s64 uncounted_bytes;		/* Added to the next two before the lock is dropped. */
	atomic64_t *pool_bytes;		/* Of all decoders that share a limit. */
	atomic64_t *total_bytes;
};

/* One packet of a group. Data has no code, k or m: only parity tells them. */
struct sdr_member {
	struct sdr_bytes bytes;
	u32 len;
	u32 group;
	u8 index;
	u8 code;
	u8 k;
	u8 m;
};

void sdr_decoder_init(struct sdr_decoder *dec, atomic64_t *pool_bytes, atomic64_t *total_bytes);
bool sdr_parity_is_valid(const struct sdr_member *parity);
/* Takes valid parity, and data with an index under SDR_EC_MAX_K. Old groups make room within
 * @limit_bytes.
 */
void sdr_decoder_add(struct sdr_decoder *dec, const struct sdr_member *members, u32 count,
		     u64 limit_bytes, u64 now_ns);
/* Decodes within the quantum. Returns a shard of *@group for the caller to free, or NULL. */
struct sdr_shard_copy *sdr_decoder_rebuild(struct sdr_decoder *dec, u32 *group);
/* Drops, within the quantum, the groups that have seen nothing since @before_ns. Returns when the
 * oldest that is left last did. If that is U64_MAX and it is not busy, the decoder holds no memory.
 */
u64 sdr_decoder_expire(struct sdr_decoder *dec, u64 before_ns);
/* Works within the quantum, and is repeated until it returns true. */
bool sdr_decoder_fini(struct sdr_decoder *dec);

#endif
