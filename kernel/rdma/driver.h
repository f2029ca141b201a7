/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the RDMA layer needs from its driver: the module's verbs layer, or the simulator.
 * None of these sleeps or calls back into the core. Those that take a QP run under its lock, and
 * never after sdr_qp_reset() has begun, unless the QP was connected or failed again.
 */
#ifndef SDR_RDMA_DRIVER_H
#define SDR_RDMA_DRIVER_H

#include "rdma/datagram.h"
#include "rdma/work.h"
#include "transport/driver.h"

struct sdr_qp;

/* An RC or UC QP of this host. It stays allocated until the read section ends. */
struct sdr_qp *sdr_drv_qp_find(struct sdr_host *host, u32 qpn);

/* A checked, private copy of the next request to start: the same one until sdr_drv_sq_pop().
 * If there is none, the driver arranges for sdr_qp_kick() after the next post.
 */
const struct sdr_wqe *sdr_drv_sq_peek(struct sdr_qp *qp);
void sdr_drv_sq_pop(struct sdr_qp *qp);
/* How many requests are posted behind the peeked one. Only a hint. */
u32 sdr_drv_sq_waiting(struct sdr_qp *qp);
/* Carries out the peeked SDR_OP_LOCAL or SDR_OP_LOCAL_INV request. */
enum sdr_status sdr_drv_sq_run_local(struct sdr_qp *qp);
/* Once for each popped request, in order, signalled or not. */
void sdr_drv_sq_complete(struct sdr_qp *qp, const struct sdr_send_done *done);

/* A checked, private copy of the receive that has @ahead others before it, good until the next
 * call; or NULL. @oldest says that the QP's oldest message asks, with @ahead 0: only then may a
 * shared queue give up an entry, which the QP keeps until it completes; and only then does NULL
 * oblige the driver to call sdr_qp_kick() after the next post.
 */
const struct sdr_rqe *sdr_drv_rq_peek(struct sdr_qp *qp, u32 ahead, bool oldest);
/* Completes and removes the first receive, which was peeked with @oldest. */
void sdr_drv_rq_complete(struct sdr_qp *qp, const struct sdr_recv_done *done);
/* Flushes some of the QP's own receives. Returns true once none is left, and then arranges for
 * sdr_qp_kick() after the next post.
 */
bool sdr_drv_rq_flush(struct sdr_qp *qp);
/* Call sdr_qp_kick() soon, after other work has had a turn. */
void sdr_drv_qp_defer(struct sdr_qp *qp);

/* The driver's own record of memory that it has checked. */
struct sdr_range {
	void *region;
	u64 offset;
	u32 key;
	u32 access;
};

enum sdr_grant {
	SDR_DENIED,
	SDR_GRANTED,
	SDR_GRANTED_RELAXED,	/* Relaxed ordering is allowed for this access. */
};

/* Each of these checks key, protection domain, range and right, and on refusal touches nothing.
 * @len is not 0, but for a flush of a whole region.
 */
enum sdr_grant sdr_drv_mem_check(struct sdr_qp *qp, u32 key, u64 addr, u32 len, u32 access);
bool sdr_drv_mem_read(struct sdr_qp *qp, u32 key, u64 addr, u8 *to, u32 len, u32 access);
/* With SDR_ACCESS_REMOTE_WRITE the bytes become visible in ascending order, after every earlier
 * store, and with no aligned word torn.
 */
bool sdr_drv_mem_write(struct sdr_qp *qp, u32 key, u64 addr, struct sdr_bytes from, u32 len,
		       u32 access);
/* Checks a range once for many copies, and keeps its key from changing until it is closed. It also
 * refuses what sdr_drv_mem_start_write() would rather have, in pieces of @piece_bytes.
 */
bool sdr_drv_range_open(struct sdr_qp *qp, const struct sdr_sge *where, u32 access, u32 piece_bytes,
			struct sdr_range *range);
/* These three need no lock, and the QP's must not be taken while the range is open. The copies go
 * through all of the range, and each packet has one segment, of one length, whose headers they
 * skip.
 */
void sdr_drv_range_read(struct sdr_range *range, const struct sdr_frame *to, u32 count);
void sdr_drv_range_write(struct sdr_range *range, const struct sdr_body *from, u32 count);
void sdr_drv_range_close(struct sdr_range *range);
/* Offers a write to local memory to a copy engine. If it is taken, the driver keeps the packet that
 * @from lies in, sees the write through, and then calls sdr_qp_written().
 */
#define SDR_MIN_OFFLOAD_BYTES 1024
bool sdr_drv_mem_start_write(struct sdr_qp *qp, u32 key, u64 addr, const u8 *from, u32 access,
			     const struct sdr_ticket *ticket);
/* @addr is a multiple of 8. SDR_OP_ATOMIC_WRITE needs the right to write, the others to atomics. */
bool sdr_drv_mem_atomic(struct sdr_qp *qp, u32 key, u64 addr, enum sdr_op op, u64 operand,
			u64 swap, u64 *old);
bool sdr_drv_mem_flush(struct sdr_qp *qp, u32 key, u64 addr, u32 len, u32 flush_flags);
/* For SEND with invalidate. */
bool sdr_drv_mem_invalidate(struct sdr_qp *qp, u32 key);

enum sdr_qp_event {
	SDR_EVENT_FIRST_REQUEST,	/* The first request arrived since the QP was connected. */
	SDR_EVENT_DRAINED,		/* Sending was stopped, and all that started is done. */
	/* With each of the rest the core has put the QP in error; flushed completions follow. */
	SDR_EVENT_FAILED,		/* An error completion tells the application. */
	SDR_EVENT_ACCESS_ERROR,
	SDR_EVENT_REQUEST_ERROR,
	SDR_EVENT_FATAL,
};

void sdr_drv_qp_event(struct sdr_qp *qp, enum sdr_qp_event event);

/* Delivers a UD datagram whose CRC was right. No lock is held. */
enum sdr_drop sdr_drv_datagram(struct sdr_host *host, const struct sdr_origin *from,
			       const struct sdr_datagram *datagram, const u8 *payload, u32 len);

#endif
