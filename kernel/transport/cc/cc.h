/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Congestion control: the estimator's facts go in, and a pace and a window come out.
 * All of it is under the flow's lock.
 */
#ifndef SDR_CC_H
#define SDR_CC_H

#include "transport/cc/estimator.h"

/* What a run of packets says about the path's own loss. */
enum sdr_verdict {
	SDR_VERDICT_FAIR,	/* It met no congestion. */
	SDR_VERDICT_DOUBTFUL,
	SDR_VERDICT_CONGESTED,	/* Nor are the last few runs to be trusted. */
};

enum sdr_cc_state {
	SDR_CC_STARTUP,
	SDR_CC_GROW,
	SDR_CC_DRAIN,
	SDR_CC_COMPETE,
	SDR_CC_CHECK,
};

/* What has last refused the flow's packets. */
enum sdr_cc_bound {
	SDR_CC_UNBOUND,
	SDR_CC_BUFFER,
	SDR_CC_POLICER,
};

struct sdr_cc {
	u64 pacing_rate;	/* Never 0. */
	u64 window_bytes;	/* A packet may go while less than this is in flight. */
	u64 ack_bytes;		/* Ask for an ACK after so many. */
	u32 batch_bytes;	/* What may leave at once. */

	/* The rest is private. */
	u32 packet_bytes;
	const struct sdr_config *config;
	struct sdr_estimator *est;

	enum sdr_cc_state state;
	enum sdr_cc_bound bound;
	u64 rate;
	u64 threshold_ns;	/* A longer queue is drained. */
	u64 cut_ns;		/* Packets from before the last cut say nothing new. */
	u64 uncut_rate;		/* Before the last cut. */
	u64 queued_rate;	/* Before the cuts for this queue. */
	u64 lossy_rate;		/* Before the cuts for this loss; 0 if there is none. */
	u64 peak_rate;		/* At the last loss in COMPETE. */
	u64 level_rate;		/* The most since the queue came to this level; or 0. */
	u64 level_ns;
	u64 queued_ns;		/* When the queue was last over the threshold. */
	u64 start_queue_ns;	/* That ended the start, while it may yet prove to be jitter. */
	u64 check_ns;		/* When the last check began. */
	u32 cuts;		/* For this queue. */
	/* What arrived behind the start's queue, and in what time; until that queue has drained. */
	u64 start_bytes;
	u64 start_span_ns;
	bool start_drains;
	u64 boost;		/* Multiplies growth. */
	bool cut_for_loss;
	bool silent;
};

void sdr_cc_init(struct sdr_cc *cc, const struct sdr_config *config, struct sdr_estimator *est,
		 u32 packet_bytes);
void sdr_cc_update(struct sdr_cc *cc, const struct sdr_delivery *delivery);
/* Takes the fate of the next packets, in the order in which they were sent. */
enum sdr_verdict sdr_cc_judge(struct sdr_cc *cc, const struct sdr_run *run, u64 now_ns);
/* The cuts so far were for something other than congestion. */
void sdr_cc_restart(struct sdr_cc *cc, u64 now_ns);
/* Tail probes went unanswered too. */
void sdr_cc_timeout(struct sdr_cc *cc, u64 now_ns);
/* Returns whether the pace or the window may have changed. */
bool sdr_cc_set_packet_bytes(struct sdr_cc *cc, u32 packet_bytes, u64 now_ns);

/* The flow's share of the bottleneck. */
u64 sdr_cc_rate(const struct sdr_cc *cc);
/* Whether loss is heavy, and a lower rate will not mend it. */
bool sdr_cc_is_hopeless(const struct sdr_cc *cc);
const char *sdr_cc_name(const struct sdr_cc *cc);

/* Whether the flow has yet to meet a limit. */
static inline bool sdr_cc_is_starting(const struct sdr_cc *cc)
{
	return cc->state == SDR_CC_STARTUP;
}

static inline bool sdr_cc_has_overflowed(const struct sdr_cc *cc)
{
	return cc->bound == SDR_CC_BUFFER;
}

#endif
