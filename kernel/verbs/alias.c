// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Responses land out of order unless their addresses overlap. That test is wrong for a page with
 * two addresses: one that is mapped twice, or registered under another iova.
 *
 * So a domain lists the pages of its writable regions. A new region that gives a listed page a
 * second address is aliased, and is not listed. READs into it are ordered against all others.
 * Whatever cannot be decided cheaply counts as aliased, which costs a copy at worst.
 */
#include <linux/interval_tree_generic.h>
#include <rdma/ib_umem.h>

#include "verbs/alias.h"

/* Registrations of one page that are compared with a new one. */
#define SDR_MAX_TWINS 16

/* Contiguous memory. */
struct sdr_stretch {
	struct rb_node rb;
	u64 first;
	u64 last;
	u64 subtree_last;
	u64 iova;		/* Of the first byte. */
};

#define SDR_RUN_FIRST(run) ((run)->first)
#define SDR_RUN_LAST(run) ((run)->last)

INTERVAL_TREE_DEFINE(struct sdr_stretch, rb, u64, subtree_last, SDR_RUN_FIRST, SDR_RUN_LAST, static,
		     sdr_runs)

static bool sdr_run_is_alias(struct sdr_pd *pd, const struct sdr_stretch *run)
{
	struct sdr_stretch *other = sdr_runs_iter_first(&pd->runs, run->first, run->last);
	const u64 most = SDR_MAX_TWINS * (((run->last - run->first) >> PAGE_SHIFT) + 1);
	u64 seen;

	for (seen = 0; other; other = sdr_runs_iter_next(other, run->first, run->last))
		if (other->iova - other->first != run->iova - run->first || ++seen > most)
			return true;
	return false;
}

static void sdr_footprint_unlist(struct sdr_footprint *print)
{
	lockdep_assert_held(&print->pd->lock);
	while (print->nr_runs) {
		sdr_runs_remove(&print->runs[--print->nr_runs], &print->pd->runs);
		cond_resched();
	}
	kvfree(print->runs);
	print->runs = NULL;
}

static bool sdr_footprint_list(struct sdr_footprint *print, struct ib_umem *umem, u64 iova)
{
	const struct sg_table *table = &umem->sgt_append.sgt;
	struct scatterlist *sg;
	unsigned int i;

	print->runs = kvmalloc_array(table->nents, sizeof(*print->runs),
				     GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!print->runs)
		return false;
	iova -= ib_umem_offset(umem);
	for_each_sgtable_dma_sg(table, sg, i) {
		struct sdr_stretch *run = &print->runs[i];

		run->first = sg_dma_address(sg);
		run->last = run->first + sg_dma_len(sg) - 1;
		run->iova = iova;
		if (sdr_run_is_alias(print->pd, run)) {
			sdr_footprint_unlist(print);
			return false;
		}
		sdr_runs_insert(run, &print->pd->runs);
		print->nr_runs++;
		iova += sg_dma_len(sg);
		cond_resched();
	}
	return true;
}

void sdr_footprint_add(struct sdr_footprint *print, struct ib_pd *pd, struct ib_umem *umem,
		       u64 iova)
{
	print->pd = to_sdr_pd(pd);
	mutex_lock(&print->pd->lock);
	print->aliased = !umem || !sdr_footprint_list(print, umem, iova);
	mutex_unlock(&print->pd->lock);
	atomic_add(print->aliased, &print->pd->nr_aliased);
}

void sdr_footprint_remove(struct sdr_footprint *print)
{
	if (!print->pd)
		return;
	mutex_lock(&print->pd->lock);
	sdr_footprint_unlist(print);
	mutex_unlock(&print->pd->lock);
	atomic_sub(print->aliased, &print->pd->nr_aliased);
}
