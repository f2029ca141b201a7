// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* How congestion control raises the rate after the start. cc.c has the model.
 *
 * In GROW, a round trip adds 1 / (2 + 7.5 w^1/4 + w) of the rate: about a packet to a large window,
 * and a tenth or so to a small one. That is multiplied by the boost, which rises while the queue is
 * low, so that new room is found in logarithmic time. Against it, the rate pays a price for the
 * queue. Growth favours small flows and the price does not, so flows converge even without cuts.
 */
#include "transport/cc/private.h"

/* The pairs below turn at this w. Small flows grow fast enough with little boost. */
#define SMALL (16 * SDR_ONE)
/* Of the queue's share of the round trip: what the rate gives up in each. */
#define QUEUE_PRICE SDR_PERCENT(22), SDR_PERCENT(48)
/* Of the threshold: a queue that is low. Above it the boost fades, or it would keep flows apart. */
#define LOW_QUEUE SDR_PERCENT(44), SDR_PERCENT(25)
/* On a fabric all flows have much the same threshold, so this must be what favours small ones. */
#define FABRIC_LOW_QUEUE SDR_PERCENT(25), SDR_PERCENT(44)
/* What a round trip does to the boost: with no queue, with a low one, and with more. */
#define BOOST_EMPTY SDR_PERCENT(31), SDR_PERCENT(15)
#define BOOST_LOW SDR_PERCENT(14)
#define BOOST_FADE SDR_PERCENT(50)
#define MAX_GROWTH SDR_PERCENT(25)
/* A queue would not stay within this share of its level while the price took the rate so far, from
 * a w that is large enough to move it.
 */
#define LEVEL_NOISE SDR_PERCENT(12)
#define VAIN_FALL SDR_PERCENT(88)
#define VAIN_PACKETS (4 * SDR_ONE)

/* A vast window starts with next to no growth, so its boost doubles until that is a 64th. It waits
 * until the boost is tenfold, so that smaller flows get the room first.
 */
#define VAST (256 * SDR_ONE)
#define VAST_GROWTH (SDR_ONE / 64)
#define VAST_BOOST (10 * SDR_ONE)
/* A flow that pauses for many round trips has few chances to grow. With no queue it gets this much
 * more boost, and may double, or it would be the last of its crowd by far.
 */
#define PAUSING (SDR_ONE / 16)
#define BOOST_PAUSING SDR_PERCENT(60)

/* The growth at and just under a rate that a policer has refused. Past that rate, it rises by this
 * much of the distance, since the loss may have had another cause.
 */
#define POLICED_GROWTH SDR_PERMILLE(4)
#define POLICED_MARGIN SDR_PERCENT(10)
#define POLICED_ESCAPE SDR_PERCENT(40)
/* Jitter alone can span so many of its usual steps, so such a depth is no buffer's. */
#define JITTER_STEPS 6

/* In COMPETE, growth is the most of three: Reno's, CUBIC's on average, and CUBIC's far from the
 * window of its last loss. Each is a little keener than TCP's, to make up for the checks.
 */
#define RENO_GROWTH SDR_PERCENT(80)
#define CUBIC_GROWTH SDR_PERCENT(25)
#define CUBIC_FAR_GROWTH SDR_PERCENT(130)
#define MAX_COMPETING_GROWTH SDR_PERCENT(17)

static void pay_for_queue(struct sdr_cc *cc, u64 packets, u64 queue_ns, u32 rounds)
{
	const struct sdr_estimator *est = cc->est;
	/* On a fabric, the allowance for hosts' batches can be many round trips. */
	u64 scale_ns = max(est->srtt_ns + 3 * est->jitter_ns, 4 * cc->threshold_ns);
	u32 share;

	/* A depth of next to nothing may be an error of the base, which no price would remove. */
	if (cc->bound == SDR_CC_BUFFER)
		scale_ns = min(scale_ns, max(5 * sdr_estimator_depth_ns(est), est->base.ns / 16));
	share = sdr_scale(sdr_share_of(queue_ns, scale_ns), rounds);
	share = sdr_scale(share, blend_about(packets, SMALL, QUEUE_PRICE));
	sdr_cc_set_rate(cc, cc->rate - sdr_scale(cc->rate, share));
}

