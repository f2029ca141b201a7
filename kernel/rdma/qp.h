/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A connected queue pair, RC or UC, as its driver calls it.
 *
 * The driver embeds struct sdr_qp in memory that it frees only after an RCU grace period. Every
 * function here but init and lock is called between sdr_qp_lock() and an unlock.
 */
#ifndef SDR_QP_H
#define SDR_QP_H

#include "rdma/work.h"
#include "transport/source.h"

enum sdr_qp_state {
	SDR_QP_IDLE,		/* RESET and INIT */
	SDR_QP_CONNECTED,	/* RTR, RTS and SQD */
	SDR_QP_ERROR,
};

enum sdr_coding {
	SDR_CODING_AUTO,
	SDR_CODING_ALWAYS,
	SDR_CODING_NEVER,
};

/* Timers and counts are in their verbs encodings. */
struct sdr_qp_attr {
	u32 access;		/* The SDR_ACCESS_* rights that the peer has. */
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
	u8 min_rnr_timer;
	u8 coding;		/* enum sdr_coding */
	bool sending;		/* New requests may start: the state is RTS. */
};

enum sdr_peer_state {
	SDR_PEER_PRESENT,
	SDR_PEER_DRAINING,	/* It has ended, but what it had completed may still arrive. */
	SDR_PEER_GONE,
};

struct sdr_pairing {
	u64 retry_ns;
	u64 grace_ns;		/* Until then, no request fails because the peer has ended. */
	u32 nonce;
	u32 peer_nonce;
	u8 tries;
	u8 hellos;
	bool paired;
	bool used;		/* A segment has passed, so the nonces are final. */
	u8 peer;		/* enum sdr_peer_state */
};

/* Whether the peer is still there. See watch.c. */
struct sdr_watch {
	u64 look_ns;
	u32 silent_looks;
	u32 waiting_looks;	/* Those of them with a request outstanding. */
	u32 hello_stamp;	/* Of the hello that last paired the QP, shortened. */
	bool heard;
	bool probe_due;
	bool frozen;		/* Nothing that is held lands until the peer is heard again. */
};

/* What the responder lets its peer send. See credit.c. */
struct sdr_credit {
	u64 limit;		/* Of the cost sent, as in the latest report. */
	u64 promised;		/* The highest limit that the peer may still go by. */
	u64 window;		/* How far the limit leads the cost placed. */
	u64 reserved;
	u64 round_ns;		/* When this round ends, */
	u64 round_cost;		/* what had arrived before it, */
	u64 last_round_cost;	/* and what arrived in the one before. */
	u64 look_cost;		/* What had arrived at the last look that found more, */
	u64 idle_ns;		/* and when the QP counts as idle if no more does. */
	u32 serial;		/* Of the latest report. */
	u32 recall_serial;	/* Of the first that recalls. */
	u8 hungry;		/* SDR_SEG_HUNGRY, since the latest report. */
	bool grown;		/* Past what an idle QP may keep. */
	bool recalling;
};

/* Invariant: started lists the incomplete requests before next_msn, in order, along with local
 * ones, which have no number.
 */
struct sdr_requester {
	struct list_head started;
	struct sdr_tree reads;	/* Those of them that expect a response, by number. */
	struct sdr_request *sending;	/* The last of them, while it has bytes to go. */
	u64 next_msn;
	u64 acked_msn;
	u64 barrier_msn;		/* One past the latest atomic or invalidation. */
	u64 sent_cost;
	u64 credit;			/* The sent_cost at which it must stop. */
	u64 admitted_msn;		/* One past the latest SEND known to have its receive. */
	u64 read_lo;			/* Local memory that all reads lie in. */
	u64 read_hi;
	u64 overlap_bytes;		/* Of reads whose responses may have to be held. */
	u64 overlap_reserved;
	u32 report_serial;		/* Of the newest report. */
	u32 nr_reads;
	u32 next_receive;
	u32 mean_length;
	u8 refusal;			/* enum sdr_status of message acked_msn */
	bool reported;
	bool draining;
	bool blocked;			/* Waits for credit. */
	bool halted;			/* A request has failed; it completes in its turn. */
	bool failing;			/* The oldest has, and its error leads the flush. */
	bool abandoned;			/* UC whose peer never paired: requests go nowhere. */
};

