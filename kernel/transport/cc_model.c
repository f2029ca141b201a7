// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The controller for round trips of a millisecond and more.
 *
 * Its model is the base round trip, and the pipe: the bytes that the flow's share of the bottleneck
 * carries in that time. The pipe doubles each round at first, then grows with the fourth power of
 * the time since its last decrease. Flows on one bottleneck decrease together, so they all add the
 * same bytes and lose the same share, and converge at any link speed.
 *
 * A queue that stands for a whole round cuts the pipe by just enough to drain it. The link stays
 * busy, and the base round trip is measured afresh for free. Delay that three cuts leave is
 * not this flow's: it joins the base and the cuts are half undone, which holds the flow's share
 * against senders that fill buffers. While queues are the signal, the window limits the flow.
 *
 * Loss above the path's floor is an overflow if it comes behind a long queue. Otherwise it starts
 * a dip below the delivered rate. If the loss goes away the bottleneck is shallow or policed, and
 * from then on the pace limits the flow, since ACK-clocked bursts would overflow it. If two dips
 * leave the loss as it is, it is the new floor.
 */
#include "transport/cc_ops.h"

#define INITIAL_BPS 2000000
#define INITIAL_PACKETS 10
#define INITIAL_MAX_BYTES (1024 * 1024)
#define MIN_PACKETS 2
#define GROWTH_BYTES 1500
#define OVERFLOW_KEEPS (SDR_CC_ONE * 7 / 10)
#define CLEAN_FLOOR (SDR_CC_ONE / 512)
#define FAILED_DRAINS 3
#define AGE_ONE 256
/* Keeps the fourth power within 64 bits. */
#define MAX_AGE (200 * AGE_ONE)
/* Under this, a host that is busy with a batch looks like a queue. */
#define HOST_RTT_NS (4 * NSEC_PER_MSEC)
/* Enough to tell a loss of 5% from one of 1%; and, before a limit is proven, 1% from none. */
#define DIP_PACKETS 256
#define PROOF_PACKETS 1024
#define SMALL_PIPE_PACKETS 16
#define SMALL_DIP_ROUNDS 4
#define STARTUP_LEARN_PACKETS 128
#define STARTUP_OVERFLOW_SHARE 32
/* A flight that the application limits need not leave in less than this part of a round. */
#define BURST_SPEEDUP 128

static void enter_startup(struct sdr_cc *cc)
{
	cc->model.phase = SDR_CC_STARTUP;
	cc->model.shallow = false;
	cc->model.proven = false;
	cc->model.flat_rounds = 0;
	cc->model.plateau_rate = 0;
}

/* Jitter that keeps packets in order delays each by the worst luck of those before it, so even
 * the least sample of a round is high: by up to five times the largest step between samples. A
 * queue moves in small steps, and a stall of a host does not come in every round.
 */
static void track_jitter(struct sdr_cc *cc)
{
	struct sdr_cc_model *m = &cc->model;
	u64 step = U64_MAX, lift;
	int i;

	for (i = 1; i < SDR_CC_ROUNDS && i <= cc->nr_rounds; i++)
		step = min(step, cc->rounds[i].step_ns);
	lift = 5 * step - min(5 * step, m->base_rtt_ns / 4);
	lift = min(lift, 2 * m->base_rtt_ns);
	/* The first rounds have too few samples to show jitter, which then passed for a queue. */
	if (cc->nr_rounds < 2 * SDR_CC_ROUNDS && lift > m->base_rtt_ns / 2 &&
	    lift > 2 * m->max_lift_ns)
		enter_startup(cc);
	if (m->phase == SDR_CC_STARTUP) {
		m->max_lift_ns = max(lift, (m->max_lift_ns + lift) / 2);
		m->lift_ns = m->max_lift_ns;
	} else {
		m->max_lift_ns = (7 * m->max_lift_ns + lift) / 8;
	}
}

/* The longest that the least round trip of a round can be with no queue. */
static u64 empty_rtt(const struct sdr_cc *cc)
{
	const struct sdr_cc_model *m = &cc->model;

	return m->base_rtt_ns + min(m->lift_ns + m->max_lift_ns / 8, m->max_lift_ns);
}

