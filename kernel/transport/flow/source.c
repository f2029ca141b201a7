// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A source's membership of a flow, its requests for attention, and the lanes that it sends on.
 *
 * A source has one home, which keeps its packets in order. Each time that the flow changes its
 * lanes, sources take new homes in the order of their next turns, so the busy ones end up apart.
 * One that alone keeps its lane behind is also striped over the vacant lanes, as their guest.
 */
#include "transport/flow/lane.h"

/* Urgent reports are gathered over a time that is small beside the round trip. */
#define MAX_REPORT_GAP_NS (500 * NSEC_PER_USEC)

static_assert(SDR_MAX_LANES <= 8, "a source has a byte for its lanes");

void sdr_source_init(struct sdr_source *source, struct sdr_account *account)
{
	memset(source, 0, sizeof(*source));
	source->account = account;
	source->turn.source = source;
	INIT_LIST_HEAD(&source->member);
	INIT_LIST_HEAD(&source->turn.link);
	INIT_LIST_HEAD(&source->reporting);
}

void sdr_source_want_fill(struct sdr_source *source)
{
	u32 lanes;

	for (lanes = source->lanes & ~source->queued; lanes; lanes &= lanes - 1) {
		struct sdr_lane *lane = source->flow->lanes[__ffs64(lanes)];
		struct sdr_turn *turn = lane == source->home ? &source->turn : &lane->sender.guest;

		spin_lock(&lane->sender.lock);
		if (turn->source != source) {
			source->lanes &= ~BIT(lane->index);
		} else if (list_empty(&turn->link)) {
			list_add_tail(&turn->link, &lane->sender.ready);
			sdr_lane_want_run(lane);
		}
		spin_unlock(&lane->sender.lock);
	}
	source->queued = source->lanes;
}

void sdr_source_want_report(struct sdr_source *source, bool now)
{
	struct sdr_lane *lane = source->home;
	struct sdr_sender *sender = &lane->sender;
	u64 due_ns = READ_ONCE(lane->receiver.ack_ns);

	if (now)
		due_ns = READ_ONCE(lane->receiver.last_ack_ns) +
			 min_t(u64, sdr_flow_limit(lane->flow, srtt_ns) / 64, MAX_REPORT_GAP_NS);
	else if (due_ns == SDR_NEVER)
		due_ns = sdr_now_ns() + sdr_flow_limit(lane->flow, ack_delay_ns);

	spin_lock(&sender->lock);
	sender->report_ns = list_empty(&sender->reporting) ? due_ns :
			    min(sender->report_ns, due_ns);
	if (list_empty(&source->reporting))
		list_add_tail(&source->reporting, &sender->reporting);
	sdr_lane_want_run(lane);
	spin_unlock(&sender->lock);
}

void sdr_source_want_timer(struct sdr_source *source, u64 deadline_ns)
{
	struct sdr_sender *sender = &source->home->sender;

	spin_lock(&sender->lock);
	if (source->armed)
		sdr_tree_remove(&sender->timers, &source->node);
	sdr_tree_insert(&sender->timers, &source->node, deadline_ns);
	source->armed = true;
	sdr_lane_want_run(source->home);
	spin_unlock(&sender->lock);
}

static void set_guest(struct sdr_sender *sender, struct sdr_source *source)
{
	lockdep_assert_held(&sender->lock);
	list_del_init(&sender->guest.link);
	WRITE_ONCE(sender->guest.source, source);
}

/* What a source had asked of its home. */
struct requests {
	bool report;
	bool timer;
};

static struct requests leave_lanes(struct sdr_source *source)
{
	struct requests had = {};

	for (; source->lanes; source->lanes &= source->lanes - 1) {
		struct sdr_lane *lane = source->flow->lanes[__ffs64(source->lanes)];
		struct sdr_sender *sender = &lane->sender;

		spin_lock(&sender->lock);
		if (sender->guest.source == source)
			set_guest(sender, NULL);
		if (lane == source->home) {
			had = (struct requests){ !list_empty(&source->reporting), source->armed };
			list_del_init(&source->turn.link);
			list_del_init(&source->reporting);
			if (source->armed)
				sdr_tree_remove(&sender->timers, &source->node);
			source->armed = false;
		}
		spin_unlock(&sender->lock);
	}
	return had;
}

