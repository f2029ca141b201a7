// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a lane may send, and when.
 *
 * Data waits for the flow's pace and window, and for room in the host's own queue. Parity waits
 * only for the pace. Reports and probes are small and free others, so nothing holds them.
 */
#include "transport/flow/lane.h"

/* Bounds what a peer can make a flow keep by sending requests and no ACKs. */
#define MAX_REPORT_BYTES ((16 << 20) / SDR_MAX_LANES)

static bool has_backlog(const struct sdr_sender *sender)
{
	return !list_empty(&sender->ready) || !list_empty(&sender->recovery.resends);
}

static bool has_reports(const struct sdr_sender *sender)
{
	return !list_empty(&sender->reporting) && sender->recovery.report_bytes < MAX_REPORT_BYTES;
}

/* Each lane's ACKs would refill the window with its own packets. So while others wait, a lane
 * keeps to an equal part.
 */
static u64 window_room(const struct sdr_lane *lane)
{
	const struct sdr_recovery *rec = &lane->sender.recovery;
	const u64 window = sdr_flow_limit(lane->flow, window_bytes);
	const u64 inflight = sdr_flow_limit(lane->flow, inflight_bytes);
	const u32 others = sdr_flow_limit(lane->flow, waiting_lanes) & ~BIT(lane->index);

	if (unlikely(others) && rec->inflight_bytes * (hweight32(others) + 1) > window)
		return 0;
	if (inflight < window)
		return window - inflight;
	/* The reports of many QPs can keep a small window full, and only data makes it grow. */
	return rec->report_bytes && rec->inflight_bytes <= rec->report_bytes;
}

static bool host_has_room(struct sdr_lane *lane)
{
	struct sdr_runner *runner = &lane->runner;
	const bool room =
		sdr_drv_link_has_room(lane->link, sdr_flow_limit(lane->flow, host_queue_bytes));

	if (unlikely(!room || runner->pushed_back_ns)) {
		const u64 now_ns = sdr_now_ns();

		if (runner->pushed_back_ns)
			sdr_congestion_pushed_back(lane->flow, now_ns - runner->pushed_back_ns);
		runner->pushed_back_ns = room ? 0 : now_ns;
		if (!room && lane->sender.held_by == SDR_LIMIT_CPU)
			lane->sender.held_by = SDR_LIMIT_PACING;
	}
	return room;
}

/* Data also waits for parity that is being computed. */
static bool data_may_go(struct sdr_lane *lane)
{
	return !sdr_coding_is_busy(&lane->runner.coding) &&
	       !sdr_flow_limit(lane->flow, awaits_size) && host_has_room(lane);
}

static u64 data_room(struct sdr_lane *lane)
{
	const u64 room = window_room(lane);

	return room && data_may_go(lane) ? room : 0;
}

/* A lane with nothing in flight gets no ACK. So if the window stops it, it asks the others to wake
 * it, and looks again in case they have just made room.
 */
static bool backlog_fits_or_waits(struct sdr_lane *lane)
{
	const bool backlog = has_backlog(&lane->sender), fits = backlog && window_room(lane);

	if (likely(READ_ONCE(lane->flow->nr_lanes) == 1))
		return fits;
	sdr_congestion_set_waiting(lane, backlog && !fits);
	return fits || (backlog && window_room(lane));
}

static u64 size_probe_ns(const struct sdr_lane *lane, bool busy)
{
	return busy || !lane->index ? sdr_flow_limit(lane->flow, size_probe_ns[busy]) : SDR_NEVER;
}

u64 sdr_schedule_deadline_ns(struct sdr_lane *lane)
{
	struct sdr_sender *sender = &lane->sender;
	u64 send_ns = min(sdr_coding_deadline_ns(lane), size_probe_ns(lane, false));

	if (unlikely(sender->recovery.withheld_marks))
		sdr_recovery_release_withheld(lane);
	if (has_reports(sender))
		send_ns = min(send_ns, sender->report_ns);
	if (sender->recovery.probes_due)
		send_ns = 0;
	if ((backlog_fits_or_waits(lane) && data_may_go(lane)) ||
	    sdr_coding_has_parity(&lane->runner.coding))
		send_ns = min(send_ns, sdr_flow_limit(lane->flow, pace_ns));
	return min(max(send_ns, lane->runner.retry_ns), sdr_loss_deadline_ns(lane));
}

/* Reports that are waiting go with each ACK, and an ACK with each report that is due. One that is
 * not due joins a batch only if the next batch may come too late, since each costs the peer work.
 */