/* How much of the lift there really is shows after each decrease, when no queue is left. Heavy
 * jitter is understated then, since the first packets after a pause have none before them.
 */
static void measure_lift(struct sdr_cc *cc)
{
	struct sdr_cc_model *m = &cc->model;
	u64 lift = min(m->lift_ns, m->max_lift_ns);

	if (m->phase == SDR_CC_STARTUP)
		m->lift_ns = lift / 2;
	else if (m->trough_rtt_ns != U64_MAX)
		m->lift_ns = (lift + m->trough_rtt_ns - m->base_rtt_ns) / 2;
	if (m->max_lift_ns > m->base_rtt_ns / 2)
		m->lift_ns = max(m->lift_ns, m->max_lift_ns - m->max_lift_ns / 8);
}

/* What must be sent in a round trip for @rate to arrive. */
static u64 pipe_for(const struct sdr_cc *cc, u64 rate)
{
	return div_u64(sdr_cc_bytes(rate, empty_rtt(cc)) << SDR_CC_SHIFT,
		       SDR_CC_ONE - cc->model.loss.floor);
}

static void set_pipe(struct sdr_cc *cc, u64 bytes)
{
	cc->model.pipe_bytes = clamp_t(u64, bytes, MIN_PACKETS * cc->packet_bytes,
				       SDR_CC_MAX_BYTES);
}

static void decrease(struct sdr_cc *cc, enum sdr_cc_phase phase, u64 bytes, u64 now_ns)
{
	struct sdr_cc_model *m = &cc->model;

	set_pipe(cc, bytes);
	m->phase = phase;
	m->cut_ns = now_ns;
	cc->answered_ns = now_ns;
	m->age = 0;
	m->empty_rounds = 0;
	m->above_ns = 0;
	m->trough_rtt_ns = U64_MAX;
	m->base_fell = false;
	sdr_cc_loss_forget_rise(cc);
}

static void drain_queue(struct sdr_cc *cc, u64 now_ns)
{
	struct sdr_cc_model *m = &cc->model;
	u64 standing = min(m->standing_rtt_ns, m->above_rtt_ns + m->above_rtt_ns / 4);
	u64 flight = min(cc->window_bytes, sdr_cc_flight(cc));
	u64 empty = empty_rtt(cc), bytes;

	measure_lift(cc);
	if (m->phase == SDR_CC_STARTUP || m->trough_rtt_ns <= empty + empty / 16) {
		m->failed_drains = 0;
		m->undo_bytes = flight;
		m->competing &= m->base_rtt_ns > cc->min_rtt_ns + cc->min_rtt_ns / 16;
	} else if (++m->failed_drains == FAILED_DRAINS) {
		m->failed_drains = 0;
		m->base_rtt_ns = m->trough_rtt_ns;
		m->lift_ns = 0;
		m->competing = true;
		decrease(cc, SDR_CC_GROW, (m->undo_bytes + m->pipe_bytes) / 2, now_ns);
		return;
	}

	if (m->phase == SDR_CC_STARTUP)
		bytes = min(m->pipe_bytes, pipe_for(cc, sdr_cc_best_rate(cc)));
	else
		bytes = sdr_cc_scale(flight, sdr_cc_share(empty_rtt(cc), standing));
	/* A base that may hide a queue is worth a deeper cut, which then costs nothing. */
	if (m->base_fell || m->base_rtt_ns > cc->min_rtt_ns + cc->min_rtt_ns / 16)
		bytes -= bytes / 8;
	else if (m->lift_ns > m->base_rtt_ns / 16)
		bytes -= bytes / 16;
	else
		bytes -= bytes / 64;
	if (m->base_rtt_ns < HOST_RTT_NS && !m->proven)
		bytes = max(bytes, min_t(u64, m->pipe_bytes, SDR_CC_HOST_BYTES));
	m->shallow = false;
	m->burst_rate = 0;
	decrease(cc, SDR_CC_GROW, bytes, now_ns);
}

/* Beside a sender that fills the buffer, a flow that gave way as early as usual would starve.
 * With more than this, flows like it would no longer drain the queue together.
 */
static u64 tolerated_queue(const struct sdr_cc *cc, u64 empty_ns)
{
	return cc->model.competing ? empty_ns / 4 : (empty_ns + cc->model.max_lift_ns) / 8;
}

