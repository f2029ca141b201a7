// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The estimator of delay and rate. Nothing else filters either.
 *
 * A sample's delay is its time on the way out, plus the least time that ACKs take on the way back.
 * The offset between the two clocks cancels, and a queue on the way back does not count. The least
 * delay is the base, and what lies above it is queue, but for two parts that are taken off:
 *
 * - A path's detour: the lead that other paths have over it at the same moment.
 * - The bias: how far jitter keeps a usual packet above the luckiest. It is read from the ACKs'
 *   own transit, because no crowd of senders can make a queue on the way out look like that.
 *
 * The base never expires, or a standing queue would become part of it. It rises only when the
 * controller has shown that the delay does not follow the rate.
 */
#include "transport/cc/estimator.h"

/* Whatever a peer says, this keeps products of delays and shares within 64 bits. */
#define MAX_DELAY_NS (16 * NSEC_PER_SEC)
/* Clocks part by at most 1,000 ppm: NTP slews each by 500. */
#define DRIFT_SHIFT 10
/* So many in a row are a shorter route. Fewer have overtaken the others. */
#define EARLY_SAMPLES 8
/* A host's own delays vary by this much. */
#define MIN_EARLY_NS (200 * NSEC_PER_USEC)
/* A longer packet may raise the base by the time that it takes at 8 Mb/s. */
#define MAX_NS_PER_BYTE 1000
/* Fewer packets than this say more of the pacer's timer than of the path. */
#define TRAIN_PACKETS 4
/* A train that arrives this much slower than it left has met the bottleneck. */
#define STRETCHED SDR_PERMILLE(875)
#define INTERVALS_PER_ROUND 4
/* Of the base: a queue that is too short to matter. */
#define EMPTY_QUEUE SDR_PERCENT(2)

static u64 excess(u64 a, u64 b)
{
	return (s64)(a - b) > 0 ? a - b : 0;
}

static u64 smooth(u64 mean, u64 sample, u32 shift)
{
	return ((mean << shift) - mean + sample) >> shift;
}

void sdr_estimator_init(struct sdr_estimator *est, u64 rtt_ns, u64 now_ns)
{
	*est = (struct sdr_estimator){
		.srtt_ns = rtt_ns,
		.deviation_ns = rtt_ns / 4,
		.slowest_rtt_ns = rtt_ns,
		.ack_wait_ns = rtt_ns,
		.base.ns = rtt_ns,
		.interval.start_ns = now_ns,
		.queue = { .empty_ns = now_ns, .level_since_ns = now_ns },
	};
}

static u64 early_ns(const struct sdr_estimator *est)
{
	return est->base.ns / 8 + 2 * min(est->jitter_ns, est->bias_ns) + MIN_EARLY_NS;
}

/* Returns whether the sample is believed. */
static bool follow_least(const struct sdr_estimator *est, struct sdr_least *least, u64 ns)
{
	const u64 under_ns = excess(least->ns, ns);

	if (under_ns > early_ns(est) && ++least->early < EARLY_SAMPLES)
		return false;
	least->ns -= under_ns;
	least->early = 0;
	return true;
}

static bool may_be_drift(const struct sdr_estimator *est, u64 over_ns, u64 drift_ns)
{
	/* Under jitter the least is seldom met again. Drift would also lower the way out. */
	if (sdr_estimator_is_jittery(est) && est->queue.mean_ns)
		return false;
	return over_ns < est->base.ns / 8 + 8 * est->jitter_ns + drift_ns;
}

