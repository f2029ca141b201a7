/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Queue pairs and shared receive queues, on the verbs side.
 *
 * Locks nest as: QP (core.lock), then an SRQ, a CQ or a key. A kernel consumer may post in any
 * context, so it takes only a post_lock, and leaves the doorbell to a work item.
 */
#ifndef SDR_VERBS_QP_H
#define SDR_VERBS_QP_H

#include "rdma/qp.h"
#include "verbs/area.h"
#include "verbs/key.h"
#include "verbs/slot.h"

#define SDR_GSI_QPN 1
#define SDR_MULTICAST_QPN 0xffffff

struct sdr_cq;
struct sdr_device;

struct sdr_srq {
	struct ib_srq ibsrq;
	spinlock_t lock;		/* The consumer's side, the limit and the waiters. */
	spinlock_t post_lock;		/* A kernel consumer's posts; inside the other. */
	struct sdr_ring ring;
	struct sdr_area *area;
	struct list_head waiters;	/* QPs whose oldest message has no receive. */
	struct work_struct doorbell;
	u32 nr_waiters;
	u32 limit;
	bool user;
};

/* A process that posts one request after another. See gather.c. */
struct sdr_gather {
	u64 doorbell_ns;
	u64 until_ns;			/* 0 unless the queue is being polled. */
	u32 progress;			/* What the process could see at the last doorbell. */
	u32 position;			/* Of the next request, when this poll began. */
	u32 first;			/* The same at the last doorbell, */
	bool polled;			/* and whether that began a poll. */
	bool marked;			/* A signalled request rings. */
	u8 signaled;			/* Since the last doorbell, as far as it counts. */
	u8 in_row;
};

/* Entries from the ring's head on have started; the one after them may have been peeked. */
struct sdr_sq {
	struct sdr_ring ring;
	struct sdr_gather gather;
	struct sdr_send_reader reader;	/* Has the peeked slot. */
	u32 started;
	bool peeked;
};

struct sdr_rq {
	struct sdr_ring ring;		/* Unused with an SRQ. */
	struct sdr_gather gather;
	struct sdr_rqe rqe;
	struct sdr_recv_wqe *copy;	/* Of the last slot peeked, or taken from the SRQ. */
	struct sdr_srq *srq;
	struct list_head waiting;	/* In the SRQ's waiters, under its lock. */
	u32 copy_index;
	bool copied;
	bool last_wqe_told;
};

/* What only query_qp needs. */
struct sdr_qp_record {
	struct rdma_ah_attr ah_attr;
	u32 rq_psn;
	u32 sq_psn;
	u32 dest_qpn;
	u8 path_mtu;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
};

/* It is apart from struct ib_qp, which the RDMA core frees without a grace period. The pointers to
 * other objects are good only in a state other than RESET. A UD QP uses the core only for its lock.
 */
struct sdr_vqp {
	struct sdr_qp core;
	struct sdr_key_user keys;
	struct sdr_sq sq;
	struct sdr_rq rq;
	struct ib_qp *ibqp;
	struct sdr_cq *send_cq;
	struct sdr_cq *recv_cq;
	enum ib_qp_state state;
	enum ib_qp_type type;
	u32 qkey;
	bool user;
	bool tell_drained;
	spinlock_t post_lock;		/* A kernel consumer's posts. */
	union {
		struct work_struct doorbell;
		struct rcu_head rcu;	/* Nothing rings once the QP has been reset for good. */
	};
	struct sdr_area *area;
	struct sdr_loans loans;		/* To copy engines. */
};

struct sdr_ibqp {
	struct ib_qp ibqp;
	struct sdr_vqp *qp;
	struct mutex modify_lock;	/* A reset drops the QP's own lock between its steps. */
	struct sdr_qp_record record;	/* Under the QP's own lock. */
};

static inline struct sdr_ibqp *to_sdr_ibqp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct sdr_ibqp, ibqp);
}

