/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The sender's books: what is in flight, what arrived, and what must go again.
 * All of it is under the flow's lock.
 */
#ifndef SDR_LOSS_H
#define SDR_LOSS_H

#include "transport/cc.h"
#include "transport/history.h"

#define SDR_FAILED_GROUPS 32

struct sdr_books {
	struct sdr_history history;
	struct list_head resends;
	struct list_head withheld;	/* Resends that wait for a notice. */
	u64 inflight_bytes;
	u32 report_bytes;		/* Kept packets that no window accounts for. */
	u32 nr_flying;

	u64 sent_bytes;
	u64 train_ns;			/* When sending last began after a pause. */
	u64 last_sent_ns;
	u64 newest_sent_ns;		/* Of the packets that arrived. */
	u64 reorder_ns;			/* How late packets have been seen to come. */
	u64 reorder_fade_ns;
	u64 loss_ns;			/* When the next packet may turn out lost. */
	u64 trim_ns;			/* When the history can next shrink. */
	u64 timeout_txn;		/* Until all before it is queued to be resent; or 0. */
	u64 silent_ns;			/* When the first of the unanswered packets left. */
	u32 backoff;			/* Probe timeouts in a row. */
	u32 probes_due;
	u32 refused_packets;		/* By the host's own queue, since the last ACK. */
	u64 congested_ns;		/* When a trim or a mark was last reported. */

	/* From the newest ACK. */
	u64 peer_free_bytes;
	u32 peer_serial;
	u32 peer_next_dsn;
	u32 peer_ce_packets;
	u32 peer_max_packet;

	u32 failed_groups[SDR_FAILED_GROUPS];	/* Counted lately, plus one. */
};

/* Starts (@sign 1) or stops (-1) counting the packet's data as kept. */
static inline void sdr_books_keep(struct sdr_books *books, const struct sdr_sent *sent, int sign)
{
	if (!(sent->hints & SDR_HINT_DATA))
		books->report_bytes += sign * sent->len;
}

/* The packet's data needs no resend. */
static inline void sdr_books_release(struct sdr_books *books, struct sdr_sent *sent)
{
	if (!sent->buf.data)
		return;
	sdr_drv_buf_put(&sent->buf);
	sent->buf.data = NULL;
	sdr_books_keep(books, sent, -1);
}

/* Takes a packet whose fate is now known out of flight, but for its path's count of bytes. */
static inline void sdr_books_land(struct sdr_books *books, struct sdr_block *block,
				  struct sdr_sent *sent)
{
	block->flying &= ~BIT_ULL(sent->slot);
	list_del(&sent->link);
	books->nr_flying--;
	if (!(sent->flags & SDR_SENT_REBUILT))
		books->inflight_bytes -= sent->len;
}

/* loss.c */
void sdr_books_init(struct sdr_books *books, u64 first_number, u64 peer_free_bytes);
/* Takes the packet out of flight, and queues its data, if any, to be resent. */
void sdr_books_requeue(struct sdr_flow *flow, struct sdr_sent *sent, enum sdr_repair why);
void sdr_books_unqueue(struct sdr_sent *sent);
/* A packet arrived after a later one on its path, or after it was given up. */
void sdr_loss_reordered(struct sdr_flow *flow, const struct sdr_sent *sent, u64 now_ns);
/* Tells the controller of @event, and finds lost packets. */
void sdr_loss_settle(struct sdr_flow *flow, struct sdr_delivery *event);
/* The host's own queue has dropped some of the packets from @first_txn on. */
void sdr_loss_refused(struct sdr_flow *flow, u64 first_txn, u32 packets);
/* The packets from @first_txn to before @end_txn have had all their parity. */
void sdr_loss_guard(struct sdr_flow *flow, u64 first_txn, u64 end_txn, u64 now_ns);
/* How long to wait for an answer, after so many waits in vain. */
u64 sdr_loss_wait_ns(const struct sdr_flow *flow, u32 backoff);
void sdr_loss_run_timers(struct sdr_flow *flow, u64 now_ns);
u64 sdr_loss_deadline_ns(const struct sdr_flow *flow);

/* ack.c */
enum sdr_drop sdr_ack_receive(struct sdr_flow *flow, const u8 *body, u32 len, u64 now_ns);
enum sdr_drop sdr_ho_receive(struct sdr_flow *flow, const u8 *body, u32 len, u64 now_ns);

#endif
