/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the congestion controllers remember. Only cc*.c look inside. */
#ifndef SDR_CC_STATE_H
#define SDR_CC_STATE_H

#include <sdr_port.h>

/* Shares and gains are in units of 1 / SDR_CC_ONE. */
#define SDR_CC_SHIFT 16
#define SDR_CC_ONE 65536u

#define SDR_CC_ROUNDS 4

/* A round lasts until something sent after its start is acknowledged. */
struct sdr_cc_round {
	u64 rate;		/* The best delivery sample. */
	u64 flight_bytes;	/* The most in flight. */
	u64 least_rtt_ns;
	u64 step_ns;		/* The largest rise from one round-trip sample to the next. */
	bool app_limited;
};

struct sdr_cc_tally {
	u64 bytes;
	u64 lost_bytes;
};

/* Tells loss that the path has at any rate from loss that the flow causes. */
struct sdr_cc_loss {
	struct sdr_cc_tally calm;	/* While the flow was known not to overload the path. */
	struct sdr_cc_tally rise;	/* Since excess_bytes was last 0. */
	u64 excess_bytes;
	u32 floor;			/* The share that is lost at any rate. */
};

enum sdr_cc_phase {
	SDR_CC_STARTUP,
	SDR_CC_GROW,
	SDR_CC_DIP,
};

struct sdr_cc_model {
	enum sdr_cc_phase phase;
	u64 pipe_bytes;		/* Its share of the path: what it sends in a base round trip. */
	u64 base_rtt_ns;	/* With none of this flow's queue. */
	u64 lift_ns;		/* What jitter adds to that, */
	u64 max_lift_ns;	/* and the most that it could. */
	u64 burst_rate;		/* The pace while the application is the limit. */
	u64 cut_ns;		/* The last decrease. */
	u64 grown_ns;
	u32 age;		/* Rounds of growth since the last decrease, in 1/256. */
	u32 empty_rounds;	/* In a row, with no queue in sight. */
	u32 flat_rounds;	/* In a row, without a better rate than plateau_rate. */
	u64 plateau_rate;
	bool shallow;		/* The bottleneck drops or marks before a queue shows. */
	bool proven;		/* A dip made the loss go away. */
	bool burst_hurt;

	/* Queue */
	u64 above_ns;		/* Since when every sample is over the threshold; or 0. */
	u64 above_rtt_ns;	/* The least of those samples. */
	u64 standing_rtt_ns;	/* The least of those that were sent since. */
	u64 trough_rtt_ns;	/* The least sample since the last decrease. */
	u64 undo_bytes;
	u32 failed_drains;
	bool base_fell;
	bool competing;		/* With a queue that it could not drain. */

	/* Loss */
	struct sdr_cc_loss loss;
	struct sdr_cc_tally dip;
	struct sdr_cc_tally alarm;	/* The losses that began a dip, with those reported late. */
	u64 safe_bytes;		/* The pipe that the bottleneck was last seen to carry. */
	u32 dips;
	bool dip_from_startup;
	bool undone;		/* A dip has been taken back, and the floor learnt anew. */

	/* ECN, in this round */
	u32 packets;
	u32 marks;
};

struct sdr_cc_delay {
	u64 window_bytes;	/* May be less than a packet. */
	u64 floor_bytes;	/* For cuts that only delay asks for. */
	u64 signal_ns;		/* The last mark, trim, or loss behind a queue; or 0. */
	u64 full_rtt_ns;	/* The least round trip of a full packet, */
	u32 full_samples;	/* and how many were timed since any congestion. */
	u32 loss;		/* Moving share of packets lost. */
	u32 empty_rounds;
	bool startup;
	bool queued;		/* The last round was over the target, */
	bool cut;		/* and the window was cut for it. */
};

#endif
