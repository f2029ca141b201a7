// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Loss detection, by time.
 *
 * A packet is lost once a later one on its path has arrived and it is a reordering window overdue.
 * If its path has gone quiet, an arrival on any other path will do, after a longer wait. Coded data
 * is given the time that its last parity needs. If no ACK comes at all, tail probes ask for one;
 * only when those go unanswered too is everything in flight resent.
 *
 * A packet that the peer rebuilt stays in its path's flight, without its data, until it arrives
 * after all or is found lost. So the sender sees the loss of each path as it is before repair.
 */
#include "transport/flow.h"

#define LOSSES_PER_CALL 512
#define TALLIES_PER_CALL 1024
/* Covers the time that a busy host takes to answer. */
#define MIN_SLACK_NS (200 * NSEC_PER_USEC)
#define MAX_BACKOFF_NS NSEC_PER_SEC
#define BACKOFF_TIMEOUT 3
/* On a short path, a queue that builds up all at once can hold packets for many round trips. */
#define MIN_TIMEOUT_NS (50 * NSEC_PER_MSEC)
/* After this much silence the flow rests. A QP that still waits goes on probing its peer, and the
 * first answer wakes the flow.
 */
#define REST_NS (60 * NSEC_PER_SEC)
#define REORDER_FADE_ROUNDS 16

void sdr_books_init(struct sdr_books *books, u64 first_number, u64 peer_free_bytes)
{
	*books = (struct sdr_books){
		.loss_ns = SDR_NEVER,
		.trim_ns = SDR_NEVER,
		.peer_free_bytes = peer_free_bytes,
		.peer_serial = first_number,
		.peer_next_dsn = first_number,
		.peer_ce_packets = first_number,
	};
	sdr_history_init(&books->history, first_number);
	INIT_LIST_HEAD(&books->resends);
	INIT_LIST_HEAD(&books->withheld);
}

static enum sdr_probe_fate probe_fate(const struct sdr_flow *flow, struct sdr_sent *sent,
				      enum sdr_repair why)
{
	const struct sdr_path *path = &flow->paths.path[sent->path];

	if (why != SDR_REPAIR_SACK || path->newest_txn < sdr_sent_txn(sent))
		return SDR_PROBE_UNANSWERED;
	if (sdr_cc_is_hopeless(&flow->cc))
		return SDR_PROBE_HOPELESS;
	if (flow->books.congested_ns >= sent->sent_ns ||
	    flow->est.deviation_ns > flow->est.base.ns / 16 ||
	    flow->est.srtt_ns > flow->est.base.ns + flow->est.base.ns / 8)
		return SDR_PROBE_CROWDED_OUT;
	return SDR_PROBE_LOST;
}

void sdr_books_requeue(struct sdr_flow *flow, struct sdr_sent *sent, enum sdr_repair why)
{
	if (unlikely(sent->flags & SDR_SENT_SIZE_PROBE) &&
	    sdr_mtu_probed(&flow->mtu, sent->len, probe_fate(flow, sent, why), sdr_now_ns())) {
		sdr_count(flow->host, SDR_CNT_MTU_REDUCTIONS, 1);
		/* The controller took the losses at the narrow hop for congestion. */
		sdr_cc_set_packet_bytes(&flow->cc, flow->mtu.packet_bytes, sdr_now_ns());
		sdr_cc_restart(&flow->cc, sdr_now_ns());
		flow->pace_ns = sdr_now_ns();
	}
	sdr_books_land(&flow->books, sdr_sent_block(sent), sent);
	sdr_paths_add_flight(&flow->paths, sent->path, -(s64)sent->len);
	if (!sent->buf.data)
		return;
	sent->repair = why;
	sdr_sent_block(sent)->queued |= BIT_ULL(sent->slot);
	list_add_tail(&sent->link, &flow->books.resends);
}

void sdr_books_unqueue(struct sdr_sent *sent)
{
	sdr_sent_block(sent)->queued &= ~BIT_ULL(sent->slot);
	list_del(&sent->link);
}

void sdr_loss_reordered(struct sdr_flow *flow, const struct sdr_sent *sent, u64 now_ns)
{
	const u64 expected_ns = sent->sent_ns + flow->paths.path[sent->path].newest_rtt_ns;
	const u64 late_ns = now_ns - min(expected_ns, now_ns), rtt_ns = flow->est.srtt_ns;
	struct sdr_books *books = &flow->books;

	if (2 * late_ns < books->reorder_ns)
		return;
	books->reorder_ns =
		max(books->reorder_ns, min(late_ns + late_ns / 4, 2 * rtt_ns + MIN_SLACK_NS));
	books->reorder_fade_ns = now_ns + REORDER_FADE_ROUNDS * rtt_ns;
}

