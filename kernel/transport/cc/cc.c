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
 * start.c and grow.c say how the rate climbs, and loss.c when loss and marks cut it.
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
#include "transport/cc/private.h"
#include "transport/driver.h"

/* Ethernet, IPv6 and UDP, since the settings count frames. */
#define FRAME_OVERHEAD 66
/* Floors under the rate: in bytes a second, and as one packet in so many round trips. The second
 * lets 256 flows share a path that holds four packets.
 */
#define MIN_RATE 2048
#define MAX_PAUSE_ROUNDS 64
/* Loss with no queue that outlasts such pauses is unlikely to yield to longer ones. */
#define CRAWL_PAUSE_NS (500 * NSEC_PER_MSEC)
/* All that flies while the peer is silent. */
#define SILENT_PACKETS 4
/* A batch takes at most this part of a buffer that has overflowed. */
#define BATCH_OF_BUFFER SDR_PERCENT(6)

/* Under this round trip, a path is a fabric. Hosts' own batches then make most of the queue, so
 * the threshold is at least the time for so many bytes, up to a bound.
 */
#define FABRIC_RTT_NS NSEC_PER_MSEC
#define FABRIC_BYTES (256 * 1024)
#define FABRIC_QUEUE_NS (500 * NSEC_PER_USEC)

/* Large flows need no more queue than this, and more would starve shorter paths beside them. The
 * threshold is halfway there at this w.
 */
#define LONG_QUEUE_NS (2 * NSEC_PER_MSEC)
#define LONG_PACKETS (200 * SDR_ONE)
/* In a buffer that has overflowed, the threshold takes twice its usual share. It takes at least
 * these shares on a fabric and under jitter, where the queue is noisier.
 */
#define FABRIC_OF_BUFFER SDR_PERCENT(35), 0
#define JITTERY_OF_BUFFER SDR_PERCENT(25)

/* A known peer's first flight is this part of what it took before, so that a path which has become
 * ten times slower loses at most one round trip's worth.
 */
#define KNOWN_PARTS 10

/* A cut for a queue takes this much more, so that the queue does not only stop growing. */
#define DRAIN_MARGIN SDR_PERMILLE(4)
/* The most that a queue at the threshold costs. The second of each pair is for w far under 1: such
 * a flow is one of many, and sees the queue too seldom to be the one that should drain it.
 */
#define DRAIN_CUT SDR_PERCENT(40), SDR_PERCENT(1)
/* From this w, a stretched train is trusted to bound such a cut. */
#define MEASURED_PACKETS (8 * SDR_ONE)
/* Round trips that a cut is given to work. */
#define DRAIN_ROUNDS SDR_PERCENT(225), 0
/* Cuts for one queue before they are taken to have failed. */
#define DRAIN_CUTS 3, 24
/* The least such cuts after a step of so many times the base. */
#define ROUTE_CUTS 5
#define ROUTE_STEP 16
/* Of the rate before the last of several cuts: what is given back once the queue has gone. */
#define RESTORED SDR_PERCENT(88)

/* TCP's queue empties after each of its losses, so it is quickly believed if it returns within so
 * many round trips. Not under this w, though, where crowds of these flows look much the same.
 */
#define RETURN_ROUNDS 64
#define RIVAL_PACKETS (3 * SDR_ONE)
/* Nor may cuts sink a flow to this share of its rate beside TCP, and to such pauses. */
#define STARVED SDR_PERCENT(12)
#define STARVED_PAUSE_NS (50 * NSEC_PER_MSEC)
/* Of the rate at its last loss: where a flow that competes again begins. */
#define RETURN_RATE SDR_PERCENT(60)
/* Round trips between checks. The shorter wait is for joining a check that others seem to have
 * begun, since a queue that two of these flows keep goes only if both step aside.
 */
#define CHECK_ROUNDS 29
#define JOIN_ROUNDS 11
/* A check cuts by the queue's share and this much more, most of which it gets back. */
#define CHECK_MARGIN SDR_PERCENT(32)
#define CHECK_REFUND SDR_PERCENT(24)
/* A delay that no check has moved in this long, and in 256 round trips, is the path's own. */
#define REBASE_NS (10 * NSEC_PER_SEC)
/* A full buffer is flat too, but loses more than this. */
#define FLAT_LOSS SDR_PERCENT(6)
/* At the least rate, loss up to this is not what keeps the delay. */
#define FLOOR_LOSS SDR_PERCENT(13)

/* Of the round trip, to which jitter adds in both directions. */
static u32 queue_share(const struct sdr_cc *cc, u64 queue_ns)
{
	return sdr_share_of(queue_ns, cc->est->base.ns + 3 * cc->est->bias_ns + queue_ns);
}