static void watch_queue(struct sdr_cc *cc, const struct sdr_cc_event *event)
{
	struct sdr_cc_model *m = &cc->model;
	u64 rtt = cc->own_rtt_ns, empty;

	if (rtt < m->base_rtt_ns) {
		/* Loss that was learnt behind an unseen queue may have been its overflow. */
		if (rtt == cc->min_rtt_ns && rtt + rtt / 8 + m->max_lift_ns < m->base_rtt_ns)
			m->loss.calm.lost_bytes /= 4;
		m->base_fell |= rtt < m->trough_rtt_ns && m->phase != SDR_CC_STARTUP &&
				rtt < cc->rounds[1].least_rtt_ns - rtt / 32;
		m->base_rtt_ns = rtt;
	}
	if (!event->interval_ns || event->sent_ns < m->cut_ns)
		return;
	m->trough_rtt_ns = min(m->trough_rtt_ns, rtt);
	empty = empty_rtt(cc);
	if (rtt <= empty + tolerated_queue(cc, empty)) {
		m->above_ns = 0;
		return;
	}
	if (!m->above_ns) {
		m->above_ns = event->now_ns;
		m->above_rtt_ns = rtt;
		m->standing_rtt_ns = U64_MAX;
	}
	m->above_rtt_ns = min(m->above_rtt_ns, rtt);
	if (event->sent_ns < m->above_ns)
		return;
	m->standing_rtt_ns = min(m->standing_rtt_ns, rtt);
	if (event->sent_ns >= m->above_ns + empty / 4 && m->phase != SDR_CC_DIP)
		drain_queue(cc, event->now_ns);
}

static void start_dip(struct sdr_cc *cc, u64 now_ns)
{
	struct sdr_cc_model *m = &cc->model;

	m->dips++;
	m->dip = (struct sdr_cc_tally){};
	decrease(cc, SDR_CC_DIP, m->safe_bytes - m->safe_bytes / 8, now_ns);
}

/* Whoever built it: the true minimum is the measure here, not the base. */
static bool behind_queue(const struct sdr_cc *cc)
{
	return cc->own_srtt_ns > cc->min_rtt_ns + cc->min_rtt_ns / 3 + cc->model.max_lift_ns;
}

/* A send queue that waits for a repair runs dry now and then, even while the flow overfills the
 * path. Loss is then the fault of the pipe, and not of the bursts.
 */
static bool only_bursts(const struct sdr_cc *cc)
{
	u64 flight = sdr_cc_flight(cc), pipe = cc->model.pipe_bytes;

	return sdr_cc_app_limited(cc) &&
	       (flight < pipe - pipe / 8 ||
		flight - flight / 4 < sdr_cc_bytes(sdr_cc_best_rate(cc), empty_rtt(cc)));
}

/* A deep buffer is full. Gives way as CUBIC does, but not below what would leave the link idle. */
static void answer_overflow(struct sdr_cc *cc, u64 now_ns)
{
	u32 kept = min(OVERFLOW_KEEPS, sdr_cc_share(empty_rtt(cc), cc->own_srtt_ns));
	u64 bytes = sdr_cc_scale(min(cc->window_bytes, sdr_cc_flight(cc)), kept), least;
	struct sdr_cc_model *m = &cc->model;

	if (m->phase == SDR_CC_STARTUP)
		measure_lift(cc);
	least = sdr_cc_bytes(sdr_cc_best_rate(cc),
			     cc->min_rtt_ns + min(m->lift_ns, m->max_lift_ns));
	bytes = m->phase == SDR_CC_STARTUP ? least : max(bytes, least);
	m->shallow = false;
	m->burst_rate = 0;
	m->undo_bytes = bytes;
	m->failed_drains = 0;
	decrease(cc, SDR_CC_GROW, min(bytes, m->pipe_bytes), now_ns);
}

/* In the first round after a pause no sample spans a whole flight, so the rate is understated. If
 * most packets arrived, two dips from the flight reach any bottleneck that there may be.
 */
