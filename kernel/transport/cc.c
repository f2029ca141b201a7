// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Congestion control.
 *
 * The model
 *
 * A flow has one variable, its rate. It sends at that pace, and keeps no more in flight than the
 * rate fills in a round trip with no queue. So a queue slows it at once, and a window of less than
 * a packet is simply a pause between packets. Below, w is that window in packets.
 *
 * The rate climbs until a queue stands above a threshold. It is then cut by the queue's share of
 * the round trip, which is what empties the queue. The threshold is lower and the climb is slower
 * for a larger w, so small flows gain on large ones until they are equal. Once a buffer has
 * overflowed, the threshold stays within it.
 *
 * Loss and marks cut the rate too; cc_loss.c says when.
 *
 * A queue that cuts do not drain is a longer route if it came in one step and stays flat.
 * Otherwise it is kept by flows that answer only loss, and this flow takes its share by their
 * rules. Now and then it steps aside, to see whether they are still there.
 *
 *      STARTUP ---------------+
 *                             | queue, loss or marks
 *                             v
 *        GROW  ---------->  DRAIN  ---- cuts fail ---->  COMPETE
 *         ^ ^                 |                           |   ^
 *         | +-- queue gone, --+              now and then |   | queue stays
 *         |     or a new route                            v   |
 *         +------------------- queue gone -------------   CHECK
 */
#include "transport/cc_private.h"
#include "transport/driver.h"

/* Ethernet, IPv6 and UDP, since the settings count frames. */
#define FRAME_OVERHEAD 66
/* Floors under the rate: in bytes a second, and as one packet in so many round trips. */
#define MIN_RATE 2048
#define MAX_PAUSE_ROUNDS 256
/* All that flies while the peer is silent. */
#define SILENT_PACKETS 4
/* A batch lasts no longer than this, nor than this part of a buffer that has overflowed. */
#define BATCH_NS (500 * NSEC_PER_USEC)
#define BATCH_OF_BUFFER SDR_PERCENT(6)

/* Under this round trip, a path is a fabric. Hosts' own batches then make most of the queue, so
 * the threshold is at least the time for so many bytes, up to a bound.
 */
#define FABRIC_RTT_NS NSEC_PER_MSEC
#define FABRIC_BYTES (256 * 1024)
#define FABRIC_QUEUE_NS (500 * NSEC_PER_USEC)

/* The first window, where initial_rate gives less. TCP's ten packets would sink a large incast. */
#define FIRST_BYTES 6000
/* Each round trip multiplies the rate by one for each 6 ms of its length, within these bounds.
 * Time is dear on a long path, and its trains are long enough to be measured well.
 */
#define NS_PER_GAIN (6 * NSEC_PER_MSEC)
#define MIN_GAIN 2
#define MAX_GAIN 16
/* A known peer's first flight is this part of what it took before, so that a path which has become
 * ten times slower loses at most one round trip's worth.
 */
#define KNOWN_PARTS 10
/* Of the base: the threshold of a start. It is low, since each round trip doubles the queue. */
#define STARTUP_QUEUE SDR_PERCENT(3)

/* A cut for a queue takes this much more, so that the queue does not only stop growing. */
#define DRAIN_MARGIN SDR_PERMILLE(4)
/* The most that a queue at the threshold costs. The second of each pair is for w far under 1: such
 * a flow is one of many, and sees the queue too seldom to be the one that should drain it.
 */
#define DRAIN_CUT SDR_PERCENT(40), SDR_PERCENT(3)
/* Round trips that a cut is given to work. */
#define DRAIN_ROUNDS SDR_PERCENT(225), 0
/* Cuts for one queue before they are taken to have failed. */
#define DRAIN_CUTS 2, 23
/* Of the rate before the last of several cuts: what is given back once the queue has gone. */
#define RESTORED SDR_PERCENT(88)
/* The rate gives way by this much of the queue's share in each round trip, under the threshold too.
 * That is what makes flows converge when they are never cut.
 */
