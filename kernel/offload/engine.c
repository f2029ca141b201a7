// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One dmaengine channel for each kind of job.
 *
 * Preparing a descriptor may sleep, as it does on idxd when the queue is full, so a work item
 * submits the jobs. They finish in any order. A channel is held only while there is work for it:
 * dmaengine does not tell a client that a channel is going away, and others may want it.
 *
 * An engine that keeps failing, or makes no progress, gets no more jobs. Those that it has started
 * end only when it says so or has been terminated, since until then it may still write.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/workqueue.h>

#include "offload/job.h"

/* Also bounds the packets that jobs keep. Beyond it, the CPU does the work at once. */
#define SDR_MAX_JOBS 128
#define SDR_MAX_FAILURES_IN_ROW 32
#define SDR_WATCH_JIFFIES (HZ / 2)
#define SDR_SEARCH_JIFFIES (5 * HZ)

struct sdr_engine {
	spinlock_t lock;		/* All up to the mutex. Callbacks come in any context. */
	struct list_head waiting;
	struct list_head started;
	struct list_head finished;
	unsigned long search_jiffies;	/* No search starts before it. */
	u32 nr_jobs;
	u32 failures_in_row;
	bool progressed;		/* Since the last watch. */
	bool usable;

	struct mutex chan_lock;		/* Submitting, and finding or releasing the channel. */
	struct dma_chan *chan;
	struct work_struct submit_work;
	struct work_struct finish_work;
	struct delayed_work watch_work;
};

struct sdr_offload_settings sdr_offload_settings = { .enabled = true, .threshold_bytes = SZ_8K };

static struct sdr_engine sdr_engines[SDR_NR_JOB_KINDS];
static struct workqueue_struct *sdr_engine_wq;
static DEFINE_SPINLOCK(sdr_drivers_lock);

void sdr_engines_set_drivers(const char *drivers)
{
	int kind;

	spin_lock(&sdr_drivers_lock);
	strscpy(sdr_offload_settings.drivers, drivers, sizeof(sdr_offload_settings.drivers));
	spin_unlock(&sdr_drivers_lock);
	/* A channel that is in use gets no more jobs, so the watch lets go of it. */
	for (kind = 0; kind < SDR_NR_JOB_KINDS; kind++) {
		WRITE_ONCE(sdr_engines[kind].usable, false);
		WRITE_ONCE(sdr_engines[kind].search_jiffies, jiffies);
	}
}

bool sdr_engine_in_use(enum sdr_job_kind kind)
{
	return READ_ONCE(sdr_engines[kind].usable) && READ_ONCE(sdr_offload_settings.enabled);
}

bool sdr_engine_wants(enum sdr_job_kind kind, u32 len)
{
	struct sdr_engine *engine = &sdr_engines[kind];

	if (!IS_ENABLED(CONFIG_DMA_ENGINE) || !READ_ONCE(sdr_offload_settings.drivers[0]) ||
	    !READ_ONCE(sdr_offload_settings.enabled) ||
	    len < READ_ONCE(sdr_offload_settings.threshold_bytes))
		return false;
	if (READ_ONCE(engine->usable))
		return READ_ONCE(engine->nr_jobs) < SDR_MAX_JOBS;
	if (unlikely(time_after_eq(jiffies, READ_ONCE(engine->search_jiffies)))) {
		WRITE_ONCE(engine->search_jiffies, jiffies + SDR_SEARCH_JIFFIES);
		queue_work(sdr_engine_wq, &engine->submit_work);
	}
	return false;
}

bool sdr_engine_take(struct sdr_job *job)
{
	struct sdr_engine *engine = &sdr_engines[job->kind];
	unsigned long flags;
	bool taken;

	job->nr_mapped = 0;
	job->pending = 1;
	job->failed = false;
	spin_lock_irqsave(&engine->lock, flags);
	taken = engine->usable && engine->nr_jobs < SDR_MAX_JOBS;
	if (taken) {
		engine->progressed |= !engine->nr_jobs;
		WRITE_ONCE(engine->nr_jobs, engine->nr_jobs + 1);
		list_add_tail(&job->link, &engine->waiting);
		queue_work(sdr_engine_wq, &engine->submit_work);
	}
	spin_unlock_irqrestore(&engine->lock, flags);
	return taken;
}

