/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the files of the RDMA layer share. Whatever takes a QP runs under its lock. */
#ifndef SDR_RDMA_INTERNAL_H
#define SDR_RDMA_INTERNAL_H

#include "rdma/driver.h"
#include "rdma/qp.h"
#include "rdma/segment.h"
#include "rdma/sgl.h"

/* For the quantum: to work off a segment, a message or a request, besides any copy. */
#define SDR_STEP_COST 300
/* From this payload on, packets that continue a message are placed as a run. */
#define SDR_MIN_RUN_BYTES 1024
/* A shorter piece of a message is not worth its header, so no shorter message is cut. */
#define SDR_MIN_PIECE_BYTES SDR_CUT_BYTES

enum sdr_urgency {
	SDR_REPORT_NONE,
	SDR_REPORT_LAZY,
	SDR_REPORT_URGENT,
};

/* A segment's payload, waiting for its turn. */
struct sdr_held {
	struct list_head link;
	u32 offset;
	u32 len;
	u8 data[];
};

/* A payload on its way into memory. */
struct sdr_piece {
	struct sdr_ticket ticket;
	struct sdr_bytes data;
	u32 offset;		/* In its message. */
	struct sdr_held *held;	/* NULL if the payload is in the packet at hand. */
};

static inline struct sdr_piece sdr_piece_arrived(const struct sdr_segment *seg, u64 msn)
{
	return (struct sdr_piece){ { msn, seg->len, seg->op == SDR_SEG_RESPONSE },
				   seg->payload, seg->offset };
}

static inline struct sdr_piece sdr_piece_held(struct sdr_held *held, u64 msn, bool response)
{
	return (struct sdr_piece){ { msn, held->len, response }, sdr_bytes_at(held->data),
				   held->offset, held };
}

/* A request that has started and not completed. */
struct sdr_request {
	struct list_head link;
	struct sdr_node node;	/* The key is its number. Only a read is in a tree. */
	u64 id;
	u32 tag;
	u32 length;
	u32 done;		/* Bytes sent; for a read, bytes placed. */
	u32 receive;
	u32 barrier;
	u8 op;
	u8 flags;
	u8 status;
	bool answered;
	u8 nr_sge;
	u8 copies;		/* Runs that are being read from its memory. */

	/* Only a read has the rest. */
	struct list_head held;
	u64 after_msn;		/* One past the latest read that it may overlap, or 0. */
	u64 lo;
	u64 hi;
	u32 arrived;
	struct sdr_sge sge[];
};

static inline size_t sdr_request_bytes(u32 nr_sge)
{
	return sizeof(struct sdr_request) + nr_sge * sizeof(struct sdr_sge);
}

/* A message that has begun to arrive. It is complete when placed reaches total. */
struct sdr_message {
	struct sdr_node node;
	struct list_head held;	/* A WRITE's final segment is last. */
	u64 after_msn;		/* Nothing of it lands before the QP has reached this message. */
	u64 addr;
	u64 operand;
	u64 swap;
	u32 key;
	u32 imm;
	u32 total;
	u32 arrived;
	u32 placed;		/* For a READ: bytes of the response sent. */
	u8 op;
	u8 flags;
	u8 early;		/* enum sdr_early */
	bool admitted;		/* It is the oldest, and passed its checks. */
	bool passable;		/* A READ that later messages need not wait for. */
	bool skipped;		/* UC: it is counted, but goes nowhere. */
	bool charged;
};

static inline bool sdr_qp_is_copying(const struct sdr_qp *qp)
{
	return qp->writes || qp->copies;
}

/* qp.c */
/* Ends each piece of work on a QP: asks the flow for what the QP now needs, or flushes it. */
void sdr_qp_settle(struct sdr_qp *qp);
/* The flush is left to sdr_qp_settle(), so that callers can finish what they hold. */
void sdr_qp_enter_error(struct sdr_qp *qp, enum sdr_qp_event event);
int sdr_qp_join(struct sdr_qp *qp, const struct sdr_flow_key *key);

/* Charges the quantum for a step. If it is spent, the QP goes on from its timer. */
static inline bool sdr_qp_may_step(struct sdr_qp *qp)
{
	if (likely(sdr_quantum_step(SDR_STEP_COST)))
		return true;
	sdr_qp_resume_at(qp, sdr_now_ns());
	return false;
}

static inline void sdr_qp_want_report(struct sdr_qp *qp, enum sdr_urgency urgency)
{
	if (qp->report >= urgency)
		return;
	qp->report = urgency;
	sdr_source_want_report(&qp->source, urgency == SDR_REPORT_URGENT);
}

/* end.c */
/* Tells the peer, once, that the QP has ended. Comes before its requests are flushed. */
void sdr_end_tell(struct sdr_qp *qp);
/* The flow has died. */
void sdr_end_lose_peer(struct sdr_qp *qp);
/* Whether a peer that has ended wants this segment taken all the same. */
bool sdr_end_spares(const struct sdr_qp *qp, const struct sdr_segment *seg);

