// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The least delay is the measure of every queue, and one sample sets it. If that came from a packet
 * which skipped the path's delay, all of the delay seems a queue that no cut drains.
 *
 * By its time alone, such a packet looks like one that found a queue empty for a moment, and a late
 * comer must not miss those. So every sample is trusted until such packets have also been seen to
 * arrive before earlier ones. From then on, samples well under the lower quartile of their
 * direction are doubted. The median would not do: ACKs echo packets that were held back more than
 * their share.
 */
#include "transport/overtake.h"

/* Busy hosts reorder packets, and change their delay, by up to this. */
#define MIN_MARGIN_NS NSEC_PER_MSEC
/* A quartile falls by a round trip in no fewer samples and round trips than these, since after a
 * pause only packets that overtake arrive for a while.
 */
#define FALL_SAMPLES 64
#define FALL_ROUNDS 4
/* Those that overtake are the first to arrive, so a quartile starts at the slowest of these. */
#define FIRST_SAMPLES 32
/* Behind a spraying switch, uneven queues also let packets overtake. Proof is a second case, after
 * queues have had time to drain, that is faster than the quartile has been at any time between.
 */
#define SETTLING_ROUNDS 16
#define LAPSE_ROUNDS 1000
/* The peer's clock may say anything. */
#define MAX_DELAY_NS U32_MAX

static u64 excess(u64 a, u64 b)
{
	return (s64)(a - b) > 0 ? a - b : 0;
}

static u64 usual_rtt_ns(const struct sdr_overtaking *over)
{
	return clamp_t(s64, over->out.transit_ns + over->back.transit_ns, 1, MAX_DELAY_NS);
}

static u64 margin_ns(const struct sdr_overtaking *over, u64 rtt_ns, u32 eighths)
{
	return max_t(u64, min(usual_rtt_ns(over), rtt_ns) / 8 * eighths, MIN_MARGIN_NS);
}

static void follow(struct sdr_quartile *usual, u64 transit_ns, u64 rtt_ns, u64 now_ns)
{
	const u64 step_ns = min(rtt_ns / FALL_SAMPLES, (now_ns - usual->moved_ns) / FALL_ROUNDS);
	const u64 under_ns = excess(usual->transit_ns, transit_ns);

	/* No packet saves two round trips: the route has changed, or the clocks have drifted. */
	if (unlikely(!usual->moved_ns) || under_ns > min_t(u64, 2 * rtt_ns, MAX_DELAY_NS))
		usual->transit_ns = transit_ns;
	else if (unlikely(usual->samples < FIRST_SAMPLES))
		usual->transit_ns += excess(transit_ns, usual->transit_ns);
	else if (under_ns)
		usual->transit_ns -= min(under_ns, step_ns);
	else
		usual->transit_ns += min(transit_ns - usual->transit_ns, step_ns / 3);
	usual->least_ns -= excess(usual->least_ns, usual->transit_ns);
	usual->moved_ns = now_ns;
	usual->samples += usual->samples < FIRST_SAMPLES;
}

static void note_overtaking(struct sdr_overtaking *over, const struct sdr_quartile *usual,
			    u64 transit_ns, u64 rtt_ns, u64 now_ns)
{
	const u64 clear_ns = margin_ns(over, rtt_ns, 2);

	if (over->settled_ns && now_ns < over->settled_ns + LAPSE_ROUNDS * rtt_ns) {
		over->proven |= now_ns >= over->settled_ns &&
				excess(usual->least_ns, transit_ns) > clear_ns;
	} else if (excess(usual->transit_ns, transit_ns) > clear_ns) {
		over->settled_ns = now_ns + SETTLING_ROUNDS * rtt_ns;
		over->out.least_ns = over->out.transit_ns;
		over->back.least_ns = over->back.transit_ns;
	}
}

static u64 add_trip(struct sdr_overtaking *over, struct sdr_quartile *usual,
		    struct sdr_trip *newest, struct sdr_trip trip, u64 rtt_ns, u64 now_ns)
{
	follow(usual, trip.transit_ns, rtt_ns, now_ns);
	if (unlikely(over->doubting)) {
		const u64 under_ns = excess(usual->transit_ns, trip.transit_ns);

		return under_ns > margin_ns(over, rtt_ns, 1) ? under_ns : 0;
	}
	/* Order is also lost when a packet is held back. Those that pass it take the usual time. */
	if (!excess(newest->sent_ns, trip.sent_ns) || !newest->sent_ns)
		*newest = trip;
	else
		note_overtaking(over, usual, newest->transit_ns, rtt_ns, now_ns);
	return 0;
}

u64 sdr_overtaking_add_ack(struct sdr_overtaking *over, struct sdr_trip trip, u64 rtt_ns,
			   u64 now_ns)
{
	return add_trip(over, &over->back, &over->newest_ack, trip, rtt_ns, now_ns);
}

u64 sdr_overtaking_add_echo(struct sdr_overtaking *over, struct sdr_trip *newest,
			    struct sdr_trip trip, u64 rtt_ns, u64 now_ns)
{
	return add_trip(over, &over->out, newest, trip, rtt_ns, now_ns);
}

u64 sdr_overtaking_begin_doubt(struct sdr_overtaking *over)
{
	if (!over->proven || over->doubting)
		return 0;
	over->doubting = true;
	return usual_rtt_ns(over);
}