static void fail_jobs(struct sdr_engine *engine, struct list_head *jobs)
{
	struct sdr_job *job;

	lockdep_assert_held(&engine->lock);
	list_for_each_entry(job, jobs, link)
		job->failed = true;
	list_splice_tail_init(jobs, &engine->finished);
	queue_work(sdr_engine_wq, &engine->finish_work);
}

static void give_up(struct sdr_engine *engine, const char *why)
{
	if (engine->usable)
		pr_warn_ratelimited("DMA channel %s; the CPU takes over\n", why);
	WRITE_ONCE(engine->usable, false);
	WRITE_ONCE(engine->search_jiffies, jiffies + SDR_SEARCH_JIFFIES);
	fail_jobs(engine, &engine->waiting);
}

static void count_descriptors(struct sdr_job *job, u32 count, bool failed)
{
	struct sdr_engine *engine = &sdr_engines[job->kind];
	unsigned long flags;

	spin_lock_irqsave(&engine->lock, flags);
	job->failed |= failed;
	job->pending -= count;
	if (!job->pending) {
		engine->progressed = true;
		engine->failures_in_row = job->failed ? engine->failures_in_row + 1 : 0;
		if (engine->failures_in_row == SDR_MAX_FAILURES_IN_ROW)
			give_up(engine, "keeps failing");
		list_move_tail(&job->link, &engine->finished);
		queue_work(sdr_engine_wq, &engine->finish_work);
	}
	spin_unlock_irqrestore(&engine->lock, flags);
}

static void descriptor_done(void *job, const struct dmaengine_result *result)
{
	count_descriptors(job, 1, result && result->result != DMA_TRANS_NOERROR);
}

static void submit(struct sdr_job *job, struct dma_chan *chan)
{
	const u32 count = sdr_job_descriptors(job);
	const bool mapped = sdr_job_map(job, chan);
	u32 i;

	job->pending += count;
	for (i = 0; mapped && i < count; i++) {
		struct dma_async_tx_descriptor *descriptor = sdr_job_prepare(job, chan, i);

		if (!descriptor)
			break;
		descriptor->callback_result = descriptor_done;
		descriptor->callback_param = job;
		if (dma_submit_error(dmaengine_submit(descriptor)))
			break;
		/* Now, because the next descriptor may have to wait for this one to finish. */
		dma_async_issue_pending(chan);
	}
	count_descriptors(job, 1 + count - i, i < count);
}

/* dmaengine cannot tell whether a driver reports failures or can be stopped. Most do not. */
static bool filter_channel(struct dma_chan *chan, void *drivers)
{
	const char *driver = dev_driver_string(chan->device->dev), *name = drivers;
	size_t len;

	for (; *name; name += len + !!name[len]) {
		len = strcspn(name, ",");
		if (len == strlen(driver) && !memcmp(name, driver, len))
			return sdr_channel_suits(chan);
	}
	return false;
}

static void find_channel(struct sdr_engine *engine)
{
	char drivers[sizeof(sdr_offload_settings.drivers)];
	dma_cap_mask_t wanted;

	spin_lock(&sdr_drivers_lock);
	strscpy(drivers, sdr_offload_settings.drivers, sizeof(drivers));
	spin_unlock(&sdr_drivers_lock);
	dma_cap_zero(wanted);
	dma_cap_set(engine == &sdr_engines[SDR_JOB_COPY] ? DMA_MEMCPY : DMA_XOR, wanted);
	engine->chan = dma_request_channel(wanted, filter_channel, drivers);
	if (!engine->chan)
		return;
	spin_lock_irq(&engine->lock);
	engine->failures_in_row = 0;
	engine->progressed = true;
	WRITE_ONCE(engine->usable, true);
	spin_unlock_irq(&engine->lock);
	queue_delayed_work(sdr_engine_wq, &engine->watch_work, SDR_WATCH_JIFFIES);
}