struct sdr_responder {
	struct sdr_tree messages;	/* Those that have begun to arrive, by number. */
	u64 msn;			/* The oldest incomplete one, but for passed READs. */
	u64 end_msn;			/* Messages from this one on are discarded. */
	u64 placed_cost;
	u64 held_cost;
	u64 rnr_ns;			/* When the wait for a receive fails; 0 if none waits. */
	u32 receive;			/* How many receives have completed. */
	u8 refusal;			/* enum sdr_status of message end_msn */
	bool began;
};

/* Whether the application answers each message at once. See turns.c. */
struct sdr_turns {
	u64 asked_ns;			/* When an unanswered message completed; or 0. */
	u16 answered;			/* Promptly, in a row. */
	u16 doubt;			/* So many more of those are needed. */
};

struct sdr_qp {
	spinlock_t lock;		/* Everything here, and the driver's side of the queues. */
	struct sdr_host *host;
	struct sdr_source source;
	struct sdr_qp_attr attr;
	struct sdr_pairing pairing;
	struct sdr_requester req;
	struct sdr_responder resp;
	struct sdr_credit credit;
	struct sdr_watch watch;
	struct sdr_turns turns;
	u64 held_cost;			/* Of requests and responses, until it is freed. */
	u64 timer_ns;			/* What the flow was last asked for. */
	u64 resume_ns;			/* When to go on with work that was cut short. */
	u32 qpn;
	u32 peer_qpn;
	u32 writes;			/* That an engine has under way. No error overtakes them, */
	u16 copies;			/* nor the runs that CPUs are copying without the lock. */
	u8 state;			/* enum sdr_qp_state */
	u8 report;			/* enum sdr_urgency of the next report */
	bool reliable;
	bool respond_first;
};

/* For sdr_host_init(). */
extern const struct sdr_upper_ops sdr_rdma_ops;

void sdr_qp_init(struct sdr_qp *qp, struct sdr_host *host, struct sdr_account *account, u32 qpn,
		 bool reliable);
void sdr_qp_lock(struct sdr_qp *qp);
void sdr_qp_unlock(struct sdr_qp *qp);
/* Ends a call that may have given the QP something to send. No other lock may be held. */
void sdr_qp_unlock_and_send(struct sdr_qp *qp);

void sdr_qp_configure(struct sdr_qp *qp, const struct sdr_qp_attr *attr);
/* From idle. Returns 0 or -ENOMEM. */
int sdr_qp_connect(struct sdr_qp *qp, const struct sdr_addr *local, const struct sdr_addr *peer,
		   u8 tclass, u32 peer_qpn);
/* Something was posted to a queue that the core had found empty. */
void sdr_qp_kick(struct sdr_qp *qp);

/* Has the lane's timer do the same, by @when_ns. Unless the core has called the caller, that
 * follows it with sdr_qp_set_timer().
 */
static inline void sdr_qp_resume_at(struct sdr_qp *qp, u64 when_ns)
{
	if (when_ns < qp->resume_ns)
		qp->resume_ns = when_ns;
}

void sdr_qp_set_timer(struct sdr_qp *qp);
/* A write that sdr_drv_mem_start_write() took is in memory. */
void sdr_qp_written(struct sdr_qp *qp, const struct sdr_ticket *ticket);
/* Enters the error state, from any, and flushes both queues. Raises no event. False if part of the
 * flush is left to deferred work, or to another call.
 */
bool sdr_qp_fail(struct sdr_qp *qp);
/* Back to idle, with no completions; needed before the QP is freed. No write may be under way. The
 * caller repeats it until it is true, and unlocks and begins a new quantum in between.
 */
bool sdr_qp_reset(struct sdr_qp *qp);

#endif
