/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Copies and XOR sums by the host's DMA engines. */
#ifndef SDR_OFFLOAD_ENGINE_H
#define SDR_OFFLOAD_ENGINE_H

#include <linux/types.h>

#define SDR_JOB_PARTS 16

enum sdr_job_kind {
	SDR_JOB_COPY,		/* From the whole, to its parts one after another. */
	SDR_JOB_SUM,		/* Into the whole, from parts that are each as long. */
	SDR_NR_JOB_KINDS
};

/* Memory in the kernel's linear map. */
struct sdr_span {
	void *start;
	dma_addr_t dma;
	u32 len;
};

struct sdr_job {
	/* Called with bottom halves disabled, once the engine can no longer touch the memory.
	 * Unless the job was @done, its target holds anything.
	 */
	void (*end)(struct sdr_job *job, bool done);
	struct sdr_span whole;
	struct sdr_span parts[SDR_JOB_PARTS];
	u8 nr_parts;
	u8 kind;		/* enum sdr_job_kind */

	/* The engine's own. */
	u8 nr_mapped;
	u8 pending;		/* Descriptors, and one more while they are being submitted. */
	bool failed;
	struct list_head link;
};

/* These may change at any time. */
struct sdr_offload_settings {
	bool enabled;
	u32 threshold_bytes;
	char drivers[64];	/* Whose engines may be used, split by commas. */
};

extern struct sdr_offload_settings sdr_offload_settings;

/* One caller at a time. */
void sdr_engines_set_drivers(const char *drivers);

int sdr_engines_init(void);
/* Every job must have ended. */
void sdr_engines_exit(void);

/* Whether to offer a job of @len bytes. Without an engine, this starts a search now and then. */
bool sdr_engine_wants(enum sdr_job_kind kind, u32 len);
/* Any context. If the job is taken, its end is called later, and never from within. */
bool sdr_engine_take(struct sdr_job *job);
bool sdr_engine_in_use(enum sdr_job_kind kind);

#endif