static u64 reorder_window_ns(struct sdr_flow *flow, u64 now_ns)
{
	const u64 rtt_ns = flow->est.srtt_ns;
	struct sdr_books *books = &flow->books;

	if (books->reorder_ns && now_ns >= books->reorder_fade_ns) {
		books->reorder_ns = books->reorder_ns * 3 / 4;
		books->reorder_fade_ns = now_ns + REORDER_FADE_ROUNDS * rtt_ns;
	}
	return max(books->reorder_ns, rtt_ns / 16);
}

/* How long an ACK may take when nothing is known about the packet's own path. */
static u64 patience_ns(const struct sdr_flow *flow)
{
	const struct sdr_estimator *est = &flow->est;

	return max(est->slowest_rtt_ns, est->srtt_ns) +
	       max(4 * est->deviation_ns, est->srtt_ns / 8) + sdr_flow_ack_delay_ns(flow);
}

static u64 overdue_ns(const struct sdr_flow *flow, struct sdr_sent *sent, u64 window_ns)
{
	const struct sdr_path *path = &flow->paths.path[sent->path];
	const u64 newest_sent_ns = flow->books.newest_sent_ns;
	u64 due_ns;

	if (path->newest_txn > sdr_sent_txn(sent))
		due_ns = sent->sent_ns + path->newest_rtt_ns + window_ns;
	else if (newest_sent_ns > sent->sent_ns)
		due_ns = sent->sent_ns + patience_ns(flow) + window_ns;
	else
		return SDR_NEVER;

	if (!(sent->flags & SDR_SENT_CODED) || !sent->buf.data)
		return due_ns;
	if (newest_sent_ns < sent->guard_ns)
		return SDR_NEVER;
	return max(due_ns, sent->guard_ns + flow->est.slowest_rtt_ns + window_ns +
			   sdr_flow_ack_delay_ns(flow));
}

static void count_failed_group(struct sdr_flow *flow, u32 group)
{
	u32 *seen = &flow->books.failed_groups[group % SDR_FAILED_GROUPS];

	if (*seen != group + 1)
		sdr_count(flow->host, SDR_CNT_EC_GROUPS_FAILED, 1);
	*seen = group + 1;
}

static void mark_lost(struct sdr_flow *flow, struct sdr_sent *sent, u64 now_ns)
{
	/* It was meant to be lost if it is too long, so this says nothing else about the path. */
	if (unlikely(sent->flags & SDR_SENT_SIZE_PROBE)) {
		sdr_books_requeue(flow, sent, SDR_REPAIR_SACK);
		return;
	}
	sdr_count(flow->host, SDR_CNT_LOST_PACKETS, 1);
	sdr_drv_trace_loss(flow->link, sdr_sent_txn(sent), sent->path);
	if (sent->flags & SDR_SENT_CODED && sent->buf.data)
		count_failed_group(flow, sent->group);
	sdr_mtu_lost(&flow->mtu, sent->path, sent->len, sent->resends);
	/* What a broken path loses says nothing about the others. */
	if (!sdr_paths_lost(&flow->paths, sent->path, sdr_sent_txn(sent), sent->sent_ns, now_ns))
		sdr_sent_block(sent)->uncounted |= BIT_ULL(sent->slot);
	sdr_sent_block(sent)->lost |= BIT_ULL(sent->slot);
	sdr_books_requeue(flow, sent, SDR_REPAIR_SACK);
}

static struct sdr_sent *first_flying(struct sdr_flow *flow, u32 path)
{
	return list_first_entry_or_null(&flow->paths.path[path].flight, struct sdr_sent, link);
}

static void detect(struct sdr_flow *flow, u64 now_ns)
{
	const u64 window_ns = reorder_window_ns(flow, now_ns);
	struct sdr_books *books = &flow->books;
	u32 i, budget = LOSSES_PER_CALL;
	struct sdr_sent *sent;

	books->loss_ns = SDR_NEVER;
	for (i = 0; i < SDR_MAX_PATHS && books->nr_flying; i++) {
		while ((sent = first_flying(flow, i)) && sent->sent_ns <= books->newest_sent_ns) {
			const u64 due_ns = overdue_ns(flow, sent, window_ns);

			if (due_ns > now_ns || !budget) {
				books->loss_ns = min(books->loss_ns, due_ns);
				break;
			}
			mark_lost(flow, sent, now_ns);
			budget--;
		}
	}
}

