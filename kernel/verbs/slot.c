// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "verbs/slot.h"

static_assert(sizeof(struct sdr_sge) == sizeof(struct sdr_abi_sge), "lists are copied");
static_assert(offsetof(struct sdr_sge, length) == offsetof(struct sdr_abi_sge, length),
	      "lists are copied");
static_assert(offsetof(struct sdr_sge, key) == offsetof(struct sdr_abi_sge, lkey),
	      "lists are copied");
static_assert(SDR_ABI_MAX_SGE == SDR_MAX_SGE, "lists are copied");

static const struct sdr_opcode {
	u8 op;		/* enum sdr_op */
	u8 flags;	/* SDR_WR_* */
} sdr_opcodes[] = {
	[SDR_WQE_WRITE] = { SDR_OP_WRITE, 0 },
	[SDR_WQE_WRITE_IMM] = { SDR_OP_WRITE, SDR_WR_IMM },
	[SDR_WQE_SEND] = { SDR_OP_SEND, 0 },
	[SDR_WQE_SEND_IMM] = { SDR_OP_SEND, SDR_WR_IMM },
	[SDR_WQE_SEND_INV] = { SDR_OP_SEND, SDR_WR_INVALIDATE },
	[SDR_WQE_READ] = { SDR_OP_READ, 0 },
	[SDR_WQE_CMP_SWAP] = { SDR_OP_CMP_SWAP, 0 },
	[SDR_WQE_FETCH_ADD] = { SDR_OP_FETCH_ADD, 0 },
	[SDR_WQE_ATOMIC_WRITE] = { SDR_OP_ATOMIC_WRITE, 0 },
	[SDR_WQE_FLUSH] = { SDR_OP_FLUSH, 0 },
	[SDR_WQE_LOCAL_INV] = { SDR_OP_LOCAL_INV, 0 },
	[SDR_WQE_BIND_MW] = { SDR_OP_LOCAL, 0 },
	[SDR_WQE_REG_MR] = { SDR_OP_LOCAL, 0 },
};

static enum sdr_status sdr_sgl_load(struct sdr_sgl *sgl, const void *sge, u32 count)
{
	const struct sdr_sge *list = sge;
	u64 length = 0;
	u32 i;

	for (i = 0; i < count; i++)
		length += list[i].length;
	if (unlikely(length > SDR_MAX_MESSAGE)) {
		*sgl = (struct sdr_sgl){};
		return SDR_LOC_LEN_ERR;
	}
	*sgl = (struct sdr_sgl){ .sge = list, .count = count, .length = length };
	return SDR_OK;
}

static enum sdr_status sdr_sq_load_data(struct sdr_send_reader *reader, u32 max_sge,
					const struct sdr_send_wqe *slot)
{
	const struct sdr_abi_sge *from = (const void *)(slot + 1);
	struct sdr_send_wqe *copy = reader->copy;
	struct sdr_abi_sge *to = (void *)(copy + 1);
	struct sdr_wqe *wqe = &reader->wqe;
	u32 i;

	if ((copy->flags & SDR_WQE_INLINE) && (wqe->op == SDR_OP_SEND || wqe->op == SDR_OP_WRITE)) {
		if (copy->length > reader->max_inline)
			return SDR_LOC_LEN_ERR;
		memcpy(to, from, copy->length);
		wqe->inline_data = (const u8 *)to;
		wqe->sgl.length = copy->length;
		return SDR_OK;
	}

	if (copy->num_sge > max_sge || (copy->flags & SDR_WQE_INLINE))
		return SDR_LOC_QP_OP_ERR;
	for (i = 0; i < copy->num_sge; i++)
		to[i] = from[i];
	barrier(); /* Keeps the compiler from reading the ring again in place of the copy. */
	return sdr_sgl_load(&wqe->sgl, to, copy->num_sge);
}

static enum sdr_status sdr_sq_load_flush(struct sdr_wqe *wqe, const struct sdr_send_wqe *copy)
{
	/* Placement types have the values of SDR_FLUSH_*; the levels are range and region. */
	if (!copy->flush.type || copy->flush.type & ~(SDR_FLUSH_GLOBAL | SDR_FLUSH_PERSISTENT) ||
	    copy->flush.level > 1)
		return SDR_LOC_QP_OP_ERR;
	wqe->imm = copy->flush.type | (copy->flush.level ? SDR_FLUSH_WHOLE_REGION : 0);
	if (copy->flush.level)
		return SDR_OK;
	if (copy->length > SDR_MAX_MESSAGE)
		return SDR_LOC_LEN_ERR;
	wqe->sgl.length = copy->length;
	return SDR_OK;
}

