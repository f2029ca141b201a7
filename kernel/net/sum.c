// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* XOR parity as jobs for an engine. */
#include <linux/slab.h>

#include "net/link.h"
#include "offload/engine.h"

static_assert(SDR_MAX_SUM_SOURCES <= SDR_JOB_PARTS);

struct sdr_sum_job {
	struct sdr_job job;
	struct sdr_link *link;
	struct sdr_sum sum;
};

static void visit_buffers(const struct sdr_sum *sum,
			  void (*action)(const struct sdr_buf *buf, u32 refs))
{
	u32 i;

	action(&sum->to, 1);
	for (i = 0; i < sum->count; i++)
		action(&sum->from[i], 1);
}

static void free_sum(struct sdr_sum_job *work)
{
	visit_buffers(&work->sum, sdr_drv_buf_put);
	sdr_loan_return(&work->link->loans);
	kfree(work);
}

static void end_sum(struct sdr_job *job, bool done)
{
	struct sdr_sum_job *work = container_of(job, struct sdr_sum_job, job);

	work->sum.done(work->link->lane, done);
	free_sum(work);
}

bool sdr_drv_link_start_sum(struct sdr_link *link, const struct sdr_sum *sum)
{
	struct sdr_sum_job *work;
	u32 i;

	if (!sdr_engine_wants(SDR_JOB_SUM, sum->len))
		return false;
	work = kmalloc(sizeof(*work), GFP_ATOMIC | __GFP_NOWARN);
	if (!work || !sdr_loan_take(&link->loans)) {
		kfree(work);
		return false;
	}
	work->link = link;
	work->sum = *sum;
	visit_buffers(sum, sdr_drv_buf_get);

	work->job.end = end_sum;
	work->job.kind = SDR_JOB_SUM;
	work->job.whole = (struct sdr_span){ .start = sum->to.data, .len = sum->len };
	work->job.nr_parts = sum->count;
	for (i = 0; i < sum->count; i++)
		work->job.parts[i] = (struct sdr_span){
			.start = sum->from[i].data,
			.len = sum->len,
		};
	if (sdr_engine_take(&work->job))
		return true;
	free_sum(work);
	return false;
}
