// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The whole is mapped first, then the parts; nr_mapped counts them in that order. */
#include <linux/dma-mapping.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "offload/job.h"

/* idxd tells of a completion only through the callback, and only if an interrupt was asked for. */
#define SDR_PREP_FLAGS (DMA_PREP_INTERRUPT | DMA_CTRL_ACK)

/* A payload shares cache lines with its neighbours, which only a coherent engine leaves alone. */
static bool is_coherent(struct device *dev)
{
	void *probe = kmalloc(SZ_1K, GFP_KERNEL);
	bool coherent = false;
	dma_addr_t dma;

	if (!probe)
		return false;
	dma = dma_map_single(dev, probe, SZ_1K, DMA_FROM_DEVICE);
	if (!dma_mapping_error(dev, dma)) {
		coherent = !dma_need_sync(dev, dma);
		dma_unmap_single(dev, dma, SZ_1K, DMA_FROM_DEVICE);
	}
	kfree(probe);
	return coherent;
}

bool sdr_channel_suits(struct dma_chan *chan)
{
	/* Engines for peripherals can copy too, but far slower than the CPU. */
	if (dma_has_cap(DMA_SLAVE, chan->device->cap_mask))
		return false;
	return is_coherent(dmaengine_get_dma_device(chan));
}

static struct sdr_span *span_at(struct sdr_job *job, u32 index, enum dma_data_direction *direction)
{
	*direction = !index == (job->kind == SDR_JOB_COPY) ? DMA_TO_DEVICE : DMA_FROM_DEVICE;
	return index ? &job->parts[index - 1] : &job->whole;
}

bool sdr_job_map(struct sdr_job *job, struct dma_chan *chan)
{
	struct device *dev = dmaengine_get_dma_device(chan);
	enum dma_data_direction direction;

	for (; job->nr_mapped <= job->nr_parts; job->nr_mapped++) {
		struct sdr_span *span = span_at(job, job->nr_mapped, &direction);

		span->dma = dma_map_single(dev, span->start, span->len, direction);
		if (dma_mapping_error(dev, span->dma))
			return false;
	}
	return true;
}

void sdr_job_unmap(struct sdr_job *job, struct dma_chan *chan)
{
	enum dma_data_direction direction;

	while (job->nr_mapped) {
		const struct sdr_span *span = span_at(job, --job->nr_mapped, &direction);

		dma_unmap_single(dmaengine_get_dma_device(chan), span->dma, span->len, direction);
	}
}

static struct dma_async_tx_descriptor *prepare_copy(struct sdr_job *job, struct dma_chan *chan,
						    u32 index)
{
	const struct sdr_span *to = &job->parts[index];
	dma_addr_t from = job->whole.dma;

	while (index--)
		from += job->parts[index].len;
	if (!is_dma_copy_aligned(chan->device, from, to->dma, to->len))
		return NULL;
	return dmaengine_prep_dma_memcpy(chan, to->dma, from, to->len, SDR_PREP_FLAGS);
}

static struct dma_async_tx_descriptor *prepare_sum(struct sdr_job *job, struct dma_chan *chan)
{
	const struct sdr_span *to = &job->whole;
	dma_addr_t from[SDR_JOB_PARTS];
	u32 i;

	if (job->nr_parts > chan->device->max_xor)
		return NULL;
	for (i = 0; i < job->nr_parts; i++) {
		from[i] = job->parts[i].dma;
		if (!is_dma_xor_aligned(chan->device, from[i], to->dma, to->len))
			return NULL;
	}
	return chan->device->device_prep_dma_xor(chan, to->dma, from, job->nr_parts, to->len,
						 SDR_PREP_FLAGS);
}

struct dma_async_tx_descriptor *sdr_job_prepare(struct sdr_job *job, struct dma_chan *chan,
						u32 index)
{
	return job->kind == SDR_JOB_COPY ? prepare_copy(job, chan, index) : prepare_sum(job, chan);
}