static enum sdr_status sdr_sq_load(struct sdr_send_reader *reader, u32 max_sge,
				   const struct sdr_send_wqe *slot)
{
	struct sdr_send_wqe *copy = reader->copy;
	struct sdr_wqe *wqe = &reader->wqe;
	const struct sdr_opcode *opcode;
	enum sdr_status status;

	*copy = *slot;
	barrier(); /* Keeps the compiler from reading the ring again in place of the copy. */

	wqe->id = copy->wr_id;
	wqe->sgl = (struct sdr_sgl){};
	wqe->inline_data = NULL;
	wqe->remote_addr = copy->rdma.addr;
	wqe->rkey = copy->rkey;
	wqe->imm = 0;
	wqe->operand = copy->rdma.operand;
	wqe->swap = copy->rdma.swap;
	if (unlikely(copy->opcode >= ARRAY_SIZE(sdr_opcodes) ||
		     !(reader->opcodes & BIT(copy->opcode)))) {
		wqe->op = SDR_OP_SEND;
		wqe->flags = 0;
		wqe->tag = SDR_WQE_SEND;
		return SDR_LOC_QP_OP_ERR;
	}

	opcode = &sdr_opcodes[copy->opcode];
	wqe->op = opcode->op;
	wqe->tag = copy->opcode;
	wqe->flags = opcode->flags;
	if (copy->flags & SDR_WQE_FENCE)
		wqe->flags |= SDR_WR_FENCE;
	if (copy->flags & SDR_WQE_SIGNALED || reader->signal_all)
		wqe->flags |= SDR_WR_SIGNALED;

	switch (wqe->op) {
	case SDR_OP_SEND:
	case SDR_OP_WRITE:
		if (copy->flags & SDR_WQE_SOLICITED)
			wqe->flags |= SDR_WR_SOLICITED;
		if (opcode->flags & SDR_WR_IMM)
			wqe->imm = be32_to_cpu(copy->imm_data);
		else if (opcode->flags & SDR_WR_INVALIDATE)
			wqe->imm = copy->invalidate_rkey;
		return sdr_sq_load_data(reader, max_sge, slot);
	case SDR_OP_READ:
		return sdr_sq_load_data(reader, max_sge, slot);
	case SDR_OP_CMP_SWAP:
	case SDR_OP_FETCH_ADD:
		status = sdr_sq_load_data(reader, max_sge, slot);
		return status || wqe->sgl.length == sizeof(u64) ? status : SDR_LOC_LEN_ERR;
	case SDR_OP_ATOMIC_WRITE:
		wqe->sgl.length = sizeof(u64);
		return SDR_OK;
	case SDR_OP_FLUSH:
		return sdr_sq_load_flush(wqe, copy);
	default:
		return SDR_OK;
	}
}

size_t sdr_slot_plan_sends(struct sdr_send_reader *reader, struct sdr_ring *ring, u32 entries,
			   u32 max_sge, u32 max_inline)
{
	const u32 least = max_t(u32, max_sge * sizeof(struct sdr_abi_sge), max(max_inline, 1U));
	const u32 slot_bytes = round_up(sizeof(struct sdr_send_wqe) + least, 64);
	const u32 data_bytes = slot_bytes - sizeof(struct sdr_send_wqe);
	const size_t bytes = sdr_ring_plan(ring, entries, slot_bytes);

	ring->max_sge = min_t(u32, data_bytes / sizeof(struct sdr_abi_sge), SDR_MAX_SGE);
	reader->max_inline = min_t(u32, data_bytes, SDR_ABI_MAX_INLINE);
	return bytes;
}

void sdr_slot_read_send(struct sdr_send_reader *reader, const struct sdr_ring *ring, u32 index)
{
	reader->wqe.status = sdr_sq_load(reader, ring->max_sge, sdr_ring_slot(ring, index));
}

void sdr_slot_read_receive(struct sdr_rqe *rqe, struct sdr_recv_wqe *copy,
			   const struct sdr_ring *ring, u32 index)
{
	const struct sdr_recv_wqe *slot = sdr_ring_slot(ring, index);
	const struct sdr_abi_sge *from = (const void *)(slot + 1);
	struct sdr_abi_sge *to = (void *)(copy + 1);
	u32 i, count = READ_ONCE(slot->num_sge);

	copy->wr_id = READ_ONCE(slot->wr_id);
	if (unlikely(count > ring->max_sge)) {
		*rqe = (struct sdr_rqe){ .status = SDR_LOC_QP_OP_ERR };
		return;
	}
	for (i = 0; i < count; i++)
		to[i] = from[i];
	barrier(); /* Keeps the compiler from reading the ring again in place of the copy. */
	rqe->status = sdr_sgl_load(&rqe->sgl, to, count);
}