#define QUEUE_PRICE SDR_PERCENT(22)
/* The most growth in a round trip, and the same near a rate that a policer has refused. */
#define MAX_GROWTH SDR_PERCENT(25)
#define POLICED_GROWTH SDR_PERMILLE(4)
#define POLICED_MARGIN SDR_PERCENT(10)
/* Growth itself grows in each round trip with no queue, or with little, so that new room is found
 * in logarithmic time. A vast window starts with next to no growth, so there it doubles at first.
 */
#define BOOST_EMPTY SDR_PERCENT(31)
#define BOOST_LOW SDR_PERCENT(12)
#define BOOST_VAST SDR_PERCENT(100)
#define VAST_PACKETS 256

/* Growth beside others: packets a round trip as Reno, or as CUBIC on average if that is more. Both
 * are a little keener than theirs, to make up for the checks.
 */
#define RENO_GROWTH SDR_PERCENT(80)
#define CUBIC_GROWTH SDR_PERCENT(25)
#define MAX_COMPETING_GROWTH SDR_PERCENT(17)
/* Round trips between checks. The shorter wait is for joining a check that others seem to have
 * begun, since a queue that two of these flows keep goes only if both step aside.
 */
#define CHECK_ROUNDS 29
#define JOIN_ROUNDS 11
/* A check cuts by the queue's share and this much more. */
#define CHECK_MARGIN SDR_PERCENT(25)
/* A delay that no check has moved in this long, and in 256 round trips, is the path's own. */
#define REBASE_NS (10 * NSEC_PER_SEC)

static u64 fourth_root(u64 fixed)
{
	return int_sqrt64((u64)int_sqrt64(fixed * SDR_ONE) * SDR_ONE);
}

static u32 queue_share(const struct sdr_cc *cc, u64 queue_ns)
{
	return sdr_share_of(queue_ns, cc->est->base.ns + queue_ns);
}

static u64 payload_rate(const struct sdr_cc *cc, u32 mbps)
{
	const u64 rate = min_t(u64, (u64)mbps * (1000000 / 8), SDR_MAX_RATE);

	return div_u64(rate * cc->packet_bytes, cc->packet_bytes + FRAME_OVERHEAD);
}

static bool is_fixed(const struct sdr_cc *cc)
{
	return READ_ONCE(cc->config->cc) == SDR_CC_FIXED && READ_ONCE(cc->config->max_rate_mbps);
}

bool sdr_cc_is_fabric(const struct sdr_cc *cc)
{
	const u32 choice = READ_ONCE(cc->config->cc);

	return choice == SDR_CC_DELAY ||
	       (choice != SDR_CC_MODEL && cc->est->base.ns < FABRIC_RTT_NS);
}

static u64 least_rate(const struct sdr_cc *cc)
{
	return max_t(u64, sdr_rate_of(cc->packet_bytes, MAX_PAUSE_ROUNDS * cc->est->srtt_ns),
		     MIN_RATE);
}

void sdr_cc_set_rate(struct sdr_cc *cc, u64 rate)
{
	cc->rate = min_t(u64, max(rate, least_rate(cc)), SDR_MAX_RATE);
}

/* The threshold is 1 / (1.5 + 4 w^1/4) of the base: 18% for one packet, 6% for 256. */
void sdr_cc_set_threshold(struct sdr_cc *cc)
{
	const struct sdr_estimator *est = cc->est;
	u32 share = STARTUP_QUEUE;
	u64 ns;

	if (cc->state != SDR_CC_STARTUP)
		share = sdr_share_of(SDR_ONE,
				     SDR_ONE * 3 / 2 + 4 * fourth_root(packets_at(cc, cc->rate)));
	ns = sdr_scale(est->base.ns, share);
	if (sdr_cc_is_fabric(cc))
		ns = max(ns, min_t(u64, sdr_rate_of(FABRIC_BYTES, cc->rate), FABRIC_QUEUE_NS));
	ns += est->jitter_ns * 5 / 2;
	if (cc->bound == SDR_CC_BUFFER)
		ns = min(ns, max(sdr_scale(sdr_estimator_depth_ns(est), share * 7 / 4),
				 est->base.ns / 64));
	cc->threshold_ns = ns + est->lift_ns / 2;
}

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

