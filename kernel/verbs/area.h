/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The memory that rings lie in, and how a process learns of it. */
#ifndef SDR_VERBS_AREA_H
#define SDR_VERBS_AREA_H

#include <rdma/ib_verbs.h>

#include "verbs/ring.h"

struct sdr_area {
	struct rdma_user_mmap_entry entry;
	void *base;
	size_t bytes;
};

/* Zeroed memory that the process behind @udata, if there is one, can map. NULL on failure. */
struct sdr_area *sdr_area_alloc(size_t bytes, struct ib_udata *udata);
void sdr_area_free(struct sdr_area *area);
void sdr_area_describe(const struct sdr_area *area, struct sdr_map_info *info);

void sdr_ring_describe(const struct sdr_ring *ring, const struct sdr_area *area,
		       struct sdr_ring_info *info);
/* Writes a struct sdr_queue_resp for a ring that has an area to itself. */
int sdr_ring_respond(const struct sdr_ring *ring, const struct sdr_area *area, void __user *to,
		     size_t room);

#endif
