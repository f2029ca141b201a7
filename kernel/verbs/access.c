// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The core's access to registered memory. */

#include "rdma/driver.h"
#include "verbs/qp.h"

static_assert(SDR_ACCESS_LOCAL_WRITE == IB_ACCESS_LOCAL_WRITE);
static_assert(SDR_ACCESS_REMOTE_WRITE == IB_ACCESS_REMOTE_WRITE);
static_assert(SDR_ACCESS_REMOTE_READ == IB_ACCESS_REMOTE_READ);
static_assert(SDR_ACCESS_REMOTE_ATOMIC == IB_ACCESS_REMOTE_ATOMIC);

static __always_inline struct sdr_key *sdr_access_begin(struct sdr_qp *core, u32 value, u64 addr,
							u32 len, u32 access)
{
	struct sdr_key *key = sdr_key_enter(&sdr_vqp_of(core)->keys, value, access);

	/* Only a flush of the whole region has no length, and its address means nothing. */
	if (likely(key) && unlikely(len && !sdr_view_covers(&key->view, addr, len))) {
		sdr_key_leave(key);
		return NULL;
	}
	return key;
}

enum sdr_grant sdr_drv_mem_check(struct sdr_qp *core, u32 value, u64 addr, u32 len, u32 access)
{
	struct sdr_key *key = sdr_access_begin(core, value, addr, len, access);
	bool relaxed;

	if (!key)
		return SDR_DENIED;
	relaxed = key->view.access & IB_ACCESS_RELAXED_ORDERING;
	sdr_key_leave(key);
	return relaxed ? SDR_GRANTED_RELAXED : SDR_GRANTED;
}

bool sdr_drv_mem_read(struct sdr_qp *core, u32 value, u64 addr, u8 *to, u32 len, u32 access)
{
	struct sdr_key *key = sdr_access_begin(core, value, addr, len, access);

	if (!key)
		return false;
	sdr_memory_read(&key->view.memory, sdr_view_offset(&key->view, addr), to, len);
	sdr_key_leave(key);
	return true;
}

bool sdr_drv_mem_write(struct sdr_qp *core, u32 value, u64 addr, const u8 *from, u32 len,
		       u32 access)
{
	struct sdr_key *key = sdr_access_begin(core, value, addr, len, access);
	u64 offset;

	if (!key)
		return false;
	offset = sdr_view_offset(&key->view, addr);
	if (access == SDR_ACCESS_REMOTE_WRITE)
		sdr_memory_write_ascending(&key->view.memory, offset, from, len);
	else
		sdr_memory_write(&key->view.memory, offset, from, len);
	sdr_key_leave(key);
	return true;
}

/* These are the CPU's own atomics, so they are also atomic against the application's. */
bool sdr_drv_mem_atomic(struct sdr_qp *core, u32 value, u64 addr, enum sdr_op op, u64 operand,
			u64 swap, u64 *old)
{
	u32 access = op == SDR_OP_ATOMIC_WRITE ? SDR_ACCESS_REMOTE_WRITE : SDR_ACCESS_REMOTE_ATOMIC;
	u32 len = sizeof(u64);
	struct sdr_key *key;
	atomic64_t *word;
	bool aligned;

	key = sdr_access_begin(core, value, addr, len, access);
	if (!key)
		return false;
	word = sdr_memory_run(&key->view.memory, sdr_view_offset(&key->view, addr), &len);

	/* In a zero-based region, an aligned address can name an unaligned word. */
	aligned = IS_ALIGNED((uintptr_t)word, sizeof(u64));
	if (aligned && op == SDR_OP_CMP_SWAP)
		*old = atomic64_cmpxchg(word, operand, swap);
	else if (aligned && op == SDR_OP_FETCH_ADD)
		*old = atomic64_fetch_add(operand, word);
	else if (aligned)
		*old = atomic64_xchg(word, operand);
	sdr_key_leave(key);
	return aligned;
}

/* No region has the right to a persistent flush, since the device does not offer one. */
bool sdr_drv_mem_flush(struct sdr_qp *core, u32 value, u64 addr, u32 len, u32 flush_flags)
{
	u32 access = 0;

	if (flush_flags & SDR_FLUSH_GLOBAL)
		access |= SDR_ACCESS_FLUSH_GLOBAL;
	if (flush_flags & SDR_FLUSH_PERSISTENT)
		access |= SDR_ACCESS_FLUSH_PERSISTENT;
	if (flush_flags & SDR_FLUSH_WHOLE_REGION)
		len = 0;
	if (!access || sdr_drv_mem_check(core, value, addr, len, access) == SDR_DENIED)
		return false;
	/* Earlier placements are visible to every CPU before the peer hears of the flush. */
	smp_mb();
	return true;
}

bool sdr_drv_mem_invalidate(struct sdr_qp *core, u32 value)
{
	return sdr_key_invalidate(&sdr_vqp_of(core)->keys, value, true);
}
