// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Congestion control's answer to loss and marks. cc.c has the model.
 *
 * Loss above the usual is congestion: of a buffer if a queue is in sight, else of a policer. If it
 * goes on unchanged after the rate has fallen by nearly half, it is the path's own. It then becomes
 * the usual, up to max_random_loss, and the rate is given back. Loss in a half-empty buffer is
 * usual at once.
 */
#include "transport/cc/private.h"

/* Of the threshold: a mean queue that is enough to explain a loss. */
#define QUEUE_IN_SIGHT SDR_PERCENT(9), SDR_PERCENT(3)
/* This part of the base is no queue at all. */
#define NOISE_PARTS 200
/* From this w, a flow sees the queue often enough to know that the buffer has room. */
#define ROOM_PACKETS 3
/* Of the jitter's usual step: the mean delay that it adds at most. */
#define JITTER_QUEUE SDR_PERCENT(250)
/* Loss is usual up to this many times the usual runs, and this many more for each packet. */
#define USUAL_MARGIN SDR_PERCENT(137)
#define FREE_LOSS SDR_PERMILLE(5), SDR_PERMILLE(15)
/* Runs in excess that are answered. Random loss needs more, to make false alarms rare. */
#define ALARM_RUNS SDR_PERCENT(150), SDR_PERCENT(120)
#define ALARM_RUNS_IF_LOSSY (4 * SDR_ONE), (2 * SDR_ONE)
#define MAX_ALARM_RUNS (12 * SDR_ONE)
/* So many times max_random_loss comes in few, long runs. It needs only more than an outage has. */
#define GROSS_LOSS 3
#define ALARM_RUNS_IF_GROSS SDR_PERCENT(250)
/* What is left of the excess after an answer, so that loss which goes on is soon answered again. */
#define EXCESS_LEFT SDR_PERCENT(37)
/* A cut for loss is what was lost and a margin, within bounds. */
#define MIN_LOSS_CUT SDR_PERCENT(6)
#define MAX_LOSS_CUT SDR_PERCENT(85), SDR_PERCENT(19)
/* Loss is the path's own if it outlasts such a fall, with no queue and with one, and if so many
 * packets have measured it.
 */
#define FALL_TO_EXCUSE SDR_PERCENT(44)
#define FALL_TO_EXCUSE_QUEUED SDR_PERCENT(81)
#define PACKETS_TO_EXCUSE 114
/* So many runs beyond the usual, in spite of cuts, put the loss to that test at once. */
#define RUNS_TO_TEST 12
/* TCP does not keep up such loss, so it is that of flows like this one. */
#define CROWD_LOSS SDR_PERCENT(11)
/* Of the base: a flat delay under this is an error of the base. */
#define BASE_ERROR SDR_PERCENT(1)
/* The classic answers: CUBIC's to loss (RFC 9438), and RFC 8511's to a mark. */
#define CUBIC_CUT SDR_PERCENT(30)
#define MARK_CUT SDR_PERCENT(15)
/* On a fabric, and to trims, it is half the share marked, as in DCTCP, but at least this. */
#define FABRIC_MARK_CUT SDR_PERCENT(12)

static u32 flight_packets(const struct sdr_cc *cc)
{
	return div_u64(cc->est->flight_bytes, cc->packet_bytes);
}

static u32 max_random_loss(const struct sdr_cc *cc)
{
	return min(sdr_share_of(READ_ONCE(cc->config->max_random_loss_ppm), 1000000), SDR_ONE / 2);
}

u32 sdr_cc_excess_loss(const struct sdr_cc *cc)
{
	const struct sdr_losses *losses = &cc->est->losses;
	const u32 usual = min(sdr_losses_usual_share(losses), max_random_loss(cc));

	return losses->recent - min(losses->recent, usual);
}

bool sdr_cc_loss_is_light(const struct sdr_cc *cc)
{
	return cc->est->losses.recent <= max_random_loss(cc);
}

/* More than may be put down to the path, even by chance. The recent loss of a small window swings
 * widely, so unless it is gross, a long enough record of the whole rise overrules it.
 */
