// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The runner of a flow.
 *
 * Each step decides under the lock what may be sent, builds one batch for one path without it,
 * enters the batch in the books, and sends it. A batch takes parity first, then resends, then
 * reports, then the sources in turn. Reports and probes are small and free others, so neither the
 * window nor the pacer holds them; parity waits only for the pacer.
 */
#include "transport/flow.h"

#define STEPS_PER_RUN 16
#define TIMERS_PER_STEP 16
#define SOURCES_PER_STEP 256
/* A pause of this part of a round trip ends a train of packets. */
#define PAUSE_PARTS 32
/* How much of a late timer the pacer makes up for. */
#define MAX_CATCH_UP_NS (4 * NSEC_PER_MSEC)
/* Bounds what a peer can make us keep by sending requests and no ACKs. Reports are cumulative. */
#define MAX_REPORT_BYTES (16 << 20)
/* See size_probe_ns(). */
#define MAX_TRIAL_WAIT_NS (200 * NSEC_PER_MSEC)
/* A NIC may take a millisecond to report what it has sent. */
#define HOST_QUEUE_SHIFT 10
#define RETRY_NS NSEC_PER_MSEC
/* With this much spare, the last packet of a batch takes reports and an ACK before they are due. */
#define RIDE_BYTES 384

/* What a step is going to do. */
struct agenda {
	u64 now_ns;
	u32 paced_bytes;	/* For parity. */
	u32 quota_bytes;	/* For data: the same, if the window is open. */
	u64 withheld_marks;
	u16 ack_entropy;
	bool size_probe;
	bool probe;
	bool resends;
	bool sources;
	bool ack;
	bool ack_pending;
	bool reports;
};

static bool has_backlog(const struct sdr_flow *flow)
{
	return !list_empty(&flow->ready) || !list_empty(&flow->books.resends);
}

static bool has_reports(const struct sdr_flow *flow)
{
	return !list_empty(&flow->reporting) && flow->books.report_bytes < MAX_REPORT_BYTES;
}

/* Reports that were over their limit have waited long enough. */
static bool has_overdue_reports(const struct sdr_flow *flow)
{
	return flow->ack_ns == SDR_NEVER && has_reports(flow);
}

static bool window_is_open(const struct sdr_flow *flow)
{
	return flow->books.inflight_bytes < min(flow->cc.window_bytes, flow->allowed_bytes);
}

/* Where a round trip costs little, a first window of many short packets would cost more. */
static bool awaits_first_size(const struct sdr_flow *flow)
{
	return unlikely(!flow->books.newest_sent_ns) && flow->mtu.flying &&
	       flow->est.srtt_ns < NSEC_PER_MSEC;
}

/* Size probes keep to the pace, or a crowd's would fill a slow link. But a narrow hop has ruined
 * the pace, so the trial that would find one cannot wait for long.
 */
static u64 size_probe_ns(const struct sdr_flow *flow, bool busy)
{
	const u64 due_ns = sdr_mtu_deadline_ns(&flow->mtu, busy);

	if (likely(due_ns == SDR_NEVER))
		return due_ns;
	if (flow->mtu.trial_bytes == flow->mtu.packet_bytes)
		return max(due_ns,
			   min(flow->pace_ns, flow->books.last_sent_ns + MAX_TRIAL_WAIT_NS));
	return max(due_ns, flow->pace_ns);
}

/* A little in the host's own queue keeps its link busy, and more would only wait there. The pace of
 * a start is no measure of that link, since it may be many times as fast.
 */
static bool host_has_room(struct sdr_flow *flow)
{
	const u64 rate = min(flow->cc.pacing_rate, 2 * sdr_cc_rate(&flow->cc));
	const u64 bytes = (rate >> HOST_QUEUE_SHIFT) + 2 * flow->mtu.packet_bytes;
	const bool room = sdr_drv_link_has_room(flow->link, bytes);

	if (unlikely(!room || flow->pushed_back_ns)) {
		const u64 now_ns = sdr_now_ns();

		flow->est.interval.pushed_back_ns += now_ns - (flow->pushed_back_ns ?: now_ns);
		flow->pushed_back_ns = room ? 0 : now_ns;
	}
	return room;
}

/* Data also waits for parity that an engine is working on. */
static bool may_send_data(struct sdr_flow *flow)
{
	return window_is_open(flow) && !flow->coding.engine_ns && !awaits_first_size(flow) &&
	       host_has_room(flow);
}

