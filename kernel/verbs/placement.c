// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Writes to a process's memory as jobs for an engine.
 *
 * Only a region of pinned pages is lent, and only under its own key. Taking such a key away may
 * sleep until the engine is done, which an invalidation may not.
 */
#include <linux/skbuff.h>

#include "net/receive.h"
#include "offload/engine.h"
#include "rdma/driver.h"
#include "verbs/qp.h"

static_assert(SDR_MAX_PACKET / SZ_4K + 2 <= SDR_JOB_PARTS);

struct sdr_placement {
	struct sdr_job job;
	struct sdr_ticket ticket;
	struct sdr_vqp *qp;
	struct sdr_key *key;
	struct sk_buff *skb;
};

static void sdr_placement_redo(const struct sdr_job *job)
{
	const u8 *from = job->whole.start;
	u32 i;

	for (i = 0; i < job->nr_parts; from += job->parts[i++].len)
		sdr_copy(job->parts[i].start, from, job->parts[i].len);
}

static void sdr_placement_end(struct sdr_job *job, bool done)
{
	struct sdr_placement *placement = container_of(job, struct sdr_placement, job);
	struct sdr_vqp *qp = placement->qp;

	if (done) {
		sdr_count(qp->core.host, SDR_CNT_DMA_COPY_BYTES, job->whole.len);
	} else {
		sdr_count(qp->core.host, SDR_CNT_DMA_FALLBACKS, 1);
		sdr_placement_redo(job);
	}
	sdr_loan_return(&placement->key->loans);
	consume_skb(placement->skb);

	sdr_vqp_lock(qp);
	sdr_qp_written(&qp->core, &placement->ticket);
	sdr_vqp_unlock(qp);
	sdr_loan_return(&qp->loans);
	kfree(placement);
}

/* Lists the target's pages in the job. Returns the key, on loan, or NULL. */
static struct sdr_key *sdr_placement_aim(struct sdr_job *job, struct sdr_vqp *qp, u32 value,
					 u64 addr, u32 access)
{
	struct sdr_key *key = sdr_key_enter(&qp->keys, value, access);
	u32 left = job->whole.len;
	u64 offset;
	bool lent;

	if (!key)
		return NULL;
	lent = key->kind == SDR_KEY_REGION && key->view.memory.blocks &&
	       sdr_view_covers(&key->view, addr, left) && sdr_loan_take(&key->loans);
	offset = sdr_view_offset(&key->view, addr);
	for (job->nr_parts = 0; lent && left; job->nr_parts++) {
		struct sdr_span *part = &job->parts[job->nr_parts];

		part->len = left;
		part->start = sdr_memory_run(&key->view.memory, offset, &part->len);
		offset += part->len;
		left -= part->len;
	}
	sdr_key_leave(key);
	return lent ? key : NULL;
}

static noinline bool sdr_placement_start(struct sdr_vqp *qp, u32 value, u64 addr, const u8 *from,
					 u32 access, const struct sdr_ticket *ticket)
{
	struct sk_buff *skb = sdr_receive_keep(from);
	struct sdr_placement *placement;

	if (!skb || !sdr_loan_take(&qp->loans))
		goto err_skb;
	placement = kmalloc(sizeof(*placement), GFP_ATOMIC | __GFP_NOWARN);
	if (!placement)
		goto err_qp;
	placement->ticket = *ticket;
	placement->qp = qp;
	placement->skb = skb;
	placement->job.end = sdr_placement_end;
	placement->job.kind = SDR_JOB_COPY;
	placement->job.whole = (struct sdr_span){ .start = (u8 *)from, .len = ticket->len };
	placement->key = sdr_placement_aim(&placement->job, qp, value, addr, access);
	if (!placement->key)
		goto err_free;
	if (sdr_engine_take(&placement->job))
		return true;

	sdr_loan_return(&placement->key->loans);
err_free:
	kfree(placement);
err_qp:
	sdr_loan_return(&qp->loans);
err_skb:
	consume_skb(skb);
	return false;
}

bool sdr_drv_mem_start_write(struct sdr_qp *core, u32 value, u64 addr, const u8 *from, u32 access,
			     const struct sdr_ticket *ticket)
{
	struct sdr_vqp *qp = sdr_vqp_of(core);

	return qp->user && sdr_engine_wants(SDR_JOB_COPY, ticket->len) &&
	       sdr_placement_start(qp, value, addr, from, access, ticket);
}
