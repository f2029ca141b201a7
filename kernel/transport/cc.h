/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Congestion control: events go in, a window and a pacing rate come out.
 * Called under the flow's lock. Bytes are UDP payload, parity included; rates are bytes a second.
 */
#ifndef SDR_CC_H
#define SDR_CC_H

#include "transport/cc_state.h"
#include "transport/config.h"

/* What an ACK, an HO packet or the loss timer taught the sender. */
struct sdr_cc_event {
	u64 now_ns;
	u64 inflight_bytes;	/* After this event. */
	u64 srtt_ns;
	u64 return_queue_ns;	/* The part of rtt_ns that the ACK spent in queues. */
	u64 mean_return_queue_ns;
	u64 rtt_ns;		/* The least sample in this ACK, less the ACK's delay; or 0. */
	u64 delivered_bytes;	/* Since the flow began. */
	u32 acked_bytes;
	u32 acked_packets;
	u32 lost_bytes;		/* Before repair by parity, and without trims. */
	u32 trimmed_bytes;
	u32 ce_packets;

	/* The flight of the newest packet that this ACK covers. Valid if interval_ns is not 0. */
	u64 prior_delivered_bytes;	/* delivered_bytes when it was sent. */
	u64 interval_ns;		/* The longer of the times to send and to acknowledge. */
	u64 sent_ns;
	bool app_limited;
};

struct sdr_cc {
	u64 window_bytes;	/* A packet may go while less than this is in flight. */
	u64 pacing_rate;		/* Never 0. */
	u64 bottleneck_rate;
	u64 min_rtt_ns;
	u64 answered_ns;	/* It needs no news of lost packets that were sent before this. */
	bool congested;		/* Losses are the flow's own doing, so parity cannot help. */
	const char *name;

	/* The rest is private. */
	const struct sdr_config *config;
	const struct sdr_cc_ops *ops;
	u32 packet_bytes;
	bool silent;		/* Nothing was acknowledged since a timeout. */
	u64 srtt_ns;
	u64 last_rtt_ns;
	u64 own_srtt_ns;	/* The same two without the queues on the way back. */
	u64 own_rtt_ns;
	u64 sample_rate;		/* The latest delivery rate. */
	u64 next_min_rtt_ns;	/* The least sample since min_rtt_epoch_ns. */
	u64 min_rtt_epoch_ns;
	u64 round_start_ns;
	u64 nr_rounds;
	struct sdr_cc_round rounds[SDR_CC_ROUNDS];	/* The present one first. */
	union {
		struct sdr_cc_model model;
		struct sdr_cc_delay delay;
	};
};

void sdr_cc_init(struct sdr_cc *cc, const struct sdr_config *config, u32 packet_bytes,
		 u64 rtt_ns, u64 now_ns);
void sdr_cc_update(struct sdr_cc *cc, const struct sdr_cc_event *event);
/* The flow sends again after nothing was in flight. */
void sdr_cc_restart(struct sdr_cc *cc, u64 now_ns);
/* Tail probes went unanswered too. */
void sdr_cc_timeout(struct sdr_cc *cc, u64 now_ns);
/* Past samples may be false, and @rtt_ns is a usual one. Returns whether the minimum gave way. */
bool sdr_cc_doubt_rtt(struct sdr_cc *cc, u64 rtt_ns, u64 now_ns);
void sdr_cc_set_packet_bytes(struct sdr_cc *cc, u32 packet_bytes);

#endif
