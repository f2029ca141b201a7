// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The controller for round trips of microseconds.
 *
 * It keeps a window, which grows while the round trip is under a target and shrinks, once a round,
 * by the share that it is over. In an incast a sender's share is less than a packet: such a window
 * is one packet in flight, and a pause between packets. The target is higher for a smaller window,
 * so that flows which see the same queue converge on the same window.
 *
 * Each mark and trim costs a part of its packet, and so does a loss behind a queue. Other loss is
 * taken for chance until there is a lot of it. Delay may be the hosts' own, or jitter, so alone
 * it never takes the window under a floor: a few batches, or less for a while after the network
 * has objected in a way that chance does not explain.
 */
#include "transport/cc_ops.h"

#define INITIAL_PACKETS 10
#define MIN_WINDOW_SHIFT 4
/* Whatever the signals say, a packet may leave this often, up to the initial window. */
#define LONGEST_PAUSE_NS (4 * NSEC_PER_MSEC)
#define TARGET_QUEUE_NS (8 * NSEC_PER_USEC)
#define LOSS_MEMORY_PACKETS 128
#define HEAVY_LOSS (SDR_CC_ONE / 8)
/* Windows that grow into a full buffer lose more than this, and those of a few packets heavily. */
#define OVERFLOW_LOSS (SDR_CC_ONE / 20)
#define FEW_PACKETS 4
/* While the network objects, as in an incast, even the fastest packet has waited in a queue. */
#define FULL_SAMPLES 8

/* Each hop stores a packet whole, so a full one is slower than the small ones that set the minimum.
 * That is no queue, and no cut would remove it.
 */
static u64 empty_rtt(const struct sdr_cc *cc)
{
	if (cc->delay.full_samples < FULL_SAMPLES)
		return cc->min_rtt_ns;
	return max(cc->min_rtt_ns, cc->delay.full_rtt_ns);
}

static void time_full_packet(struct sdr_cc *cc, const struct sdr_cc_event *event)
{
	struct sdr_cc_delay *d = &cc->delay;

	if (!event->rtt_ns || event->acked_bytes < cc->packet_bytes / 2)
		return;
	d->full_rtt_ns = min(d->full_rtt_ns, event->rtt_ns);
	d->full_samples = cc->congested ? 0 : min_t(u32, d->full_samples + 1, FULL_SAMPLES);
}

static u64 target_rtt(const struct sdr_cc *cc)
{
	u64 queue = TARGET_QUEUE_NS + cc->min_rtt_ns / 4;
	u32 small = sdr_cc_share(cc->packet_bytes, cc->packet_bytes + cc->delay.window_bytes);

	return empty_rtt(cc) + queue + sdr_cc_scale(queue, small);
}

static u64 least_window(const struct sdr_cc *cc)
{
	u64 rtt_ns = min_t(u64, cc->min_rtt_ns, INITIAL_PACKETS * LONGEST_PAUSE_NS);

	/* Pauses stretch with the queue. Behind a deep one, none lasts over four round trips. */
	rtt_ns = max(rtt_ns, min_t(u64, cc->srtt_ns, LONGEST_PAUSE_NS / 4));
	return max_t(u64, div_u64(cc->packet_bytes * rtt_ns, LONGEST_PAUSE_NS),
		     cc->packet_bytes >> MIN_WINDOW_SHIFT);
}

static void shrink(struct sdr_cc *cc, u64 bytes, u64 least_bytes)
{
	struct sdr_cc_delay *d = &cc->delay;

	least_bytes = max(least_bytes, least_window(cc));
	if (d->window_bytes <= least_bytes)
		return;
	d->window_bytes = max(d->window_bytes - min(bytes, d->window_bytes / 2), least_bytes);
	d->startup = false;
	d->empty_rounds = 0;
}

/* @bytes of packets, as a part of a window that may be smaller than one of them. */
static u64 in_window(const struct sdr_cc *cc, u64 bytes)
{
	if (cc->delay.window_bytes >= cc->packet_bytes)
		return bytes;
	return div_u64(bytes * cc->delay.window_bytes, cc->packet_bytes);
}

static void grow(struct sdr_cc *cc, u32 acked_bytes)
{
	struct sdr_cc_delay *d = &cc->delay;
	u64 step;

	if (d->window_bytes > (d->startup ? 2 : 1) * sdr_cc_flight(cc) + cc->packet_bytes)
		return;
	if (d->startup) {
		d->window_bytes += acked_bytes;
		return;
	}
	/* A packet a round, but less for the small windows of a crowd, and more on an idle path. */
	step = min_t(u64, cc->packet_bytes, cc->packet_bytes / 16 + d->window_bytes / 32);
	if (d->empty_rounds > 4)
		step += d->window_bytes >> (10 - min(d->empty_rounds, 7u));
	/* When a crowd has left, rounds of one packet are too rare to wait for several. */
	if (d->window_bytes < cc->packet_bytes && cc->last_rtt_ns < target_rtt(cc))
		step += d->window_bytes / 2;
	d->window_bytes += div64_u64(min_t(u64, step, U32_MAX) * acked_bytes,
				     max_t(u64, d->window_bytes, cc->packet_bytes));
}

