/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Protection domains, and which of their regions reach the same memory by different addresses. */
#ifndef SDR_VERBS_ALIAS_H
#define SDR_VERBS_ALIAS_H

#include <linux/rbtree_types.h>
#include <rdma/ib_verbs.h>

struct sdr_pd {
	struct ib_pd ibpd;
	struct mutex lock;		/* The runs. */
	struct rb_root_cached runs;
	atomic_t nr_aliased;
	bool user;
};

/* A writable region's entry in its domain. All zeroes is none. */
struct sdr_footprint {
	struct sdr_pd *pd;
	struct sdr_stretch *runs;
	u32 nr_runs;
	bool aliased;
};

static inline struct sdr_pd *to_sdr_pd(const struct ib_pd *ibpd)
{
	return container_of(ibpd, struct sdr_pd, ibpd);
}

/* @umem is to have the address @iova. It is NULL for memory whose pages are unknown. Both sleep. */
void sdr_footprint_add(struct sdr_footprint *print, struct ib_pd *pd, struct ib_umem *umem,
		       u64 iova);
void sdr_footprint_remove(struct sdr_footprint *print);

#endif
