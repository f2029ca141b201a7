// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completion queues.
 *
 * A consumer's handler is called under the locks of the QP and of the producer. It may still poll,
 * arm and post, because none of those takes either lock.
 */

#include <rdma/uverbs_ioctl.h>

#include "verbs/cq.h"
#include "verbs/device.h"
#include "verbs/ops.h"

/* For the quantum: a handler, and the wake-up that it causes. */
#define SDR_EVENT_COST 4000

/* Allocates a ring, and tells the process, if there is one, where it is. */
static struct sdr_area *sdr_cq_alloc_ring(struct sdr_ring *ring, long entries,
					  struct ib_udata *udata)
{
	u32 slot_bytes = udata ? sizeof(struct sdr_cqe) : sizeof(struct ib_wc);
	struct sdr_area *area;
	int err;

	if (entries < 1 || entries > SDR_MAX_CQE)
		return ERR_PTR(-EINVAL);
	area = sdr_area_alloc(sdr_ring_plan(ring, entries, slot_bytes), udata);
	if (!area)
		return ERR_PTR(-ENOMEM);
	ring->header = area->base;

	err = udata ? sdr_ring_respond(ring, area, udata->outbuf, udata->outlen) : 0;
	if (err) {
		sdr_area_free(area);
		return ERR_PTR(err);
	}
	return area;
}

int sdr_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr, sdr_cq_attrs_t *attrs)
{
	struct sdr_device *dev = to_sdr_device(ibcq->device);
	struct ib_udata *udata = sdr_cq_attrs_udata(attrs);
	struct sdr_cq *cq = to_sdr_cq(ibcq);

	if (attr->flags & ~IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION)
		return -EOPNOTSUPP;
	cq->user = udata;
	cq->timestamps = attr->flags & IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION;
	spin_lock_init(&cq->lock);
	spin_lock_init(&cq->poll_lock);

	if (!sdr_quota_take(dev, SDR_QUOTA_CQ, cq->user))
		return -ENOMEM;
	cq->area = sdr_cq_alloc_ring(&cq->ring, attr->cqe, udata);
	if (IS_ERR(cq->area)) {
		sdr_quota_put(dev, SDR_QUOTA_CQ, cq->user);
		return PTR_ERR(cq->area);
	}
	ibcq->cqe = sdr_ring_slots(&cq->ring);
	return 0;
}

int sdr_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct sdr_cq *cq = to_sdr_cq(ibcq);

	sdr_area_free(cq->area);
	sdr_quota_put(to_sdr_device(ibcq->device), SDR_QUOTA_CQ, cq->user);
	return 0;
}

/* Looks at the consumer's index again, and returns the number of entries. */
static u32 sdr_cq_refresh(struct sdr_cq *cq)
{
	struct sdr_ring *ring = &cq->ring;
	/* Pairs with the consumer's release: it has finished with the slots before the head. */
	u32 head = smp_load_acquire(&ring->header->head);

	if (ring->tail - head <= sdr_ring_count(ring))
		ring->head = head;
	return sdr_ring_count(ring);
}

/* Leaves in *@area whichever area is not in use afterwards. */
static int sdr_cq_switch_ring(struct sdr_cq *cq, struct sdr_ring *ring, struct sdr_area **area,
			      u32 entries, struct sdr_ring_move *move)
{
	if (sdr_cq_refresh(cq) > entries)
		return -EINVAL;
	if (!sdr_ring_move(ring, &cq->ring, move))
		return -EAGAIN;
	cq->ring = *ring;
	swap(cq->area, *area);
	cq->ibcq.cqe = sdr_ring_slots(ring);
	return 0;
}

int sdr_resize_cq(struct ib_cq *ibcq, sdr_cq_entries_t entries, struct ib_udata *udata)
{
	struct sdr_cq *cq = to_sdr_cq(ibcq);
	struct sdr_ring_move move = {};
	struct sdr_area *area;
	struct sdr_ring ring;
	int err;

	area = sdr_cq_alloc_ring(&ring, entries, udata);
	if (IS_ERR(area))
		return PTR_ERR(area);

	do {
		spin_lock_bh(&cq->lock);
		if (cq->user) {
			err = sdr_cq_switch_ring(cq, &ring, &area, entries, &move);
		} else {
			spin_lock_irq(&cq->poll_lock);
			err = sdr_cq_switch_ring(cq, &ring, &area, entries, &move);
			spin_unlock_irq(&cq->poll_lock);
		}
		spin_unlock_bh(&cq->lock);
		cond_resched();
	} while (err == -EAGAIN);

	sdr_area_free(area);
	return err;
}

