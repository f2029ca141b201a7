// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The mock's side of the RDMA layer: queues that never wrap, and memory that logs its stores. */
#include "mock.h"

struct sdr_qp *sdr_drv_qp_find(struct sdr_host *host, u32 qpn)
{
	return qpn == mock->qp.qpn ? &mock->qp : NULL;
}

void sdr_drv_qp_event(struct sdr_qp *qp, enum sdr_qp_event event)
{
	mock->events |= BIT(event);
}

void mock_post_send(struct sdr_wqe wqe, u64 addr, u32 len)
{
	const u32 at = mock->sq_posted++;

	mock->sq_sge[at] = (struct sdr_sge){ addr, len, KEY_PLAIN };
	wqe.id = at;
	wqe.sgl = (struct sdr_sgl){ &mock->sq_sge[at], 1, len };
	mock->sq[at] = wqe;
	mock_call(sdr_qp_kick);
}

const struct sdr_wqe *sdr_drv_sq_peek(struct sdr_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	return mock->sq_popped < mock->sq_posted ? &mock->sq[mock->sq_popped] : NULL;
}

void sdr_drv_sq_pop(struct sdr_qp *qp)
{
	mock->sq_popped++;
}

u32 sdr_drv_sq_waiting(struct sdr_qp *qp)
{
	return mock->sq_posted - mock->sq_popped - 1;
}

enum sdr_status sdr_drv_sq_run_local(struct sdr_qp *qp)
{
	mock->nr_local_runs++;
	return SDR_OK;
}

void sdr_drv_sq_complete(struct sdr_qp *qp, const struct sdr_send_done *done)
{
	lockdep_assert_held(&qp->lock);
	mock->sent[mock->nr_sent++] = *done;
}

void mock_post_receive(u64 addr, u32 len)
{
	const u32 at = mock->rq_posted++;

	mock->rq_sge[at] = (struct sdr_sge){ addr, len, KEY_PLAIN };
	mock->rq[at].sgl = (struct sdr_sgl){ &mock->rq_sge[at], 1, len };
	mock_call(sdr_qp_kick);
}

const struct sdr_rqe *sdr_drv_rq_peek(struct sdr_qp *qp, u32 ahead, bool oldest)
{
	lockdep_assert_held(&qp->lock);
	if (ahead >= mock->rq_posted - mock->nr_received || (mock->shared_rq && !oldest))
		return NULL;
	return &mock->rq[mock->nr_received + ahead];
}

void sdr_drv_rq_complete(struct sdr_qp *qp, const struct sdr_recv_done *done)
{
	lockdep_assert_held(&qp->lock);
	mock->received[mock->nr_received++] = *done;
}

bool sdr_drv_rq_flush(struct sdr_qp *qp)
{
	while (mock->nr_received < mock->rq_posted)
		mock->received[mock->nr_received++].status = SDR_FLUSH_ERR;
	return true;
}

void sdr_drv_qp_defer(struct sdr_qp *qp)
{
	sdr_qp_resume_at(qp, sdr_now_ns());
}

void mock_revoke(enum mock_key key)
{
	mock->revoked[key - KEY_PLAIN] = true;
}

bool mock_stored(u64 addr, u32 len, u8 times)
{
	return !memchr_inv(&mock->stores[addr], times, len);
}

static void store(u64 addr, const void *from, u32 len)
{
	memcpy(&mock->memory[addr], from, len);
	mock->nr_stores++;
	for (u32 i = 0; i < len; i++) {
		mock->stores[addr + i]++;
		mock->stored_by[addr + i] = mock->nr_stores;
	}
}

enum sdr_grant sdr_drv_mem_check(struct sdr_qp *qp, u32 key, u64 addr, u32 len, u32 access)
{
	lockdep_assert_held(&qp->lock);
	if (key < KEY_PLAIN || key >= KEY_UNKNOWN || mock->revoked[key - KEY_PLAIN] ||
	    addr > MOCK_MEMORY || len > MOCK_MEMORY - addr)
		return SDR_DENIED;
	return key == KEY_RELAXED ? SDR_GRANTED_RELAXED : SDR_GRANTED;
}

bool sdr_drv_mem_read(struct sdr_qp *qp, u32 key, u64 addr, u8 *to, u32 len, u32 access)
{
	if (!sdr_drv_mem_check(qp, key, addr, len, access))
		return false;
	memcpy(to, &mock->memory[addr], len);
	return true;
}

bool sdr_drv_mem_write(struct sdr_qp *qp, u32 key, u64 addr, struct sdr_bytes from, u32 len,
		       u32 access)
{
	if (!sdr_drv_mem_check(qp, key, addr, len, access))
		return false;
	store(addr, from.data, len);
	return true;
}

bool sdr_drv_range_open(struct sdr_qp *qp, const struct sdr_sge *where, u32 access, u32 piece_bytes,
			struct sdr_range *range)
{
	range->offset = where->addr;
	return sdr_drv_mem_check(qp, where->key, where->addr, where->length, access);
}

void sdr_drv_range_read(struct sdr_range *range, const struct sdr_frame *to, u32 count)
{
	const u32 skip = SDR_HDR_BYTES + SDR_UNIT_HDR_BYTES, len = to->len - skip;

	for (u32 i = 0; i < count; i++)
		memcpy(to[i].buf.data + skip, &mock->memory[range->offset + i * len], len);
}

void sdr_drv_range_write(struct sdr_range *range, const struct sdr_body *from, u32 count)
{
	const u32 len = from->len - SDR_UNIT_HDR_BYTES;

	for (u32 i = 0; i < count; i++)
		store(range->offset + i * len, from[i].bytes.data + SDR_UNIT_HDR_BYTES, len);
}

void sdr_drv_range_close(struct sdr_range *range)
{
}

bool sdr_drv_mem_start_write(struct sdr_qp *qp, u32 key, u64 addr, const u8 *from, u32 access,
			     const struct sdr_ticket *ticket)
{
	return false;
}

bool sdr_drv_mem_atomic(struct sdr_qp *qp, u32 key, u64 addr, enum sdr_op op, u64 operand,
			u64 swap, u64 *old)
{
	u64 value = operand;

	if (!sdr_drv_mem_read(qp, key, addr, (u8 *)old, sizeof(*old), SDR_ACCESS_REMOTE_ATOMIC))
		return false;
	if (op == SDR_OP_FETCH_ADD)
		value += *old;
	else if (op == SDR_OP_CMP_SWAP)
		value = *old == operand ? swap : *old;
	store(addr, &value, sizeof(value));
	return true;
}

bool sdr_drv_mem_flush(struct sdr_qp *qp, u32 key, u64 addr, u32 len, u32 flush_flags)
{
	return sdr_drv_mem_check(qp, key, addr, len, SDR_ACCESS_FLUSH_GLOBAL);
}

bool sdr_drv_mem_invalidate(struct sdr_qp *qp, u32 key)
{
	if (!sdr_drv_mem_check(qp, key, 0, 1, SDR_ACCESS_LOCAL_READ))
		return false;
	mock_revoke(key);
	return true;
}

enum sdr_drop sdr_drv_datagram(struct sdr_host *host, const struct sdr_origin *from,
			       const struct sdr_datagram *datagram, const u8 *payload, u32 len)
{
	mock->datagram = *datagram;
	mock->nr_datagrams++;
	store(0, payload, min(len, MOCK_MEMORY));
	return SDR_DROP_NONE;
}
