/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A lane's sent packets: what is in flight, what arrived, and what must go again.
 * All of it is under the sender's lock.
 */
#ifndef SDR_RECOVERY_H
#define SDR_RECOVERY_H

#include "transport/flow/congestion.h"
#include "transport/send/history.h"

#define SDR_FAILED_GROUPS 32
/* Covers the time that a busy host takes to answer. */
#define SDR_MIN_SLACK_NS (200 * NSEC_PER_USEC)

struct sdr_recovery {
	struct sdr_history history;
	struct list_head resends;
	struct list_head withheld;	/* Resends that wait for a notice, */
	u64 withheld_marks;		/* and the marks that they wait for. */
	u64 inflight_bytes;
	u32 report_bytes;		/* Kept packets that no window accounts for. */
	u32 nr_flying;
	u64 last_sent_ns;		/* Also read without the lock. */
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

	/* From the newest ACK. */
	u32 peer_serial;
	u32 peer_next_dsn;		/* Also read without the lock. */
	u32 peer_ce_packets;

	struct sdr_sent_totals totals;
	u32 failed_groups[SDR_FAILED_GROUPS];	/* Counted lately, plus one. */
	struct sdr_feedback feedback;		/* Of the ACK at hand. */
};

/* How long to wait for an answer, after so many waits in vain. */
static inline u64 sdr_probe_timeout_ns(u64 patience_ns, u32 backoff)
{
	const u64 wait_ns = patience_ns + SDR_MIN_SLACK_NS;

	if (likely(!backoff))
		return wait_ns;
	return max(min_t(u64, wait_ns << min(backoff, 16u), NSEC_PER_SEC), wait_ns);
}

/* The record gives up its reference to the packet's data, which the caller now has. */
static inline struct sdr_buf sdr_recovery_take_data(struct sdr_recovery *rec, struct sdr_sent *sent)
{
	const struct sdr_buf buf = sent->buf;

	sent->buf.data = NULL;
	if (!(sent->hints & SDR_HINT_DATA))
		rec->report_bytes -= sent->len;
	return buf;
}

/* recovery.c */
void sdr_recovery_init(struct sdr_recovery *rec, u64 first_number);
/* Puts a sealed batch in flight, for the lane and for its flow. */
void sdr_recovery_add_batch(struct sdr_lane *lane, const struct sdr_fill *fill,
			    struct sdr_departure *departure);
/* The packet's data needs no resend. */
void sdr_recovery_release(struct sdr_recovery *rec, struct sdr_sent *sent);
/* Takes the packet out of flight, and queues its data, if any, to be resent. */
void sdr_recovery_requeue(struct sdr_lane *lane, struct sdr_sent *sent, enum sdr_repair why);
void sdr_recovery_unqueue(struct sdr_sent *sent);
/* Queues the withheld resends again, if a notice that they wait for has been answered. */
void sdr_recovery_release_withheld(struct sdr_lane *lane);

/* loss.c */
/* A packet arrived after a later one on its path, or after it was given up. */
void sdr_loss_reordered(struct sdr_lane *lane, const struct sdr_sent *sent, u64 now_ns);
/* Finds lost packets, and tells the flow of those whose fate is known. */
void sdr_loss_detect(struct sdr_lane *lane, u64 now_ns);
/* The host's own queue has dropped some of the packets from @first_txn on. */
void sdr_loss_refused(struct sdr_recovery *rec, u64 first_txn, u32 packets);
/* The packets from @first_txn to before @end_txn have had all their parity. */
void sdr_loss_parity_sent(struct sdr_recovery *rec, u64 first_txn, u64 end_txn, u64 now_ns);
void sdr_loss_run_timers(struct sdr_lane *lane, u64 now_ns);
u64 sdr_loss_deadline_ns(const struct sdr_lane *lane);

/* ack.c */
enum sdr_drop sdr_ack_receive(struct sdr_lane *lane, const u8 *body, u32 len, u64 now_ns);
enum sdr_drop sdr_ho_receive(struct sdr_lane *lane, const u8 *body, u32 len, u64 now_ns);

#endif