static void sdr_cq_fill_cqe(const struct sdr_cq *cq, struct sdr_cqe *cqe, const struct ib_wc *wc)
{
	static_assert(SDR_CQE_GRH == IB_WC_GRH && SDR_CQE_IMM == IB_WC_WITH_IMM);

	cqe->wr_id = wc->wr_id;
	if (cq->timestamps)
		cqe->timestamp_ns = ktime_get_ns();
	cqe->byte_len = wc->byte_len;
	cqe->imm_data = wc->ex.imm_data;
	cqe->qp_num = wc->qp->qp_num;
	cqe->src_qp = wc->src_qp;
	cqe->status = wc->status;
	cqe->opcode = wc->opcode;
	cqe->flags = (wc->wc_flags & (SDR_CQE_GRH | SDR_CQE_IMM)) |
		     (wc->wc_flags & IB_WC_WITH_INVALIDATE ? SDR_CQE_INVALIDATED : 0);
	if (!(wc->wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE))
		cqe->sl = 0;
	else if (wc->network_hdr_type == RDMA_NETWORK_IPV4)
		cqe->sl = SDR_CQE_SL_IPV4;
	else
		cqe->sl = SDR_CQE_SL_IPV6;
}

static void sdr_cq_overflow(struct sdr_cq *cq)
{
	struct ib_event event = {
		.device = cq->ibcq.device,
		.element.cq = &cq->ibcq,
		.event = IB_EVENT_CQ_ERR,
	};

	if (cq->overflowed)
		return;
	cq->overflowed = true;
	if (cq->ibcq.event_handler)
		cq->ibcq.event_handler(&event, cq->ibcq.cq_context);
}

void sdr_cq_push(struct sdr_cq *cq, const struct ib_wc *wc, bool solicited)
{
	u32 wanted = solicited || wc->status ? SDR_ARM_NEXT | SDR_ARM_SOLICITED : SDR_ARM_NEXT;
	struct sdr_ring *ring = &cq->ring;
	void *slot;

	spin_lock(&cq->lock);
	if (unlikely(cq->overflowed ||
		     (sdr_ring_count(ring) > ring->mask && sdr_cq_refresh(cq) > ring->mask))) {
		sdr_cq_overflow(cq);
		goto out_unlock;
	}

	slot = sdr_ring_slot(ring, ring->tail);
	if (cq->user)
		sdr_cq_fill_cqe(cq, slot, wc);
	else
		*(struct ib_wc *)slot = *wc;
	/* The entry, and the data that it tells of, are visible before the index. */
	smp_store_release(&ring->header->tail, ++ring->tail);

	/* Pairs with the consumer's fence between arming and its next look at the tail. */
	smp_mb();
	if (READ_ONCE(ring->header->wake) & wanted) {
		xchg(&ring->header->wake, 0);
		sdr_quantum_use(SDR_EVENT_COST);
		if (cq->ibcq.comp_handler)
			cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
	}
out_unlock:
	spin_unlock(&cq->lock);
}

int sdr_poll_cq(struct ib_cq *ibcq, int max_entries, struct ib_wc *wc)
{
	struct sdr_cq *cq = to_sdr_cq(ibcq);
	struct sdr_ring_header *header;
	unsigned long flags;
	u32 head, tail;
	int n;

	if (cq->user)
		return -EOPNOTSUPP;

	spin_lock_irqsave(&cq->poll_lock, flags);
	header = cq->ring.header;
	head = header->head;
	/* Pairs with the release in sdr_cq_push(). */
	tail = smp_load_acquire(&header->tail);
	for (n = 0; n < max_entries && head != tail; n++)
		wc[n] = *(struct ib_wc *)sdr_ring_slot(&cq->ring, head++);
	/* Pairs with the acquire in sdr_cq_refresh(). */
	smp_store_release(&header->head, head);
	spin_unlock_irqrestore(&cq->poll_lock, flags);
	return n;
}

int sdr_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify)
{
	u32 arm = notify & IB_CQ_NEXT_COMP ? SDR_ARM_NEXT : SDR_ARM_SOLICITED;
	struct sdr_cq *cq = to_sdr_cq(ibcq);
	struct sdr_ring_header *header;
	unsigned long flags;
	bool missed;

	if (cq->user)
		return -EOPNOTSUPP;

	spin_lock_irqsave(&cq->poll_lock, flags);
	header = cq->ring.header;
	/* The exchange is the fence that sdr_cq_push() pairs with. */
	xchg(&header->wake, READ_ONCE(header->wake) | arm);
	missed = READ_ONCE(header->tail) != header->head;
	spin_unlock_irqrestore(&cq->poll_lock, flags);
	return missed && (notify & IB_CQ_REPORT_MISSED_EVENTS);
}
