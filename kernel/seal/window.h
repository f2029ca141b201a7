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

/* Notes @number in a ring of @words. *@top is the highest so far, and may be read without a lock. */
static inline enum sdr_novelty sdr_window_note(u64 *top, u64 *ring, u32 words, u64 number)
{
	const u64 word = number / 64, top_word = *top / 64, bit = BIT_ULL(number % 64);
	u64 i;

	if (word + words <= top_word)
		return SDR_FORGOTTEN;
	for (i = word; i > top_word && word - i < words; i--)
		ring[i % words] = 0;
	if (number > *top)
		WRITE_ONCE(*top, number);
	if (ring[word % words] & bit)
		return SDR_SEEN;
	ring[word % words] |= bit;
	return SDR_NEW;
}

#endif