bool sdr_cc_loss_is_heavy(const struct sdr_cc *cc)
{
	const struct sdr_losses *losses = &cc->est->losses;
	const u32 most = max_random_loss(cc), chance = sdr_scale(most, USUAL_MARGIN);

	if (losses->recent <= chance + MIN_LOSS_CUT)
		return false;
	return losses->recent > GROSS_LOSS * most || losses->rise.packets < PACKETS_TO_EXCUSE ||
	       sdr_share_of(losses->rise.lost, losses->rise.packets) > chance;
}

/* How much to take off @rate. */
static u32 loss_cut(const struct sdr_cc *cc, u64 rate)
{
	u32 share = min(sdr_cc_excess_loss(cc) + SDR_ONE / 32, blend(cc, MAX_LOSS_CUT));

	if (knows_its_share(cc) && cc->state != SDR_CC_STARTUP)
		share = min(share, cut_to_delivery(cc, rate));
	return max(share, MIN_LOSS_CUT);
}

static void cut_for_overflow(struct sdr_cc *cc, u32 share, u64 now_ns)
{
	sdr_estimator_note_overflow(cc->est);
	cc->bound = SDR_CC_BUFFER;
	sdr_cc_cut(cc, share, now_ns);
	cc->cut_for_loss = true;
	cc->queued_rate = sdr_scale(cc->queued_rate, SDR_ONE - share);
	if (sdr_cc_excess_loss(cc) > CROWD_LOSS) {
		cc->state = SDR_CC_DRAIN;
		cc->cuts = 0;
	}
}

void sdr_cc_take_marks(struct sdr_cc *cc, const struct sdr_delivery *delivery)
{
	struct sdr_losses *losses = &cc->est->losses;
	u32 share = MARK_CUT;

	if (delivery->marked_packets || losses->marked)
		sdr_losses_add_marks(losses, delivery, flight_packets(cc));
	/* A trim passes the queue, so it answers the last cut in far less than a round trip. */
	if (!delivery->marked_packets || delivery->now_ns < cc->cut_ns + delivery->wait_ns)
		return;
	if (sdr_cc_is_fabric(cc) || !delivery->acked_packets)
		share = max(losses->marked / 2, FABRIC_MARK_CUT);
	cut_for_overflow(cc, share, delivery->now_ns);
}

static bool queue_in_sight(const struct sdr_cc *cc, u64 now_ns)
{
	const struct sdr_estimator *est = cc->est;
	const u64 most_ns = min(sdr_estimator_depth_ns(est), cc->threshold_ns);
	const u64 noise_ns =
		est->bias_ns / (sdr_estimator_is_jittery(est) ? 1 : 4) + est->base.ns / NOISE_PARTS;

	if (jitter_is_one_way(cc) && est->queue.mean_ns < sdr_scale(est->jitter_ns, JITTER_QUEUE))
		return false;
	/* A start's trains make short queues, which matter only once one is stretched. */
	if (cc->state == SDR_CC_STARTUP && est->train.rate && !est->train.stretched &&
	    est->queue.mean_ns < cc->threshold_ns)
		return false;
	/* A short queue that never moves is no queue, unless it has filled by degrees. */
	if (est->queue.mean_ns < cc->threshold_ns && has_long_been_flat(est, now_ns) &&
	    (est->queue.mean_ns < sdr_scale(est->base.ns, BASE_ERROR) ||
	     came_in_one_step(&est->queue)))
		return false;
	return est->queue.mean_ns > sdr_scale(most_ns, blend(cc, QUEUE_IN_SIGHT)) + noise_ns;
}

/* The loss of a message's tail is found only after the queue has gone. */
static bool met_queue(const struct sdr_cc *cc, const struct sdr_run *run)
{
	return run->sent_ns + cc->est->srtt_ns / 2 < cc->queued_ns;
}

/* Whether loss that comes now cannot be this flow's doing. */
static bool is_calm(const struct sdr_cc *cc, bool queued)
{
	if (queued || (cc->lossy_rate && cc->bound != SDR_CC_BUFFER))
		return false;
	return cc->bound != SDR_CC_POLICER || cc->rate < cc->uncut_rate * 7 / 8;
}

/* A flow that joins a lossy path never finds it calm, and would yield to those that did. So it also
 * learns behind a queue that leaves room.
 */
