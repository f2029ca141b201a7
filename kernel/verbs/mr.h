/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Memory regions. */
#ifndef SDR_VERBS_MR_H
#define SDR_VERBS_MR_H

#include <linux/iosys-map.h>

#include "verbs/alias.h"
#include "verbs/key.h"

/* What a process's region holds on to: pinned pages or a mapped dma-buf. */
struct sdr_backing {
	struct ib_umem *umem;
	struct dma_buf *dmabuf;
	struct iosys_map map;
	void **blocks;
	bool writable;
};

struct sdr_mr {
	struct ib_mr ibmr;
	struct sdr_key *key;
	struct sdr_backing backing;
	struct sdr_footprint footprint;
	/* A fast region's next pages. They are copied to backing.blocks when it is registered. */
	void **staged;
	u32 nr_staged;
	u32 max_staged;
	bool user;
};

struct sdr_mw {
	struct ib_mw ibmw;
	struct sdr_key *key;
};

/* Carries out an IB_WR_REG_MR with the values that it had when it was posted. */
bool sdr_mr_register(const struct sdr_key_user *user, u32 value, u64 iova, u64 length, u32 access);

extern bool sdr_dmabuf_allowed;

bool sdr_dmabuf_enabled(void);
/* Fills in @backing, and the memory and offset of @view. */
int sdr_dmabuf_map(struct sdr_backing *backing, struct sdr_view *view, int fd, u64 offset);
void sdr_dmabuf_unmap(struct sdr_backing *backing);

#endif
