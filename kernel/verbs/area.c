// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Allocating and mapping the memory of rings. */

#include <linux/mm.h>
#include <linux/vmalloc.h>
#include <rdma/uverbs_ioctl.h>

#include "verbs/area.h"
#include "verbs/ops.h"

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
