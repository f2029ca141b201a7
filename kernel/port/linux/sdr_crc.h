/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* CRC32C, as the bare register: the caller inverts it before and after.
 *
 * Before Linux 6.14, crc32c() goes through the crypto API and claims the vector registers, which
 * costs as much as the sum of a whole packet. It needs those to join the three sums that keep the
 * CRC unit busy. The packets of a batch are such sums already, and need no joining.
 */
#ifndef SDR_CRC_H
#define SDR_CRC_H

#include <linux/crc32c.h>

#define SDR_CRC_STREAMS 3

#if defined(CONFIG_X86_64) && !defined(HAVE_CRC32_OPTIMIZATIONS)
#include <asm/cpufeature.h>

#define SDR_SHORT_CRC_BYTES 1536

#define SDR_CRC_STEP(instruction, type, sum, at) \
	asm(instruction : "+r"(sum) : "m"(*(const type *)(at)))

/* Returns the offset after them. */
static __always_inline size_t sdr_crc32c_words(u64 *sum, const u8 **at, const u32 n, size_t offset,
					       const u32 words)
{
	u32 word, i;

#pragma GCC unroll 64
	for (word = 0; word < words; word++)
#pragma GCC unroll 4
		for (i = 0; i < n; i++)
			SDR_CRC_STEP("crc32q %1, %0", u64, sum[i], at[i] + offset + 8 * word);
	return offset + 8 * words;
}

static __always_inline bool sdr_crc32c_inline(u32 *crc, const u8 **at, const u32 n, u32 len)
{
	u64 sum[SDR_CRC_STREAMS] __uninitialized;
	size_t offset = 0;
	u32 i;

	if (!cpu_feature_enabled(X86_FEATURE_XMM4_2) || (n == 1 && len > SDR_SHORT_CRC_BYTES))
		return false;
#pragma GCC unroll 4
	for (i = 0; i < n; i++)
		sum[i] = crc[i];
	while (offset < round_down(len, 512)) {
		offset = sdr_crc32c_words(sum, at, n, offset, 64);
		/* One index serves all streams. */
		OPTIMIZER_HIDE_VAR(offset);
	}
	if (len & 256)
		offset = sdr_crc32c_words(sum, at, n, offset, 32);
	if (len & 128)
		offset = sdr_crc32c_words(sum, at, n, offset, 16);
	if (len & 64)
		offset = sdr_crc32c_words(sum, at, n, offset, 8);
	if (len & 32)
		offset = sdr_crc32c_words(sum, at, n, offset, 4);
	if (len & 16)
		offset = sdr_crc32c_words(sum, at, n, offset, 2);
	if (len & 8)
		offset = sdr_crc32c_words(sum, at, n, offset, 1);
	if (len & 4)
#pragma GCC unroll 4
		for (i = 0; i < n; i++)
			SDR_CRC_STEP("crc32l %1, %k0", u32, sum[i], at[i] + offset);
	if (len % 4)
		for (offset = round_down(len, 4); offset < len; offset++)
#pragma GCC unroll 4
			for (i = 0; i < n; i++)
				SDR_CRC_STEP("crc32b %1, %k0", u8, sum[i], at[i] + offset);
#pragma GCC unroll 4
	for (i = 0; i < n; i++)
		crc[i] = sum[i];
	return true;
}
#else
#define sdr_crc32c_inline(crc, at, n, len) false
#endif

/* Of @len bytes at each of @n places. */
static __always_inline void sdr_crc32c_streams(u32 *crc, const u8 **at, const u32 n, u32 len)
{
	u32 i;

	if (sdr_crc32c_inline(crc, at, n, len))
		return;
#pragma GCC unroll 4
	for (i = 0; i < n; i++)
		crc[i] = crc32c(crc[i], at[i], len);
}

static __always_inline u32 sdr_crc32c(u32 crc, const void *data, u32 len)
{
	const u8 *at = data;

	sdr_crc32c_streams(&crc, &at, 1, len);
	return crc;
}

#endif