/* When a flow dies, each of its sources is due once. */
static struct sdr_source *take_due_source(struct sdr_flow *flow, u64 now_ns)
{
	struct sdr_source *source = sdr_tree_entry(flow->timers.first, struct sdr_source);

	if (unlikely(flow->dead) && !list_empty(&flow->members)) {
		source = list_first_entry(&flow->members, struct sdr_source, member);
		list_del_init(&source->member);
	} else if (!source || source->node.key > now_ns) {
		return NULL;
	}
	if (source->armed)
		sdr_tree_remove(&flow->timers, &source->node);
	source->armed = false;
	return source;
}

static bool run_source_timers(struct sdr_flow *flow, u64 now_ns)
{
	struct sdr_source *source;
	u32 n;

	for (n = 0; n < TIMERS_PER_STEP && (source = take_due_source(flow, now_ns)); n++) {
		spin_unlock(&flow->lock);
		sdr_upper_timer(source, flow, now_ns);
		spin_lock(&flow->lock);
	}
	return n;
}

static void age_pool(struct sdr_flow *flow, u64 now_ns)
{
	const u64 life_ns = sdr_flow_pool_life_ns(flow);
	u64 oldest_ns;

	flow->pool_ns = SDR_NEVER;
	spin_unlock(&flow->lock);
	oldest_ns = sdr_decoder_expire(&flow->decoder, now_ns - min(life_ns, now_ns));
	spin_lock(&flow->lock);
	if (oldest_ns != SDR_NEVER)
		flow->pool_ns = min(flow->pool_ns, oldest_ns + life_ns + life_ns / 16);
}

/* Returns whether there is anything to do. */
static bool plan_step(struct sdr_flow *flow, struct agenda *agenda)
{
	struct sdr_books *books = &flow->books;
	const u64 now_ns = agenda->now_ns;
	int path = -1;

	if (now_ns >= flow->pace_ns) {
		agenda->paced_bytes = flow->cc.batch_bytes;
		if (may_send_data(flow))
			agenda->quota_bytes = min_t(u64, agenda->paced_bytes,
						    flow->cc.window_bytes - books->inflight_bytes);
	}
	agenda->resends = agenda->quota_bytes && !list_empty(&books->resends);
	agenda->sources = agenda->quota_bytes && !list_empty(&flow->ready);
	if (has_overdue_reports(flow))
		flow->ack_ns = now_ns;
	agenda->ack = now_ns >= flow->ack_ns;
	agenda->ack_pending = flow->ack_ns != SDR_NEVER;
	agenda->reports = has_reports(flow);
	agenda->withheld_marks = flow->notices.withheld_marks;
	if (unlikely(now_ns >= size_probe_ns(flow, agenda->resends || agenda->sources))) {
		agenda->probe = true;
		agenda->size_probe = true;
		return true;
	}
	/* Paths are probed only while there is traffic to give them. */
	if (agenda->ack ? agenda->reports : agenda->resends || agenda->sources)
		path = sdr_paths_take_probe(&flow->paths, flow->est.srtt_ns, now_ns);
	agenda->probe = path >= 0 || books->probes_due;

	if (agenda->ack)
		agenda->ack_entropy = sdr_paths_control_entropy(&flow->paths);
	if (agenda->probe || agenda->resends || agenda->sources ||
	    (agenda->ack && agenda->reports) ||
	    (agenda->paced_bytes && sdr_coding_has_parity(&flow->coding)) ||
	    now_ns >= sdr_coding_deadline_ns(&flow->coding)) {
		if (path < 0 && books->probes_due)
			books->probes_due--;
		flow->out.path = path >= 0 ? path : sdr_paths_pick(&flow->paths);
		return true;
	}
	return agenda->ack;
}

static void prepare_batch(struct sdr_flow *flow, const struct agenda *agenda)
{
	struct sdr_fill *fill = &flow->out;

	sdr_cc_set_packet_bytes(&flow->cc, sdr_mtu_expected_bytes(&flow->mtu), agenda->now_ns);
	fill->packet_bytes = flow->mtu.packet_bytes;
	fill->batch.entropy = flow->paths.path[fill->path].entropy;
	fill->outlook.now_ns = agenda->now_ns;
	fill->outlook.bdp_bytes = sdr_bytes_in(sdr_cc_rate(&flow->cc), flow->est.base.ns);
	fill->outlook.budget_limited = false;
	sdr_batch_begin(fill, flow->books.history.next_txn, agenda->paced_bytes);
}