/* credit.c */
/* Sets the limit for a report or a hello. */
void sdr_credit_offer(struct sdr_qp *qp, u64 now_ns);
/* More of an unfinished message is in place. */
void sdr_credit_placed(struct sdr_qp *qp);
/* Takes back what an idle QP does not need. */
void sdr_credit_look(struct sdr_qp *qp, u64 now_ns);
void sdr_credit_probed(struct sdr_qp *qp, const struct sdr_segment *probe);
/* Nothing more will be held. */
void sdr_credit_close(struct sdr_qp *qp);

/* hold.c */
/* Counts what is about to be held. False if the peer has gone past its credit. */
bool sdr_hold_charge(struct sdr_qp *qp, u32 cost);
void sdr_hold_uncharge(struct sdr_qp *qp, u32 cost);
/* Charges for a copy of the payload, and adds it at or before the end of @list. */
bool sdr_hold(struct sdr_qp *qp, struct sdr_rx *rx, struct list_head *list,
	      const struct sdr_segment *seg, bool before_last);
/* A held piece is in place. That of a request frees its credit. */
void sdr_hold_placed(struct sdr_qp *qp, const struct sdr_piece *piece);
/* Returns what it had cost. */
u32 sdr_hold_release(struct sdr_qp *qp, struct sdr_held *held);

/* place.c */
/* These store a piece, the first perhaps through an engine, and count it once it is there. They
 * see to the release of a held one. False, with nothing changed, if the memory refuses it.
 */
bool sdr_place_scattered(struct sdr_qp *qp, const struct sdr_sgl *sgl,
			 const struct sdr_piece *piece, u32 *placed);
bool sdr_place_remote(struct sdr_qp *qp, struct sdr_message *msg, const struct sdr_piece *piece);
/* Counts a piece whose copy went on without the lock, if its message is still there. */
void sdr_place_finish(struct sdr_qp *qp, const struct sdr_ticket *ticket);

/* pair.c */
void sdr_pair_start(struct sdr_qp *qp);
/* Has hellos go on, because work is waiting for them. */
void sdr_pair_insist(struct sdr_qp *qp);
void sdr_pair_remind(struct sdr_qp *qp);
void sdr_pair_retry(struct sdr_qp *qp, u64 now_ns);
enum sdr_drop sdr_pair_hello(struct sdr_host *host, const struct sdr_origin *from, const u8 *body,
			     u32 len);
void sdr_pair_with(struct sdr_qp *qp, u32 peer_nonce);

/* Whether a segment belongs to this connection. */
static inline bool sdr_pair_admit(struct sdr_qp *qp, const struct sdr_segment *seg)
{
	struct sdr_pairing *pairing = &qp->pairing;

	if (seg->nonce != pairing->nonce)
		return false;
	if (unlikely(!pairing->used)) {
		sdr_pair_with(qp, seg->sender_nonce);
		pairing->used = true;
	} else if (seg->sender_nonce != pairing->peer_nonce) {
		return false;
	}
	qp->watch.heard = true;
	return true;
}

/* datagram.c */
enum sdr_drop sdr_datagram_receive(struct sdr_host *host, const struct sdr_origin *from,
				   const u8 *body, u32 len);

/* request.c */
/* Starts the next request, if it may. Returns whether one was done without sending anything. */
bool sdr_request_start(struct sdr_qp *qp);
void sdr_request_fill(struct sdr_qp *qp, struct sdr_fill *fill);
/* The request that was being sent needs no more sending. */
void sdr_request_sent(struct sdr_qp *qp);

/* complete.c */
/* Completes what is done, and starts what can then start. */
void sdr_requester_run(struct sdr_qp *qp);
enum sdr_drop sdr_requester_response(struct sdr_qp *qp, struct sdr_rx *rx, struct sdr_segment *seg);
/* As sdr_responder_claim(), for a response. */
bool sdr_requester_claim(struct sdr_qp *qp, const struct sdr_segment *seg,
			 struct sdr_ticket *ticket, struct sdr_range *range);
enum sdr_drop sdr_requester_report(struct sdr_qp *qp, const struct sdr_segment *seg);
/* The messages before @msn, as on the wire, are complete. False if that cannot be so. */
bool sdr_requester_acknowledge(struct sdr_qp *qp, u32 msn, u32 refusal);
/* Drops some of the started requests; with @flush, completes them, and then the posted ones.
 * Returns whether none is left.
 */
bool sdr_requester_shed(struct sdr_qp *qp, bool flush);

/* turns.c */
/* A message has completed whose sender waits to hear so. Returns how soon to tell it. */
enum sdr_urgency sdr_turns_asked(struct sdr_turns *turns);
/* With a message unanswered, the QP sends a request, which is an @answer, or else a report. */
void sdr_turns_pass(struct sdr_turns *turns, bool answer, u64 now_ns);

/* watch.c */
void sdr_watch_begin(struct sdr_qp *qp);
void sdr_watch_probe(struct sdr_qp *qp);
void sdr_watch_look(struct sdr_qp *qp, u64 now_ns);

/* The QP now depends on its peer: for a request, for the rest of a message, or to return credit. */
static inline void sdr_watch_start(struct sdr_qp *qp)
{
	if (qp->watch.look_ns == SDR_NEVER)
		sdr_watch_begin(qp);
}