static inline struct sdr_vqp *to_sdr_vqp(struct ib_qp *ibqp)
{
	return to_sdr_ibqp(ibqp)->qp;
}

static inline struct sdr_vqp *sdr_vqp_of(struct sdr_qp *core)
{
	return container_of(core, struct sdr_vqp, core);
}

static inline struct sdr_srq *to_sdr_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct sdr_srq, ibsrq);
}

/* A QP also lacks credit until it is paired, which says nothing of the peer's budget. */
static inline bool sdr_vqp_awaits_budget(const struct sdr_vqp *qp)
{
	return READ_ONCE(qp->core.req.blocked) && READ_ONCE(qp->core.req.sending) &&
	       READ_ONCE(qp->core.pairing.paired);
}

static inline bool sdr_vqp_is_datagram(const struct sdr_vqp *qp)
{
	return qp->type == IB_QPT_UD || qp->type == IB_QPT_GSI;
}

/* A receive that is wrong in another way is used, so that it fails. */
static inline bool sdr_rqe_is_short(const struct sdr_rqe *rqe, u32 len)
{
	return rqe->status == SDR_OK && rqe->sgl.length < len;
}

/* These two enclose a quantum, so they are not for use within the core. */
static inline void sdr_vqp_lock(struct sdr_vqp *qp)
{
	local_bh_disable();
	sdr_quantum_begin();
	sdr_qp_lock(&qp->core);
}

static inline void sdr_vqp_unlock(struct sdr_vqp *qp)
{
	sdr_qp_unlock_and_send(&qp->core);
	local_bh_enable();
}

/* These need the QP's lock. */
void sdr_vqp_event(struct sdr_vqp *qp, enum ib_event_type type);
/* False if part of the flush is left to deferred work. */
bool sdr_vqp_fail(struct sdr_vqp *qp);
/* Has the QP look at both of its queues. */
void sdr_vqp_kick(struct sdr_vqp *qp);
/* False if some is left to deferred work. */
bool sdr_ud_run(struct sdr_vqp *qp);
void sdr_sq_reset(struct sdr_vqp *qp);
void sdr_rq_reset(struct sdr_vqp *qp);
/* Like sdr_drv_rq_peek() for a datagram of @len bytes. Nothing waits if there is no receive, and
 * one that is too short stays where it is.
 */
enum sdr_drop sdr_rq_poll(struct sdr_vqp *qp, u32 len);
/* Completes and removes the first receive. Fills in the work request's id and the QP. */
void sdr_rq_complete(struct sdr_vqp *qp, struct ib_wc *wc, bool solicited);
/* Copies a slot of a receive ring, and checks the copy. */
void sdr_rq_load(struct sdr_rq *rq, const struct sdr_ring *ring, u32 index);
/* Moves the SRQ's first entry to the QP, unless it is shorter than @len. If there is none and @wait
 * is set, a post kicks the QP.
 */
enum sdr_drop sdr_srq_take(struct sdr_vqp *qp, bool wait, u32 len);
void sdr_srq_stop_waiting(struct sdr_vqp *qp);

/* Sleeps. */
void sdr_vqp_reset(struct sdr_vqp *qp);
void sdr_vqp_get_cap(const struct sdr_vqp *qp, struct ib_qp_cap *cap);

void sdr_vqp_doorbell_work(struct work_struct *work);
void sdr_srq_doorbell(struct sdr_srq *srq);
/* Puts every QP of a process in error, so that its work is flushed while the rings are there. */
void sdr_device_fail_user_qps(struct sdr_device *dev);

/* gather.c, under the QP's lock */
/* Whether the work of a process's doorbell may be left to the QP's timer. */
bool sdr_gather_doorbell(struct sdr_vqp *qp, bool send);
/* Whether the empty queue will be looked at again without a doorbell. */
bool sdr_gather_continues(struct sdr_vqp *qp, struct sdr_gather *gather, u32 position);

#endif
