// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Congestion control: the measurements that all controllers share, the choice among them, the
 * fixed-rate controller, and the limits that hold whichever runs.
 */
#include "transport/cc_ops.h"

/* Under the first, queues are counted in packets and a round trip is too short to measure a
 * rate over. The gap up to the second keeps a flow from changing back and forth.
 */
#define SHORT_RTT_NS (500 * NSEC_PER_USEC)
#define LONG_RTT_NS (2 * NSEC_PER_MSEC)
/* The minimum covers one to two of these, so that it follows a change of route. */
#define MIN_RTT_EPOCH_NS (10 * NSEC_PER_SEC)
/* Ethernet, a VLAN tag, IPv6 and UDP: a configured rate is one of frames. */
#define FRAME_OVERHEAD 66
#define MIN_PACING_BPS 4096
#define SILENT_PACKETS 4

u64 sdr_cc_best_rate(const struct sdr_cc *cc)
{
	u64 best = 0;
	int i;

	for (i = 0; i < SDR_CC_ROUNDS; i++)
		best = max(best, cc->rounds[i].rate);
	return best;
}

u64 sdr_cc_flight(const struct sdr_cc *cc)
{
	return max(cc->rounds[0].flight_bytes, cc->rounds[1].flight_bytes);
}

/* In payload bytes a second, or 0. */
static u64 configured_rate(const struct sdr_cc *cc)
{
	u64 rate = (u64)READ_ONCE(cc->config->max_rate_mbps) * (1000000 / 8);

	rate = min_t(u64, rate, SDR_CC_MAX_RATE);
	return div_u64(rate * cc->packet_bytes, cc->packet_bytes + FRAME_OVERHEAD);
}

static void fixed_publish(struct sdr_cc *cc)
{
	cc->pacing_rate = configured_rate(cc);
	cc->bottleneck_rate = cc->pacing_rate;
	/* Never binds on a circuit that carries the rate, and bounds memory on any other. */
	cc->window_bytes = sdr_cc_bytes(cc->pacing_rate, 4 * cc->min_rtt_ns) + SDR_CC_HOST_BYTES;
	cc->congested = false;
}

static const struct sdr_cc_ops fixed_ops = {
	.name = "fixed",
	.publish = fixed_publish,
};

static const struct sdr_cc_ops *wanted_ops(const struct sdr_cc *cc)
{
	switch (READ_ONCE(cc->config->cc)) {
	case SDR_CC_MODEL:
		return &sdr_cc_model_ops;
	case SDR_CC_DELAY:
		return &sdr_cc_delay_ops;
	case SDR_CC_FIXED:
		if (READ_ONCE(cc->config->max_rate_mbps))
			return &fixed_ops;
		break;
	}
	if (cc->min_rtt_ns < (cc->ops == &sdr_cc_delay_ops ? LONG_RTT_NS : SHORT_RTT_NS))
		return &sdr_cc_delay_ops;
	return &sdr_cc_model_ops;
}

static void choose(struct sdr_cc *cc, u64 now_ns)
{
	const struct sdr_cc_ops *ops = wanted_ops(cc);

	if (ops == cc->ops)
		return;
	cc->ops = ops;
	cc->name = ops->name;
	if (ops->start)
		ops->start(cc, now_ns);
}

static void publish(struct sdr_cc *cc)
{
	u64 cap = configured_rate(cc);

	cc->ops->publish(cc);
	if (cap)
		cc->pacing_rate = min(cc->pacing_rate, cap);
	cc->pacing_rate = clamp_t(u64, cc->pacing_rate, MIN_PACING_BPS, SDR_CC_MAX_RATE);
	if (cc->silent)
		cc->window_bytes = min_t(u64, cc->window_bytes, SILENT_PACKETS * cc->packet_bytes);
}

static void start_round(struct sdr_cc *cc, u64 now_ns)
{
	memmove(&cc->rounds[1], &cc->rounds[0], sizeof(cc->rounds) - sizeof(cc->rounds[0]));
	cc->rounds[0] = (struct sdr_cc_round){ .least_rtt_ns = U64_MAX };
	cc->round_start_ns = now_ns;
}

/* Sending less would not shorten a queue that only ACKs wait in. It is measured against the peer's
 * clock, so it may explain a rise, but never lower the minimum; and under jitter it means nothing.
 */
static u64 own_delay(const struct sdr_cc *cc, u64 rtt_ns, u64 return_queue_ns)
{
	if (cc->ops != &sdr_cc_model_ops || cc->model.max_lift_ns > cc->min_rtt_ns / 4 ||
	    cc->nr_rounds < SDR_CC_ROUNDS || rtt_ns <= cc->min_rtt_ns)
		return rtt_ns;
	return rtt_ns - min(return_queue_ns, rtt_ns - cc->min_rtt_ns);
}

