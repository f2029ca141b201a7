/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the files of congestion control share. w is the window in packets. */
#ifndef SDR_CC_PRIVATE_H
#define SDR_CC_PRIVATE_H

#include "transport/cc/cc.h"

/* From this w, a flow can measure its own share. */
#define LARGE_PACKETS 32
/* A delay that stays flat for so many round trips, whatever the rate, is the path's own. */
#define FLAT_ROUNDS 8
/* Of the base: the threshold of a start. It is low, since each round trip doubles the queue. */
#define STARTUP_QUEUE SDR_PERCENT(3)
/* A batch lasts no longer than this. */
#define BATCH_NS (500 * NSEC_PER_USEC)

/* cc.c */
bool sdr_cc_is_fabric(const struct sdr_cc *cc);
/* Of a setting, which counts whole frames. */
u64 sdr_cc_payload_rate(const struct sdr_cc *cc, u32 mbps);
bool sdr_cc_is_at_floor(const struct sdr_cc *cc);
void sdr_cc_set_rate(struct sdr_cc *cc, u64 rate);
void sdr_cc_set_threshold(struct sdr_cc *cc);
void sdr_cc_cut(struct sdr_cc *cc, u32 share, u64 now_ns);
/* Turns the rate into a pace and a window. */
void sdr_cc_publish(struct sdr_cc *cc, u64 now_ns);

/* start.c */
u64 sdr_cc_first_rate(const struct sdr_cc *cc);
u64 sdr_cc_startup_pace(const struct sdr_cc *cc);
void sdr_cc_start_up(struct sdr_cc *cc, u32 acked_bytes);
void sdr_cc_end_startup(struct sdr_cc *cc);
void sdr_cc_resume_startup(struct sdr_cc *cc);
/* Measures the rate while the start's queue stands, and takes it once that queue has drained. */
void sdr_cc_settle_startup(struct sdr_cc *cc, const struct sdr_interval *seen, u64 now_ns);
/* Resumes a start that was ended by what has proved to be jitter. Returns whether it did. */
bool sdr_cc_review_startup(struct sdr_cc *cc, const struct sdr_interval *seen);

/* grow.c */
void sdr_cc_grow(struct sdr_cc *cc, const struct sdr_interval *seen, u64 now_ns);
void sdr_cc_grow_as_tcp(struct sdr_cc *cc, const struct sdr_interval *seen);

/* loss.c */
u32 sdr_cc_excess_loss(const struct sdr_cc *cc);
bool sdr_cc_loss_is_light(const struct sdr_cc *cc);
bool sdr_cc_loss_is_heavy(const struct sdr_cc *cc);
void sdr_cc_take_marks(struct sdr_cc *cc, const struct sdr_delivery *delivery);

static inline u64 pipe_bytes(const struct sdr_cc *cc)
{
	return sdr_bytes_in(cc->rate, cc->est->base.ns);
}

/* w, in units of 1 / SDR_ONE. */
static inline u64 packets_at(const struct sdr_cc *cc, u64 rate)
{
	const u64 bytes = min_t(u64, sdr_bytes_in(rate, cc->est->base.ns), SDR_MAX_WINDOW);

	return div_u64(bytes * SDR_ONE, cc->packet_bytes) + 1;
}

static inline u64 fourth_root(u64 fixed)
{
	return int_sqrt64((u64)int_sqrt64(fixed * SDR_ONE) * SDR_ONE);
}

/* Takes a pair of constants: one for a w far over @middle, and one for a w far under it. */
static inline u32 blend_about(u64 packets, u64 middle, u32 over, u32 under)
{
	const u32 weight = sdr_share_of(packets, packets + middle);

	return sdr_scale(over, weight) + sdr_scale(under, SDR_ONE - weight);
}

/* Most pairs turn at about one packet. */
static inline u32 blend_at(u64 packets, u32 dense, u32 sparse)
{
	return blend_about(packets, SDR_ONE * 5 / 4, dense, sparse);
}

static inline u32 blend(const struct sdr_cc *cc, u32 dense, u32 sparse)
{
	return blend_at(packets_at(cc, cc->rate), dense, sparse);
}

/* Whether the flow has packets enough to measure what the bottleneck gives it. */
static inline bool is_large(const struct sdr_cc *cc)
{
	return pipe_bytes(cc) > LARGE_PACKETS * cc->packet_bytes;
}

/* Whether a queue may be what the start's trains have left. */
static inline bool is_in_start(const struct sdr_cc *cc)
{
	return cc->state == SDR_CC_STARTUP || cc->start_drains;
}

static inline bool knows_its_share(const struct sdr_cc *cc)
{
	return cc->est->train.stretched && is_large(cc);
}

/* Jitter on the way out alone gives no bias, and looks like a buffer that keeps filling. But the
 * steps of a real queue are no longer than a batch, or than the gaps between the flow's packets.
 */
static inline bool jitter_is_one_way(const struct sdr_cc *cc)
{
	const struct sdr_estimator *est = cc->est;

	return est->jitter_ns > max_t(u64, BATCH_NS, 2 * est->bias_ns) &&
	       sdr_bytes_in(cc->rate, est->jitter_ns) > cc->packet_bytes;
}

/* The cut that takes @rate to just under what arrives. A deeper one would leave the link idle. */
static inline u32 cut_to_delivery(const struct sdr_cc *cc, u64 rate)
{
	return SDR_ONE - sdr_share_of(cc->est->train.rate * 15 / 16, rate);
}

static inline bool has_long_been_flat(const struct sdr_estimator *est, u64 now_ns)
{
	return now_ns - est->queue.level_since_ns > FLAT_ROUNDS * est->srtt_ns;
}

/* A new route comes in one step, and a queue by degrees. */
static inline bool came_in_one_step(const struct sdr_queue *queue)
{
	return queue->step_ns >= queue->least_ns * 5 / 8;
}

#endif