static u64 pipe_that_fitted(const struct sdr_cc *cc)
{
	const struct sdr_cc_model *m = &cc->model;
	u64 bytes = pipe_for(cc, sdr_cc_best_rate(cc));

	if (sdr_cc_app_limited(cc) && m->phase != SDR_CC_STARTUP &&
	    m->alarm.lost_bytes <= m->alarm.bytes / 2)
		return max(bytes, sdr_cc_flight(cc));
	return bytes;
}

static void loss_rose(struct sdr_cc *cc, u64 now_ns)
{
	struct sdr_cc_model *m = &cc->model;

	m->undo_bytes = m->pipe_bytes;
	if (!only_bursts(cc) && behind_queue(cc)) {
		answer_overflow(cc, now_ns);
	} else if (!only_bursts(cc)) {
		measure_lift(cc);
		m->burst_rate = 0;
		m->dips = 0;
		m->alarm = m->loss.rise;
		m->alarm.lost_bytes = max(m->alarm.lost_bytes, m->loss.excess_bytes);
		m->safe_bytes = min(m->pipe_bytes, pipe_that_fitted(cc));
		m->dip_from_startup = m->phase == SDR_CC_STARTUP;
		start_dip(cc, now_ns);
	} else if (m->burst_rate >= cc->pacing_rate) {
		m->burst_rate /= 2;
		m->burst_hurt = true;
		decrease(cc, m->phase, m->pipe_bytes, now_ns);
	} else {
		/* Delivery samples tell nothing of the bottleneck here. */
		m->shallow = true;
		m->safe_bytes = m->pipe_bytes - m->pipe_bytes / 8;
		decrease(cc, SDR_CC_GROW, m->safe_bytes, now_ns);
	}
}

/* The loss was not the flow's doing, and @tally is the path's own. */
static void undo_dip(struct sdr_cc *cc, const struct sdr_cc_tally *tally, u64 now_ns)
{
	struct sdr_cc_model *m = &cc->model;

	sdr_cc_loss_relearn(cc, tally);
	m->undone = true;
	m->proven = false;
	m->safe_bytes = m->undo_bytes;
	decrease(cc, SDR_CC_GROW, m->undo_bytes, now_ns);
	if (m->dip_from_startup)
		enter_startup(cc);
}

/* Start-up grows so fast that an overflow costs a large part of a round. The floor is barely known
 * by then, and its dip is too short to tell a loss of 1% from none, or a burst from a rise. A lossy
 * path is excused once, or a policer could raise the floor step by step.
 */
static bool alarm_was_chance(const struct sdr_cc_model *m)
{
	u32 share = SDR_CC_ONE / STARTUP_OVERFLOW_SHARE +
		    min_t(u32, m->loss.floor + m->loss.floor / 2, SDR_CC_ONE / 16);

	return m->dip_from_startup && m->dips == 1 &&
	       (!m->undone || m->loss.floor < 4 * CLEAN_FLOOR) &&
	       m->alarm.lost_bytes < sdr_cc_scale(m->alarm.bytes, share);
}

static void end_dip(struct sdr_cc *cc, u64 now_ns)
{
	struct sdr_cc_model *m = &cc->model;

	if (!sdr_cc_loss_above_floor(cc, &m->dip)) {
		u32 kept = SDR_CC_ONE - m->loss.floor;

		/* Loss that fell well under the floor was not all the path's own. */
		if (m->dip.lost_bytes < sdr_cc_scale(m->dip.bytes, m->loss.floor / 4))
			m->loss.calm.lost_bytes /= 2;
		sdr_cc_loss_learn(cc, m->dip.bytes, m->dip.lost_bytes);
		m->safe_bytes = div_u64(m->safe_bytes * kept, SDR_CC_ONE - m->loss.floor);
		/* The last flight of start-up was measured only after the dip had begun. */
		if (m->dip_from_startup && m->dips == 1)
			m->safe_bytes = clamp(pipe_for(cc, sdr_cc_best_rate(cc)), m->safe_bytes,
					      max(m->safe_bytes, m->undo_bytes));
		m->shallow = true;
		m->proven = true;
		decrease(cc, SDR_CC_GROW, m->safe_bytes - m->safe_bytes / 64, now_ns);
	} else if (behind_queue(cc)) {
		answer_overflow(cc, now_ns);
	} else if (m->dips == 1) {
		u64 bytes = pipe_for(cc, max(cc->rounds[0].rate, cc->rounds[1].rate));

		m->safe_bytes = clamp(bytes, m->pipe_bytes / 2, m->pipe_bytes);
		start_dip(cc, now_ns);
	} else {
		undo_dip(cc, &m->dip, now_ns);
	}
}