static bool buffer_has_room(const struct sdr_cc *cc, const struct sdr_run *run)
{
	const struct sdr_estimator *est = cc->est;

	return cc->bound == SDR_CC_BUFFER && !met_queue(cc, run) &&
	       est->queue.mean_ns >= est->base.ns / NOISE_PARTS &&
	       est->queue.mean_ns + est->jitter_ns < sdr_estimator_depth_ns(est) / 2 &&
	       est->losses.recent < sdr_scale(max_random_loss(cc), USUAL_MARGIN) &&
	       pipe_bytes(cc) > ROOM_PACKETS * cc->packet_bytes;
}

/* Whether the path may lose more by itself than the flow has yet seen. A start's trains make a
 * queue in any buffer, so that queue does not show that the buffer is full. Nor would a policer let
 * a flow run out of work.
 */
static bool is_in_doubt(const struct sdr_cc *cc, bool queued)
{
	if (queued)
		return is_in_start(cc) && is_large(cc);
	return cc->bound != SDR_CC_POLICER || cc->est->app_limited;
}

static bool loss_alarms(const struct sdr_cc *cc, u32 usual_runs)
{
	/* Any loss that counts at all is worth the whole allowance. */
	const u32 lossy = min_t(u64, (u64)usual_runs * 1024, blend(cc, ALARM_RUNS_IF_LOSSY));
	const u32 in_a_round = min_t(u64, (u64)usual_runs * flight_packets(cc), MAX_ALARM_RUNS);

	/* On a clean path, TCP would answer this one loss. */
	if (cc->state == SDR_CC_COMPETE && usual_runs < SDR_ONE / 512)
		return true;
	if (cc->est->losses.recent > GROSS_LOSS * max_random_loss(cc) &&
	    cc->est->losses.excess > ALARM_RUNS_IF_GROSS)
		return true;
	return cc->est->losses.excess > blend(cc, ALARM_RUNS) + max(lossy, in_a_round);
}

/* So few packets measure a loss only to within a factor of two. */
static bool may_be_random(const struct sdr_cc *cc)
{
	const struct sdr_fates *rise = &cc->est->losses.rise;

	return sdr_share_of(rise->lost, max_t(u32, rise->packets, PACKETS_TO_EXCUSE)) <=
	       2 * max_random_loss(cc);
}

static void excuse_loss(struct sdr_cc *cc)
{
	struct sdr_losses *losses = &cc->est->losses;

	losses->usual = losses->rise;
	losses->rise = (struct sdr_fates){};
	losses->excess = 0;
	sdr_cc_set_rate(cc, cc->lossy_rate);
	cc->lossy_rate = 0;
	if (cc->bound == SDR_CC_POLICER)
		cc->bound = SDR_CC_UNBOUND;
}

/* Cuts that did not help make the next deeper, to reach a verdict soon. */
static u32 testing_cut(const struct sdr_cc *cc, u32 fall)
{
	const struct sdr_losses *losses = &cc->est->losses;
	const u32 usual = sdr_losses_usual_runs(losses, max_random_loss(cc), false);

	if (fall && losses->rise.runs >= RUNS_TO_TEST + sdr_scale(losses->rise.packets, usual))
		return SDR_ONE - sdr_share_of(cc->lossy_rate / 2, cc->rate);
	return min(fall * 3 / 2, SDR_ONE / 3);
}

/* What it takes to empty a full buffer. */
static u32 draining_cut(const struct sdr_cc *cc)
{
	const struct sdr_estimator *est = cc->est;
	const u32 share = min(sdr_share_of(est->queue.mean_ns, est->srtt_ns), CUBIC_CUT);

	/* The end of such a start falls to the measured rate anyway. */
	if (cc->state == SDR_CC_STARTUP && est->train.stretched)
		return 0;
	return is_large(cc) && est->train.rate ? min(share, cut_to_delivery(cc, cc->rate)) : share;
}

/* Heavy loss is never excused, so what it has cost since @was_rate is not given back. */
static void discount_lossy_rate(struct sdr_cc *cc, u64 was_rate)
{
	cc->lossy_rate = sdr_scale(cc->lossy_rate, sdr_share_of(cc->rate, was_rate));
}

static enum sdr_verdict answer_loss(struct sdr_cc *cc, bool queued, u64 now_ns)
{
	struct sdr_estimator *est = cc->est;
	const u32 share = loss_cut(cc, cc->rate);
	/* A rate that can fall no further has shown all it can, of the loss and of the queue. */
	const bool spent = cc->lossy_rate && sdr_cc_is_at_floor(cc);
	const u32 fall = spent ? SDR_ONE : SDR_ONE - sdr_share_of(cc->rate, cc->lossy_rate);
	const bool heavy = sdr_cc_loss_is_heavy(cc);

