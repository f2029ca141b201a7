/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The bytes behind a region, at their kernel addresses. Callers check the range. */
#ifndef SDR_VERBS_MEMORY_H
#define SDR_VERBS_MEMORY_H

#include "lib/bytes.h"

/* Blocks of 1 << shift bytes each or, if there are none, one run that starts at base. */
struct sdr_memory {
	void **blocks;
	uintptr_t base;
	u32 shift;
};

/* The address of the byte at @offset. Lowers *@len, which is not 0, to what is contiguous there. */
static inline void *sdr_memory_run(const struct sdr_memory *memory, u64 offset, u32 *len)
{
	void * const *block;
	size_t size, run;
	void *start;

	if (!memory->blocks)
		return (void *)(memory->base + (uintptr_t)offset);

	size = (size_t)1 << memory->shift;
	block = memory->blocks + (offset >> memory->shift);
	start = *block + (offset & (size - 1));
	for (run = *block + size - start; run < *len; run += size) {
		if (*++block != start + run) {
			*len = run;
			break;
		}
	}
	return start;
}

static __always_inline void sdr_memory_read(const struct sdr_memory *memory, u64 offset, u8 *to,
					    u32 len)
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

static __always_inline void sdr_memory_write(const struct sdr_memory *memory, u64 offset,
					     struct sdr_bytes from, u32 len)
{
	while (len) {
		u32 run = sdr_bytes_span(&from, len);
		void *to = sdr_memory_run(memory, offset, &run);

		sdr_copy(to, from.data, run);
		offset += run;
		from.data += run;
		len -= run;
	}
}

/* In the order that sdr_drv_mem_write() promises for a WRITE. */
void sdr_memory_write_ascending(const struct sdr_memory *memory, u64 offset, struct sdr_bytes from,
				u32 len);

#endif
