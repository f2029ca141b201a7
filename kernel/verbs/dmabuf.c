// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Regions in dma-bufs that the CPU can map. */

#include <linux/dma-buf.h>
#include <linux/module.h>

#include "verbs/mr.h"

SDR_IMPORT_DMA_BUF;

/* Off by default, because NCCL takes support for dma-bufs as a promise of GPU memory. */
bool sdr_dmabuf_allowed;

bool sdr_dmabuf_enabled(void)
{
	return IS_ENABLED(CONFIG_DMA_SHARED_BUFFER) && READ_ONCE(sdr_dmabuf_allowed);
}

/* A mapping pins nothing, and pinning takes a DMA device. A GPU's driver would move the pages. */
static bool sdr_dmabuf_stays_put(const struct dma_buf *dmabuf)
{
	static const char *const exporters[] = { "udmabuf", "system" };

	return match_string(exporters, ARRAY_SIZE(exporters), dmabuf->exp_name) >= 0;
}

int sdr_dmabuf_map(struct sdr_backing *backing, struct sdr_view *view, int fd, u64 offset)
{
	struct dma_buf *dmabuf;
	int err;

	if (!IS_ENABLED(CONFIG_DMA_SHARED_BUFFER))
		return -EOPNOTSUPP;
	dmabuf = dma_buf_get(fd);
	if (IS_ERR(dmabuf))
		return PTR_ERR(dmabuf);

	err = -EINVAL;
	if (view->length > dmabuf->size || offset > dmabuf->size - view->length)
		goto err_put;
	err = -EACCES;
	if (ib_access_writable(view->access) && !(dmabuf->file->f_mode & FMODE_WRITE))
		goto err_put;
	err = -EOPNOTSUPP;
	if (!sdr_dmabuf_stays_put(dmabuf))
		goto err_put;
	err = dma_buf_vmap_unlocked(dmabuf, &backing->map);
	if (err) {
		err = err == -ENOMEM ? err : -EOPNOTSUPP;
		goto err_put;
	}
	/* Copies in softirq cannot ask one by one, so access lasts as long as the region. */
	err = -EOPNOTSUPP;
	if (!backing->map.is_iomem)
		err = dma_buf_begin_cpu_access(dmabuf, DMA_BIDIRECTIONAL);
	if (err)
		goto err_unmap;

	backing->dmabuf = dmabuf;
	view->memory = (struct sdr_memory){ .base = (uintptr_t)backing->map.vaddr };
	view->offset = offset;
	return 0;

err_unmap:
	dma_buf_vunmap_unlocked(dmabuf, &backing->map);
err_put:
	dma_buf_put(dmabuf);
	return err;
}

void sdr_dmabuf_unmap(struct sdr_backing *backing)
{
	if (!IS_ENABLED(CONFIG_DMA_SHARED_BUFFER))
		return;
	dma_buf_end_cpu_access(backing->dmabuf, DMA_BIDIRECTIONAL);
	dma_buf_vunmap_unlocked(backing->dmabuf, &backing->map);
	dma_buf_put(backing->dmabuf);
}