/* A flight leaves as a train at the next round trip's rate, and so tries that rate. */
static u64 startup_pace(const struct sdr_cc *cc)
{
	const u64 pace = startup_gain(cc) * cc->rate;

	if (cc->est->train.stretched)
		return max(cc->est->train.rate, cc->rate);
	return is_resuming(cc) ? min(pace, cc->est->known_rate) : pace;
}

void sdr_cc_publish(struct sdr_cc *cc, u64 now_ns)
{
	const struct sdr_estimator *est = cc->est;
	const u64 cap = payload_rate(cc, READ_ONCE(cc->config->max_rate_mbps));
	u64 pace = cc->rate, window = sdr_bytes_in(cc->rate, est->ack_wait_ns), room_ns, batch;

	if (cc->state == SDR_CC_STARTUP) {
		pace = startup_pace(cc);
		window = pipe_bytes(cc) + (cc->uncut_rate ? cc->packet_bytes : 0);
	} else if (cc->state == SDR_CC_COMPETE) {
		pace = sdr_cc_rate(cc) * 5 / 4;
	} else if (cc->state == SDR_CC_DRAIN && now_ns < cc->cut_ns + est->srtt_ns) {
		/* For one round trip the pace is lower still, to drain what the window cannot. */
		const u32 share = SDR_ONE - sdr_share_of(pace, cc->uncut_rate);

		pace -= sdr_scale(pace, min(queue_share(cc, est->queue.least_ns), share)) / 2;
	}
	if (is_fixed(cc)) {
		pace = cap;
		/* This binds only on a circuit that cannot carry the rate. */
		window = sdr_bytes_in(cap, 4 * est->base.ns) + FABRIC_BYTES;
	}
	cc->pacing_rate = max_t(u64, min_t(u64, pace, cap ?: SDR_MAX_RATE), MIN_RATE);

	room_ns = cc->bound == SDR_CC_BUFFER ? sdr_estimator_depth_ns(est) :
		  cc->bound == SDR_CC_POLICER ? est->base.ns : NSEC_PER_SEC;
	room_ns = sdr_scale(room_ns, BATCH_OF_BUFFER);
	batch = sdr_bytes_in(cc->pacing_rate, min_t(u64, room_ns, BATCH_NS));
	batch = clamp_t(u64, batch, 1, SDR_BATCH_BYTES);
	/* A train needs several batches, since each gives one sample. */
	if (cc->state == SDR_CC_STARTUP)
		batch = min(batch, window / 8 + 1);
	else
		window += batch;
	cc->batch_bytes = batch;
	cc->ack_bytes = min(window / 4, sdr_bytes_in(cc->rate, room_ns));
	cc->window_bytes =
		min_t(u64, window, cc->silent ? SILENT_PACKETS * cc->packet_bytes : SDR_MAX_WINDOW);
}

/* STARTUP */

static u64 first_rate(const struct sdr_cc *cc)
{
	return max(payload_rate(cc, READ_ONCE(cc->config->initial_rate_mbps)),
		   sdr_rate_of(FIRST_BYTES, cc->est->base.ns));
}

/* Doubling needs no proof. A larger gain goes only as far as a train has been carried. */
static void start_up(struct sdr_cc *cc, u32 acked_bytes)
{
	const struct sdr_estimator *est = cc->est;
	const struct sdr_train *train = &est->train;
	const u64 step = sdr_rate_of(acked_bytes, est->base.ns);
	const u64 used = min_t(u64, sdr_rate_of(est->flight_bytes, est->base.ns), SDR_MAX_RATE);
	const u64 gain = startup_gain(cc);
	const bool past = train->stretched && cc->rate > train->rate;
	const u64 fast = min(cc->rate + (gain - 1) * step, min(train->rate, gain * used));
	const u64 slow = min(cc->rate + (past ? step / 2 : step), MIN_GAIN * used);
	u64 rate = cc->rate;

	if (est->queue.ns <= cc->threshold_ns)
		rate = max(rate, max(fast, slow));
	/* A rate that the flow does not use is not known to hold. */
	sdr_cc_set_rate(cc, min(rate, max(first_rate(cc), MAX_GAIN * used)));
}

