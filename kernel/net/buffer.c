// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Packets are cut one after another from large pages, so that a batch is a few skb fragments.
 *
 * Each packet holds a reference to its page. The last one usually goes with an ACK, just before the
 * flow sends again on that CPU, so a short stack of spare pages on each CPU saves nearly all calls
 * to the page allocator, and the clearing that it may do.
 */
#include <linux/mm.h>
#include <linux/local_lock.h>
#include <linux/sizes.h>

#include "net/buffer.h"

#define SDR_ARENA_ORDER get_order(SZ_32K)
#define SDR_SPARE_PAGES 32
/* Taken at once, so that a commit needs no atomic operation. */
#define SDR_ARENA_REFS 2048

struct sdr_spares {
	local_lock_t lock;
	u32 count;
	struct page *pages[SDR_SPARE_PAGES];
};

static DEFINE_PER_CPU(struct sdr_spares, sdr_spares) = {
	.lock = INIT_LOCAL_LOCK(lock),
};

static bool keep_spare(struct page *page)
{
	struct sdr_spares *spares = this_cpu_ptr(&sdr_spares);
	bool kept;

	/* Orders the page's next use after the put_page() of its last other reader. */
	smp_acquire__after_ctrl_dep();
	local_lock_nested_bh(&sdr_spares.lock);
	kept = spares->count < SDR_SPARE_PAGES;
	if (kept)
		spares->pages[spares->count++] = page;
	local_unlock_nested_bh(&sdr_spares.lock);
	return kept;
}

static void release_page(struct page *page)
{
	if (page_ref_count(page) != 1 || compound_order(page) != SDR_ARENA_ORDER ||
	    !keep_spare(page))
		put_page(page);
}

static struct page *obtain_page(int node, u32 len)
{
	const gfp_t gfp = __GFP_COMP | __GFP_NOWARN | __GFP_NOMEMALLOC;
	struct sdr_spares *spares = this_cpu_ptr(&sdr_spares);
	struct page *page;

	local_lock_nested_bh(&sdr_spares.lock);
	page = spares->count ? spares->pages[--spares->count] : NULL;
	local_unlock_nested_bh(&sdr_spares.lock);
	if (page) {
		if (node == NUMA_NO_NODE || page_to_nid(page) == node)
			return page;
		put_page(page);
	}
	return alloc_pages_node(node, gfp | GFP_NOWAIT, SDR_ARENA_ORDER) ?:
	       alloc_pages_node(node, gfp | GFP_ATOMIC, get_order(len));
}

void sdr_arena_release(struct sdr_arena *arena)
{
	if (!arena->page)
		return;
	page_ref_sub(arena->page, arena->refs - 1);
	release_page(arena->page);
	memset(arena, 0, sizeof(*arena));
}

bool sdr_arena_reserve(struct sdr_arena *arena, int node, u32 len, struct sdr_buf *buf)
{
	if (unlikely(arena->size - arena->used < len || arena->refs <= 1)) {
		sdr_arena_release(arena);
		arena->page = obtain_page(node, len);
		if (!arena->page)
			return false;
		arena->size = page_size(arena->page);
		arena->refs = SDR_ARENA_REFS;
		page_ref_add(arena->page, SDR_ARENA_REFS - 1);
	}
	buf->data = page_address(arena->page) + arena->used;
	buf->owner = arena->page;
	return true;
}

void sdr_drv_buf_get(const struct sdr_buf *buf)
{
	page_ref_inc(buf->owner);
}

void sdr_drv_buf_put(const struct sdr_buf *buf)
{
	release_page(buf->owner);
}

void sdr_buffers_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct sdr_spares *spares = per_cpu_ptr(&sdr_spares, cpu);

		while (spares->count)
			put_page(spares->pages[--spares->count]);
	}
}