/* Only what met no congestion reaches the coding policy. */
static void judge(struct sdr_flow *flow, const struct sdr_run *run, u64 now_ns)
{
	enum sdr_verdict verdict;

	/* A probe that arrived still ends a run of losses. */
	if (run->lost && !run->packets)
		return;
	verdict = sdr_cc_judge(&flow->cc, run, now_ns);
	if (verdict == SDR_VERDICT_FAIR)
		sdr_estimate_add(&flow->coding.estimate, run->packets, run->lost, now_ns);
	else if (verdict == SDR_VERDICT_CONGESTED)
		sdr_estimate_retract(&flow->coding.estimate);
}

/* Judges settled packets in sending order, so that bursts are seen as they were. */
static void tally(struct sdr_flow *flow, u64 now_ns)
{
	struct sdr_history *history = &flow->books.history;
	u32 budget;

	for (budget = TALLIES_PER_CALL; budget && history->tallied_txn < history->next_txn;
	     budget--) {
		const struct sdr_block *block = sdr_history_block(history, history->tallied_txn);
		const u32 slot = history->tallied_txn % SDR_BLOCK_TXNS;
		const bool lost = block->lost >> slot & 1;
		const u64 ends = (block->flying | (lost ? ~block->lost : block->lost)) >> slot;
		u32 run = ends ? __ffs64(ends) : SDR_BLOCK_TXNS - slot, uncounted;

		run = min_t(u64, run, history->next_txn - history->tallied_txn);
		/* A tail probe only presumes a loss, until a later packet has arrived. */
		if (!run || (lost && block->sent[slot].sent_ns > flow->books.newest_sent_ns))
			break;
		uncounted = hweight64(block->uncounted >> slot << (SDR_BLOCK_TXNS - run));
		judge(flow, &(struct sdr_run){
			.sent_ns = block->sent[slot].sent_ns,
			.packets = run - uncounted,
			.lost = lost,
		}, now_ns);
		history->tallied_txn += run;
	}
}

static void trim_history(struct sdr_flow *flow, u64 now_ns)
{
	const u64 keep_ns = 2 * flow->est.slowest_rtt_ns + flow->books.reorder_ns + NSEC_PER_MSEC;
	const u64 sent_ns = sdr_history_trim(&flow->books.history, now_ns - min(keep_ns, now_ns));

	/* While packets fly, their ACKs come here often enough. */
	flow->books.trim_ns = sent_ns == SDR_NEVER || flow->books.nr_flying ? SDR_NEVER :
			      max(sent_ns + 2 * keep_ns, now_ns + MIN_SLACK_NS);
}

void sdr_loss_settle(struct sdr_flow *flow, struct sdr_delivery *event)
{
	u32 redrawn;

	if (event->marked_packets)
		flow->books.congested_ns = event->now_ns;
	if (event->acked_bytes || event->marked_packets)
		sdr_cc_update(&flow->cc, event);
	detect(flow, event->now_ns);
	redrawn = sdr_paths_review(&flow->paths, flow->est.srtt_ns, event->now_ns);
	if (unlikely(redrawn))
		flow->est.path[redrawn] = (struct sdr_path_delay){};
	tally(flow, event->now_ns);
	trim_history(flow, event->now_ns);
}

void sdr_loss_refused(struct sdr_flow *flow, u64 first_txn, u32 packets)
{
	u32 i;

	flow->books.refused_packets += packets;
	for (i = 0; i < packets; i++) {
		struct sdr_sent *sent = sdr_history_flying(&flow->books.history, first_txn + i);

		if (sent)
			sdr_sent_block(sent)->uncounted |= BIT_ULL(sent->slot);
	}
}

void sdr_loss_guard(struct sdr_flow *flow, u64 first_txn, u64 end_txn, u64 now_ns)
{
	struct sdr_history *history = &flow->books.history;
	u64 txn;

	for (txn = round_down(max(first_txn, history->tallied_txn), SDR_BLOCK_TXNS); txn < end_txn;
	     txn += SDR_BLOCK_TXNS) {
		struct sdr_block *block = sdr_history_block(history, txn);
		u64 bits;

		for (bits = block->unguarded & block->flying; bits; bits &= bits - 1) {
			if (txn + __ffs64(bits) >= end_txn)
				break;
			block->sent[__ffs64(bits)].guard_ns = now_ns;
			block->unguarded &= ~BIT_ULL(__ffs64(bits));
		}
	}
}