static u64 rate_found(const struct sdr_cc *cc)
{
	const struct sdr_estimator *est = cc->est;
	const u64 rtt_ns = est->base.ns + 2 * est->lift_ns + max(est->queue.ns, est->queue.mean_ns);

	if (est->train.rate && est->train.stretched)
		return min(est->train.rate, MIN_GAIN * cc->rate);
	return min(cc->rate, sdr_rate_of(max_t(u64, est->flight_bytes, cc->packet_bytes), rtt_ns));
}

/* Cuts */

void sdr_cc_cut(struct sdr_cc *cc, u32 share, u64 now_ns)
{
	if (cc->state == SDR_CC_STARTUP) {
		sdr_cc_set_rate(cc, rate_found(cc));
		cc->start_queue_ns = cc->uncut_rate ? 0 : cc->est->queue.raw_ns;
	}
	if (cc->state == SDR_CC_STARTUP || cc->state == SDR_CC_GROW) {
		cc->state = SDR_CC_DRAIN;
		cc->queued_rate = cc->cuts ? max(cc->queued_rate, cc->rate) : cc->rate;
	}
	cc->uncut_rate = cc->rate;
	sdr_cc_set_rate(cc, sdr_scale(cc->rate, SDR_ONE - share));
	cc->cut_ns = now_ns;
	cc->cut_for_loss = false;
	cc->boost = SDR_ONE;
}

static void cut_for_queue(struct sdr_cc *cc, u64 queue_ns, u64 now_ns)
{
	const u64 most = div64_u64(queue_ns * blend(cc, DRAIN_CUT), cc->threshold_ns + 1);
	const u32 share = min_t(u64, min(queue_share(cc, queue_ns), SDR_ONE / 2), most);

	/* A start has measured its rate, so the window alone drains what it has queued. */
	sdr_cc_cut(cc, cc->state == SDR_CC_STARTUP ? STARTUP_QUEUE : share + DRAIN_MARGIN, now_ns);
	cc->cuts++;
	if (cc->bound == SDR_CC_POLICER)
		cc->bound = SDR_CC_UNBOUND;
}

/* GROW */

/* A policer gives no warning, so the flow slows down as it nears the rate that was refused. */
static u32 most_growth(const struct sdr_cc *cc)
{
	const u32 near = sdr_share_of(cc->rate, cc->uncut_rate) + POLICED_MARGIN;

	if (cc->bound != SDR_CC_POLICER)
		return MAX_GROWTH;
	return POLICED_GROWTH + sdr_scale(SDR_ONE - min(near, SDR_ONE), MAX_GROWTH);
}

static bool outruns_delivery(const struct sdr_cc *cc)
{
	const u32 arriving = SDR_ONE - sdr_losses_usual_share(&cc->est->losses);

	return knows_its_share(cc) && cc->est->train.rate < sdr_scale(cc->rate, arriving) * 3 / 4;
}

/* A round trip adds 1 / (2 + 9 w^1/4 + w) of the rate, times the boost: about a packet to a large
 * window, and a tenth or so to a small one.
 */