	est->losses.excess = sdr_scale(est->losses.excess, EXCESS_LEFT);
	if (cc->state == SDR_CC_COMPETE) {
		cc->peak_rate = cc->rate;
		cut_for_overflow(cc, max(share, CUBIC_CUT), now_ns);
	} else if (queued && (heavy || fall < FALL_TO_EXCUSE_QUEUED)) {
		cut_for_overflow(cc, max(share, draining_cut(cc)), now_ns);
	} else if (heavy || fall < FALL_TO_EXCUSE || !may_be_random(cc)) {
		if (cc->state != SDR_CC_STARTUP && (heavy || cc->bound == SDR_CC_UNBOUND))
			cc->bound = SDR_CC_POLICER;
		sdr_cc_cut(cc, heavy ? share : max(share, testing_cut(cc, fall)), now_ns);
		cc->cut_for_loss = true;
	} else {
		if (queued && spent)
			sdr_estimator_rebase(est, now_ns);
		if (est->losses.rise.packets >= PACKETS_TO_EXCUSE)
			excuse_loss(cc);
		return SDR_VERDICT_DOUBTFUL;
	}
	cc->lossy_rate = cc->state == SDR_CC_COMPETE ? 0 : cc->lossy_rate ?: cc->uncut_rate;
	if (heavy)
		discount_lossy_rate(cc, cc->uncut_rate);
	if (!queued && !heavy)
		return SDR_VERDICT_DOUBTFUL;
	est->losses.rise = (struct sdr_fates){};
	return SDR_VERDICT_CONGESTED;
}

/* The rest of the flight that caused a cut tells how deep it should have been. */
static void deepen_cut(struct sdr_cc *cc, u64 now_ns)
{
	const bool heavy = sdr_cc_loss_is_heavy(cc);
	const u32 left = SDR_ONE - loss_cut(cc, cc->uncut_rate);
	const u64 was_rate = cc->rate;

	if (heavy || cc->cut_for_loss)
		sdr_cc_set_rate(cc, min(cc->rate, sdr_scale(cc->uncut_rate, left)));
	if (heavy)
		discount_lossy_rate(cc, was_rate);
	if (cc->rate < was_rate) {
		cc->cut_ns = now_ns;
		cc->level_rate = 0;
	}
}

enum sdr_verdict sdr_cc_judge(struct sdr_cc *cc, const struct sdr_run *run, u64 now_ns)
{
	struct sdr_losses *losses = &cc->est->losses;
	const bool stale = run->sent_ns < cc->cut_ns;
	/* Before this run's fate counts, or arrivals would be learnt more often than losses. */
	const bool room = buffer_has_room(cc, run);
	enum sdr_verdict verdict;
	u32 usual = 0, allowed = 0;
	bool queued, calm;

	if (run->lost || losses->recent)
		sdr_losses_add_recent(losses, run, flight_packets(cc), stale && cc->cut_for_loss);
	if (stale) {
		if (run->lost && cc->state != SDR_CC_STARTUP) {
			deepen_cut(cc, now_ns);
			sdr_cc_publish(cc, now_ns);
		}
		return SDR_VERDICT_DOUBTFUL;
	}

	queued = queue_in_sight(cc, now_ns) || met_queue(cc, run);
	calm = is_calm(cc, queued);
	if (run->lost || losses->excess) {
		usual = sdr_losses_usual_runs(losses, max_random_loss(cc), is_in_doubt(cc, queued));
		allowed = sdr_scale(usual, USUAL_MARGIN) + blend(cc, FREE_LOSS);
	}
	if (room)
		sdr_losses_add_usual(losses, run);
	sdr_losses_add(losses, run, cc->est->srtt_ns, allowed, calm && !room);
	calm |= !queued && !losses->recent;
	if (!run->lost || !loss_alarms(cc, usual))
		return calm ? SDR_VERDICT_FAIR : SDR_VERDICT_DOUBTFUL;
	verdict = answer_loss(cc, queued, now_ns);
	sdr_cc_set_threshold(cc);
	sdr_cc_publish(cc, now_ns);
	return verdict;
}