static bool is_resting(const struct sdr_books *books)
{
	return books->backoff > BACKOFF_TIMEOUT &&
	       books->last_sent_ns >= books->silent_ns + REST_NS;
}

inline u64 sdr_loss_wait_ns(const struct sdr_flow *flow, u32 backoff)
{
	const u64 wait_ns = patience_ns(flow) + MIN_SLACK_NS;

	if (likely(!backoff))
		return wait_ns;
	return max(min_t(u64, wait_ns << min(backoff, 16u), MAX_BACKOFF_NS), wait_ns);
}

static u64 probe_deadline_ns(const struct sdr_flow *flow)
{
	const struct sdr_books *books = &flow->books;

	if (!books->nr_flying || books->probes_due || is_resting(books))
		return SDR_NEVER;
	return books->last_sent_ns + sdr_loss_wait_ns(flow, books->backoff);
}

/* If the tail was lost, this saves the round trip of a probe that carries nothing. */
static void resend_newest(struct sdr_flow *flow)
{
	struct sdr_history *history = &flow->books.history;
	u32 back;

	for (back = 1; back <= SDR_BLOCK_TXNS; back++) {
		struct sdr_sent *sent = sdr_history_flying(history, history->next_txn - back);

		if (!sent || !sent->buf.data)
			continue;
		/* Parity has most likely repaired it, and only the ACK is missing. */
		if (sent->flags & SDR_SENT_CODED)
			return;
		/* A lone packet is always the newest, and so is never found lost otherwise. */
		sdr_mtu_lost(&flow->mtu, sent->path, sent->len, sent->resends);
		sdr_sent_block(sent)->lost |= BIT_ULL(sent->slot);
		sdr_books_requeue(flow, sent, SDR_REPAIR_PROBE);
		return;
	}
}

/* Queues, some at a time, all that was in flight at the last timeout. */
static void write_off(struct sdr_flow *flow, u64 now_ns)
{
	struct sdr_books *books = &flow->books;
	u32 i, budget = LOSSES_PER_CALL;
	struct sdr_sent *sent;

	for (i = 0; i < SDR_MAX_PATHS; i++) {
		while ((sent = first_flying(flow, i)) && sdr_sent_txn(sent) < books->timeout_txn) {
			if (!budget--)
				return;
			sdr_books_requeue(flow, sent, SDR_REPAIR_PROBE);
		}
	}
	/* Silence says nothing of the rate at which single packets are lost. */
	books->history.tallied_txn = max(books->history.tallied_txn, books->timeout_txn);
	books->timeout_txn = 0;
	trim_history(flow, now_ns);
}

static void time_out(struct sdr_flow *flow, u64 now_ns)
{
	sdr_count(flow->host, SDR_CNT_TIMEOUTS, 1);
	flow->books.timeout_txn = flow->books.history.next_txn;
	write_off(flow, now_ns);
	sdr_cc_timeout(&flow->cc, now_ns);
}

void sdr_loss_run_timers(struct sdr_flow *flow, u64 now_ns)
{
	struct sdr_books *books = &flow->books;

	if (unlikely(books->timeout_txn))
		write_off(flow, now_ns);
	if (now_ns >= min(books->loss_ns, books->trim_ns)) {
		struct sdr_delivery event = { .now_ns = now_ns };

		sdr_loss_settle(flow, &event);
	}
	if (now_ns < books->last_sent_ns + MIN_SLACK_NS || now_ns < probe_deadline_ns(flow))
		return;
	sdr_count(flow->host, SDR_CNT_TAIL_PROBES, 1);
	/* Two, on different paths, so that one more loss does not cost another wait. */
	books->probes_due = 2;
	if (!books->backoff)
		books->silent_ns = books->last_sent_ns;
	if (++books->backoff == 1 && books->loss_ns == SDR_NEVER)
		resend_newest(flow);
	else if (books->backoff >= BACKOFF_TIMEOUT && now_ns >= books->silent_ns + MIN_TIMEOUT_NS)
		time_out(flow, now_ns);
}

u64 sdr_loss_deadline_ns(const struct sdr_flow *flow)
{
	if (unlikely(flow->books.timeout_txn))
		return 0;
	return min(probe_deadline_ns(flow), min(flow->books.loss_ns, flow->books.trim_ns));
}