static void track_loss(struct sdr_cc *cc, const struct sdr_cc_event *event)
{
	u64 bytes = (u64)event->acked_bytes + event->lost_bytes;
	u32 weight = sdr_cc_share(bytes, LOSS_MEMORY_PACKETS * cc->packet_bytes);

	if (bytes)
		cc->delay.loss = sdr_cc_scale(cc->delay.loss, SDR_CC_ONE - weight) +
				 sdr_cc_scale(sdr_cc_share(event->lost_bytes, bytes), weight);
}

/* Only a queue that no sample of a round escapes is a standing one. */
static void end_round(struct sdr_cc *cc)
{
	u64 rtt = cc->rounds[1].least_rtt_ns, target = target_rtt(cc);
	struct sdr_cc_delay *d = &cc->delay;

	if (rtt == U64_MAX)
		return;
	d->floor_bytes = min_t(u64, d->floor_bytes + d->floor_bytes / 128 + 1, SDR_CC_HOST_BYTES);
	d->empty_rounds = 2 * cc->srtt_ns < empty_rtt(cc) + target ? d->empty_rounds + 1 : 0;
	d->queued = rtt > target && d->window_bytes >= d->floor_bytes;
	/* The round after a cut still shows the queue from before it. */
	d->cut = d->queued && !d->cut;
	if (!d->cut)
		return;
	/* Draining all of the queue shows late comers the true minimum. A flow with a large window
	 * has few to share with, and needs some queue to keep several paths busy.
	 */
	target = d->window_bytes > SDR_CC_HOST_BYTES ? target : empty_rtt(cc);
	shrink(cc, sdr_cc_scale(d->window_bytes, sdr_cc_share(rtt - target, rtt)), d->floor_bytes);
}

static void lower_floor(struct sdr_cc *cc, const struct sdr_cc_event *event)
{
	struct sdr_cc_delay *d = &cc->delay;
	u64 floor_bytes = d->window_bytes / 2;

	if (!event->trimmed_bytes && !event->ce_packets && d->loss <= HEAVY_LOSS) {
		if (d->loss <= OVERFLOW_LOSS)
			return;
		floor_bytes = max_t(u64, floor_bytes, FEW_PACKETS * cc->packet_bytes);
	}
	d->floor_bytes = min(d->floor_bytes, floor_bytes);
}

static void delay_update(struct sdr_cc *cc, const struct sdr_cc_event *event, bool new_round)
{
	u64 hurt = event->trimmed_bytes + (u64)event->ce_packets * cc->packet_bytes / 2;
	struct sdr_cc_delay *d = &cc->delay;
	u64 now_ns = event->now_ns;

	time_full_packet(cc, event);
	track_loss(cc, event);
	if (cc->srtt_ns > target_rtt(cc))
		hurt += event->lost_bytes;
	else if (d->loss > HEAVY_LOSS)
		shrink(cc, event->lost_bytes / 2, SDR_CC_HOST_BYTES / 2);

	if (hurt) {
		d->signal_ns = now_ns;
		shrink(cc, in_window(cc, hurt) / 2, 0);
		lower_floor(cc, event);
	} else if (!d->queued) {
		grow(cc, event->acked_bytes);
	}
	if (new_round)
		end_round(cc);
	d->window_bytes = clamp_t(u64, d->window_bytes, least_window(cc), SDR_CC_MAX_BYTES);
	cc->congested = d->signal_ns && now_ns - d->signal_ns < 16 * cc->srtt_ns;
}

static void delay_publish(struct sdr_cc *cc)
{
	const struct sdr_cc_delay *d = &cc->delay;

	cc->window_bytes = d->window_bytes;
	cc->bottleneck_rate = sdr_cc_rate(d->window_bytes, cc->srtt_ns);
	/* The transport rounds a window up to whole packets; the pace takes the fraction back. */
	if (d->window_bytes < 4 * cc->packet_bytes)
		cc->pacing_rate = cc->bottleneck_rate;
	else
		cc->pacing_rate = sdr_cc_rate(2 * d->window_bytes, cc->min_rtt_ns);
}

static void delay_start(struct sdr_cc *cc, u64 now_ns)
{
	cc->delay = (struct sdr_cc_delay){
		.window_bytes = INITIAL_PACKETS * cc->packet_bytes,
		.floor_bytes = SDR_CC_HOST_BYTES,
		.full_rtt_ns = U64_MAX,
		.startup = true,
	};
	cc->congested = false;
}

const struct sdr_cc_ops sdr_cc_delay_ops = {
	.name = "delay",
	.start = delay_start,
	.update = delay_update,
	.publish = delay_publish,
};
