/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the two files of congestion control share. w is the window in packets. */
#ifndef SDR_CC_PRIVATE_H
#define SDR_CC_PRIVATE_H

#include "transport/cc.h"

/* From this w, a flow can measure its own share. */
#define LARGE_PACKETS 32
/* A delay that stays flat for so many round trips, whatever the rate, is the path's own. */
#define FLAT_ROUNDS 8

/* cc.c */
bool sdr_cc_is_fabric(const struct sdr_cc *cc);
void sdr_cc_set_rate(struct sdr_cc *cc, u64 rate);
void sdr_cc_set_threshold(struct sdr_cc *cc);
void sdr_cc_cut(struct sdr_cc *cc, u32 share, u64 now_ns);
/* Turns the rate into a pace and a window. */
void sdr_cc_publish(struct sdr_cc *cc, u64 now_ns);

/* cc_loss.c */
u32 sdr_cc_excess_loss(const struct sdr_cc *cc);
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

static inline u32 blend_at(u64 packets, u32 dense, u32 sparse)
{
	const u32 weight = sdr_share_of(packets, packets + SDR_ONE * 5 / 4);

	return sdr_scale(dense, weight) + sdr_scale(sparse, SDR_ONE - weight);
}

/* Takes a pair of constants: the first is for a large w, and the second for w far under 1. */
static inline u32 blend(const struct sdr_cc *cc, u32 dense, u32 sparse)
{
	return blend_at(packets_at(cc, cc->rate), dense, sparse);
}

/* Whether the flow has packets enough to measure what the bottleneck gives it. */
static inline bool is_large(const struct sdr_cc *cc)
{
	return pipe_bytes(cc) > LARGE_PACKETS * cc->packet_bytes;
}

static inline bool knows_its_share(const struct sdr_cc *cc)
{
	return cc->est->train.stretched && is_large(cc);
}

static inline bool has_long_been_flat(const struct sdr_estimator *est, u64 now_ns)
{
	return now_ns - est->queue.level_since_ns > FLAT_ROUNDS * est->srtt_ns;
}

#endif
