// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Stores that a polling reader sees in order. */

#include <sdr_port.h>

#include "verbs/memory.h"

/* Whoever polls on the word then sees all that was stored before it. */
#define SDR_STORE(type, to, from) ({ \
	type value_; \
	memcpy(&value_, from, sizeof(type)); \
	smp_store_release((type *)(to), value_); /* Pairs with the application's acquire. */ \
	sizeof(type); \
})

/* Stores the widest aligned word that starts at @to and fits in @len, and returns its size. */
static u32 sdr_store_word(u8 *to, const u8 *from, u32 len)
{
	if (len >= 8 && IS_ALIGNED((uintptr_t)to, 8))
		return SDR_STORE(u64, to, from);
	if (len >= 4 && IS_ALIGNED((uintptr_t)to, 4))
		return SDR_STORE(u32, to, from);
	if (len >= 2 && IS_ALIGNED((uintptr_t)to, 2))
		return SDR_STORE(u16, to, from);
	return SDR_STORE(u8, to, from);
}

/* String instructions, and so memcpy(), may store in any order. */
static void sdr_store_ascending(u8 *to, const u8 *from, u32 len)
{
	const u8 *end = from + len;
	u32 done;

	for (; from < end; to += done, from += done) {
		if (end - from < 64 || !IS_ALIGNED((uintptr_t)to, 8)) {
			done = sdr_store_word(to, from, end - from);
			continue;
		}
#pragma GCC unroll 8
		for (done = 0; done < 64; done += 8)
			SDR_STORE(u64, to + done, from + done);
	}
}

void sdr_memory_write_ascending(const struct sdr_memory *memory, u64 offset, struct sdr_bytes from,
				u32 len)
{
	while (len) {
		u32 run = sdr_bytes_span(&from, len);
		u8 *to = sdr_memory_run(memory, offset, &run);
		const u32 over = (uintptr_t)(to + run) % sizeof(u64);
		u64 spare;

		/* A word that lies in two pieces is joined first. */
		if (unlikely(run < len && over))
			run = run > over ? run - over : min_t(u32, len, sizeof(u64) - (over - run));
		sdr_store_ascending(to, sdr_bytes_pull(&from, run, &spare), run);
		offset += run;
		len -= run;
	}
	/* Later messages become visible after this one. */
	smp_wmb();
}