u64 sdr_cc_payload_rate(const struct sdr_cc *cc, u32 mbps)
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

bool sdr_cc_is_at_floor(const struct sdr_cc *cc)
{
	return cc->rate < 2 * least_rate(cc);
}

void sdr_cc_set_rate(struct sdr_cc *cc, u64 rate)
{
	cc->rate = min_t(u64, max(rate, least_rate(cc)), SDR_MAX_RATE);
}

static u64 buffer_threshold_ns(const struct sdr_cc *cc, u32 share)
{
	const struct sdr_estimator *est = cc->est;
	const u64 depth_ns = sdr_estimator_depth_ns(est);
	const u32 least = sdr_cc_is_fabric(cc) ? blend(cc, FABRIC_OF_BUFFER) :
			  sdr_estimator_is_jittery(est) ? JITTERY_OF_BUFFER : 0;
	const u64 noise_ns = sdr_scale(min(est->jitter_ns, depth_ns / 4), blend(cc, SDR_ONE, 0));

	return max(sdr_scale(depth_ns, max(2 * share, least)) + noise_ns, est->base.ns / 64);
}

/* The threshold is 1 / (1.5 + 4 w^1/4) of the base: 18% for one packet, 6% for 256. */
void sdr_cc_set_threshold(struct sdr_cc *cc)
{
	const struct sdr_estimator *est = cc->est;
	const u64 packets = packets_at(cc, cc->rate);
	const bool starting = cc->state == SDR_CC_STARTUP;
	const u64 parts = SDR_ONE * 3 / 2 + 4 * fourth_root(packets);
	const u32 share = starting ? STARTUP_QUEUE : sdr_share_of(SDR_ONE, parts);
	u64 ns = sdr_scale(est->base.ns, share);

	if (!starting && ns > LONG_QUEUE_NS)
		ns -= sdr_scale(ns - LONG_QUEUE_NS, blend_about(packets, LONG_PACKETS, SDR_ONE, 0));
	if (sdr_cc_is_fabric(cc))
		ns = max(ns, min_t(u64, sdr_rate_of(FABRIC_BYTES, cc->rate), FABRIC_QUEUE_NS));
	ns += est->jitter_ns * 5 / 2;
	if (cc->bound == SDR_CC_BUFFER)
		ns = min(ns, buffer_threshold_ns(cc, share));
	cc->threshold_ns = ns + est->bias_ns / 2;
}

/* The window also covers the wait for ACKs, though at little more than the rate that the flow gets.
 * A host that is short of CPU delays ACKs by the flow's own packets, and more would feed that.
 */
static u64 steady_window(const struct sdr_cc *cc)
{
	const struct sdr_estimator *est = cc->est;
	const u64 late_ns = est->ack_wait_ns - min(est->ack_wait_ns, est->base.ns);
	const u64 used = sdr_rate_of(est->flight_bytes * 5 / 4, est->srtt_ns);

	return pipe_bytes(cc) + sdr_bytes_in(min(cc->rate, used), late_ns);
}