static u64 dip_bytes(const struct sdr_cc *cc)
{
	const struct sdr_cc_model *m = &cc->model;

	return (m->proven || m->dip_from_startup ? DIP_PACKETS : PROOF_PACKETS) * cc->packet_bytes;
}

/* A pipe of a few packets would take hundreds of rounds to finish a dip. It must grow between its
 * cuts, or loss that others cause would hold it at the minimum long after they have gone.
 */
static void leave_dip_if_small(struct sdr_cc *cc)
{
	if (cc->model.pipe_bytes >= SMALL_PIPE_PACKETS * cc->packet_bytes)
		return;
	cc->model.shallow = true;
	cc->model.phase = SDR_CC_GROW;
}

static void answer_trims_in_dip(struct sdr_cc *cc, u64 now_ns)
{
	struct sdr_cc_model *m = &cc->model;

	m->safe_bytes = m->pipe_bytes;
	m->dips = 0;
	start_dip(cc, now_ns);
	leave_dip_if_small(cc);
}

static void watch_loss(struct sdr_cc *cc, const struct sdr_cc_event *event)
{
	u64 bytes = (u64)event->acked_bytes + event->lost_bytes;
	struct sdr_cc_model *m = &cc->model;
	u64 settled_ns = m->cut_ns + cc->srtt_ns + cc->srtt_ns / 2;
	bool calm, overflow;

	/* Losses from before a decrease are reported for a round and a reordering window. */
	if (m->cut_ns && event->now_ns < settled_ns) {
		m->alarm.bytes += bytes;
		m->alarm.lost_bytes += (u64)event->lost_bytes + event->trimmed_bytes;
		return;
	}

	if (m->phase == SDR_CC_DIP && alarm_was_chance(m)) {
		undo_dip(cc, &m->alarm, event->now_ns);
		return;
	}
	if (m->phase == SDR_CC_DIP) {
		m->dip.bytes += bytes;
		m->dip.lost_bytes += event->lost_bytes;
		if (sdr_cc_loss_rose(cc, event, false) && event->trimmed_bytes) {
			answer_trims_in_dip(cc, event->now_ns);
		} else if (event->now_ns >= settled_ns + cc->srtt_ns / 2 &&
			   m->dip.bytes >= dip_bytes(cc)) {
			end_dip(cc, event->now_ns);
		} else if (!m->dip.lost_bytes &&
			   event->now_ns >= settled_ns + SMALL_DIP_ROUNDS * cc->srtt_ns) {
			leave_dip_if_small(cc);
		}
		return;
	}

	if (m->phase == SDR_CC_STARTUP && !event->trimmed_bytes && !behind_queue(cc) &&
	    m->loss.calm.bytes < STARTUP_LEARN_PACKETS * cc->packet_bytes) {
		sdr_cc_loss_learn(cc, bytes, event->lost_bytes);
		return;
	}
	calm = sdr_cc_app_limited(cc) ||
	       (!behind_queue(cc) && (!m->shallow || m->pipe_bytes <= m->safe_bytes));
	/* One drop is enough for CUBIC, so it must be enough here where none come by chance. */
	overflow = event->lost_bytes && m->loss.floor < CLEAN_FLOOR && m->phase == SDR_CC_GROW &&
		   behind_queue(cc) && !sdr_cc_app_limited(cc);
	if (!sdr_cc_loss_rose(cc, event, calm) && !overflow)
		return;
	if (only_bursts(cc))
		sdr_cc_loss_learn(cc, m->loss.rise.bytes, m->loss.rise.lost_bytes);
	loss_rose(cc, event->now_ns);
}

