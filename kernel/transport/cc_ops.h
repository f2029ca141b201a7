/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Between cc.c, which measures the path, and the controllers, which decide. */
#ifndef SDR_CC_OPS_H
#define SDR_CC_OPS_H

#include "transport/cc.h"

/* Where the hosts are the bottleneck, delay is the time to process a batch, and a few batches
 * must be in flight to keep both ends busy.
 */
#define SDR_CC_HOST_BYTES (256 * 1024)
/* 16 GiB and 2 Tb/s keep every product with a share within 64 bits. */
#define SDR_CC_MAX_BYTES BIT_ULL(34)
#define SDR_CC_MAX_RATE BIT_ULL(38)

struct sdr_cc_ops {
	const char *name;
	void (*start)(struct sdr_cc *cc, u64 now_ns);
	/* With @new_round, this event has just ended cc->rounds[1]. */
	void (*update)(struct sdr_cc *cc, const struct sdr_cc_event *event, bool new_round);
	/* Sets the public fields from the controller's state. */
	void (*publish)(struct sdr_cc *cc);
};

extern const struct sdr_cc_ops sdr_cc_model_ops;
extern const struct sdr_cc_ops sdr_cc_delay_ops;

static inline u64 sdr_cc_scale(u64 value, u32 share)
{
	return value * share >> SDR_CC_SHIFT;
}

static inline u32 sdr_cc_share(u64 part, u64 whole)
{
	return part >= whole ? SDR_CC_ONE : (u32)div64_u64(part << SDR_CC_SHIFT, whole);
}

/* Exact up to SDR_CC_MAX_BYTES, whose product with 10^9 still fits. */
static inline u64 sdr_cc_rate(u64 bytes, u64 ns)
{
	u64 rate = div64_u64(min_t(u64, bytes, SDR_CC_MAX_BYTES) * NSEC_PER_SEC, ns ? ns : 1);

	return min_t(u64, rate, SDR_CC_MAX_RATE);
}

static inline u64 sdr_cc_bytes(u64 rate, u64 ns)
{
	return min_t(u64, mul_u64_u64_div_u64(rate, ns, NSEC_PER_SEC), SDR_CC_MAX_BYTES);
}

/* Over the rounds that are remembered. */
u64 sdr_cc_best_rate(const struct sdr_cc *cc);
u64 sdr_cc_flight(const struct sdr_cc *cc);

static inline bool sdr_cc_app_limited(const struct sdr_cc *cc)
{
	return cc->rounds[0].app_limited || cc->rounds[1].app_limited;
}

void sdr_cc_loss_learn(struct sdr_cc *cc, u64 bytes, u64 lost_bytes);
void sdr_cc_loss_relearn(struct sdr_cc *cc, const struct sdr_cc_tally *tally);
bool sdr_cc_loss_rose(struct sdr_cc *cc, const struct sdr_cc_event *event, bool calm);
bool sdr_cc_loss_above_floor(const struct sdr_cc *cc, const struct sdr_cc_tally *tally);
void sdr_cc_loss_forget_rise(struct sdr_cc *cc);

#endif
