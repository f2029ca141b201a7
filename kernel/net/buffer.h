/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Memory for packets that are sent. A buffer's owner is its page. */
#ifndef SDR_NET_BUFFER_H
#define SDR_NET_BUFFER_H

#include "transport/driver.h"

/* The page that one link cuts its packets from. Starts zeroed. */
struct sdr_arena {
	struct page *page;
	u32 used;
	u32 size;
	u32 refs;		/* References to the page that are yet to be handed out. */
};

bool sdr_arena_reserve(struct sdr_arena *arena, int node, u32 len, struct sdr_buf *buf);
u32 sdr_arena_alloc(struct sdr_arena *arena, int node, u32 len, struct sdr_frame *frames,
		    u32 count);
void sdr_arena_release(struct sdr_arena *arena);

static inline void sdr_arena_commit(struct sdr_arena *arena, u32 len)
{
	arena->used += len;
	arena->refs--;
}

void sdr_buffers_init(void);
/* Frees the pages that wait to be used again. */
void sdr_buffers_exit(void);

#endif
