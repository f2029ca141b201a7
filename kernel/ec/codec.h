/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The erasure codes. A group has k data shards and m parity shards.
 *
 * XOR: parity j is the sum of the data shards whose index is j modulo m.
 * MDS: parity j is the sum over i of data[i] * (SDR_EC_MAX_K ^ i) / ((SDR_EC_MAX_K + j) ^ i) in
 *      GF(2^8). That is a Cauchy Reed-Solomon code for SDR_EC_MAX_K shards, shortened to k, so a
 *      coefficient depends on neither k nor m, and one table serves every group.
 *
 * Encoding and decoding neither sleep, allocate nor lock, and may be called from any context.
 */
#ifndef SDR_EC_CODEC_H
#define SDR_EC_CODEC_H

#include <sdr_port.h>

#define SDR_EC_MAX_K 200
#define SDR_EC_MAX_M 32

enum sdr_code {
	SDR_CODE_NONE,
	SDR_CODE_XOR,
	SDR_CODE_MDS,
};

/* Any alignment and length. A short shard counts as zero-padded, and is never read past len. */
struct sdr_shard {
	u8 *data;
	u32 len;
};

/* Working memory of one task that decodes: 16 KiB, too much for a kernel stack. */
struct sdr_codec_scratch {
	struct sdr_shard source[SDR_EC_MAX_K];
	u16 factor[SDR_EC_MAX_K][SDR_EC_MAX_M];
	u8 point[SDR_EC_MAX_K];
};

/* Encoding or decoding that is done in slices. Its fields are private. */
struct sdr_codec_task {
	const struct sdr_shard *src;
	const u16 (*factor)[SDR_EC_MAX_M];
	u8 *const *out;
	u32 n;
	u32 rows;
	u32 len;
	u32 next_byte;
	u32 next_row;
};

/* Builds the tables and picks the fastest implementation. Later calls do nothing. */
void sdr_codec_init(void);

/* The implementation in use. */
const char *sdr_codec_name(void);

/* The nth implementation that this CPU can run, fastest first and "scalar" last; then NULL. */
const char *sdr_codec_available(u32 nth);

/* Switches implementation, at any time. Returns 0, or -ENOENT if @name is not available. */
int sdr_codec_select(const char *name);

/**
 * sdr_codec_begin_encode() - begin to compute the parity of a group
 * @task: for sdr_codec_continue(); the arrays and buffers must stay until it is done
 * @code: the group's code; SDR_CODE_NONE gives zeros
 * @data: the data shards, none longer than @len
 * @k: data shards, at most SDR_EC_MAX_K
 * @parity: buffers of @len bytes, which need no initialisation
 * @m: parity shards, at most SDR_EC_MAX_M
 * @len: bytes in each parity shard
 */
void sdr_codec_begin_encode(struct sdr_codec_task *task, enum sdr_code code,
			    const struct sdr_shard *data, u32 k, u8 *const *parity, u32 m, u32 len);

/**
 * sdr_codec_begin_decode() - begin to rebuild lost data shards of a group
 * @task: as for encoding; it must not be continued if no shard can be rebuilt
 * @code: the group's code
 * @data: the data shards; a lost one has a NULL pointer. Bytes beyond @len are ignored.
 * @k: data shards
 * @parity: the parity shards, NULL where lost
 * @m: parity shards
 * @len: bytes in each parity shard
 * @out: buffers of @len bytes, one for each lost data shard but no more than @m
 * @rebuilt: receives the index of the shard in each @out buffer, in ascending order
 * @scratch: needs no initialisation
 *
 * XOR rebuilds the first shard that is the only loss of its class, parity included. MDS rebuilds
 * all shards or none. The inputs are not changed.
 *
 * Return: the number of shards to be rebuilt; 0 also if @code, @k or @m is out of range.
 */
u32 sdr_codec_begin_decode(struct sdr_codec_task *task, enum sdr_code code,
			   const struct sdr_shard *data, u32 k, u8 *const *parity, u32 m, u32 len,
			   u8 *const *out, u8 *rebuilt, struct sdr_codec_scratch *scratch);

/* Works slices while the quantum has room. Returns whether the task is done. */
bool sdr_codec_continue(struct sdr_codec_task *task);

#endif
