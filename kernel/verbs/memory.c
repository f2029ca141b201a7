// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Copies to and from regions. */

#include <sdr_port.h>

#include "verbs/memory.h"

void sdr_memory_read(const struct sdr_memory *memory, u64 offset, u8 *to, u32 len)
{
	while (len) {
		u32 run = len;
		const void *from = sdr_memory_run(memory, offset, &run);

		sdr_copy(to, from, run);
		offset += run;
		to += run;
		len -= run;
	}
}

void sdr_memory_write(const struct sdr_memory *memory, u64 offset, const u8 *from, u32 len)
{
	while (len) {
		u32 run = len;
		void *to = sdr_memory_run(memory, offset, &run);

		sdr_copy(to, from, run);
		offset += run;
		from += run;
		len -= run;
	}
}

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

void sdr_memory_write_ascending(const struct sdr_memory *memory, u64 offset, const u8 *from,
				u32 len)
{
	while (len) {
		u32 run = len;
		void *to = sdr_memory_run(memory, offset, &run);

		sdr_store_ascending(to, from, run);
		offset += run;
		from += run;
		len -= run;
	}
	/* Later messages become visible after this one. */
	smp_wmb();
}
