// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Congestion control's STARTUP. cc.c has the model.
 *
 * Each flight leaves as a train at the next round trip's rate, and so tries that rate. Doubling
 * needs no proof. A larger gain goes only as far as a train has been carried.
 *
 * A train is short, and a busy host or a few losses spoil its measure. The queue that ends a start
 * keeps the bottleneck busy for longer, so what arrives behind that queue has the last word.
 */
#include "transport/cc/private.h"

/* The first window, where initial_rate gives less. TCP's ten packets would sink a large incast. */
#define FIRST_BYTES 6000
/* Each round trip multiplies the rate by one for each 6 ms of its length, within these bounds.
 * Time is dear on a long path, and its trains are long enough to be measured well.
 */
#define NS_PER_GAIN (6 * NSEC_PER_MSEC)
#define MIN_GAIN 2
#define MAX_GAIN 16
/* Growth in a round trip past the rate of a stretched train. A small flow's may be chance. */
#define GROWTH_PAST_LARGE SDR_PERCENT(25)
#define GROWTH_PAST_SMALL SDR_PERCENT(50)
/* A rate that no train has measured may be far too low, so growth begins at this part of it. */
#define GUESS_PARTS 64

u64 sdr_cc_first_rate(const struct sdr_cc *cc)
{
	return max(sdr_cc_payload_rate(cc, READ_ONCE(cc->config->initial_rate_mbps)),
		   sdr_rate_of(FIRST_BYTES, cc->est->base.ns));
}

/* Whether it is on its way back to a known peer's rate. */
static bool is_resuming(const struct sdr_cc *cc)
{
	return !cc->uncut_rate && cc->rate < cc->est->known_rate * 7 / 8;
}

static u32 startup_gain(const struct sdr_cc *cc)
{
	if (cc->est->train.stretched || sdr_estimator_is_jittery(cc->est))
		return MIN_GAIN;
	if (is_resuming(cc))
		return MAX_GAIN;
	return clamp_t(u64, div_u64(cc->est->base.ns, NS_PER_GAIN), MIN_GAIN, MAX_GAIN);
}

u64 sdr_cc_startup_pace(const struct sdr_cc *cc)
{
	const u64 pace = startup_gain(cc) * cc->rate;

	if (cc->est->train.stretched)
		return max(cc->est->train.rate, cc->rate);
	return is_resuming(cc) ? min(pace, cc->est->known_rate) : pace;
}

static u32 unproven_growth(const struct sdr_cc *cc)
{
	if (!cc->est->train.stretched || cc->rate <= cc->est->train.rate)
		return SDR_ONE;
	return is_large(cc) ? GROWTH_PAST_LARGE : GROWTH_PAST_SMALL;
}

void sdr_cc_start_up(struct sdr_cc *cc, u32 acked_bytes)
{
	const struct sdr_estimator *est = cc->est;
	const u64 step = sdr_rate_of(acked_bytes, est->base.ns);
	const u64 used = min_t(u64, sdr_rate_of(est->flight_bytes, est->base.ns), SDR_MAX_RATE);
	const u64 gain = startup_gain(cc);
	/* A train's first ACKs come before it has been measured, and count once it has. */
	const u64 earned = max(cc->rate + (gain - 1) * step,
			       gain * sdr_rate_of(est->train.acked_bytes, est->base.ns));
	const u64 fast = min(earned, min(est->train.rate, gain * used));
	const u64 slow = min(cc->rate + sdr_scale(step, unproven_growth(cc)), MIN_GAIN * used);
	u64 rate = cc->rate;

	if (est->queue.ns <= cc->threshold_ns)
		rate = max(rate, max(fast, slow));
	/* A rate that the flow does not use is not known to hold. */
	sdr_cc_set_rate(cc, min(rate, max(sdr_cc_first_rate(cc), MAX_GAIN * used)));
}

/* Loss may end a light flow's start by chance, and the cut must not take it below its load. */
static u32 headroom(const struct sdr_cc *cc)
{
	const struct sdr_estimator *est = cc->est;

	if (est->app_limited && est->train.rate && est->queue.mean_ns < cc->threshold_ns / 16)
		return MIN_GAIN;
	return 1;
}

void sdr_cc_end_startup(struct sdr_cc *cc)
{
	const struct sdr_estimator *est = cc->est;
	const u64 rtt_ns = est->base.ns + 2 * est->bias_ns + max(est->queue.ns, est->queue.mean_ns);
	const u64 flight_bytes = max_t(u64, est->flight_bytes, cc->packet_bytes);

	cc->start_drains = true;
	cc->start_queue_ns = cc->uncut_rate ? 0 : est->queue.raw_ns;
	if (est->train.rate && est->train.stretched) {
		sdr_cc_set_rate(cc, min(est->train.rate, MIN_GAIN * cc->rate));
		return;
	}
	sdr_cc_set_rate(cc, min(cc->rate, headroom(cc) * sdr_rate_of(flight_bytes, rtt_ns)));
	cc->boost += packets_at(cc, cc->rate) / GUESS_PARTS;
}

void sdr_cc_settle_startup(struct sdr_cc *cc, const struct sdr_interval *seen, u64 now_ns)
{
	/* A longer interval holds a pause, in which the bottleneck may have been idle. */
	if (seen->queue_ns > cc->threshold_ns && seen->rounds < SDR_ONE / 3) {
		cc->start_bytes += seen->acked_bytes;
		cc->start_span_ns += now_ns - seen->start_ns;
	}
	if (cc->state == SDR_CC_STARTUP || cc->state == SDR_CC_DRAIN)
		return;
	if (cc->state == SDR_CC_GROW && is_large(cc) && cc->start_span_ns > cc->est->base.ns / 2)
		sdr_cc_set_rate(cc, max(cc->rate, sdr_rate_of(cc->start_bytes, cc->start_span_ns)));
	cc->start_bytes = 0;
	cc->start_span_ns = 0;
	cc->start_drains = false;
}

void sdr_cc_resume_startup(struct sdr_cc *cc)
{
	cc->state = SDR_CC_STARTUP;
	cc->bound = SDR_CC_UNBOUND;
	cc->start_queue_ns = 0;
	cc->lossy_rate = 0;
}

bool sdr_cc_review_startup(struct sdr_cc *cc, const struct sdr_interval *seen)
{
	const struct sdr_estimator *est = cc->est;

	/* Jitter that shows only later is less and less likely to have been there at the start. */
	cc->start_queue_ns += DIV_ROUND_UP(cc->start_queue_ns, 256);
	if (cc->start_queue_ns > 2 * est->base.ns)
		cc->start_queue_ns = 0;
	if (!seen->empty || !cc->start_queue_ns || cc->start_queue_ns >= 3 * est->bias_ns ||
	    !sdr_estimator_is_jittery(est))
		return false;
	sdr_cc_resume_startup(cc);
	return true;
}
