/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What ACKs say about the way to a peer. All of it is under the flow's lock.
 * Bytes are UDP payload, parity included. Rates are bytes a second.
 */
#ifndef SDR_ESTIMATOR_H
#define SDR_ESTIMATOR_H

#include "lib/share.h"
#include "transport/config.h"

/* A packet whose arrival the peer has timed. */
struct sdr_sample {
	u64 sent_ns;
	u64 rtt_ns;		/* Less the time for which the ACK was held back. */
	u64 transit_ns;		/* The way out, plus the offset between the clocks. It wraps. */
	u64 sent_bytes;		/* By the flow, before this packet. */
	u64 train_ns;		/* When the flow last began to send after a pause. */
	u32 len;
	u32 path;
	bool data;		/* Others may pass a queue, so they time only the round trip. */
	bool ahead;		/* The packet that was sent before it has not arrived. */
};

/* What an ACK or an HO packet told the sender, besides samples. */
struct sdr_delivery {
	u64 now_ns;
	u64 inflight_bytes;	/* Before it. */
	u64 wait_ns;		/* Since the oldest of the packets that it covers was sent. */
	u32 acked_bytes;
	u32 acked_packets;
	u32 marked_packets;	/* With CE, or trimmed. */
};

/* Packets that were sent in a row, and all arrived or were all lost. */
struct sdr_run {
	u64 sent_ns;		/* Of the first. */
	u32 packets;
	bool lost;
};

/* A quarter of a round trip, or the time between two samples if that is longer. */
struct sdr_interval {
	u64 start_ns;
	u64 acked_bytes;
	u64 sent_ns;		/* Of its first sample; 0 if it has none. */
	u64 queue_ns;		/* The least. */
	u64 peak_ns;		/* The most. */
	u64 step_ns;		/* The largest rise from one sample to the next. */
	u64 pushed_back_ns;	/* For how long the host's own queue held the flow up. */
	bool limited;		/* Only its rate kept it from sending more. */

	/* Set when it ends. */
	u64 standing_ns;	/* The least queue of this one and the one before. */
	u32 rounds;		/* Its share of a round trip. */
	bool empty;		/* It saw no queue to speak of. */
	bool base_fell;		/* So the base has had a queue hidden in it. */
};

/* A least delay, which a few early packets do not move. It wraps. */
struct sdr_least {
	u64 ns;
	u32 early;		/* Samples in a row that were far under it. */
};

struct sdr_path_delay {
	u64 rtt_ns;		/* Smoothed; 0 until it is measured. */
	u64 base_ns;
	u64 detour_ns;		/* By how much its route is longer than the shortest. */
	u64 queue_ns;
};

/* The queue on the way out. */
struct sdr_queue {
	u64 raw_ns;		/* The latest delay above the base. */
	u64 ns;			/* The same, less the bias. */
	u64 mean_ns;
	u64 least_ns;		/* In the last interval. */
	u64 high_ns;		/* A fading maximum of that. */
	u64 empty_ns;		/* When an interval was last empty, */
	u64 step_ns;		/* and the largest step since. */
	u64 level_ns;		/* The raw delay has stayed at about this, */
	u64 level_since_ns;	/* since then. */
	u64 peak_rtt_ns;	/* With the base, so that they hold when it moves: the most since */
	u64 full_rtt_ns;	/* the last overflow, and what a full buffer takes. */
};

/* The spacing of one train of packets, as it was sent and as it arrived. */
struct sdr_train {
	struct sdr_sample first;	/* Of the span being measured. Their transit_ns is */
	struct sdr_sample last;		/* the raw queue. */
	u64 acked_bytes;
	u64 rate;		/* At which the latest span left the bottleneck. */
	bool stretched;		/* That was slower than it was sent. */
	bool first_span;
};

struct sdr_fates {
	u32 packets;
	u32 lost;
	u32 runs;		/* Of losses. */
};

struct sdr_losses {
	struct sdr_fates usual;	/* The loss that is not ours. */
	struct sdr_fates rise;	/* Since excess was last 0. */
	u32 excess;		/* Runs beyond the usual, in units of 1 / SDR_ONE. */
	u32 recent;		/* The share lost of about the last half window, */
	u32 marked;		/* and the share marked. */
	u32 run;		/* Packets counted of the present run, */
	u64 run_ns;		/* and when it began. */
};