/* count.c */
enum sdr_drop sdr_responder_request(struct sdr_qp *qp, struct sdr_rx *rx,
				    const struct sdr_segment *seg);
/* If the ticket->len bytes from @seg on continue a message and may land now: counts them as
 * arrived, fills in the ticket, and opens their @range.
 */
bool sdr_responder_claim(struct sdr_qp *qp, const struct sdr_segment *seg,
			 struct sdr_ticket *ticket, struct sdr_range *range);
/* The oldest message is complete, or a READ that has been passed. */
void sdr_responder_retire(struct sdr_qp *qp, struct sdr_message *msg);
/* Lets later messages pass the oldest, a READ, if there is room to keep it until it is answered. */
bool sdr_responder_pass(struct sdr_qp *qp, struct sdr_message *msg);
/* The first message that is not done fails with @status, and no later one is looked at. */
void sdr_responder_refuse(struct sdr_qp *qp, enum sdr_status status);
/* No message from @msn on is looked at again. */
void sdr_responder_close(struct sdr_qp *qp, u64 msn);
/* Frees some of the messages from end_msn on. Returns whether none is left. */
bool sdr_responder_shed(struct sdr_qp *qp);

/* gate.c */
/* Places a segment on arrival, if the promises of order allow it. */
bool sdr_gate_pass(struct sdr_qp *qp, struct sdr_message *msg, const struct sdr_segment *seg);
/* Opens the range for @len bytes from @seg on, which do not end the message, on the same terms. */
bool sdr_gate_open(struct sdr_qp *qp, struct sdr_message *msg, const struct sdr_segment *seg,
		   u32 len, struct sdr_range *range);
/* Carries out the oldest message, which is short and all in @seg, unless it has to wait or fail. */
bool sdr_gate_pass_whole(struct sdr_qp *qp, const struct sdr_segment *seg);
/* Works off the oldest messages as far as they have arrived. */
void sdr_gate_run(struct sdr_qp *qp);

/* The upcalls of sdr_rdma_ops. */
void sdr_emit_turn(struct sdr_source *source, struct sdr_fill *fill);
void sdr_emit_report(struct sdr_source *source, struct sdr_fill *fill);
void sdr_qp_timer(struct sdr_source *source, struct sdr_flow *flow, u64 now_ns);
void sdr_deliver(struct sdr_rx *rx, struct sdr_host *host, struct sdr_flow *flow,
		 const struct sdr_body *bodies, u32 count);
void sdr_end_hear(struct sdr_host *host, struct sdr_flow *flow, const u8 *words, bool draining);

/* respond.c */
void sdr_respond_fill(struct sdr_qp *qp, struct sdr_fill *fill);

/* The full number of one of the peer's messages, from that on the wire. */
static inline u64 sdr_responder_expand(const struct sdr_qp *qp, u32 msn)
{
	return sdr_seq_expand(msn - qp->pairing.nonce, qp->resp.msn);
}

/* Whether READs that have been passed still wait for their responses. */
static inline bool sdr_responder_is_behind(const struct sdr_qp *qp)
{
	return qp->resp.messages.first && qp->resp.messages.first->key < qp->resp.msn;
}

/* The first message that is not done: all that the peer is told. */
static inline u64 sdr_responder_done_msn(const struct sdr_qp *qp)
{
	const struct sdr_responder *resp = &qp->resp;

	return min(sdr_responder_is_behind(qp) ? resp->messages.first->key : resp->msn,
		   resp->end_msn);
}

static inline struct sdr_message *sdr_responder_at(const struct sdr_qp *qp, struct sdr_node *node)
{
	if (!node || node->key > qp->resp.msn || node->key >= qp->resp.end_msn ||
	    qp->watch.frozen || qp->state != SDR_QP_CONNECTED)
		return NULL;
	return container_of(node, struct sdr_message, node);
}

/* The first message that is not done, if it has begun to arrive. */
static inline struct sdr_message *sdr_responder_first(const struct sdr_qp *qp)
{
	return sdr_responder_at(qp, qp->resp.messages.first);
}

/* The same, but for READs that have been passed. */
static inline struct sdr_message *sdr_responder_oldest(const struct sdr_qp *qp)
{
	if (unlikely(sdr_responder_is_behind(qp)))
		return sdr_responder_at(qp, sdr_tree_find(&qp->resp.messages, qp->resp.msn));
	return sdr_responder_first(qp);
}

static inline bool sdr_respond_pending(const struct sdr_qp *qp)
{
	const struct sdr_message *msg = sdr_responder_first(qp);

	return msg && msg->admitted && sdr_op_is_rd_atomic(msg->op);
}

/* Asks each of the QP's lanes for a turn, if it has something to send. */
static inline void sdr_qp_want_turn(struct sdr_qp *qp)
{
	if (qp->source.queued != qp->source.lanes && qp->pairing.paired &&
	    qp->state == SDR_QP_CONNECTED &&
	    ((qp->req.sending && !qp->req.blocked) || sdr_respond_pending(qp)))
		sdr_source_want_fill(&qp->source);
}

#endif
