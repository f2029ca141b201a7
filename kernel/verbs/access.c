// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The core's access to registered memory. */

#include "offload/engine.h"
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
	/* A kernel consumer lends memory to one request, until its key is invalidated. */
	relaxed = key->view.access & IB_ACCESS_RELAXED_ORDERING ||
		  (access == SDR_ACCESS_REMOTE_READ && key->kind == SDR_KEY_FAST_REGION);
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

bool sdr_drv_mem_write(struct sdr_qp *core, u32 value, u64 addr, struct sdr_bytes from, u32 len,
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

bool sdr_drv_range_open(struct sdr_qp *core, const struct sdr_sge *where, u32 access,
			u32 piece_bytes, struct sdr_range *range)
{
	struct sdr_key *key;

	if (access & SDR_ACCESS_LOCAL_WRITE && sdr_vqp_of(core)->user &&
	    sdr_engine_wants(SDR_JOB_COPY, piece_bytes))
		return false;
	key = sdr_access_begin(core, where->key, where->addr, where->length, access);
	if (!key)
		return false;
	range->region = key;
	range->offset = sdr_view_offset(&key->view, where->addr);
	range->access = access;
	return true;
}

/* How many of the next @count pieces of @len bytes lie whole at *@at. */
static u32 sdr_range_stretch(const struct sdr_memory *memory, u64 offset, u32 len, u32 count,
			     u8 **at)
{
	u32 run = count * len;

	*at = sdr_memory_run(memory, offset, &run);
	return run / len;
}

void sdr_drv_range_read(struct sdr_range *range, const struct sdr_frame *to, u32 count)
{
	const struct sdr_memory *memory = &((struct sdr_key *)range->region)->view.memory;
	const u32 skip = SDR_HDR_BYTES + SDR_UNIT_HDR_BYTES, len = to->len - skip;
	const struct sdr_frame *end = to + count;
	u8 *from;

	while (to < end) {
		count = sdr_range_stretch(memory, range->offset, len, end - to, &from);
		range->offset += count * len;
		for (; count; count--, from += len)
			sdr_copy(to++->buf.data + skip, from, len);
		if (to == end)
			break;
		sdr_memory_read(memory, range->offset, to++->buf.data + skip, len);
		range->offset += len;
	}
}

static noinline void sdr_range_write_one(struct sdr_range *range, const struct sdr_body *from)
{
	const struct sdr_memory *memory = &((struct sdr_key *)range->region)->view.memory;
	const u32 len = from->len - SDR_UNIT_HDR_BYTES;
	struct sdr_bytes bytes = from->bytes;

	sdr_bytes_take(&bytes, SDR_UNIT_HDR_BYTES);
	if (range->access == SDR_ACCESS_REMOTE_WRITE)
		sdr_memory_write_ascending(memory, range->offset, bytes, len);
	else
		sdr_memory_write(memory, range->offset, bytes, len);
	range->offset += len;
}

void sdr_drv_range_write(struct sdr_range *range, const struct sdr_body *from, u32 count)
{
	const struct sdr_memory *memory = &((struct sdr_key *)range->region)->view.memory;
	const u32 len = from->len - SDR_UNIT_HDR_BYTES;
	const struct sdr_body *end = from + count;
	u8 *to;

	while (from < end) {
		if (range->access != SDR_ACCESS_REMOTE_WRITE && !from->bytes.frag) {
			const struct sdr_body *first = from;

			count = sdr_range_stretch(memory, range->offset, len, end - from, &to);
			for (; count && !from->bytes.frag; count--, to += len)
				sdr_copy(to, from++->bytes.data + SDR_UNIT_HDR_BYTES, len);
			range->offset += (from - first) * len;
		}
		if (from < end)
			sdr_range_write_one(range, from++);
	}
}

void sdr_drv_range_close(struct sdr_range *range)
{
	sdr_key_leave(range->region);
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