void sdr_estimator_add_ack(struct sdr_estimator *est, u64 transit_ns, u64 now_ns)
{
	const u64 drift_ns = (now_ns - est->back_stamp_ns) >> DRIFT_SHIFT;
	const u64 over_ns = excess(transit_ns, est->back.ns);

	/* The least creeps up as fast as the clocks may part, but not toward a plain queue. */
	if (unlikely(!est->back_stamp_ns || over_ns > MAX_DELAY_NS))
		est->back.ns = transit_ns;
	else if (may_be_drift(est, over_ns, drift_ns))
		est->back.ns += min(over_ns, drift_ns);
	est->back_stamp_ns = now_ns;
	if (!follow_least(est, &est->back, transit_ns))
		return;
	est->back_over_ns = transit_ns - est->back.ns;
	est->back_bias_ns = smooth(est->back_bias_ns, est->back_over_ns, 5);
	/* What the way out does not share is a queue of the way back. */
	est->bias_ns = min(est->back_bias_ns, max(5 * est->jitter_ns, est->base.ns / 8));
}

static void smooth_rtt(struct sdr_estimator *est, struct sdr_path_delay *path, u64 rtt_ns)
{
	est->deviation_ns = smooth(est->deviation_ns, sdr_distance(est->srtt_ns, rtt_ns), 2);
	est->srtt_ns = smooth(est->srtt_ns, rtt_ns, 3);
	/* A maximum that fades over a few turns of the paths. */
	est->slowest_rtt_ns = max(smooth(est->slowest_rtt_ns, 0, 8), rtt_ns);
	path->rtt_ns = smooth(path->rtt_ns ?: rtt_ns, rtt_ns, 3);
}

static void set_base(struct sdr_estimator *est, u64 base_ns)
{
	u32 i;

	est->base.ns = min_t(u64, base_ns, MAX_DELAY_NS);
	est->low_ns = MAX_DELAY_NS;
	for (i = 0; i < SDR_MAX_PATHS; i++)
		est->path[i] = (struct sdr_path_delay){ .rtt_ns = est->path[i].rtt_ns };
}

static void follow_base(struct sdr_estimator *est, struct sdr_path_delay *path, u32 len,
			u64 delay_ns)
{
	u64 detour_ns;

	if (unlikely(len > est->base_len + est->base_len / 2)) {
		/* In a crowd, most of the rise is a queue, which must not hide in the base. */
		const u64 rise_ns = excess(delay_ns, est->base.ns + est->probe_queue_ns * 3 / 4);

		set_base(est, est->base.ns + min_t(u64, rise_ns, len * MAX_NS_PER_BYTE));
		est->base_len = len;
	}
	if (len < est->base_len / 2)
		return;
	if (!follow_least(est, &est->base, delay_ns))
		return;
	/* A path that missed the moment when the queue was empty has no detour for that. */
	path->base_ns = min(path->base_ns ?: delay_ns, delay_ns);
	est->low_ns = min(delay_ns, smooth(est->low_ns, delay_ns, 3));
	detour_ns = min(path->base_ns - est->base.ns, 2 * (delay_ns - est->low_ns));
	path->detour_ns = min(detour_ns, path->detour_ns + detour_ns / 8);
}

static void follow_queue(struct sdr_estimator *est, u64 raw_ns, u64 sent_ns)
{
	struct sdr_interval *interval = &est->interval;
	struct sdr_queue *queue = &est->queue;

	interval->step_ns = max(interval->step_ns, excess(raw_ns, queue->raw_ns));
	queue->raw_ns = raw_ns;
	queue->ns = excess(raw_ns, est->bias_ns);
	queue->mean_ns = smooth(queue->mean_ns, queue->ns, 3);
	queue->peak_rtt_ns = max(queue->peak_rtt_ns, est->base.ns + queue->ns);
	queue->full_rtt_ns = max(queue->full_rtt_ns, queue->peak_rtt_ns);
	if (!interval->sent_ns) {
		interval->sent_ns = sent_ns;
		interval->queue_ns = queue->ns;
	}
	interval->queue_ns = min(interval->queue_ns, queue->ns);
	interval->peak_ns = max(interval->peak_ns, queue->ns);
}

static void follow_train(struct sdr_train *train, const struct sdr_sample *sample, u64 raw_ns)
{
	if (sample->sent_ns <= train->last.sent_ns)
		return;
	train->last = *sample;
	train->last.transit_ns = raw_ns;
	if (sample->train_ns == train->first.train_ns)
		return;
	train->first = train->last;
	train->first_span = true;
	train->acked_bytes = 0;
}