static bool outruns_delivery(const struct sdr_cc *cc)
{
	const u32 arriving = SDR_ONE - sdr_losses_usual_share(&cc->est->losses);

	return knows_its_share(cc) && cc->est->train.rate < sdr_scale(cc->rate, arriving) * 3 / 4;
}

static u32 low_queue(const struct sdr_cc *cc, u64 packets)
{
	return sdr_cc_is_fabric(cc) ? blend_about(packets, SMALL, FABRIC_LOW_QUEUE) :
				      blend_about(packets, SMALL, LOW_QUEUE);
}

static u32 boost_gain(const struct sdr_cc *cc, const struct sdr_interval *seen, u64 packets,
		      u32 growth)
{
	const bool vast = packets > VAST;

	/* One interval of a long path spans the ups and downs of a short one beside it. */
	if (!seen->empty || (vast && seen->peak_ns > cc->threshold_ns / 5 + 2 * cc->est->jitter_ns))
		return BOOST_LOW;
	if (vast && growth < VAST_GROWTH && cc->boost > VAST_BOOST)
		return SDR_ONE;
	return blend_about(packets, SMALL, BOOST_EMPTY) +
	       blend_about(packets, PAUSING, 0, BOOST_PAUSING);
}

/* A policer gives no warning, so the flow is slowest at the rate that was refused. */
static u32 policed_growth(const struct sdr_cc *cc)
{
	const u32 near = sdr_share_of(cc->rate, cc->uncut_rate) + POLICED_MARGIN;
	const u32 past = SDR_ONE - sdr_share_of(cc->uncut_rate, cc->rate);

	return POLICED_GROWTH + sdr_scale(SDR_ONE - min(near, SDR_ONE), MAX_GROWTH) +
	       sdr_scale(past, POLICED_ESCAPE);
}

static u32 most_growth(const struct sdr_cc *cc, const struct sdr_interval *seen, u64 packets)
{
	if (cc->bound == SDR_CC_POLICER)
		return policed_growth(cc);
	if (!seen->empty || cc->est->losses.excess)
		return MAX_GROWTH;
	return MAX_GROWTH + blend_about(packets, PAUSING, 0, SDR_ONE);
}

/* What bounded the flow is put to the test again, slowly. */
static void loosen_bounds(struct sdr_cc *cc, u32 rounds)
{
	struct sdr_estimator *est = cc->est;

	if (cc->bound == SDR_CC_POLICER && cc->rate > cc->uncut_rate * 3 / 2)
		cc->bound = SDR_CC_UNBOUND;
	/* So slow a flow would take minutes to test a policer, and at the least rate it cannot. */
	if (cc->bound == SDR_CC_POLICER && pipe_bytes(cc) < cc->packet_bytes / 2 &&
	    sdr_cc_loss_is_light(cc)) {
		cc->bound = SDR_CC_UNBOUND;
		cc->lossy_rate = 0;
	}
	if (cc->bound == SDR_CC_BUFFER && jitter_is_one_way(cc) &&
	    sdr_estimator_depth_ns(est) < JITTER_STEPS * est->jitter_ns)
		cc->bound = SDR_CC_UNBOUND;
	if (cc->bound == SDR_CC_BUFFER && is_large(cc))
		sdr_estimator_try_deeper(est, rounds);
	/* If the loss stops, the cuts were right, though with no queue the last may be chance. */
	if (!est->losses.excess && est->losses.recent < SDR_ONE / 256)
		cc->lossy_rate =
			cc->bound == SDR_CC_BUFFER ? 0 : min(cc->lossy_rate, cc->uncut_rate);
	if (cc->rate > cc->lossy_rate)
		cc->lossy_rate = 0;
}

/* No cut tests a delay under the threshold. If it does not follow the rate, it is a slightly longer
 * route, for which a large flow would otherwise pay until it was small.
 */
