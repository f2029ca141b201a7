// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Responses to READs and atomics.
 *
 * Each stays the oldest message until its last byte is in a packet. So it sees all that came
 * before it and nothing ordered after it, reads its memory once in address order, and needs no
 * buffer: the flow's window paces it. Only a READ of a relaxed region is passed; see gate.c.
 */
#include "rdma/emit.h"

static bool carry_out(struct sdr_qp *qp, const struct sdr_message *msg, u8 *to, u32 len)
{
	__be64 wire;
	u64 old;

	if (msg->op == SDR_OP_READ)
		return !len || sdr_drv_mem_read(qp, msg->key, msg->addr + msg->placed, to, len,
						SDR_ACCESS_REMOTE_READ);
	if (!sdr_drv_mem_atomic(qp, msg->key, msg->addr, msg->op, msg->operand, msg->swap, &old))
		return false;
	wire = cpu_to_be64(old);
	memcpy(to, &wire, sizeof(wire));
	return true;
}

/* Sends one segment or one run of the oldest message's response. */
static bool respond(struct sdr_qp *qp, struct sdr_message *msg, struct sdr_fill *fill)
{
	const u64 behind = qp->resp.messages.last->key - msg->node.key;
	const u32 left = msg->total - msg->placed;
	const u64 backlog_bytes = behind * msg->total + left;
	const u32 hints = sdr_emit_message_hints(qp, msg->total) |
			  sdr_emit_backlog_hint(sdr_fill_outlook(fill), backlog_bytes);
	struct sdr_segment seg = {
		.op = SDR_SEG_RESPONSE,
		.msn = msg->node.key + qp->pairing.nonce,
		.offset = msg->placed,
		.total = msg->total,
	};
	const struct sdr_sge from = { msg->addr + msg->placed, left, msg->key };
	struct sdr_emit_run run;
	u8 *payload;

	sdr_emit_address(qp, &seg);
	/* The lock stays held, so that memory is read in order. */
	if (hints & SDR_HINT_LARGE && seg.offset &&
	    sdr_emit_reserve_run(qp, fill, from, SDR_ACCESS_REMOTE_READ, backlog_bytes, U64_MAX,
				 hints, &run)) {
		sdr_emit_commit_run(fill, &run, &seg, hints);
		msg->placed += run.count * run.piece_bytes;
		return sdr_fill_has_room(fill);
	}
	payload = sdr_emit_reserve(fill, 0, left, hints, &seg.len);
	if (!payload)
		return false;
	if (!carry_out(qp, msg, payload, seg.len)) {
		sdr_responder_refuse(qp, SDR_REM_ACCESS_ERR);
		sdr_qp_enter_error(qp, SDR_EVENT_ACCESS_ERROR);
		return false;
	}
	sdr_emit_commit(qp, fill, payload, &seg, hints | (seg.len == left ? SDR_HINT_END : 0));
	msg->placed += seg.len;
	if (msg->placed == msg->total) {
		sdr_responder_retire(qp, msg);
		sdr_gate_run(qp);
	}
	return true;
}

void sdr_respond_fill(struct sdr_qp *qp, struct sdr_fill *fill)
{
	while (sdr_respond_pending(qp) && respond(qp, sdr_responder_first(qp), fill))
		;
}