/* Marks cost half their share of the round, as in DCTCP. */
static void answer_marks(struct sdr_cc *cc, u64 now_ns)
{
	struct sdr_cc_model *m = &cc->model;
	u32 kept = SDR_CC_ONE - sdr_cc_share(m->marks, m->packets) / 2;
	u64 bytes = sdr_cc_scale(m->pipe_bytes, kept);

	if (m->phase == SDR_CC_DIP || now_ns < m->cut_ns + cc->srtt_ns + cc->srtt_ns / 2)
		return;
	if (sdr_cc_app_limited(cc) && m->burst_rate >= cc->pacing_rate) {
		m->burst_rate = sdr_cc_scale(m->burst_rate, kept);
		m->burst_hurt = true;
		return;
	}
	/* What was delivered did fit, so there is no need to go far below it. */
	m->safe_bytes = min(m->pipe_bytes, pipe_for(cc, sdr_cc_best_rate(cc)));
	bytes = max(bytes, m->safe_bytes - m->safe_bytes / 16);
	m->shallow = true;
	m->burst_rate = 0;
	decrease(cc, SDR_CC_GROW, bytes, now_ns);
}

/* Twice what arrived in the last round, and a little less once a queue shows: at the most that
 * leaves a queue of under one round trip.
 */
static void grow_startup(struct sdr_cc *cc)
{
	u64 bytes = pipe_for(cc, cc->sample_rate), empty = empty_rtt(cc);

	if (max(cc->own_rtt_ns, cc->own_srtt_ns) > empty + empty / 32)
		bytes += bytes / 2 + bytes / 4;
	else
		bytes += bytes;
	set_pipe(cc, max(bytes, cc->model.pipe_bytes));
}

/* t + t^4 / 32 units after t rounds. */
static u64 growth(u32 age)
{
	u64 square = (u64)age * age / AGE_ONE;

	return (age + square * square / (32 * AGE_ONE)) * GROWTH_BYTES / AGE_ONE;
}

static void grow(struct sdr_cc *cc, u64 now_ns)
{
	struct sdr_cc_model *m = &cc->model;
	/* Near a limit that loss has proven, each overshoot costs a dip, so time runs slower. */
	bool careful = m->proven && m->shallow && m->pipe_bytes < m->safe_bytes + m->safe_bytes / 8;
	u64 tick_ns = max_t(u64, (m->base_rtt_ns << careful) / AGE_ONE, 1);
	u64 ticks = div64_u64(now_ns - m->grown_ns, tick_ns), bytes;

	m->grown_ns += ticks * tick_ns;
	if ((m->above_ns && now_ns - m->above_ns >= m->max_lift_ns / 2) ||
	    m->pipe_bytes > 2 * sdr_cc_flight(cc))
		return;
	ticks = min_t(u64, ticks, AGE_ONE);
	bytes = growth(m->age + ticks) - growth(m->age);
	m->age = min_t(u32, m->age + ticks, MAX_AGE);
	/* An empty queue means that capacity lies idle, which is taken up in proportion. */
	if (m->empty_rounds > 2)
		bytes += (m->pipe_bytes * ticks / AGE_ONE) >> (10 - min(m->empty_rounds, 7u));
	bytes = min(bytes, (m->pipe_bytes / 4 + cc->packet_bytes) * ticks / AGE_ONE);
	set_pipe(cc, m->pipe_bytes + bytes);
}

/* Delivery samples cannot show a rate that the application never sustains. The window bounds
 * such a flow's bursts, so their pace may rise until the path objects.
 */
static void speed_up_bursts(struct sdr_cc *cc)
{
	struct sdr_cc_model *m = &cc->model;
	u64 limit = sdr_cc_rate(BURST_SPEEDUP * sdr_cc_flight(cc), m->base_rtt_ns);
	u64 rate = max(m->burst_rate, cc->pacing_rate);

	if (m->phase != SDR_CC_STARTUP && !m->burst_rate)
		return;
	rate += m->burst_hurt ? rate / 16 : 3 * rate;
	m->burst_rate = max(m->burst_rate, min(rate, limit));
}

/* A burst that queues for half a round trip shows the link's rate. A longer one would overflow. */
static void slow_down_bursts(struct sdr_cc *cc)
{
	struct sdr_cc_model *m = &cc->model;
	u64 empty = empty_rtt(cc);

	if (cc->own_rtt_ns < empty + empty / 2 + m->max_lift_ns || m->competing)
		return;
	m->burst_rate = min(m->burst_rate, sdr_cc_best_rate(cc));
	m->burst_hurt = true;
}