static void add_sources(struct sdr_flow *flow)
{
	struct sdr_source *source;
	u32 n;

	for (n = 0; n < SOURCES_PER_STEP && !flow->out.full; n++) {
		spin_lock(&flow->lock);
		source = list_first_entry_or_null(&flow->ready, struct sdr_source, ready);
		if (source) {
			list_del_init(&source->ready);
			flow->out.source_mark = BIT_ULL(source->mark);
		}
		spin_unlock(&flow->lock);
		if (!source)
			break;
		sdr_upper_fill(source, &flow->out);
	}
}

static void add_reports(struct sdr_flow *flow)
{
	struct sdr_source *source;
	u32 n;

	flow->out.quota_bytes = SDR_BATCH_BYTES;
	flow->out.full = false;
	for (n = 0; n < SOURCES_PER_STEP && !flow->out.full; n++) {
		spin_lock(&flow->lock);
		source = list_first_entry_or_null(&flow->reporting, struct sdr_source, reporting);
		if (source) {
			list_del_init(&source->reporting);
			flow->out.source_mark = BIT_ULL(source->mark);
		}
		spin_unlock(&flow->lock);
		if (!source)
			break;
		sdr_upper_report(source, &flow->out);
	}
}

/* Writes an ACK packet if it fits in @room. Returns its length, or 0. */
static u32 put_ack(struct sdr_flow *flow, u8 *packet, u32 room)
{
	struct sdr_hdr hdr = { .type = SDR_PKT_ACK, .flow_id = flow->peer_id };
	const u32 max_packet =
		min_t(u32, sdr_drv_max_packet(flow->host, &flow->key), SDR_MAX_PACKET);
	u64 now_ns;

	spin_lock(&flow->lock);
	hdr.body_len = sdr_arrivals_ack_bytes(&flow->arrivals);
	if (SDR_HDR_BYTES + hdr.body_len > room) {
		spin_unlock(&flow->lock);
		return 0;
	}
	now_ns = sdr_now_ns();
	sdr_arrivals_put_ack(&flow->arrivals, packet + SDR_HDR_BYTES, sdr_flow_free_kib(flow),
			     max_packet, now_ns);
	flow->last_ack_ns = now_ns;
	if (unlikely(flow->slices.bytes))
		sdr_slices_purge(flow, sdr_arrivals_first_missing(&flow->arrivals));
	if (!has_reports(flow))
		flow->ack_ns = SDR_NEVER;
	spin_unlock(&flow->lock);
	sdr_wire_seal(packet, &hdr);
	return SDR_HDR_BYTES + hdr.body_len;
}

static void send_ack_alone(struct sdr_flow *flow, u16 entropy)
{
	struct sdr_batch *batch = &flow->out.batch;
	struct sdr_frame *frame = &batch->frames[0];

	if (!sdr_drv_buf_reserve(flow->link, SDR_MAX_ACK, &frame->buf)) {
		flow->out.starved = true;
		return;
	}
	frame->len = put_ack(flow, frame->buf.data, SDR_MAX_ACK);
	sdr_drv_buf_commit(flow->link, &frame->buf, frame->len);
	batch->count = 1;
	batch->entropy = entropy;
	batch->control = true;
	sdr_drv_link_send(flow->link, batch);
}

static void build_batch(struct sdr_flow *flow, const struct agenda *agenda)
{
	struct sdr_fill *fill = &flow->out;
	bool ride;

	if (agenda->now_ns >= sdr_coding_deadline_ns(&flow->coding))
		sdr_coding_close(flow, fill->first_txn, agenda->now_ns);
	if (sdr_coding_has_parity(&flow->coding))
		sdr_coding_screen(&flow->coding, agenda->withheld_marks, fill->packet_bytes);
	while (sdr_coding_has_parity(&flow->coding) && sdr_batch_has_room(fill))
		sdr_batch_add_parity(fill);
	fill->quota_bytes = flow->coding.parity ? 0 : agenda->quota_bytes;
	while (agenda->resends && sdr_batch_add_resend(fill))
		;
	if (agenda->ack && agenda->reports) {
		add_reports(flow);
		fill->quota_bytes = flow->coding.parity ? 0 : agenda->quota_bytes;
	}
	if (agenda->sources)
		add_sources(flow);

	ride = agenda->ack_pending && sdr_batch_spare_bytes(fill) >= RIDE_BYTES;
	if (ride && agenda->reports && !agenda->ack)
		add_reports(flow);
	if (ride && fill->open_size && fill->open_units) {
		const struct sdr_frame *last = fill->frame;

		fill->trailer_bytes = put_ack(flow, last->buf.data + last->len,
					      sdr_batch_spare_bytes(fill));
	}
}

