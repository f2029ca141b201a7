// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Running a lane.
 *
 * One CPU at a time is a lane's runner. While a flow has one open lane, that is whoever posted,
 * received or took the timer; with several, it is each lane's deferred work, on a CPU of its own.
 * Whoever finds a runner leaves a request, which shows in the deadline before the runner stops.
 * An ACK needs no runner, so one that is due goes from whichever CPU sees it first.
 */
#include "transport/flow/lane.h"

#define RETRY_NS NSEC_PER_MSEC
#define NEAR_NS (50 * NSEC_PER_USEC)
#define STEP_COST 1500

static struct sdr_source *take_due_source(struct sdr_sender *sender, u64 now_ns)
{
	struct sdr_source *source = sdr_tree_entry(sender->timers.first, struct sdr_source);

	if (!source || source->node.key > now_ns)
		return NULL;
	sdr_tree_remove(&sender->timers, &source->node);
	source->armed = false;
	return source;
}

static bool run_source_timers(struct sdr_lane *lane, u64 now_ns)
{
	struct sdr_sender *sender = &lane->sender;
	struct sdr_source *source;
	bool worked = false;

	while (sdr_quantum_has_room() && (source = take_due_source(sender, now_ns))) {
		spin_unlock(&sender->lock);
		lane->flow->host->upper->timer(source, lane->flow, now_ns);
		sdr_quantum_use(STEP_COST);
		worked = true;
		spin_lock(&sender->lock);
	}
	return worked;
}

/* When a flow dies, each of its sources is due once. */
static void tell_of_death(struct sdr_flow *flow, u64 now_ns)
{
	struct sdr_source *source;

	do {
		spin_lock(&flow->lock);
		source = list_first_entry_or_null(&flow->members, struct sdr_source, member);
		if (source)
			list_del_init(&source->member);
		spin_unlock(&flow->lock);
		if (source)
			flow->host->upper->timer(source, flow, now_ns);
		sdr_quantum_use(STEP_COST);
	} while (source && sdr_quantum_has_room());
}

static u64 flow_deadline_ns(struct sdr_lane *lane)
{
	return lane->index ? SDR_NEVER : sdr_flow_deadline_ns(lane->flow);
}

static void do_flow_chores(struct sdr_flow *flow, u64 now_ns)
{
	if (sdr_flow_is_dead(flow))
		tell_of_death(flow, now_ns);
	else
		sdr_notices_repeat(flow, now_ns);
	if (!READ_ONCE(flow->nr_sources))
		sdr_flow_expire(flow, now_ns);
}

/* Whatever is due besides sending. Returns whether there was any, and so it dropped the lock. */
static bool do_chores(struct sdr_lane *lane, u64 now_ns)
	__must_hold(&lane->sender.lock)
{
	const bool worked = lane->sender.timers.first && run_source_timers(lane, now_ns);
	const bool up = sdr_flow_is_up(lane->flow);
	const bool flow = now_ns >= flow_deadline_ns(lane);
	const bool pool = up && now_ns >= READ_ONCE(lane->receiver.pool_ns);
	const bool policy = up && sdr_coding_review_is_due(lane, now_ns);

	if (likely(!flow && !pool && !policy))
		return worked;

	spin_unlock(&lane->sender.lock);
	if (flow)
		do_flow_chores(lane->flow, now_ns);
	if (pool)
		sdr_groups_age(lane, now_ns);
	if (policy && sdr_quantum_has_room())
		sdr_coding_review(lane, now_ns);
	spin_lock(&lane->sender.lock);
	return true;
}

/* Returns whether there was one to build. */
static bool send_batch(struct sdr_lane *lane, u64 now_ns)
{
	struct sdr_agenda agenda = { .now_ns = now_ns };
	struct sdr_runner *runner = &lane->runner;
	bool due;

	if (unlikely(!sdr_batch_hold_seals(&runner->fill))) {
		runner->retry_ns = now_ns + sdr_flow_seal_retry_ns(lane->flow);
		return false;
	}
	due = sdr_schedule_step(lane, &agenda);
	if (due) {
		sdr_send_step(lane, &agenda);
		if (runner->fill.starved)
			runner->retry_ns = now_ns + RETRY_NS;
	}
	sdr_batch_release_seals(&runner->fill);
	return due;
}