static void grow(struct sdr_cc *cc, const struct sdr_interval *seen)
{
	struct sdr_estimator *est = cc->est;
	const u64 packets = packets_at(cc, cc->rate), depth_ns = sdr_estimator_depth_ns(est);
	/* On a fabric, the allowance for hosts' batches can be many round trips. */
	u64 scale_ns = max(est->srtt_ns + 3 * est->jitter_ns, 4 * cc->threshold_ns);
	u32 share, rounds = seen->rounds;

	if (cc->bound == SDR_CC_BUFFER)
		scale_ns = min(scale_ns, 5 * depth_ns + 1);
	share = sdr_share_of(seen->queue_ns - min(seen->queue_ns, est->lift_ns / 4), scale_ns);
	share = sdr_scale(sdr_scale(share, rounds), QUEUE_PRICE);
	sdr_cc_set_rate(cc, cc->rate - sdr_scale(cc->rate, share));
	if (!seen->limited || outruns_delivery(cc))
		return;

	share = sdr_share_of(cc->boost, 2 * SDR_ONE + 9 * fourth_root(packets) + packets);
	if (cc->bound == SDR_CC_POLICER)
		rounds = sdr_scale(rounds, sdr_share_of(max_t(u64, packets, SDR_ONE), 4 * SDR_ONE));
	if (share < MAX_GROWTH && seen->queue_ns <= cc->threshold_ns * 7 / 16) {
		const bool vast = packets > VAST_PACKETS * SDR_ONE && share < SDR_ONE / 64;
		const u32 gain = !seen->empty ? BOOST_LOW : vast ? BOOST_VAST : BOOST_EMPTY;

		cc->boost += sdr_scale(sdr_scale(cc->boost, rounds), gain);
	}
	share = min(share, most_growth(cc));
	sdr_cc_set_rate(cc, cc->rate + 1 + sdr_scale(cc->rate, sdr_scale(share, rounds)));

	/* What bounded the flow is put to the test again, slowly. */
	if (cc->bound == SDR_CC_POLICER && cc->rate > cc->uncut_rate * 3 / 2)
		cc->bound = SDR_CC_UNBOUND;
	if (cc->bound == SDR_CC_BUFFER && packets > LARGE_PACKETS * SDR_ONE &&
	    depth_ns < est->base.ns / 4)
		est->queue.full_rtt_ns += sdr_scale(depth_ns, rounds) / 256;
	/* If the loss stops, the cuts were right, though with no queue the last may be chance. */
	if (!est->losses.excess && est->losses.recent < SDR_ONE / 256)
		cc->lossy_rate =
			cc->bound == SDR_CC_BUFFER ? 0 : min(cc->lossy_rate, cc->uncut_rate);
	if (cc->rate > cc->lossy_rate)
		cc->lossy_rate = 0;
}

static void resume_startup(struct sdr_cc *cc)
{
	cc->state = SDR_CC_STARTUP;
	cc->bound = SDR_CC_UNBOUND;
	cc->start_queue_ns = 0;
	cc->lossy_rate = 0;
}

static void review_growth(struct sdr_cc *cc, const struct sdr_interval *seen, u64 now_ns)
{
	/* A flow of a few packets has no second sample to wait for. */
	const bool sparse = cc->state == SDR_CC_GROW && pipe_bytes(cc) < 6 * cc->packet_bytes;

	if (seen->empty && cc->start_queue_ns && cc->start_queue_ns < 3 * cc->est->lift_ns &&
	    sdr_estimator_is_jittery(cc->est))
		resume_startup(cc);
	else if (cc->state == SDR_CC_GROW && seen->base_fell)
		sdr_cc_cut(cc, blend(cc, SDR_ONE / 8, SDR_ONE / 16), now_ns);
	else if ((sparse ? seen->queue_ns : seen->standing_ns) > cc->threshold_ns)
		cut_for_queue(cc, seen->queue_ns, now_ns);
}

/* DRAIN and CHECK */

/* Whether the cuts have left the delay exactly as it was. */
static bool delay_is_flat(const struct sdr_cc *cc)
{
	return cc->est->queue.level_since_ns <= cc->cut_ns && cc->rate < cc->queued_rate * 3 / 4 &&
	       !sdr_cc_loss_is_heavy(cc);
}

static bool route_is_new(const struct sdr_cc *cc, u64 now_ns)
{
	const struct sdr_estimator *est = cc->est;
	const struct sdr_queue *queue = &est->queue;
	/* A full buffer is flat for a while too, but it fills by degrees and loses packets. */
	const bool plain = queue->step_ns >= queue->least_ns * 5 / 8 && !cc->cut_for_loss &&
			   sdr_cc_excess_loss(cc) < SDR_ONE / 64;

	if (cc->state == SDR_CC_CHECK &&
	    now_ns - queue->empty_ns > max_t(u64, REBASE_NS, 256 * est->srtt_ns))
		return true;
	return delay_is_flat(cc) && (plain || has_long_been_flat(est, now_ns));
}