static void enter_packets(struct sdr_flow *flow, u64 now_ns)
{
	const struct sdr_fill *fill = &flow->out;
	struct sdr_path *path = &flow->paths.path[fill->path];
	struct sdr_books *books = &flow->books;
	const struct sdr_sent common = {
		.sent_ns = now_ns,
		.guard_ns = SDR_NEVER,
		.sent_bytes = books->sent_bytes,
		.train_ns = books->train_ns,
		.path = fill->path,
	};
	const struct sdr_frame *frame = fill->batch.frames;
	const struct sdr_draft *draft;

	for (draft = fill->drafts; draft < fill->draft; draft++, frame++) {
		struct sdr_sent *sent = sdr_history_append(&books->history, &common);

		sent->len = frame->len;
		list_add_tail(&sent->link, &path->flight);
		if (!sdr_draft_has_data(draft)) {
			if (draft->hdr.type == SDR_PKT_PROBE)
				sdr_sent_block(sent)->uncounted |= BIT_ULL(sent->slot);
			if (draft->hdr.type == SDR_PKT_PROBE && draft->hdr.body_len) {
				sent->flags |= SDR_SENT_SIZE_PROBE;
				flow->mtu.flying = true;
			}
			continue;
		}
		sent->buf = frame->buf;
		sent->marks = draft->marks;
		sent->hints = draft->hints;
		sent->resends = draft->resends;
		sdr_books_keep(books, sent, 1);
		if (draft->hdr.flags & SDR_HDR_CODED) {
			sent->group = draft->hdr.group;
			sent->flags |= SDR_SENT_CODED;
			sdr_sent_block(sent)->unguarded |= BIT_ULL(sent->slot);
		}
	}
	path->sent_packets += fill->batch.count;
	sdr_paths_add_flight(&flow->paths, fill->path, fill->bytes);
	books->sent_bytes += fill->bytes;
	books->nr_flying += fill->batch.count;
	books->inflight_bytes += fill->bytes;
}

static void pace(struct sdr_flow *flow, u32 bytes, u64 now_ns)
{
	/* Only a flow that was waiting for its timer has anything to make up for. */
	const u64 catch_up_ns = flow->limit == SDR_LIMIT_PACING ?
				min_t(u64, flow->est.base.ns / 4, MAX_CATCH_UP_NS) : 0;

	flow->pace_ns = max(flow->pace_ns, now_ns - min(catch_up_ns, now_ns)) +
			div64_u64((u64)bytes * NSEC_PER_SEC, flow->cc.pacing_rate);
}

/* A long train, or a wait for the window, shows that the flow could use more. */
static void follow_train(struct sdr_flow *flow, u64 now_ns)
{
	const u64 pause_ns = flow->est.base.ns / PAUSE_PARTS;
	const bool paused =
		now_ns > flow->pace_ns + (flow->limit == SDR_LIMIT_APPLICATION ? 0 : pause_ns);
	/* A late timer ends the train, but not the backlog. */
	const bool busy = !paused || flow->limit == SDR_LIMIT_PACING;

	if (flow->limit == SDR_LIMIT_WINDOW || (busy && now_ns > flow->books.train_ns + pause_ns))
		flow->est.interval.limited = true;
	if (paused)
		flow->books.train_ns = now_ns;
}

static void enter_batch(struct sdr_flow *flow, const struct agenda *agenda, u64 now_ns)
{
	struct sdr_coding_state *coding = &flow->coding;
	struct sdr_books *books = &flow->books;
	const struct sdr_fill *fill = &flow->out;

	if (fill->batch.count) {
		follow_train(flow, now_ns);
		enter_packets(flow, now_ns);
		books->last_sent_ns = now_ns;
		/* Under a slow pace, probes and reports could otherwise put data off for ever. */
		if (now_ns >= flow->pace_ns && (!agenda->size_probe || books->newest_sent_ns))
			pace(flow, fill->bytes, now_ns);
	}
	if (coding->guard_end_txn && !coding->parity) {
		sdr_loss_guard(flow, coding->guard_first_txn, coding->guard_end_txn, now_ns);
		coding->guard_end_txn = 0;
	}
}