static bool pays_in_vain(struct sdr_cc *cc, const struct sdr_interval *seen)
{
	const u64 noise_ns = sdr_scale(cc->level_ns, LEVEL_NOISE) + cc->est->jitter_ns;

	if (!cc->level_rate || sdr_distance(seen->queue_ns, cc->level_ns) > noise_ns) {
		cc->level_ns = seen->queue_ns;
		cc->level_rate = cc->rate;
	}
	cc->level_rate = max(cc->level_rate, cc->rate);
	return cc->rate < sdr_scale(cc->level_rate, VAIN_FALL) &&
	       packets_at(cc, cc->rate) > VAIN_PACKETS;
}

void sdr_cc_grow(struct sdr_cc *cc, const struct sdr_interval *seen, u64 now_ns)
{
	const struct sdr_estimator *est = cc->est;
	const u64 packets = packets_at(cc, cc->rate);
	const bool jittery = sdr_estimator_is_jittery(est) || jitter_is_one_way(cc);
	const u64 jitter_ns = jittery ? est->jitter_ns : 0;
	const u64 queue_ns = seen->queue_ns - min(seen->queue_ns, est->bias_ns / 4 + jitter_ns);
	u32 growth, rounds = seen->rounds;

	if (pays_in_vain(cc, seen)) {
		sdr_estimator_rebase(cc->est, now_ns);
		sdr_cc_set_rate(cc, cc->level_rate);
		cc->bound = SDR_CC_UNBOUND;
		return;
	}
	/* A policer keeps no queue, and the least error of the base would outweigh the growth. */
	if (cc->bound != SDR_CC_POLICER)
		pay_for_queue(cc, packets, queue_ns, rounds);
	if (!seen->limited || outruns_delivery(cc))
		return;

	/* A policer's loss takes a few packets to show, however many round trips that is. */
	if (cc->bound == SDR_CC_POLICER)
		rounds = sdr_scale(rounds, sdr_share_of(max_t(u64, packets, SDR_ONE), 4 * SDR_ONE));
	growth = sdr_share_of(cc->boost, 2 * SDR_ONE + fourth_root(packets) * 15 / 2 + packets);
	if (queue_ns > sdr_scale(cc->threshold_ns, low_queue(cc, packets)))
		cc->boost -= sdr_scale(sdr_scale(cc->boost - SDR_ONE, rounds), BOOST_FADE);
	else if (growth < MAX_GROWTH)
		cc->boost += sdr_scale(sdr_scale(cc->boost, rounds),
				       boost_gain(cc, seen, packets, growth));
	growth = min(growth, most_growth(cc, seen, packets));
	sdr_cc_set_rate(cc, cc->rate + 1 + sdr_scale(cc->rate, sdr_scale(growth, rounds)));
	loosen_bounds(cc, rounds);
}

/* CUBIC adds 2.2 d^2/3 packets a second, d packets from its last loss. 1.3 d^3/4 is near that. */
static u64 cubic_far_packets(const struct sdr_cc *cc)
{
	const u64 d = packets_at(cc, max(cc->rate, cc->peak_rate) - min(cc->rate, cc->peak_rate));

	return sdr_scale(int_sqrt64(d * SDR_ONE) * fourth_root(d) / SDR_ONE, CUBIC_FAR_GROWTH);
}

void sdr_cc_grow_as_tcp(struct sdr_cc *cc, const struct sdr_interval *seen)
{
	const u64 packets = packets_at(cc, cc->rate), rtt_ns = cc->est->srtt_ns;
	const u32 reno = sdr_share_of(RENO_GROWTH, packets);
	const u32 cubic = sdr_share_of(sdr_bytes_in(CUBIC_GROWTH, rtt_ns), fourth_root(packets));
	const u32 far = sdr_share_of(sdr_bytes_in(cubic_far_packets(cc), rtt_ns), packets);
	const u32 growth = min(max(reno, max(cubic, far)), MAX_COMPETING_GROWTH);

	if (!seen->limited)
		return;
	sdr_cc_set_rate(cc, cc->rate + sdr_scale(cc->rate, sdr_scale(growth, seen->rounds)));
}
