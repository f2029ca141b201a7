// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The responder's messages.
 *
 * The flow delivers each segment exactly once, so a message is tracked by counting: it is complete
 * when the bytes placed reach its length. A record exists only from a message's first segment until
 * it completes, and one that is not the oldest counts as held.
 */
#include "rdma/internal.h"

#define MSN_WINDOW BIT(30)
/* These wait only for their turn to be answered. Billing them would cost a tenth of their rate. */
#define UNBILLED_READS 255

static_assert(sizeof(struct sdr_message) + sizeof(struct sdr_held) + 48 <=
	      (SDR_RESERVE_BYTES - SDR_MAX_PACKET) / SDR_MAX_UNITS, "the reserve must suffice");

static void drop_message(struct sdr_qp *qp, struct sdr_message *msg)
{
	if (msg->charged) {
		sdr_hold_uncharge(qp, SDR_MESSAGE_COST);
		qp->resp.held_cost -= SDR_MESSAGE_COST;
	}
	sdr_tree_remove(&qp->resp.messages, &msg->node);
	sdr_rx_release(msg);
}

static void count_complete(struct sdr_qp *qp, u32 flags)
{
	sdr_qp_want_report(qp, flags & SDR_SEG_URGENT && !sdr_responder_is_behind(qp) ?
			       sdr_turns_asked(&qp->turns) : SDR_REPORT_LAZY);
	qp->resp.placed_cost += SDR_MESSAGE_COST;
	qp->resp.rnr_ns = 0;
	qp->resp.msn++;
}

void sdr_responder_retire(struct sdr_qp *qp, struct sdr_message *msg)
{
	const u64 msn = msg->node.key;

	if (likely(msn == qp->resp.msn)) {
		count_complete(qp, msg->flags);
		drop_message(qp, msg);
		return;
	}
	drop_message(qp, msg);
	qp->resp.placed_cost += SDR_MESSAGE_COST;
	/* The next response acknowledges the messages that had passed, but none may follow. */
	sdr_qp_want_report(qp, !sdr_responder_is_behind(qp) && msn + 1 < qp->resp.msn ?
			       SDR_REPORT_URGENT : SDR_REPORT_LAZY);
}

bool sdr_responder_pass(struct sdr_qp *qp, struct sdr_message *msg)
{
	if (!msg->charged) {
		if (!sdr_hold_charge(qp, SDR_MESSAGE_COST))
			return false;
		msg->charged = true;
		qp->resp.held_cost += SDR_MESSAGE_COST;
	}
	qp->resp.msn++;
	return true;
}

bool sdr_responder_shed(struct sdr_qp *qp)
{
	struct sdr_responder *resp = &qp->resp;

	do {
		struct sdr_message *msg = sdr_tree_entry(resp->messages.last, struct sdr_message);
		struct sdr_held *held;

		if (!msg || msg->node.key < resp->end_msn) {
			if (resp->msn >= resp->end_msn)
				sdr_credit_close(qp);
			return true;
		}
		held = list_first_entry_or_null(&msg->held, struct sdr_held, link);
		if (held)
			resp->held_cost -= sdr_hold_release(qp, held);
		else
			drop_message(qp, msg);
	} while (sdr_quantum_step(SDR_STEP_COST));
	return false;
}

void sdr_responder_close(struct sdr_qp *qp, u64 msn)
{
	qp->resp.end_msn = min(qp->resp.end_msn, msn);
	qp->resp.rnr_ns = 0;
}

void sdr_responder_refuse(struct sdr_qp *qp, enum sdr_status status)
{
	qp->resp.refusal = status;
	sdr_responder_close(qp, sdr_responder_done_msn(qp));
	sdr_qp_want_report(qp, SDR_REPORT_URGENT);
}

/* The peer has sent more than its credit allows, and the QP cannot go on without this segment. */
static enum sdr_drop overflow(struct sdr_qp *qp)
{
	sdr_responder_refuse(qp, SDR_REM_OP_ERR);
	sdr_qp_enter_error(qp, SDR_EVENT_FATAL);
	return SDR_DROP_OVER_BUDGET;
}

