// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Packets are cut one after another from large pages, so that a batch is a few skb fragments.
 *
 * Each packet holds a reference to its page. The last one usually goes with an ACK, just before the
 * lane sends again on that CPU, so a stack of spare pages on each CPU saves nearly all calls to the
 * page allocator, and the clearing that it may do. Deferred work frees the surplus, since one free
 * can make the allocator drain thousands of pages.
 */

#include <crypto/aes.h>
#include <linux/mm.h>
#include <linux/sizes.h>

#include "net/link.h"

#define SDR_ARENA_ORDER get_order(SZ_32K)
#define SDR_SPARE_PAGES 32
#define SDR_SURPLUS_MS 10
/* Taken at once, so that a commit needs no atomic operation. */
#define SDR_ARENA_REFS 2048

struct sdr_spare_pages {
	spinlock_t lock;	/* The trim may run on another CPU. */
	u32 count;
	struct list_head pages;
	struct delayed_work trim;
};

static DEFINE_PER_CPU(struct sdr_spare_pages, sdr_spare_pages);

static void release_page(struct page *page)
{
	struct sdr_spare_pages *spares = this_cpu_ptr(&sdr_spare_pages);

	if (page_ref_count(page) != 1 || compound_order(page) != SDR_ARENA_ORDER) {
		put_page(page);
		return;
	}
	/* Orders the page's next use after the put_page() of its last other reader. */
	smp_acquire__after_ctrl_dep();
	spin_lock(&spares->lock);
	list_add(&page->lru, &spares->pages);
	if (++spares->count == SDR_SPARE_PAGES + 1)
		queue_delayed_work(sdr_workqueue, &spares->trim, msecs_to_jiffies(SDR_SURPLUS_MS));
	spin_unlock(&spares->lock);
}

/* Leaves at least @keep. */
static struct page *take_spare(struct sdr_spare_pages *spares, u32 keep)
{
	struct page *page = NULL;

	spin_lock(&spares->lock);
	if (spares->count > keep) {
		page = list_first_entry(&spares->pages, struct page, lru);
		list_del(&page->lru);
		spares->count--;
	}
	spin_unlock(&spares->lock);
	return page;
}

static void free_spares(struct sdr_spare_pages *spares, u32 keep)
{
	struct page *page;

	do {
		local_bh_disable();
		page = take_spare(spares, keep);
		local_bh_enable();
		if (page)
			put_page(page);
		cond_resched();
	} while (page);
}

static void trim_spares(struct work_struct *work)
{
	free_spares(container_of(work, struct sdr_spare_pages, trim.work), SDR_SPARE_PAGES);
}

static struct page *obtain_page(int node, u32 len)
{
	const gfp_t gfp = __GFP_COMP | __GFP_NOWARN | __GFP_NOMEMALLOC;
	struct page *page = take_spare(this_cpu_ptr(&sdr_spare_pages), 0);

	if (page) {
		if (node == NUMA_NO_NODE || page_to_nid(page) == node)
			return page;
		put_page(page);
	}
	sdr_quantum_use(SZ_32K);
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
	/* Full packets then have no AES block that straddles two pages. */
	if (IS_ALIGNED(len, AES_BLOCK_SIZE))
		arena->used = ALIGN(arena->used, AES_BLOCK_SIZE);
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

u32 sdr_arena_alloc(struct sdr_arena *arena, int node, u32 len, struct sdr_frame *frames, u32 count)
{
	u32 done = 0;

	while (done < count && sdr_arena_reserve(arena, node, len, &frames[done].buf)) {
		const u32 n = min3(count - done, (arena->size - arena->used) / len,
				   arena->refs - 1);
		struct sdr_frame frame = { frames[done].buf, len };
		const u32 end = done + n;

		for (; done < end; frame.buf.data += len)
			frames[done++] = frame;
		arena->used += n * len;
		arena->refs -= n;
	}
	return done;
}

void sdr_drv_buf_get(const struct sdr_buf *buf, u32 refs)
{
	page_ref_add(buf->owner, refs);
}

void sdr_drv_buf_put(const struct sdr_buf *buf, u32 refs)
{
	if (refs > 1)
		page_ref_sub(buf->owner, refs - 1);
	release_page(buf->owner);
}

void sdr_buffers_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct sdr_spare_pages *spares = per_cpu_ptr(&sdr_spare_pages, cpu);

		spin_lock_init(&spares->lock);
		INIT_LIST_HEAD(&spares->pages);
		INIT_DELAYED_WORK(&spares->trim, trim_spares);
	}
}

void sdr_buffers_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		cancel_delayed_work_sync(&per_cpu_ptr(&sdr_spare_pages, cpu)->trim);
		free_spares(per_cpu_ptr(&sdr_spare_pages, cpu), 0);
	}
}