static void begin_to_compete(struct sdr_cc *cc, u64 queue_ns, u64 now_ns)
{
	const u32 left = SDR_ONE - min(queue_share(cc, queue_ns), SDR_ONE * 15 / 16);

	/* The window must now cover the queue too, or the flow would begin with next to nothing. */
	if (cc->state == SDR_CC_DRAIN) {
		cc->queued_rate = div_u64(cc->queued_rate * SDR_ONE, min(3 * left, SDR_ONE));
		cc->check_ns = now_ns - JOIN_ROUNDS * cc->est->srtt_ns;
	}
	sdr_cc_set_rate(cc, cc->queued_rate);
	cc->state = SDR_CC_COMPETE;
	cc->est->queue.high_ns = 0;
}

static void review_cut(struct sdr_cc *cc, const struct sdr_interval *seen, u64 now_ns)
{
	const u32 patience = blend_at(packets_at(cc, cc->queued_rate), DRAIN_CUTS) + 1;
	const u64 wait_ns = sdr_scale(cc->est->srtt_ns, blend(cc, DRAIN_ROUNDS));
	const bool failed = cc->state == SDR_CC_CHECK ||
			    (cc->cuts >= patience && cc->rate < cc->queued_rate / 2);

	if (seen->empty || (!failed && seen->queue_ns <= cc->threshold_ns * 31 / 32)) {
		/* A further cut only had to drain what the rate before it had left. */
		if (cc->state == SDR_CC_DRAIN && cc->cuts > 1 && !cc->cut_for_loss && is_large(cc))
			sdr_cc_set_rate(cc, max(cc->rate, sdr_scale(cc->uncut_rate, RESTORED)));
		cc->state = SDR_CC_GROW;
	} else if (seen->sent_ns < cc->cut_ns + wait_ns) {
		return;
	} else if (cc->rate < 2 * least_rate(cc) && !sdr_cc_loss_is_heavy(cc)) {
		/* Whatever keeps this delay, there is nothing more that the flow can give. */
		sdr_estimator_rebase(cc->est, now_ns);
		resume_startup(cc);
	} else if (route_is_new(cc, now_ns)) {
		sdr_estimator_rebase(cc->est, now_ns);
		if (cc->state == SDR_CC_DRAIN)
			sdr_cc_set_rate(cc, cc->queued_rate);
		cc->state = SDR_CC_GROW;
		cc->bound = SDR_CC_UNBOUND;
	} else if (!failed) {
		cut_for_queue(cc, seen->queue_ns, now_ns);
	} else if (!delay_is_flat(cc)) {
		begin_to_compete(cc, seen->queue_ns, now_ns);
	}
}

/* COMPETE. The rate now stands for a window, which covers the queue as well. */

static void compete(struct sdr_cc *cc, const struct sdr_interval *seen, u64 now_ns)
{
	const struct sdr_estimator *est = cc->est;
	const u64 packets = packets_at(cc, cc->rate);
	const u32 reno = sdr_share_of(RENO_GROWTH, packets);
	const u32 cubic =
		sdr_share_of(sdr_bytes_in(CUBIC_GROWTH, est->srtt_ns), fourth_root(packets));
	const u32 share = min(max(reno, cubic), MAX_COMPETING_GROWTH);
	const bool fell = est->queue.high_ns > seen->queue_ns + est->srtt_ns / 32;
	/* Others that have outlasted many checks are likely to outlast the next. */
	const u64 wait_ns = max((fell ? JOIN_ROUNDS : CHECK_ROUNDS) * est->srtt_ns,
				(now_ns - est->queue.empty_ns) / 4);

	if (seen->limited)
		sdr_cc_set_rate(cc, cc->rate + sdr_scale(cc->rate, sdr_scale(share, seen->rounds)));
	if (max(seen->peak_ns, est->queue.mean_ns) < cc->threshold_ns / 4) {
		cc->state = SDR_CC_GROW;
	} else if (now_ns - cc->check_ns > wait_ns) {
		cc->state = SDR_CC_CHECK;
		cc->check_ns = now_ns;
		cc->queued_rate = cc->rate;
		sdr_cc_cut(cc, min(queue_share(cc, seen->queue_ns) + CHECK_MARGIN, SDR_ONE * 7 / 8),
			   now_ns);
	}
}

