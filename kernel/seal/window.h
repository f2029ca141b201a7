/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A replay window: which of the latest numbers have been seen. The bits form a ring, as in
 * RFC 6479, so moving on clears words and shifts nothing.
 */
#ifndef SDR_WINDOW_H
#define SDR_WINDOW_H

#include <sdr_port.h>

enum sdr_novelty {
	SDR_NEW,
	SDR_SEEN,
	SDR_FORGOTTEN,	/* Too old to tell. */
};

/* The ring has @words, and @top is the highest number that has been noted. */
static inline enum sdr_novelty sdr_window_test(u64 top, const u64 *ring, u32 words, u64 number)
{
	if (number > top)
		return SDR_NEW;
	if (number / 64 + words <= top / 64)
		return SDR_FORGOTTEN;
	return ring[number / 64 % words] >> number % 64 & 1 ? SDR_SEEN : SDR_NEW;
}

/* The same, and notes a new one. *@top may be read without a lock. */
static inline enum sdr_novelty sdr_window_note(u64 *top, u64 *ring, u32 words, u64 number)
{
	const enum sdr_novelty novelty = sdr_window_test(*top, ring, words, number);
	const u64 word = number / 64;
	u64 i;

	if (novelty != SDR_NEW)
		return novelty;
	for (i = word; i > *top / 64 && word - i < words; i--)
		ring[i % words] = 0;
	if (number > *top)
		WRITE_ONCE(*top, number);
	ring[word % words] |= BIT_ULL(number % 64);
	return SDR_NEW;
}

#endif