/* By its time alone, a packet that skipped the queue looks like one that found it empty. */
static bool has_overtaken(const struct sdr_estimator *est, u64 delay_ns)
{
	return delay_ns + est->base.ns / 16 + MIN_EARLY_NS < est->base.ns + est->queue.raw_ns;
}

void sdr_estimator_add_sample(struct sdr_estimator *est, const struct sdr_sample *sample)
{
	const u64 rtt_ns = clamp_t(u64, sample->rtt_ns, 1, MAX_DELAY_NS);
	u64 delay_ns = clamp_t(s64, sample->transit_ns + est->back.ns, 1, MAX_DELAY_NS);
	struct sdr_path_delay *path = &est->path[sample->path];

	smooth_rtt(est, path, rtt_ns);
	if (unlikely(!sample->data && sample->ahead))
		est->probe_queue_ns = excess(delay_ns, est->base.ns);
	/* Only an ACK that overtook can have set so low a least for the way back. */
	if (unlikely(delay_ns + early_ns(est) < min(rtt_ns, est->base.ns)) && !sample->ahead) {
		est->back.ns += min(rtt_ns, est->base.ns) - delay_ns;
		delay_ns = min(rtt_ns, est->base.ns);
	}
	if (!sample->data || (sample->ahead && has_overtaken(est, delay_ns)))
		return;
	follow_base(est, path, sample->len, delay_ns);
	follow_queue(est, excess(delay_ns, est->base.ns + path->detour_ns), sample->sent_ns);
	follow_train(&est->train, sample, est->queue.raw_ns);
	path->queue_ns = est->queue.ns;
}

/* Times of arrival are the peer's, so ACKs that come in bunches do not inflate the rate. */
static void measure_rate(struct sdr_estimator *est)
{
	struct sdr_train *train = &est->train;
	const u64 sending_ns = train->last.sent_ns - train->first.sent_ns;
	const u64 sent_bytes = train->last.sent_bytes - train->first.sent_bytes;
	const u64 stretch_ns = excess(train->last.transit_ns, train->first.transit_ns);
	const bool whole = sending_ns >= est->base.ns / 2;

	if (!sending_ns || sent_bytes < TRAIN_PACKETS * est->base_len)
		return;
	/* A later span counts only once it is long enough to be the better measure. */
	if (sdr_estimator_is_jittery(est)) {
		train->rate = 0;
		train->stretched = false;
	} else if (train->first_span || whole) {
		train->rate =
			sdr_rate_of(min(sent_bytes, train->acked_bytes), sending_ns + stretch_ns);
		train->stretched =
			sdr_share_of(sdr_bytes_in(train->rate, sending_ns), sent_bytes) < STRETCHED;
	}
	train->first_span &= !whole;
	if (whole) {
		train->first = train->last;
		train->acked_bytes = 0;
	}
}

void sdr_estimator_add_delivery(struct sdr_estimator *est, const struct sdr_delivery *delivery)
{
	const u64 wait_ns = min_t(u64, delivery->wait_ns, MAX_DELAY_NS);

	est->flight_bytes = max(est->flight_bytes, delivery->inflight_bytes);
	/* No sample says how much of a trim's wait was a queue, which no window should cover. */
	if (delivery->acked_bytes)
		est->ack_wait_ns = max(est->ack_wait_ns, excess(wait_ns, est->queue.ns));
	est->interval.acked_bytes += delivery->acked_bytes;
	est->train.acked_bytes += delivery->acked_bytes;
	measure_rate(est);
	/* The last sample's own batch belongs to the next span too. */
	est->train.acked_bytes = est->train.acked_bytes ?: delivery->acked_bytes;
}

static void review_queue(struct sdr_estimator *est, u64 small_ns, u64 now_ns,
			 struct sdr_interval *done)
{
	const u64 noise_ns = est->bias_ns / 3 + est->srtt_ns / 256;
	struct sdr_queue *queue = &est->queue;