static void end_interval(struct sdr_cc *cc, const struct sdr_interval *seen, u64 now_ns)
{
	sdr_cc_set_threshold(cc);
	if (seen->sent_ns >= cc->cut_ns) {
		if (cc->state == SDR_CC_COMPETE)
			compete(cc, seen, now_ns);
		else if (cc->state == SDR_CC_DRAIN || cc->state == SDR_CC_CHECK)
			review_cut(cc, seen, now_ns);
		else
			review_growth(cc, seen, now_ns);
		if (cc->state == SDR_CC_GROW && seen->queue_ns <= cc->threshold_ns)
			grow(cc, seen);
	}
	if (seen->empty)
		cc->cuts = 0;
}

void sdr_cc_update(struct sdr_cc *cc, const struct sdr_delivery *delivery)
{
	struct sdr_estimator *est = cc->est;
	const u64 now_ns = delivery->now_ns;
	struct sdr_interval seen;

	sdr_estimator_add_delivery(est, delivery);
	cc->silent &= !delivery->acked_bytes;
	if (cc->state == SDR_CC_STARTUP)
		start_up(cc, delivery->acked_bytes);
	sdr_cc_take_marks(cc, delivery);
	if (sdr_estimator_take_interval(est, cc->threshold_ns / 2, now_ns, &seen))
		end_interval(cc, &seen, now_ns);
	sdr_cc_publish(cc, now_ns);
}

void sdr_cc_init(struct sdr_cc *cc, const struct sdr_config *config, struct sdr_estimator *est,
		 u32 packet_bytes)
{
	const u64 known_rate = div_u64(est->known_rate, KNOWN_PARTS);

	*cc = (struct sdr_cc){
		.config = config,
		.est = est,
		.packet_bytes = packet_bytes,
		.boost = SDR_ONE,
	};
	sdr_cc_set_rate(cc, max(first_rate(cc), known_rate));
	/* So that a few short messages do not use up what is known. */
	est->flight_bytes = sdr_bytes_in(known_rate, est->base.ns) / 4;
	sdr_cc_set_threshold(cc);
	sdr_cc_publish(cc, 0);
}

void sdr_cc_restart(struct sdr_cc *cc, u64 now_ns)
{
	resume_startup(cc);
	cc->cut_ns = now_ns;
	cc->est->flight_bytes = 0;
	cc->est->losses = (struct sdr_losses){ .usual = cc->est->losses.usual };
	sdr_cc_set_rate(cc, max(cc->rate, sdr_rate_of(cc->packet_bytes, cc->est->srtt_ns)));
	sdr_cc_publish(cc, now_ns);
}

/* Silence says that the path is broken, not how fast it is, so the first ACK undoes this. */
void sdr_cc_timeout(struct sdr_cc *cc, u64 now_ns)
{
	cc->silent = true;
	sdr_cc_publish(cc, now_ns);
}

void sdr_cc_set_packet_bytes(struct sdr_cc *cc, u32 packet_bytes, u64 now_ns)
{
	if (likely(packet_bytes == cc->packet_bytes && cc->state != SDR_CC_DRAIN))
		return;
	cc->packet_bytes = packet_bytes;
	sdr_cc_publish(cc, now_ns);
}

u64 sdr_cc_rate(const struct sdr_cc *cc)
{
	if (is_fixed(cc))
		return cc->pacing_rate;
	if (cc->state == SDR_CC_COMPETE)
		return sdr_scale(cc->rate, SDR_ONE - queue_share(cc, cc->est->queue.mean_ns));
	return cc->rate;
}

const char *sdr_cc_name(const struct sdr_cc *cc)
{
	if (is_fixed(cc))
		return "fixed";
	return sdr_cc_is_fabric(cc) ? "delay" : "model";
}