static void submit_jobs(struct work_struct *work)
{
	struct sdr_engine *engine = container_of(work, struct sdr_engine, submit_work);
	struct sdr_job *job;

	mutex_lock(&engine->chan_lock);
	if (!engine->chan)
		find_channel(engine);
	do {
		spin_lock_irq(&engine->lock);
		job = list_first_entry_or_null(&engine->waiting, struct sdr_job, link);
		if (job)
			list_move_tail(&job->link, &engine->started);
		spin_unlock_irq(&engine->lock);
		if (job)
			submit(job, engine->chan);
		cond_resched();
	} while (job);
	mutex_unlock(&engine->chan_lock);
}

/* The channel stays while there are jobs. */
static void finish_jobs(struct work_struct *work)
{
	struct sdr_engine *engine = container_of(work, struct sdr_engine, finish_work);
	struct sdr_job *job, *next;
	LIST_HEAD(jobs);
	u32 count = 0;

	spin_lock_irq(&engine->lock);
	list_splice_init(&engine->finished, &jobs);
	spin_unlock_irq(&engine->lock);

	list_for_each_entry_safe(job, next, &jobs, link) {
		sdr_job_unmap(job, engine->chan);
		local_bh_disable();
		job->end(job, !job->failed);
		local_bh_enable();
		count++;
	}

	spin_lock_irq(&engine->lock);
	WRITE_ONCE(engine->nr_jobs, engine->nr_jobs - count);
	spin_unlock_irq(&engine->lock);
}

/* idxd has no way to terminate, and its jobs can only be waited for. */
static void terminate(struct sdr_engine *engine)
{
	lockdep_assert_held(&engine->chan_lock);
	if (dmaengine_terminate_sync(engine->chan))
		return;
	spin_lock_irq(&engine->lock);
	fail_jobs(engine, &engine->started);
	spin_unlock_irq(&engine->lock);
}

static void watch(struct work_struct *work)
{
	struct sdr_engine *engine = container_of(work, struct sdr_engine, watch_work.work);
	bool stalled, unused;

	spin_lock_irq(&engine->lock);
	stalled = !engine->progressed && !list_empty(&engine->started);
	unused = !engine->nr_jobs && !(engine->progressed && engine->usable);
	if (stalled)
		give_up(engine, "has stalled");
	if (unused && engine->usable) {
		WRITE_ONCE(engine->usable, false);
		WRITE_ONCE(engine->search_jiffies, jiffies);
	}
	engine->progressed = false;
	spin_unlock_irq(&engine->lock);

	/* A submitter that sleeps in the driver holds the mutex. */
	if ((stalled || unused) && mutex_trylock(&engine->chan_lock)) {
		if (unused) {
			dma_release_channel(engine->chan);
			engine->chan = NULL;
			mutex_unlock(&engine->chan_lock);
			return;
		}
		terminate(engine);
		mutex_unlock(&engine->chan_lock);
	}
	queue_delayed_work(sdr_engine_wq, &engine->watch_work, SDR_WATCH_JIFFIES);
}

int sdr_engines_init(void)
{
	struct sdr_engine *engine;

	sdr_engine_wq = alloc_workqueue(KBUILD_MODNAME "_dma", WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!sdr_engine_wq)
		return -ENOMEM;
	for (engine = sdr_engines; engine < sdr_engines + SDR_NR_JOB_KINDS; engine++) {
		spin_lock_init(&engine->lock);
		INIT_LIST_HEAD(&engine->waiting);
		INIT_LIST_HEAD(&engine->started);
		INIT_LIST_HEAD(&engine->finished);
		engine->search_jiffies = jiffies;
		mutex_init(&engine->chan_lock);
		INIT_WORK(&engine->submit_work, submit_jobs);
		INIT_WORK(&engine->finish_work, finish_jobs);
		INIT_DELAYED_WORK(&engine->watch_work, watch);
	}
	return 0;
}

void sdr_engines_exit(void)
{
	struct sdr_engine *engine;

	for (engine = sdr_engines; engine < sdr_engines + SDR_NR_JOB_KINDS; engine++) {
		cancel_work_sync(&engine->submit_work);
		cancel_delayed_work_sync(&engine->watch_work);
		flush_work(&engine->finish_work);
		if (engine->chan)
			dma_release_channel(engine->chan);
	}
	destroy_workqueue(sdr_engine_wq);
}