static void note_limit(struct sdr_flow *flow, u64 now_ns)
{
	if (flow->limit == SDR_LIMIT_PACING || flow->limit == SDR_LIMIT_WINDOW)
		flow->coding.load.busy_ns += now_ns - flow->last_step_ns;
	flow->last_step_ns = now_ns;
	if (now_ns < flow->retry_ns) {
		flow->limit = SDR_LIMIT_MEMORY;
	} else if (has_backlog(flow) || flow->coding.parity) {
		flow->limit = window_is_open(flow) ? SDR_LIMIT_PACING : SDR_LIMIT_WINDOW;
	} else {
		flow->limit = flow->out.outlook.budget_limited ? SDR_LIMIT_BUDGET :
								 SDR_LIMIT_APPLICATION;
		sdr_stripe_idle(&flow->coding.stripe, &flow->coding.policy.plan, now_ns);
	}
}

/* Asks for four ACKs a window, however small it is. */
static bool wants_ack(struct sdr_flow *flow, const struct agenda *agenda, u64 ack_bytes)
{
	const struct sdr_fill *fill = &flow->out;

	flow->unasked_bytes += fill->bytes + (fill->open_size ? fill->frame->len : 0);
	if (!agenda->probe && (flow->unasked_bytes < ack_bytes ||
			       !(agenda->resends || agenda->sources)))
		return false;
	flow->unasked_bytes = 0;
	return true;
}

/* Called with the lock held, which it drops for the work. */
static void send_step(struct sdr_flow *flow, const struct agenda *agenda)
	__must_hold(&flow->lock)
{
	const u64 ack_bytes = flow->cc.ack_bytes;
	struct sdr_fill *fill = &flow->out;
	struct sdr_batch *batch = &fill->batch;
	const struct sdr_frame *frame = batch->frames;
	const struct sdr_draft *draft;
	const bool first = !flow->books.newest_sent_ns;
	u32 probe_bytes = 0, refused = 0;

	/* The step was planned before the number of paths was read. */
	if (unlikely(fill->path >= flow->paths.count))
		fill->path = 0;
	if (unlikely(agenda->size_probe)) {
		flow->mtu.path %= flow->paths.count;
		fill->path = flow->mtu.path;
		probe_bytes = sdr_mtu_plan_probe(&flow->mtu, agenda->now_ns);
		if (!probe_bytes)
			return;
	}
	prepare_batch(flow, agenda);
	if (!flow->books.inflight_bytes)
		flow->unasked_bytes = 0;
	spin_unlock(&flow->lock);
	if (probe_bytes)
		sdr_batch_add_probe(fill, probe_bytes);
	/* GSO and GRO join this one to it, and a Linux router drops the two as one. The very first
	 * trial does without, since many flows may start at once.
	 */
	if (probe_bytes && !first)
		sdr_batch_add_probe(fill, SDR_HDR_BYTES);
	if (agenda->probe)
		sdr_batch_add_probe(fill, SDR_HDR_BYTES);
	else
		build_batch(flow, agenda);
	sdr_batch_seal(fill, wants_ack(flow, agenda, ack_bytes));
	/* An ACK may free the books' reference before the driver has taken the frame. */
	for (draft = fill->drafts; draft < fill->draft; draft++, frame++)
		if (sdr_draft_has_data(draft))
			sdr_drv_buf_get(&frame->buf);

	spin_lock(&flow->lock);
	enter_batch(flow, agenda, sdr_now_ns());
	spin_unlock(&flow->lock);

	if (batch->count) {
		batch->frames[batch->count - 1].len += fill->trailer_bytes;
		if (unlikely(!sdr_drv_link_send(flow->link, batch)))
			refused = batch->count;
	}
	if (agenda->ack && !agenda->probe && !fill->trailer_bytes)
		send_ack_alone(flow, agenda->ack_entropy);
	spin_lock(&flow->lock);
	if (unlikely(refused))
		sdr_loss_refused(flow, fill->first_txn, refused);
}

static void follow_route(struct sdr_flow *flow, u64 now_ns)
{
	const u32 peer_bytes = flow->books.peer_max_packet;
	struct sdr_route route;

	sdr_drv_link_route(flow->link, &route);
	if (route.max_packet)
		sdr_mtu_set_limits(&flow->mtu, min(route.max_packet, peer_bytes),
				   min(route.hinted_packet, peer_bytes), now_ns);
	sdr_paths_set_count(&flow->paths,
			    route.single_path ? 1 : READ_ONCE(flow->host->config->paths));
}

