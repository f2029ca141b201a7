/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A job as dmaengine descriptors. */
#ifndef SDR_OFFLOAD_JOB_H
#define SDR_OFFLOAD_JOB_H

#include <linux/dmaengine.h>

#include "offload/engine.h"

/* Whether jobs are safe on the channel, and worth its while. */
bool sdr_channel_suits(struct dma_chan *chan);
/* Each job that was given to this is unmapped in the end, whatever it returned. */
bool sdr_job_map(struct sdr_job *job, struct dma_chan *chan);
void sdr_job_unmap(struct sdr_job *job, struct dma_chan *chan);

static inline u32 sdr_job_descriptors(const struct sdr_job *job)
{
	return job->kind == SDR_JOB_COPY ? job->nr_parts : 1;
}

/* May sleep. NULL if the channel will not take it. */
struct dma_async_tx_descriptor *sdr_job_prepare(struct sdr_job *job, struct dma_chan *chan,
						u32 index);

#endif
