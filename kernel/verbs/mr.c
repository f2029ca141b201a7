// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory regions and windows, as verbs objects. */

#include <rdma/ib_umem.h>

#include "verbs/device.h"
#include "verbs/mr.h"
#include "verbs/ops.h"

static struct sdr_mr *to_sdr_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct sdr_mr, ibmr);
}

static int sdr_view_init(struct sdr_view *view, u64 iova, u64 length, int access)
{
	if (access & IB_ACCESS_ON_DEMAND)
		return -EOPNOTSUPP;
	if (access & IB_ZERO_BASED)
		iova = 0;
	if (length > SDR_MAX_REGION_BYTES || (length && iova + (length - 1) < iova))
		return -EINVAL;
	view->iova = iova;
	view->length = length;
	view->access = access | SDR_KEY_LOCAL_READ;
	return 0;
}

static void sdr_backing_release(struct sdr_backing *backing)
{
	if (backing->dmabuf)
		sdr_dmabuf_unmap(backing);
	if (backing->umem)
		ib_umem_release(backing->umem);
	kvfree(backing->blocks);
}

/* Entries after the first start inside a block only where they continue the one before. */
static void sdr_list_blocks(void **blocks, const struct sg_table *table, u64 block_bytes)
{
	struct scatterlist *sg;
	unsigned int i;

	for_each_sgtable_dma_sg(table, sg, i) {
		u64 start = sg_dma_address(sg), end = start + sg_dma_len(sg);
		u64 addr = i ? round_up(start, block_bytes) : round_down(start, block_bytes);

		for (; addr < end; addr += block_bytes)
			*blocks++ = ib_virt_dma_to_ptr(addr);
	}
}

/* Pins a process's pages, and lists them in the largest blocks that they allow. On failure,
 * @backing still has to be released.
 */
static int sdr_backing_pin(struct sdr_backing *backing, struct sdr_view *view,
			   struct ib_device *ibdev, u64 start)
{
	int access = view->access & ~SDR_KEY_LOCAL_READ;
	unsigned long block_bytes;
	struct ib_umem *umem;

	if (!view->length)
		return 0;
	umem = ib_umem_get_va(ibdev, start, view->length, access);
	if (IS_ERR(umem))
		return PTR_ERR(umem);
	backing->umem = umem;
	backing->writable = ib_access_writable(access);

	block_bytes = ib_umem_find_best_pgsz(umem, SDR_PAGE_SIZES, start);
	if (!block_bytes)
		return -EINVAL;
	view->offset = start & (block_bytes - 1);
	backing->blocks = kvmalloc_array(DIV_ROUND_UP_ULL(view->offset + view->length, block_bytes),
					 sizeof(*backing->blocks),
					 GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!backing->blocks)
		return -ENOMEM;
	sdr_list_blocks(backing->blocks, &umem->sgt_append.sgt, block_bytes);

	view->memory.blocks = backing->blocks;
	view->memory.shift = ilog2(block_bytes);
	return 0;
}

static struct sdr_mr *sdr_mr_alloc(struct ib_pd *pd, enum sdr_key_kind kind, bool user)
{
	struct sdr_device *dev = to_sdr_device(pd->device);
	struct sdr_mr *mr;

	if (!sdr_quota_take(dev, SDR_QUOTA_MR, user))
		return NULL;
	mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);
	if (!mr)
		goto err_quota;
	mr->key = sdr_key_alloc(&dev->keys, kind, pd, mr);
	if (!mr->key)
		goto err_free;
	mr->user = user;
	mr->ibmr.device = pd->device;
	mr->ibmr.lkey = mr->key->value;
	mr->ibmr.rkey = mr->key->value;
	return mr;

err_free:
	kfree(mr);
err_quota:
	sdr_quota_put(dev, SDR_QUOTA_MR, user);
	return NULL;
}

int sdr_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct sdr_device *dev = to_sdr_device(ibmr->device);
	struct sdr_mr *mr = to_sdr_mr(ibmr);
	int err;

	err = sdr_key_free(&dev->keys, mr->key);
	if (err)
		return err;
	sdr_footprint_remove(&mr->footprint);
	sdr_backing_release(&mr->backing);
	sdr_quota_put(dev, SDR_QUOTA_MR, mr->user);
	kfree(mr);
	return 0;
}