static void measure_rtt(struct sdr_cc *cc, const struct sdr_cc_event *event)
{
	const u64 rtt_ns = event->rtt_ns, now_ns = event->now_ns;
	struct sdr_cc_round *round = &cc->rounds[0];

	if (now_ns - cc->min_rtt_epoch_ns > MIN_RTT_EPOCH_NS) {
		cc->min_rtt_ns = cc->next_min_rtt_ns;
		cc->next_min_rtt_ns = rtt_ns;
		cc->min_rtt_epoch_ns = now_ns;
	}
	cc->next_min_rtt_ns = min(cc->next_min_rtt_ns, rtt_ns);
	cc->min_rtt_ns = min(cc->min_rtt_ns, rtt_ns);

	if (rtt_ns > cc->last_rtt_ns)
		round->step_ns = max(round->step_ns, rtt_ns - cc->last_rtt_ns);
	cc->last_rtt_ns = rtt_ns;
	cc->own_rtt_ns = own_delay(cc, rtt_ns, event->return_queue_ns);
	round->least_rtt_ns = min(round->least_rtt_ns, cc->own_rtt_ns);
}

/* Returns whether the event ended a round. */
static bool measure(struct sdr_cc *cc, const struct sdr_cc_event *event)
{
	struct sdr_cc_round *round = &cc->rounds[0];

	if (event->srtt_ns) {
		cc->srtt_ns = event->srtt_ns;
		cc->own_srtt_ns = own_delay(cc, event->srtt_ns, event->mean_return_queue_ns);
	}
	if (event->rtt_ns)
		measure_rtt(cc, event);
	round->flight_bytes = max(round->flight_bytes, event->inflight_bytes + event->acked_bytes);
	if (!event->interval_ns)
		return false;

	cc->sample_rate = sdr_cc_rate(event->delivered_bytes - event->prior_delivered_bytes,
				      max(event->interval_ns, cc->min_rtt_ns));
	round->rate = max(round->rate, cc->sample_rate);
	round->app_limited |= event->app_limited;
	if (event->sent_ns < cc->round_start_ns)
		return false;
	start_round(cc, event->now_ns);
	cc->nr_rounds++;
	return true;
}

void sdr_cc_init(struct sdr_cc *cc, const struct sdr_config *config, u32 packet_bytes,
		 u64 rtt_ns, u64 now_ns)
{
	memset(cc, 0, sizeof(*cc));
	rtt_ns = max_t(u64, rtt_ns, 1);
	cc->config = config;
	cc->packet_bytes = packet_bytes;
	cc->srtt_ns = rtt_ns;
	cc->own_srtt_ns = rtt_ns;
	cc->last_rtt_ns = rtt_ns;
	cc->own_rtt_ns = rtt_ns;
	cc->min_rtt_ns = rtt_ns;
	cc->next_min_rtt_ns = rtt_ns;
	cc->min_rtt_epoch_ns = now_ns;
	start_round(cc, now_ns);
	choose(cc, now_ns);
	publish(cc);
}

void sdr_cc_update(struct sdr_cc *cc, const struct sdr_cc_event *event)
{
	bool new_round = measure(cc, event);

	if (event->acked_bytes)
		cc->silent = false;
	choose(cc, event->now_ns);
	if (cc->ops->update)
		cc->ops->update(cc, event, new_round);
	publish(cc);
}

/* Estimates outlive a pause: they age by rounds, and none pass while nothing is sent. */
void sdr_cc_restart(struct sdr_cc *cc, u64 now_ns)
{
	choose(cc, now_ns);
	publish(cc);
}

/* Silence says that the path is broken, not how fast it is, so the first ACK undoes this. */
void sdr_cc_timeout(struct sdr_cc *cc, u64 now_ns)
{
	cc->silent = true;
	publish(cc);
}

bool sdr_cc_doubt_rtt(struct sdr_cc *cc, u64 rtt_ns, u64 now_ns)
{
	if (cc->min_rtt_ns >= rtt_ns - rtt_ns / 4)
		return false;
	sdr_cc_init(cc, cc->config, cc->packet_bytes, rtt_ns, now_ns);
	return true;
}

void sdr_cc_set_packet_bytes(struct sdr_cc *cc, u32 packet_bytes)
{
	if (packet_bytes == cc->packet_bytes)
		return;
	cc->packet_bytes = packet_bytes;
	publish(cc);
}