/* Returns the time at its end. */
static u64 step(struct sdr_lane *lane, u64 now_ns)
{
	struct sdr_sender *sender = &lane->sender;
	struct sdr_runner *runner = &lane->runner;

	sdr_quantum_use(STEP_COST);
	/* With the lock dropped, others may have recorded later times. */
	if (do_chores(lane, now_ns))
		now_ns = sdr_now_ns();
	if (!sdr_flow_is_up(lane->flow) || READ_ONCE(lane->flow->closed))
		return now_ns;

	sdr_loss_run_timers(lane, now_ns);
	if (now_ns >= runner->retry_ns && !sdr_history_reserve(&sender->recovery.history))
		runner->retry_ns = now_ns + RETRY_NS;

	if (now_ns >= runner->retry_ns && sdr_quantum_has_room() && send_batch(lane, now_ns)) {
		now_ns = sdr_now_ns();
	} else if (now_ns >= READ_ONCE(lane->receiver.ack_ns)) {
		spin_unlock(&sender->lock);
		sdr_ack_send(lane);
		spin_lock(&sender->lock);
		now_ns = sdr_now_ns();
	}
	sdr_schedule_note_limit(lane, now_ns);
	return now_ns;
}

static u64 deadline_ns(struct sdr_lane *lane)
{
	const struct sdr_node *timer = lane->sender.timers.first;
	const struct sdr_receiver *receiver = &lane->receiver;
	u64 due_ns = min(timer ? timer->key : SDR_NEVER, flow_deadline_ns(lane));

	if (unlikely(READ_ONCE(lane->flow->closed)))
		return SDR_NEVER;
	if (unlikely(!sdr_flow_is_up(lane->flow)))
		return due_ns;
	due_ns = min(due_ns, min(READ_ONCE(receiver->ack_ns), READ_ONCE(receiver->pool_ns)));
	return min(due_ns, sdr_schedule_deadline_ns(lane));
}

/* Moving a timer costs less than its expiry, but it may have to move back. So one that is set too
 * early is left alone until it is near.
 */
static void set_timer(struct sdr_lane *lane, u64 due_ns, u64 now_ns)
{
	struct sdr_sender *sender = &lane->sender;

	if (due_ns == SDR_NEVER || due_ns == sender->timer_ns || READ_ONCE(lane->flow->closed))
		return;
	if (sender->timer_ns > now_ns && sender->timer_ns < due_ns &&
	    (sender->timer_ns > now_ns + NEAR_NS || due_ns < sender->timer_ns + NEAR_NS))
		return;
	sender->timer_ns = due_ns;
	sdr_drv_link_timer(lane->link, due_ns);
}

/* Without @steps it only sets the timer. Returns whether something is left that is due. */
static bool run(struct sdr_lane *lane, bool steps)
{
	struct sdr_sender *sender = &lane->sender;
	u64 now_ns, due_ns = SDR_NEVER;

	spin_lock(&sender->lock);
	now_ns = sdr_now_ns();
	if (sender->running)
		goto out_unlock;

	sender->running = true;
	/* After a post, a step nearly always has something to do. */
	due_ns = sender->wanted && steps && !list_empty(&sender->ready) ? now_ns :
		 deadline_ns(lane);
	WRITE_ONCE(sender->wanted, false);
	if (due_ns > now_ns && sdr_flow_is_up(lane->flow)) {
		sdr_schedule_note_limit(lane, now_ns);
		if (lane->runner.coding.stripe.count)
			due_ns = deadline_ns(lane);
	}
	while (due_ns <= now_ns && steps && sdr_quantum_has_room()) {
		now_ns = step(lane, now_ns);
		due_ns = deadline_ns(lane);
	}
	sender->running = false;

	/* The timer decodes, once the packets that are at hand have come in. */
	if (unlikely(READ_ONCE(lane->decoder.busy)))
		set_timer(lane, now_ns + 1, now_ns);
	else
		set_timer(lane, due_ns > now_ns ? due_ns : max(READ_ONCE(lane->receiver.ack_ns),
							       now_ns + 1), now_ns);
out_unlock:
	spin_unlock(&sender->lock);
	sdr_ack_send_if_due(lane, now_ns);
	return due_ns <= now_ns;
}

void sdr_lane_poll(struct sdr_lane *lane)
{
	const bool spread = sdr_flow_is_spread(lane->flow);

	if (spread)
		sdr_ack_send_if_due(lane, sdr_now_ns());
	if (run(lane, !spread))
		sdr_lane_wake(lane);
	if (lane->index)
		sdr_flow_send(lane->flow);
}

void sdr_flow_send(struct sdr_flow *flow)
{
	struct sdr_lane *lane = flow->lanes[0];

	if (READ_ONCE(lane->sender.wanted) && run(lane, !sdr_flow_is_spread(flow)))
		sdr_lane_wake(lane);
}

void sdr_lane_timer(struct sdr_lane *lane, struct sdr_rx *rx)
{
	if (sdr_groups_decode(lane, rx))
		sdr_lane_wake(lane);
	sdr_lane_poll(lane);
}

bool sdr_lane_work(struct sdr_lane *lane, struct sdr_rx *rx)
{
	bool more = run(lane, true);

	more |= sdr_groups_decode(lane, rx);
	sdr_flow_send(lane->flow);
	return more;
}