static void set_home(struct sdr_source *source, u32 index)
{
	source->home = source->flow->lanes[index];
	source->lanes = BIT(index);
	source->queued = 0;
}

static noinline void move_home(struct sdr_source *source)
{
	const struct requests had = leave_lanes(source);
	struct sdr_flow *flow = source->flow;

	spin_lock(&flow->lock);
	source->assignment = flow->spread.assignment;
	set_home(source, sdr_spread_assign(&flow->spread));
	spin_unlock(&flow->lock);

	if (had.report)
		sdr_source_want_report(source, true);
	if (had.timer)
		sdr_source_want_timer(source, source->node.key);
}

static void stripe(struct sdr_source *source)
{
	struct sdr_flow *flow = source->flow;
	struct sdr_sender *sender;
	int index;

	spin_lock(&flow->lock);
	index = sdr_spread_take_vacant(&flow->spread, source->home->index);
	spin_unlock(&flow->lock);
	if (index < 0)
		return;

	sender = &flow->lanes[index]->sender;
	spin_lock(&sender->lock);
	set_guest(sender, source);
	spin_unlock(&sender->lock);
	source->lanes |= BIT(index);
	source->queued &= ~BIT(index);
}

/* The source has filled a batch of this lane. */
static noinline void share_lanes(struct sdr_source *source, struct sdr_lane *lane)
{
	const struct sdr_flow *flow = source->flow;
	const bool forced =
		READ_ONCE(flow->spread.nr_open) <= READ_ONCE(flow->host->config->min_lanes);

	if (lane == source->home && READ_ONCE(lane->sender.guest.source)) {
		spin_lock(&lane->sender.lock);
		set_guest(&lane->sender, NULL);
		spin_unlock(&lane->sender.lock);
	}
	if (READ_ONCE(flow->spread.vacant) && lane->runner.sole_source &&
	    (lane->runner.behind_ns || forced))
		stripe(source);
}

void sdr_source_begin_turn(struct sdr_source *source, struct sdr_fill *fill)
{
	source->queued &= ~BIT(fill->lane->index);
	fill->source = source;
}

void sdr_source_end_turn(struct sdr_source *source, struct sdr_fill *fill)
{
	sdr_notice_cover(source->notice, fill->lane->index,
			 fill->next_dsn + (fill->open_size && fill->open_units));
	if (unlikely(source->assignment != READ_ONCE(source->flow->spread.assignment)))
		move_home(source);
	else if (fill->full && sdr_flow_is_spread(source->flow))
		share_lanes(source, fill->lane);
}

static void leave_flow(struct sdr_source *source)
{
	struct sdr_flow *flow = source->flow;

	sdr_budgets_count_source(source, -1);
	leave_lanes(source);
	spin_lock(&flow->lock);
	list_del_init(&source->member);
	sdr_flow_put(flow);
	spin_unlock(&flow->lock);
	WRITE_ONCE(source->flow, NULL);
}

static void enter_flow(struct sdr_source *source, struct sdr_flow *flow)
{
	WRITE_ONCE(source->flow, flow);
	source->assignment = 0;
	source->notice->lanes = 0;
	set_home(source, 0);

	spin_lock(&flow->lock);
	source->mark = flow->next_mark++ % SDR_MARKS;
	list_add_tail(&source->member, &flow->members);
	spin_unlock(&flow->lock);
	sdr_budgets_count_source(source, 1);
}

int sdr_source_attach(struct sdr_source *source, struct sdr_host *host,
		      const struct sdr_flow_key *key)
{
	/* Now, since a source cannot fail to end. */
	struct sdr_notice *notice = source->notice ?: sdr_alloc_charged(sizeof(*notice));
	struct sdr_flow *flow = notice ? sdr_flow_get(host, key) : NULL;

	if (!flow) {
		if (!source->notice)
			sdr_free(notice);
		return -ENOMEM;
	}
	source->notice = notice;
	if (source->flow)
		leave_flow(source);
	enter_flow(source, flow);
	return 0;
}

void sdr_source_detach(struct sdr_source *source)
{
	leave_flow(source);
	sdr_free(source->notice);
	source->notice = NULL;
	source->reserved_bytes = 0;
}