struct sdr_estimator {
	u64 srtt_ns;
	u64 deviation_ns;
	u64 slowest_rtt_ns;
	u64 ack_wait_ns;	/* The longest from sending to the ACK, but for the queue. */
	u64 flight_bytes;	/* A fading maximum. */
	u64 known_rate;		/* Of an earlier flow on the same route; or 0. */
	bool app_limited;	/* Its last wait was for data, and not for the window. */

	struct sdr_least base;	/* The round trip with no queue either way. */
	u64 settled_ns;		/* The base before its latest small falls. */
	u64 low_ns;		/* The least delay lately, on any path. */
	u32 base_len;		/* Of the packets that the base holds for. */
	u64 probe_queue_ns;	/* What a short probe met, where the packet before it was lost. */
	struct sdr_least back;	/* The ACKs' transit, */
	u64 back_stamp_ns;	/* when the latest came, */
	u64 back_over_ns;	/* how far above that least it was, */
	u64 back_bias_ns;	/* and how far they usually are. */
	u64 jitter_ns;		/* The usual step between two samples. */
	u64 bias_ns;		/* How far jitter alone keeps the delay above the base. */
	struct sdr_path_delay path[SDR_MAX_PATHS];

	struct sdr_interval interval;
	struct sdr_queue queue;
	struct sdr_train train;
	struct sdr_losses losses;
};

/* estimator.c */
void sdr_estimator_init(struct sdr_estimator *est, u64 rtt_ns, u64 now_ns);
/* Each ACK gives its own transit, then its samples, and then the rest. */
void sdr_estimator_add_ack(struct sdr_estimator *est, u64 transit_ns, u64 now_ns);
void sdr_estimator_add_sample(struct sdr_estimator *est, const struct sdr_sample *sample);
void sdr_estimator_add_delivery(struct sdr_estimator *est, const struct sdr_delivery *delivery);
/* If an interval has ended, hands it over and begins the next. Over @small_ns is not empty. */
bool sdr_estimator_take_interval(struct sdr_estimator *est, u64 small_ns, u64 now_ns,
				 struct sdr_interval *done);
/* The buffer was full a moment ago. */
void sdr_estimator_note_overflow(struct sdr_estimator *est);
/* So many round trips have passed without, so a shallow buffer may be a little deeper. */
void sdr_estimator_try_deeper(struct sdr_estimator *est, u32 rounds);
void sdr_estimator_forget_high(struct sdr_estimator *est);
/* Forgets the flight, and all loss but the usual. */
void sdr_estimator_restart(struct sdr_estimator *est);
/* The delay of the last interval has turned out to be no queue. */
void sdr_estimator_rebase(struct sdr_estimator *est, u64 now_ns);

/* Whether both ways have jitter enough to hide a short queue, and the spacing of a train. */
static inline bool sdr_estimator_is_jittery(const struct sdr_estimator *est)
{
	return est->jitter_ns > est->base.ns / 16 && est->bias_ns > est->base.ns / 8;
}

/* The longest queue that the buffer is known to hold. */
static inline u64 sdr_estimator_depth_ns(const struct sdr_estimator *est)
{
	return est->queue.full_rtt_ns > est->base.ns ? est->queue.full_rtt_ns - est->base.ns : 0;
}

/* estimator_loss.c. Runs come in the order in which they were sent. */
/* Moves the recent share, counting all of a long run only if @whole. */
void sdr_losses_add_recent(struct sdr_losses *losses, const struct sdr_run *run, u32 window_packets,
			   bool whole);
void sdr_losses_add_marks(struct sdr_losses *losses, const struct sdr_delivery *delivery,
			  u32 window_packets);
/* Learns a run that cannot have been the flow's doing. It comes before sdr_losses_add(). */
void sdr_losses_add_usual(struct sdr_losses *losses, const struct sdr_run *run);
/* Adds to the excess, of which each arrival pays off @allowed. Only @calm times teach the usual. */
void sdr_losses_add(struct sdr_losses *losses, const struct sdr_run *run, u64 rtt_ns, u32 allowed,
		    bool calm);
u32 sdr_losses_usual_share(const struct sdr_losses *losses);
/* Runs for each arrival, of a loss of at most @most. With @doubt, as many as the count allows. */
u32 sdr_losses_usual_runs(const struct sdr_losses *losses, u32 most, bool doubt);

#endif