static int sdr_mr_set(struct sdr_mr *mr, struct ib_pd *pd, struct sdr_view *view,
		      const struct sdr_backing *backing)
{
	struct sdr_footprint footprint = {};
	int err;

	if (mr->user && view->length && view->access & IB_ACCESS_LOCAL_WRITE)
		sdr_footprint_add(&footprint, pd, backing->umem, view->iova);
	view->aliased = footprint.aliased;

	sdr_loans_recall(&mr->key->loans);
	local_bh_disable();
	err = sdr_key_set(mr->key, pd, view);
	local_bh_enable();
	sdr_loans_resume(&mr->key->loans);

	if (!err)
		swap(footprint, mr->footprint);
	sdr_footprint_remove(&footprint);
	return err;
}

/* Makes a new region valid or, if preparing it gave @err, destroys it. */
static struct ib_mr *sdr_mr_finish(struct sdr_mr *mr, struct ib_pd *pd, struct sdr_view *view,
				   int err)
{
	if (!err)
		err = sdr_mr_set(mr, pd, view, &mr->backing);
	if (!err)
		return &mr->ibmr;
	sdr_dereg_mr(&mr->ibmr, NULL);
	return ERR_PTR(err);
}

/* The device has no DMA of its own, so a kernel consumer's DMA addresses are kernel addresses. */
struct ib_mr *sdr_get_dma_mr(struct ib_pd *pd, int access)
{
	struct sdr_view view = { .length = U64_MAX, .access = access | SDR_KEY_LOCAL_READ };
	struct sdr_mr *mr = sdr_mr_alloc(pd, SDR_KEY_REGION, false);

	return mr ? sdr_mr_finish(mr, pd, &view, 0) : ERR_PTR(-ENOMEM);
}

struct ib_mr *sdr_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
			      SDR_DMAH_PARAMETER struct ib_udata *udata)
{
	struct sdr_view view = {};
	struct sdr_mr *mr;
	int err;

	err = sdr_view_init(&view, iova, length, access);
	if (err)
		return ERR_PTR(err);
	mr = sdr_mr_alloc(pd, SDR_KEY_REGION, true);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	err = sdr_backing_pin(&mr->backing, &view, pd->device, start);
	return sdr_mr_finish(mr, pd, &view, err);
}

struct ib_mr *sdr_reg_user_mr_dmabuf(struct ib_pd *pd, u64 offset, u64 length, u64 iova, int fd,
				     int access, SDR_DMAH_PARAMETER sdr_dmabuf_attrs_t *attrs)
{
	struct sdr_view view = {};
	struct sdr_mr *mr;
	int err;

	if (!sdr_dmabuf_enabled())
		return ERR_PTR(-EOPNOTSUPP);
	/* A probe for support has no buffer, and must be told that the descriptor is bad. */
	if (fd < 0)
		return ERR_PTR(-EBADF);
	err = length ? sdr_view_init(&view, iova, length, access) : -EINVAL;
	if (err)
		return ERR_PTR(err);
	mr = sdr_mr_alloc(pd, SDR_KEY_REGION, true);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	err = sdr_dmabuf_map(&mr->backing, &view, fd, offset);
	return sdr_mr_finish(mr, pd, &view, err);
}

/* The region keeps its key. If this fails, it keeps everything else too. */
struct ib_mr *sdr_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start, u64 length, u64 iova,
				int access, struct ib_pd *pd, struct ib_udata *udata)
{
	struct sdr_mr *mr = to_sdr_mr(ibmr);
	struct sdr_view view = mr->key->view;
	struct sdr_backing backing = {};
	bool pin = flags & IB_MR_REREG_TRANS;
	int err;

	if (mr->backing.dmabuf)
		return ERR_PTR(-EOPNOTSUPP);
	if (!(flags & IB_MR_REREG_ACCESS))
		access = view.access & ~SDR_KEY_LOCAL_READ;
	if (!pin) {
		length = view.length;
		iova = ibmr->iova;
		/* Pages pinned for reading may be shared with others. */
		pin = length && ib_access_writable(access) && !mr->backing.writable;
		if (pin && mr->backing.umem->owning_mm != current->mm)
			return ERR_PTR(-EPERM);
		if (pin)
			start = mr->backing.umem->address;
	}

	err = sdr_view_init(&view, iova, length, access);
	if (!err && pin)
		err = sdr_backing_pin(&backing, &view, ibmr->device, start);
	if (!err)
		err = sdr_mr_set(mr, pd, &view, pin ? &backing : &mr->backing);
	if (!err && pin)
		swap(backing, mr->backing);
	sdr_backing_release(&backing);
	return err ? ERR_PTR(err) : NULL;
}