	done->standing_ns = min(done->queue_ns, queue->least_ns);
	done->empty = done->queue_ns <= min(small_ns, sdr_scale(est->base.ns, EMPTY_QUEUE)) +
					est->bias_ns / 5 + est->jitter_ns * 3 / 4;
	if (done->empty) {
		queue->empty_ns = now_ns;
		queue->step_ns = 0;
	}
	queue->step_ns = max(queue->step_ns, done->step_ns);
	queue->least_ns = done->queue_ns;
	queue->high_ns = max(smooth(queue->high_ns, 0, 6), done->queue_ns);
	if (max(sdr_distance(queue->raw_ns, queue->level_ns), est->jitter_ns) > noise_ns) {
		queue->level_ns = queue->raw_ns;
		queue->level_since_ns = now_ns;
	}
}

bool sdr_estimator_take_interval(struct sdr_estimator *est, u64 small_ns, u64 now_ns,
				 struct sdr_interval *done)
{
	const u64 span_ns = now_ns - est->interval.start_ns;

	if (!est->interval.sent_ns || span_ns < est->srtt_ns / INTERVALS_PER_ROUND)
		return false;
	*done = est->interval;
	est->interval = (struct sdr_interval){ .start_ns = now_ns };
	done->rounds = sdr_share_of(span_ns, est->srtt_ns);
	done->limited &= done->pushed_back_ns <= span_ns / 8;

	/* The step of a new route, or of a crowd's start, is no jitter. */
	est->jitter_ns = smooth(est->jitter_ns,
				min(done->step_ns, 3 * est->jitter_ns + est->base.ns / 9), 3);
	est->ack_wait_ns = est->base.ns + smooth(excess(est->ack_wait_ns, est->base.ns), 0, 3);
	est->flight_bytes = smooth(est->flight_bytes, 0, 4);
	review_queue(est, small_ns, now_ns, done);

	done->base_fell = est->settled_ns > est->base.ns + est->base.ns / 16 + 2 * est->jitter_ns;
	est->settled_ns = done->base_fell ? est->base.ns : max(est->settled_ns, est->base.ns);
	/* What was lost behind that hidden queue may have been overflow. */
	if (done->base_fell)
		est->losses.usual = (struct sdr_fates){};
	return true;
}

void sdr_estimator_note_overflow(struct sdr_estimator *est)
{
	struct sdr_queue *queue = &est->queue;

	/* A sparse flow may have missed the peak, so the depth falls only by steps. */
	queue->full_rtt_ns =
		max(queue->peak_rtt_ns, queue->full_rtt_ns - sdr_estimator_depth_ns(est) / 16);
	queue->peak_rtt_ns = 0;
}

void sdr_estimator_try_deeper(struct sdr_estimator *est, u32 rounds)
{
	const u64 depth_ns = sdr_estimator_depth_ns(est);

	if (depth_ns < est->base.ns / 4)
		est->queue.full_rtt_ns += sdr_scale(depth_ns, rounds) / 256;
}

void sdr_estimator_forget_high(struct sdr_estimator *est)
{
	est->queue.high_ns = 0;
}

void sdr_estimator_restart(struct sdr_estimator *est)
{
	est->flight_bytes = 0;
	est->losses = (struct sdr_losses){ .usual = est->losses.usual };
}

void sdr_estimator_rebase(struct sdr_estimator *est, u64 now_ns)
{
	/* A new route is likely to be longer both ways. */
	const u64 back_ns = max(est->back_over_ns, est->back_bias_ns);

	est->back.ns += back_ns;
	est->back_bias_ns = 0;
	set_base(est, est->base.ns + est->queue.least_ns + est->bias_ns + back_ns);
	est->ack_wait_ns = max(est->ack_wait_ns, est->base.ns);
	est->queue = (struct sdr_queue){ .empty_ns = now_ns, .level_since_ns = now_ns };
}