/* Returns whether it did anything, and so dropped the lock. */
static bool step(struct sdr_flow *flow, u64 now_ns)
{
	struct agenda agenda = { .now_ns = now_ns };
	bool worked = run_source_timers(flow, now_ns);

	if (!sdr_flow_is_up(flow))
		return worked;
	if (unlikely(flow->notices.pending.first) && now_ns >= sdr_notices_deadline_ns(flow)) {
		sdr_notices_repeat(flow, now_ns);
		worked = true;
	}
	if (now_ns >= flow->pool_ns) {
		age_pool(flow, now_ns);
		worked = true;
	}
	/* With the lock dropped, others have put later times in the books. */
	if (worked) {
		now_ns = sdr_now_ns();
		agenda.now_ns = now_ns;
	}
	sdr_loss_run_timers(flow, now_ns);
	sdr_coding_review(flow, now_ns);

	if (now_ns >= flow->retry_ns) {
		if (!sdr_history_reserve(&flow->books.history)) {
			flow->retry_ns = now_ns + RETRY_NS;
		} else if (plan_step(flow, &agenda)) {
			follow_route(flow, now_ns);
			send_step(flow, &agenda);
			if (flow->out.starved)
				flow->retry_ns = now_ns + RETRY_NS;
			worked = true;
		}
	}
	note_limit(flow, now_ns);
	return worked;
}

static u64 deadline_ns(struct sdr_flow *flow)
{
	u64 due_ns = flow->timers.first ? flow->timers.first->key : SDR_NEVER, send_ns;

	if (!flow->nr_sources)
		due_ns = min(due_ns, flow->linger_ns);
	if (unlikely(!sdr_flow_is_up(flow)))
		return flow->dead && !list_empty(&flow->members) ? 0 : due_ns;
	if (unlikely(flow->notices.pending.first))
		due_ns = min(due_ns, sdr_notices_deadline_ns(flow));

	send_ns = min(flow->ack_ns, sdr_coding_deadline_ns(&flow->coding));
	send_ns = min(send_ns, size_probe_ns(flow, false));
	if (flow->books.probes_due || has_overdue_reports(flow))
		send_ns = 0;
	if (sdr_coding_has_parity(&flow->coding) || (has_backlog(flow) && may_send_data(flow)))
		send_ns = min(send_ns, flow->pace_ns);
	due_ns = min(due_ns, max(send_ns, flow->retry_ns));
	return min(due_ns, min(flow->pool_ns, sdr_loss_deadline_ns(flow)));
}

/* A timer that is set too early is left alone: a needless run costs less than moving it often. */
static void set_timer(struct sdr_flow *flow, u64 due_ns, u64 now_ns)
{
	if (flow->timer_ns > now_ns && flow->timer_ns <= due_ns)
		return;
	flow->timer_ns = due_ns;
	if (due_ns != SDR_NEVER)
		sdr_drv_link_timer(flow->link, due_ns);
}

void sdr_flow_run(struct sdr_flow *flow)
{
	u32 steps = STEPS_PER_RUN;
	u64 now_ns, due_ns;
	bool expired;

	spin_lock(&flow->lock);
	if (flow->running || flow->closed) {
		spin_unlock(&flow->lock);
		return;
	}
	/* Whatever others ask for while the lock is dropped shows in the deadline. */
	flow->running = true;
	now_ns = sdr_now_ns();
	if (flow->books.inflight_bytes - flow->counted_bytes >= SDR_FLIGHT_STEP_BYTES ||
	    flow->books.inflight_bytes >= flow->allowed_bytes / 2)
		sdr_flow_count_flight(flow);
	due_ns = deadline_ns(flow);
	if (due_ns > now_ns && flow->peer_id) {
		note_limit(flow, now_ns);
		if (flow->coding.stripe.count)
			due_ns = deadline_ns(flow);
	}
	while (due_ns <= now_ns && steps--) {
		const bool worked = step(flow, now_ns);

		due_ns = deadline_ns(flow);
		if (!worked)
			break;
		now_ns = sdr_now_ns();
	}
	flow->running = false;

	expired = !flow->nr_sources && now_ns >= flow->linger_ns;
	if (!expired && !flow->closed) {
		if (due_ns <= now_ns)
			sdr_drv_link_defer(flow->link);
		else
			set_timer(flow, due_ns, now_ns);
	}
	spin_unlock(&flow->lock);
	if (expired)
		sdr_flow_expire(flow, now_ns);
}