struct ib_mr *sdr_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages)
{
	struct sdr_mr *mr;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	if (!max_pages || max_pages > SDR_MAX_FAST_PAGES)
		return ERR_PTR(-EINVAL);
	mr = sdr_mr_alloc(pd, SDR_KEY_FAST_REGION, false);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->backing.blocks = kvcalloc(2 * max_pages, sizeof(*mr->staged), GFP_KERNEL);
	if (!mr->backing.blocks)
		return sdr_mr_finish(mr, pd, NULL, -ENOMEM);
	mr->staged = mr->backing.blocks + max_pages;
	mr->max_staged = max_pages;
	return &mr->ibmr;
}

static int sdr_mr_stage_page(struct ib_mr *ibmr, u64 addr)
{
	struct sdr_mr *mr = to_sdr_mr(ibmr);

	if (mr->nr_staged == mr->max_staged)
		return -ENOMEM;
	mr->staged[mr->nr_staged++] = ib_virt_dma_to_ptr(addr);
	return 0;
}

int sdr_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents, unsigned int *sg_offset)
{
	if (!is_power_of_2(ibmr->page_size) || ibmr->page_size < SZ_4K)
		return -EINVAL;
	to_sdr_mr(ibmr)->nr_staged = 0;
	return ib_sg_to_pages(ibmr, sg, nents, sg_offset, sdr_mr_stage_page);
}

bool sdr_mr_register(const struct sdr_key_user *user, u32 value, u64 iova, u64 length, u32 access)
{
	struct sdr_key *key = sdr_key_begin_register(user, value);
	u32 pages, page_bytes;
	struct sdr_mr *mr;
	bool fits;

	if (!key)
		return false;
	mr = key->owner;
	pages = mr->nr_staged;
	page_bytes = mr->ibmr.page_size;

	/* A consumer may change the address after mapping, but not its offset in the first page. */
	fits = pages && (iova & (page_bytes - 1)) + length <= (u64)pages * page_bytes;
	if (fits) {
		sdr_quantum_use(4 * pages);
		memcpy(mr->backing.blocks, mr->staged, pages * sizeof(*mr->staged));
		key->view = (struct sdr_view){
			.memory = { .blocks = mr->backing.blocks, .shift = ilog2(page_bytes) },
			.offset = iova & (page_bytes - 1),
			.iova = iova,
			.length = length,
			.access = access | SDR_KEY_LOCAL_READ,
		};
	}
	sdr_key_end_register(key, value, fits);
	return fits;
}

int sdr_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	enum sdr_key_kind kind = ibmw->type == IB_MW_TYPE_1 ? SDR_KEY_WINDOW_1 : SDR_KEY_WINDOW_2;
	struct sdr_mw *mw = container_of(ibmw, struct sdr_mw, ibmw);
	struct sdr_device *dev = to_sdr_device(ibmw->device);

	if (!sdr_quota_take(dev, SDR_QUOTA_MW, true))
		return -ENOMEM;
	mw->key = sdr_key_alloc(&dev->keys, kind, ibmw->pd, NULL);
	if (!mw->key) {
		sdr_quota_put(dev, SDR_QUOTA_MW, true);
		return -ENOMEM;
	}
	ibmw->rkey = mw->key->value;
	return 0;
}

int sdr_dealloc_mw(struct ib_mw *ibmw)
{
	struct sdr_device *dev = to_sdr_device(ibmw->device);

	sdr_quota_put(dev, SDR_QUOTA_MW, true);
	return sdr_key_free(&dev->keys, container_of(ibmw, struct sdr_mw, ibmw)->key);
}
