/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The receiver's pool of open groups. It has its own lock, and holds only copies. */
#ifndef SDR_EC_DECODER_H
#define SDR_EC_DECODER_H

#include "ec/codec.h"
#include "lib/tree.h"

#define SDR_GROUP_BITS 24

struct sdr_decoder {
	spinlock_t lock;		/* The groups, also while one is decoded. */
	struct sdr_tree groups;
	atomic64_t *total_bytes;	/* Follows bytes. */
	u64 bytes;
};

/* One packet of a group. Data has no code, k or m: only parity tells them. */
struct sdr_member {
	const u8 *data;
	u32 len;
	u32 group;
	u8 index;
	u8 code;
	u8 k;
	u8 m;
};

/* Working memory and results of one sdr_decoder_add(). */
struct sdr_decoding {
	u8 *rebuilt[SDR_EC_MAX_M];	/* The caller frees each with sdr_free(). */
	u32 len;
	struct sdr_shard data[SDR_EC_MAX_K];
	u8 *parity[SDR_EC_MAX_M];
	u8 index[SDR_EC_MAX_M];
	struct sdr_codec_scratch scratch;
};

void sdr_decoder_init(struct sdr_decoder *dec, atomic64_t *total_bytes);
void sdr_decoder_fini(struct sdr_decoder *dec);
bool sdr_member_is_valid(const struct sdr_member *member);
/* Returns how many shards @member let it rebuild. Old groups make room within @limit_bytes. */
u32 sdr_decoder_add(struct sdr_decoder *dec, const struct sdr_member *member, u64 limit_bytes,
		    u64 now_ns, struct sdr_decoding *work);
/* Drops some groups that have seen nothing since @before_ns. Returns when the oldest group that
 * is left last did, or U64_MAX.
 */
u64 sdr_decoder_expire(struct sdr_decoder *dec, u64 before_ns);

#endif