static void plan_feedback(const struct sdr_lane *lane, struct sdr_agenda *agenda)
{
	const u64 ack_ns = READ_ONCE(lane->receiver.ack_ns), now_ns = agenda->now_ns;
	const struct sdr_sender *sender = &lane->sender;
	const u64 gap_ns = now_ns - min(sender->recovery.last_sent_ns, now_ns);

	agenda->reports = has_reports(sender);
	agenda->reports_due = agenda->reports && now_ns >= min(sender->report_ns, ack_ns);
	agenda->ack = agenda->reports_due || now_ns >= ack_ns;
	agenda->ack_soon = ack_ns <= now_ns + gap_ns + gap_ns / 4;
}

bool sdr_schedule_step(struct sdr_lane *lane, struct sdr_agenda *agenda)
{
	struct sdr_sender *sender = &lane->sender;
	struct sdr_recovery *rec = &sender->recovery;
	const struct sdr_flow *flow = lane->flow;
	const u64 now_ns = agenda->now_ns;
	int path = -1;
	bool busy;

	if (now_ns >= sdr_flow_limit(flow, pace_ns)) {
		agenda->paced_bytes = sdr_flow_limit(flow, batch_bytes);
		agenda->quota_bytes = min_t(u64, agenda->paced_bytes, data_room(lane));
	}
	agenda->resends = agenda->quota_bytes && !list_empty(&rec->resends);
	agenda->sources = agenda->quota_bytes && !list_empty(&sender->ready);
	agenda->coding = now_ns >= sdr_coding_deadline_ns(lane) ||
			 (agenda->paced_bytes && sdr_coding_has_parity(&lane->runner.coding));
	plan_feedback(lane, agenda);

	busy = agenda->resends || agenda->sources;
	if (unlikely(now_ns >= size_probe_ns(lane, busy))) {
		agenda->probe = true;
		agenda->size_probe = true;
		return true;
	}

	/* Paths are probed only while there is traffic to give them. */
	if (agenda->ack ? agenda->reports : busy)
		path = sdr_paths_take_probe(&sender->paths, sdr_flow_limit(flow, srtt_ns), now_ns);
	agenda->probe = path >= 0 || rec->probes_due;
	if (!agenda->probe && !busy && !agenda->reports_due && !agenda->coding)
		return false;

	if (path < 0 && rec->probes_due)
		rec->probes_due--;
	/* A lane that hears nothing on its own ports tries the others. */
	sdr_paths_share(&sender->paths, lane->index,
			rec->backoff ? 1 : READ_ONCE(flow->spread.nr_open));
	/* A NAT or a firewall may pass path 0 alone, so a silence tries it every other time. */
	if (unlikely(path < 0 && rec->backoff > 1 && rec->backoff % 2))
		path = 0;
	agenda->path = path >= 0 ? path : sdr_paths_pick(&sender->paths);
	return true;
}

void sdr_schedule_note_limit(struct sdr_lane *lane, u64 now_ns)
{
	struct sdr_sender *sender = &lane->sender;
	struct sdr_runner *runner = &lane->runner;
	struct sdr_coding_state *coding = &runner->coding;

	if (sender->limit == SDR_LIMIT_PACING || sender->limit == SDR_LIMIT_WINDOW)
		coding->load.busy_ns += now_ns - runner->last_step_ns;
	sender->limited_ns[sender->held_by] += now_ns - runner->last_step_ns;
	runner->last_step_ns = now_ns;

	if (now_ns < runner->retry_ns) {
		sender->limit = SDR_LIMIT_MEMORY;
	} else if (has_backlog(sender) || coding->parity) {
		sender->limit = window_room(lane) ? SDR_LIMIT_PACING : SDR_LIMIT_WINDOW;
	} else {
		sender->limit = runner->fill.outlook.budget_limited ? SDR_LIMIT_BUDGET :
								      SDR_LIMIT_APPLICATION;
		if (coding->stripe.count)
			sdr_stripe_idle(&coding->stripe, &coding->policy.plan, now_ns);
	}

	if (sender->limit != SDR_LIMIT_PACING || runner->pushed_back_ns ||
	    now_ns < sdr_flow_limit(lane->flow, pace_ns))
		runner->behind_ns = 0;
	else if (!runner->behind_ns)
		runner->behind_ns = now_ns;
	sender->held_by = runner->behind_ns ? SDR_LIMIT_CPU : sender->limit;
}
