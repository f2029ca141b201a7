// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Copies to and from regions. */

#include <linux/minmax.h>
#include <linux/string.h>

#include "rdma/driver.h"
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

/* Stores the widest aligned word that starts at @to and fits in @len, and returns its size. */
static u32 sdr_store_word(void *to, const u8 *from, u32 len)
{
	union {
		unsigned long word;
		u32 four;
		u16 two;
	} value;

	if (len >= sizeof(long) && IS_ALIGNED((uintptr_t)to, sizeof(long))) {
		memcpy(&value.word, from, sizeof(long));
		WRITE_ONCE(*(unsigned long *)to, value.word);
		return sizeof(long);
	}
	if (len >= 4 && IS_ALIGNED((uintptr_t)to, 4)) {
		memcpy(&value.four, from, 4);
		WRITE_ONCE(*(u32 *)to, value.four);
		return 4;
	}
	if (len >= 2 && IS_ALIGNED((uintptr_t)to, 2)) {
		memcpy(&value.two, from, 2);
		WRITE_ONCE(*(u16 *)to, value.two);
		return 2;
	}
	WRITE_ONCE(*(u8 *)to, *from);
	return 1;
}

void sdr_memory_write_closing(const struct sdr_memory *memory, u64 offset, const u8 *from, u32 len)
{
	if (len > SDR_CLOSING_BYTES) {
		u32 body = len - SDR_CLOSING_BYTES;
		u32 byte = 1;
		uintptr_t cut = (uintptr_t)sdr_memory_run(memory, offset + body, &byte);

		/* Start the ordered part on a word, so that the cut tears none. */
		body -= min_t(u32, body, cut % sizeof(long));
		sdr_memory_write(memory, offset, from, body);
		offset += body;
		from += body;
		len -= body;
	}
	while (len) {
		u32 run = len, done;
		void *to = sdr_memory_run(memory, offset, &run);

		for (done = 0; done < run;) {
			/* Whoever polls on this word then sees all that was stored before it. */
			smp_wmb();
			done += sdr_store_word(to + done, from + done, run - done);
		}
		offset += run;
		from += run;
		len -= run;
	}
	/* Later messages become visible after this one. */
	smp_wmb();
}
