// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Allocating, mapping and resizing rings. */

#include <linux/mm.h>
#include <linux/vmalloc.h>
#include <rdma/uverbs_ioctl.h>

#include "verbs/ops.h"
#include "verbs/ring.h"

static_assert(sizeof(struct sdr_ring_header) == 192);
static_assert(sizeof(struct sdr_send_wqe) == 48);
static_assert(sizeof(struct sdr_recv_wqe) == 16);
static_assert(sizeof(struct sdr_cqe) == 64);

static void sdr_area_release(struct sdr_area *area)
{
	vfree(area->base);
	kfree(area);
}

struct sdr_area *sdr_area_alloc(size_t bytes, struct ib_udata *udata)
{
	struct sdr_ucontext *context;
	struct sdr_area *area;

	area = kzalloc(sizeof(*area), GFP_KERNEL_ACCOUNT);
	if (!area)
		return NULL;
	area->bytes = PAGE_ALIGN(bytes);
	area->base = __vmalloc(area->bytes, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	if (!area->base)
		goto err_release;

	context = rdma_udata_to_drv_context(udata, struct sdr_ucontext, ibcontext);
	if (context && rdma_user_mmap_entry_insert(&context->ibcontext, &area->entry, area->bytes))
		goto err_release;
	return area;

err_release:
	sdr_area_release(area);
	return NULL;
}

void sdr_area_free(struct sdr_area *area)
{
	if (area->entry.ucontext)
		rdma_user_mmap_entry_remove(&area->entry);
	else
		sdr_area_release(area);
}

void sdr_mmap_free(struct rdma_user_mmap_entry *entry)
{
	sdr_area_release(container_of(entry, struct sdr_area, entry));
}

/* A mapping holds its own references to the pages, so it can outlive the area and the device. */
int sdr_mmap(struct ib_ucontext *context, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry;
	struct sdr_area *area;
	size_t offset;
	int err = 0;

	if (!(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	/* This also checks that the sizes agree. */
	entry = rdma_user_mmap_entry_get(context, vma);
	if (!entry)
		return -EINVAL;
	area = container_of(entry, struct sdr_area, entry);

	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP);
	for (offset = 0; offset < area->bytes && !err; offset += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + offset,
				     vmalloc_to_page(area->base + offset));
	rdma_user_mmap_entry_put(entry);
	return err;
}

void sdr_area_describe(const struct sdr_area *area, struct sdr_map_info *info)
{
	info->offset = rdma_user_mmap_get_offset(&area->entry);
	info->bytes = area->bytes;
}

size_t sdr_ring_plan(struct sdr_ring *ring, u32 entries, u32 slot_bytes)
{
	u32 slots = roundup_pow_of_two(max(entries, 1U));

	*ring = (struct sdr_ring){ .mask = slots - 1, .slot_bytes = slot_bytes };
	return sizeof(*ring->header) + (size_t)slots * slot_bytes;
}

size_t sdr_ring_plan_receives(struct sdr_ring *ring, u32 entries, u32 max_sge)
{
	size_t bytes;

	max_sge = max(max_sge, 1U);
	bytes = sdr_ring_plan(ring, entries,
			      sizeof(struct sdr_recv_wqe) + max_sge * sizeof(struct sdr_abi_sge));
	ring->max_sge = max_sge;
	return bytes;
}

void sdr_ring_describe(const struct sdr_ring *ring, const struct sdr_area *area,
		       struct sdr_ring_info *info)
{
	info->offset = (void *)ring->header - area->base;
	info->slots = sdr_ring_slots(ring);
	info->slot_bytes = ring->slot_bytes;
	info->max_sge = ring->max_sge;
}

int sdr_ring_respond(const struct sdr_ring *ring, const struct sdr_area *area, void __user *to,
		     size_t room)
{
	struct sdr_queue_resp resp = {};

	if (room < sizeof(resp))
		return -EINVAL;
	sdr_area_describe(area, &resp.map);
	sdr_ring_describe(ring, area, &resp.ring);
	return copy_to_user(to, &resp, sizeof(resp)) ? -EFAULT : 0;
}

void sdr_ring_move(struct sdr_ring *to, const struct sdr_ring *from)
{
	u32 i;

	for (i = from->head; i != from->tail; i++)
		memcpy(sdr_ring_slot(to, i), sdr_ring_slot(from, i), from->slot_bytes);
	to->head = from->head;
	to->tail = from->tail;
	to->parked = from->parked;
	to->header->head = from->head;
	to->header->tail = from->tail;
	to->header->wake = READ_ONCE(from->header->wake);
}

void sdr_ring_discard(struct sdr_ring *ring)
{
	ring->tail = READ_ONCE(ring->header->tail);
	ring->head = ring->tail;
	WRITE_ONCE(ring->header->head, ring->head);
}
