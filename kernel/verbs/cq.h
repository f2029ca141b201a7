/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Completion queues. */
#ifndef SDR_VERBS_CQ_H
#define SDR_VERBS_CQ_H

#include "verbs/area.h"

/* A process's ring holds struct sdr_cqe, and a kernel consumer's holds struct ib_wc. */
struct sdr_cq {
	struct ib_cq ibcq;
	spinlock_t lock;	/* The producer's side, and calls to the consumer's handlers. */
	spinlock_t poll_lock;	/* A kernel consumer's side, in any context; inside the other. */
	struct sdr_ring ring;
	struct sdr_area *area;
	bool user;
	bool timestamps;
	bool overflowed;
};

static inline struct sdr_cq *to_sdr_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct sdr_cq, ibcq);
}

/* Bottom halves are disabled. */
void sdr_cq_push(struct sdr_cq *cq, const struct ib_wc *wc, bool solicited);

#endif