static void watch_plateau(struct sdr_cc *cc, u64 now_ns)
{
	static const struct sdr_cc_tally nothing;
	struct sdr_cc_model *m = &cc->model;
	u64 rate = cc->rounds[1].rate;

	if (rate > m->plateau_rate + m->plateau_rate / 4) {
		m->plateau_rate = rate;
		m->flat_rounds = 0;
	} else if (++m->flat_rounds >= 3 && m->loss.floor > SDR_CC_ONE / 8) {
		/* A policer that dropped from the first packet on has passed for the floor. */
		sdr_cc_loss_relearn(cc, &nothing);
		loss_rose(cc, now_ns);
		m->dip_from_startup = false;
	}
}

static void end_round(struct sdr_cc *cc, u64 now_ns)
{
	const struct sdr_cc_round *round = &cc->rounds[1];
	struct sdr_cc_model *m = &cc->model;
	bool room;
	u64 empty;

	track_jitter(cc);
	empty = empty_rtt(cc);
	if (round->app_limited) {
		if (!m->marks)
			speed_up_bursts(cc);
	} else if (m->phase == SDR_CC_STARTUP) {
		watch_plateau(cc, now_ns);
	}
	if (m->marks)
		answer_marks(cc, now_ns);
	m->marks = 0;
	m->packets = 0;

	room = cc->own_rtt_ns < empty + empty / 64 && cc->own_srtt_ns < empty + empty / 8 &&
	       (!m->shallow || m->pipe_bytes > m->safe_bytes + m->safe_bytes / 16);
	m->empty_rounds = room ? m->empty_rounds + 1 : 0;
}

static void model_update(struct sdr_cc *cc, const struct sdr_cc_event *event, bool new_round)
{
	struct sdr_cc_model *m = &cc->model;

	m->packets += event->acked_packets;
	m->marks += event->ce_packets;
	if (event->rtt_ns)
		watch_queue(cc, event);
	if (m->burst_rate && event->rtt_ns)
		slow_down_bursts(cc);
	watch_loss(cc, event);
	if (new_round)
		end_round(cc, event->now_ns);

	if (m->phase == SDR_CC_GROW) {
		grow(cc, event->now_ns);
		return;
	}
	m->grown_ns = event->now_ns;
	if (m->phase == SDR_CC_STARTUP)
		grow_startup(cc);
}

static void model_publish(struct sdr_cc *cc)
{
	const struct sdr_cc_model *m = &cc->model;
	u64 rate = sdr_cc_rate(m->pipe_bytes, empty_rtt(cc));
	bool app_limited = sdr_cc_app_limited(cc);

	cc->window_bytes = m->pipe_bytes;
	cc->bottleneck_rate = rate;
	if (m->phase == SDR_CC_STARTUP) {
		cc->pacing_rate = rate + rate / 2;
		cc->bottleneck_rate = max(sdr_cc_best_rate(cc), rate / 2);
	} else if (m->shallow || m->phase == SDR_CC_DIP) {
		cc->pacing_rate = rate;
		cc->window_bytes += m->pipe_bytes / 4 + 2 * cc->packet_bytes;
	} else {
		cc->pacing_rate = rate + rate / 4;
	}
	if (app_limited)
		cc->pacing_rate = max(cc->pacing_rate, m->burst_rate);
	cc->congested = (m->above_ns && !app_limited) || m->marks ||
			(m->proven && m->shallow && !app_limited &&
			 (m->phase == SDR_CC_DIP || m->pipe_bytes > m->safe_bytes));
}

static void model_start(struct sdr_cc *cc, u64 now_ns)
{
	u64 bytes = min_t(u64, sdr_cc_bytes(INITIAL_BPS, cc->min_rtt_ns), INITIAL_MAX_BYTES);

	cc->model = (struct sdr_cc_model){
		.base_rtt_ns = cc->min_rtt_ns,
		.trough_rtt_ns = U64_MAX,
		.grown_ns = now_ns,
	};
	set_pipe(cc, max_t(u64, bytes, INITIAL_PACKETS * cc->packet_bytes));
	enter_startup(cc);
}

const struct sdr_cc_ops sdr_cc_model_ops = {
	.name = "model",
	.start = model_start,
	.update = model_update,
	.publish = model_publish,
};
