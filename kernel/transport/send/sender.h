/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The sending half of a lane. */
#ifndef SDR_SENDER_H
#define SDR_SENDER_H

#include "transport/send/batch.h"
#include "transport/send/coding.h"
#include "transport/send/path.h"
#include "transport/send/recovery.h"

/* What other CPUs add to: sources with their requests, and receivers with ACKs. The lock is never
 * held across a copy, a sum or an upcall.
 */
struct sdr_sender {
	spinlock_t lock;		/* All below. */
	bool running;			/* Some CPU is the runner. */
	bool wanted;			/* See sdr_lane_want_run(). Also read without the lock. */
	bool sum_failed;
	u32 sums;			/* That an engine has under way, given up or not. */
	enum sdr_limit limit;
	u64 timer_ns;			/* What the driver's timer is set to. */
	u64 report_ns;			/* When the reports are due, if there are any. */
	struct list_head ready;		/* Turns. */
	struct list_head reporting;
	struct sdr_tree timers;
	struct sdr_turn guest;		/* Of a source that has its home elsewhere. */
	struct sdr_recovery recovery;
	struct sdr_paths paths;
	struct sdr_coding_info shown;
	u64 limited_ns[SDR_NR_LIMITS];	/* Up to the runner's last step. */
};

/* What only the runner touches. */
struct sdr_runner {
	u64 pushed_back_ns;		/* Since when the host's own queue is full; or 0. */
	u64 behind_ns;			/* Since when only the CPU holds data up; or 0. */
	u64 retry_ns;			/* After memory ran out, or sealing had to wait. */
	u64 last_step_ns;
	u64 unasked_bytes;		/* Sent since a packet last asked for an ACK. */
	u32 limit_bytes;		/* What the size search was last told of the route. */
	u32 hint_bytes;
	bool sole_source;		/* No other waited when the present turn began. */
	struct sdr_coding_state coding;
	struct sdr_fill fill;
};

/* What a step is going to send. */
struct sdr_agenda {
	u64 now_ns;
	u32 paced_bytes;	/* For parity. */
	u32 quota_bytes;	/* For data: the same, if the window is open. */
	u8 path;
	bool size_probe;
	bool probe;
	bool resends;
	bool sources;
	bool coding;		/* Parity to compute or to send. */
	bool reports;		/* Some wait, */
	bool reports_due;
	bool ack;		/* One goes with the batch or else after it, */
	bool ack_soon;		/* or only if it fits. */
};

/* All of these are for the runner, under the sender's lock. */

/* schedule.c */
/* When the lane next has something to send or to resend. */
u64 sdr_schedule_deadline_ns(struct sdr_lane *lane);
/* Returns whether there is a batch to build. */
bool sdr_schedule_step(struct sdr_lane *lane, struct sdr_agenda *agenda);
/* Notes what keeps the lane from sending more. */
void sdr_schedule_note_limit(struct sdr_lane *lane, u64 now_ns);

/* step.c */
/* Builds and sends one batch. It drops the lock for the work. */
void sdr_send_step(struct sdr_lane *lane, struct sdr_agenda *agenda);

#endif