void sdr_cc_publish(struct sdr_cc *cc, u64 now_ns)
{
	const struct sdr_estimator *est = cc->est;
	const u64 cap = sdr_cc_payload_rate(cc, READ_ONCE(cc->config->max_rate_mbps));
	u64 pace = cc->rate, window = steady_window(cc), room_ns, batch;

	if (cc->state == SDR_CC_STARTUP) {
		pace = sdr_cc_startup_pace(cc);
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
	/* A train needs several batches, since each gives one sample. A flow that does not fill its
	 * window has nothing to try, and on a fabric each batch adds much to its delay.
	 */
	if (cc->state == SDR_CC_STARTUP)
		batch = min(batch, window / (est->app_limited && sdr_cc_is_fabric(cc) ? 2 : 8) + 1);
	else
		window += batch;
	cc->batch_bytes = batch;
	/* An ACK costs a third of what a full batch does, so not each of those asks for one. */
	cc->ack_bytes = clamp(batch == SDR_BATCH_BYTES ? 2 * batch : 0, window / 4, window / 2);
	cc->ack_bytes = min(cc->ack_bytes, sdr_bytes_in(cc->rate, room_ns));
	cc->window_bytes =
		min_t(u64, window, cc->silent ? SILENT_PACKETS * cc->packet_bytes : SDR_MAX_WINDOW);
}

/* Cuts */

void sdr_cc_cut(struct sdr_cc *cc, u32 share, u64 now_ns)
{
	cc->boost = SDR_ONE;
	cc->level_rate = 0;
	if (cc->state == SDR_CC_STARTUP)
		sdr_cc_end_startup(cc);
	if (cc->state == SDR_CC_STARTUP || cc->state == SDR_CC_GROW) {
		cc->state = SDR_CC_DRAIN;
		cc->queued_rate = cc->cuts ? max(cc->queued_rate, cc->rate) : cc->rate;
	}
	cc->uncut_rate = cc->rate;
	sdr_cc_set_rate(cc, sdr_scale(cc->rate, SDR_ONE - share));
	cc->cut_ns = now_ns;
	cc->cut_for_loss = false;
}

static void cut_for_queue(struct sdr_cc *cc, u64 queue_ns, u64 now_ns)
{
	const u64 most = div64_u64(queue_ns * blend(cc, DRAIN_CUT), cc->threshold_ns + 1);
	u32 share = min_t(u64, min(queue_share(cc, queue_ns), SDR_ONE / 2), most);

	if (cc->est->train.stretched && packets_at(cc, cc->rate) > MEASURED_PACKETS)
		share = min(share, cut_to_delivery(cc, cc->rate));
	/* A start has measured its rate, so the window alone drains what it has queued. */
	sdr_cc_cut(cc, cc->state == SDR_CC_STARTUP ? STARTUP_QUEUE : share + DRAIN_MARGIN, now_ns);
	cc->cuts++;
	if (cc->bound == SDR_CC_POLICER)
		cc->bound = SDR_CC_UNBOUND;
}

static void review_growth(struct sdr_cc *cc, const struct sdr_interval *seen, u64 now_ns)
{
	/* A flow of a few packets has no second sample to wait for. */
	const bool sparse = cc->state == SDR_CC_GROW && pipe_bytes(cc) < 6 * cc->packet_bytes;

	if (sdr_cc_review_startup(cc, seen))
		return;
	if (cc->state == SDR_CC_GROW && seen->base_fell)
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
	const bool step = came_in_one_step(&est->queue);

	if (cc->state == SDR_CC_CHECK &&
	    now_ns - est->queue.empty_ns > max_t(u64, REBASE_NS, 256 * est->srtt_ns))
		return true;
	if (!delay_is_flat(cc))
		return false;
	if (has_long_been_flat(est, now_ns))
		return step || est->losses.recent < FLAT_LOSS;
	return step && !cc->cut_for_loss && sdr_cc_excess_loss(cc) < SDR_ONE / 64;
}

static bool is_starved(const struct sdr_cc *cc)
{
	return packets_at(cc, cc->peak_rate) > RIVAL_PACKETS && !sdr_cc_is_fabric(cc) &&
	       cc->rate < min(sdr_scale(cc->peak_rate, STARVED),
			      sdr_rate_of(cc->packet_bytes, STARVED_PAUSE_NS));
}

static bool cuts_have_failed(const struct sdr_cc *cc, u64 now_ns)
{
	const u64 packets = packets_at(cc, cc->queued_rate);

	if (cc->state == SDR_CC_CHECK || (cc->cuts > 1 && is_starved(cc)))
		return true;
	/* So large a step is likely a new route, whose flatness the old one's jitter hides. */
	if (cc->cuts < ROUTE_CUTS && cc->est->queue.step_ns > ROUTE_STEP * cc->est->base.ns)
		return false;
	if (packets > RIVAL_PACKETS && cc->check_ns &&
	    now_ns - cc->check_ns < RETURN_ROUNDS * cc->est->srtt_ns)
		return cc->cuts > 1 && cc->rate < cc->queued_rate * 3 / 4;
	return cc->cuts >= blend_at(packets, DRAIN_CUTS) && cc->rate < cc->queued_rate / 2;
}

static void begin_to_compete(struct sdr_cc *cc, u64 queue_ns, u64 now_ns)
{
	const u32 left = SDR_ONE - min(queue_share(cc, queue_ns), SDR_ONE * 15 / 16);

	/* The window must now cover the queue too, or the flow would begin with next to nothing. */
	if (cc->state == SDR_CC_DRAIN) {
		cc->queued_rate = div_u64(cc->queued_rate * SDR_ONE, min(3 * left, SDR_ONE));
		cc->peak_rate = sdr_scale(cc->peak_rate, RETURN_RATE);
		cc->queued_rate = max(cc->queued_rate, cc->peak_rate);
		cc->check_ns = now_ns - JOIN_ROUNDS * cc->est->srtt_ns;
	}
	sdr_cc_set_rate(cc, cc->queued_rate);
	cc->state = SDR_CC_COMPETE;
	sdr_estimator_forget_high(cc->est);
}

static void review_cut(struct sdr_cc *cc, const struct sdr_interval *seen, u64 now_ns)
{
	const u64 wait_ns = sdr_scale(cc->est->srtt_ns, blend(cc, DRAIN_ROUNDS));
	const bool failed = cuts_have_failed(cc, now_ns);

	if (seen->empty || (!failed && seen->queue_ns <= cc->threshold_ns * 31 / 32)) {
		/* A further cut only had to drain what the rate before it had left. */
		if (cc->state == SDR_CC_DRAIN && cc->cuts > 1 && !cc->cut_for_loss && is_large(cc))
			sdr_cc_set_rate(cc, max(cc->rate, sdr_scale(cc->uncut_rate, RESTORED)));
		if (cc->state == SDR_CC_CHECK)
			sdr_cc_set_rate(cc, cc->rate + sdr_scale(cc->uncut_rate, CHECK_REFUND));
		cc->state = SDR_CC_GROW;
	} else if (seen->sent_ns < cc->cut_ns + wait_ns) {
		return;
	} else if (sdr_cc_is_at_floor(cc) && sdr_cc_excess_loss(cc) < FLOOR_LOSS) {
		/* Whatever keeps this delay, there is nothing more that the flow can give. */
		sdr_estimator_rebase(cc->est, now_ns);
		sdr_cc_resume_startup(cc);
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
	const bool fell = est->queue.high_ns > seen->queue_ns + est->srtt_ns / 32;
	/* Others that have outlasted many checks are likely to outlast the next. */
	const u64 wait_ns = max((fell ? JOIN_ROUNDS : CHECK_ROUNDS) * est->srtt_ns,
				(now_ns - est->queue.empty_ns) / 4);

	sdr_cc_grow_as_tcp(cc, seen);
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
	/* The loss that came with no queue in sight had one behind it after all. */
	if (seen->base_fell && cc->bound == SDR_CC_POLICER)
		cc->bound = SDR_CC_BUFFER;
	sdr_cc_set_threshold(cc);
	if (seen->sent_ns >= cc->cut_ns) {
		if (cc->state == SDR_CC_COMPETE)
			compete(cc, seen, now_ns);
		else if (cc->state == SDR_CC_DRAIN || cc->state == SDR_CC_CHECK)
			review_cut(cc, seen, now_ns);
		else
			review_growth(cc, seen, now_ns);
		if (cc->state == SDR_CC_GROW && seen->queue_ns <= cc->threshold_ns)
			sdr_cc_grow(cc, seen, now_ns);
	}
	if (is_in_start(cc))
		sdr_cc_settle_startup(cc, seen, now_ns);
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
		sdr_cc_start_up(cc, delivery->acked_bytes);
	if (est->queue.ns > cc->threshold_ns)
		cc->queued_ns = now_ns;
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
	sdr_cc_set_rate(cc, max(sdr_cc_first_rate(cc), known_rate));
	/* So that a few short messages do not use up what is known. */
	est->flight_bytes = sdr_bytes_in(known_rate, est->base.ns) / 4;
	sdr_cc_set_threshold(cc);
	sdr_cc_publish(cc, 0);
}

void sdr_cc_restart(struct sdr_cc *cc, u64 now_ns)
{
	sdr_cc_resume_startup(cc);
	cc->cut_ns = now_ns;
	sdr_estimator_restart(cc->est);
	sdr_cc_set_rate(cc, max(cc->rate, sdr_rate_of(cc->packet_bytes, cc->est->srtt_ns)));
	sdr_cc_publish(cc, now_ns);
}

/* Silence says that the path is broken, not how fast it is, so the first ACK undoes this. */
void sdr_cc_timeout(struct sdr_cc *cc, u64 now_ns)
{
	cc->silent = true;
	sdr_cc_publish(cc, now_ns);
}

bool sdr_cc_set_packet_bytes(struct sdr_cc *cc, u32 packet_bytes, u64 now_ns)
{
	if (likely(packet_bytes == cc->packet_bytes && cc->state != SDR_CC_DRAIN))
		return false;
	cc->packet_bytes = packet_bytes;
	sdr_cc_publish(cc, now_ns);
	return true;
}

u64 sdr_cc_rate(const struct sdr_cc *cc)
{
	if (is_fixed(cc))
		return cc->pacing_rate;
	if (cc->state == SDR_CC_COMPETE)
		return sdr_scale(cc->rate, SDR_ONE - queue_share(cc, cc->est->queue.mean_ns));
	return cc->rate;
}

bool sdr_cc_is_hopeless(const struct sdr_cc *cc)
{
	const bool crawls = cc->bound == SDR_CC_POLICER &&
			    cc->rate < sdr_rate_of(cc->packet_bytes, CRAWL_PAUSE_NS);

	return (crawls || sdr_cc_is_at_floor(cc)) && sdr_cc_loss_is_heavy(cc);
}

const char *sdr_cc_name(const struct sdr_cc *cc)
{
	if (is_fixed(cc))
		return "fixed";
	return sdr_cc_is_fabric(cc) ? "delay" : "model";
}