static struct sdr_message *open_message(struct sdr_qp *qp, struct sdr_rx *rx, u64 msn,
					const struct sdr_segment *seg)
{
	const bool charged = msn != qp->resp.msn;
	const u32 unbilled = sdr_op_is_rd_atomic(seg->op) ? UNBILLED_READS : 0;
	const bool billed = msn - sdr_responder_done_msn(qp) > unbilled;
	struct sdr_message *msg;

	if (charged && !sdr_hold_charge(qp, SDR_MESSAGE_COST))
		return NULL;
	msg = sdr_rx_alloc(rx, billed ? qp->source.account : NULL, sizeof(*msg));
	*msg = (struct sdr_message){
		.after_msn = seg->barrier ? msn + 1 - min_t(u64, seg->barrier, msn + 1) : 0,
		.addr = seg->addr,
		.key = seg->key,
		.imm = seg->imm,
		.total = seg->total,
		.op = seg->op,
		.flags = seg->flags,
		.charged = charged,
	};
	INIT_LIST_HEAD(&msg->held);
	if (sdr_op_is_atomic(seg->op)) {
		struct sdr_wire_atomic wire;

		sdr_bytes_copy(&wire, seg->payload, sizeof(wire));
		msg->operand = be64_to_cpu(wire.operand);
		msg->swap = be64_to_cpu(wire.swap);
	}
	if (charged)
		qp->resp.held_cost += SDR_MESSAGE_COST;
	sdr_watch_start(qp);
	sdr_tree_insert(&qp->resp.messages, &msg->node, msn);
	return msg;
}

static inline bool continues(const struct sdr_message *msg, const struct sdr_segment *seg)
{
	return seg->op == msg->op && seg->total == msg->total && seg->key == msg->key &&
	       seg->addr == msg->addr && seg->len && seg->len <= msg->total - msg->arrived;
}

static bool holds_final(const struct sdr_message *msg)
{
	const struct sdr_held *last;

	if (list_empty(&msg->held))
		return false;
	last = list_last_entry(&msg->held, struct sdr_held, link);
	return last->offset + last->len == msg->total;
}

bool sdr_responder_claim(struct sdr_qp *qp, const struct sdr_segment *seg,
			 struct sdr_ticket *ticket, struct sdr_range *range)
{
	struct sdr_responder *resp = &qp->resp;
	struct sdr_message *msg;

	ticket->msn = sdr_responder_expand(qp, seg->msn);
	msg = sdr_tree_entry(sdr_tree_find(&resp->messages, ticket->msn), struct sdr_message);
	if (!msg || ticket->msn >= resp->end_msn || !continues(msg, seg) ||
	    ticket->len > msg->total - msg->arrived ||
	    !sdr_gate_open(qp, msg, seg, ticket->len, range))
		return false;
	msg->arrived += ticket->len;
	resp->placed_cost += ticket->len / seg->len * (seg->len + SDR_SEGMENT_COST);
	return true;
}

enum sdr_drop sdr_responder_request(struct sdr_qp *qp, struct sdr_rx *rx,
				    const struct sdr_segment *seg)
{
	struct sdr_responder *resp = &qp->resp;
	const u64 msn = sdr_responder_expand(qp, seg->msn);
	const u32 cost = seg->len + SDR_SEGMENT_COST;
	struct sdr_message *msg;

	if (resp->refusal)
		return SDR_DROP_QP_STATE;
	if (msn - resp->msn >= MSN_WINDOW || (!qp->reliable && !sdr_op_has_data(seg->op)))
		return SDR_DROP_BAD_SEGMENT;
	if (!resp->began) {
		resp->began = true;
		sdr_drv_qp_event(qp, SDR_EVENT_FIRST_REQUEST);
	}
	msg = sdr_tree_entry(sdr_tree_find(&resp->messages, msn), struct sdr_message);
	if (msg && !(sdr_op_has_data(msg->op) && continues(msg, seg)))
		return SDR_DROP_BAD_SEGMENT;
	if (!msg && msn == resp->msn && seg->len == seg->total && sdr_gate_pass_whole(qp, seg)) {
		resp->placed_cost += cost;
		count_complete(qp, seg->flags);
		if (resp->messages.first)
			sdr_gate_run(qp);
		return SDR_DROP_NONE;
	}
	if (!msg)
		msg = open_message(qp, rx, msn, seg);
	if (!msg)
		return overflow(qp);
	msg->flags |= seg->flags & SDR_SEG_URGENT;
	msg->arrived += seg->len;

	if (!sdr_op_has_data(seg->op) || !seg->len) {
		resp->placed_cost += cost;
	} else if (sdr_gate_pass(qp, msg, seg)) {
		resp->placed_cost += cost;
		/* While a message lands as it arrives, nothing changes but counts. */
		if (list_empty(&msg->held) && msg->arrived < msg->total && !resp->rnr_ns &&
		    (msg->placed > seg->len || !qp->credit.hungry)) {
			sdr_credit_placed(qp);
			return SDR_DROP_NONE;
		}
	} else if (sdr_hold(qp, rx, &msg->held, seg, holds_final(msg))) {
		resp->held_cost += cost;
	} else {
		return overflow(qp);
	}
	sdr_qp_want_report(qp, SDR_REPORT_LAZY);
	if (msn == resp->msn)
		sdr_gate_run(qp);
	return SDR_DROP_NONE;
}
