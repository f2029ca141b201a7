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
#include "transport/flow/lane.h"

#define LOSS_COST 600
#define RUN_COST 500
#define RUNS_PER_CALL 16
#define BACKOFF_TIMEOUT 3
/* On a short path, a queue that builds up all at once can hold packets for many round trips. */
#define MIN_TIMEOUT_NS (50 * NSEC_PER_MSEC)
#define REORDER_FADE_ROUNDS 16

void sdr_loss_reordered(struct sdr_lane *lane, const struct sdr_sent *sent, u64 now_ns)
{
	const u64 expected_ns = sent->sent_ns + lane->sender.paths.path[sent->path].newest_rtt_ns;
	const u64 late_ns = now_ns - min(expected_ns, now_ns);
	const u64 rtt_ns = sdr_flow_limit(lane->flow, srtt_ns);
	struct sdr_recovery *rec = &lane->sender.recovery;

	if (2 * late_ns < rec->reorder_ns)
		return;
	rec->reorder_ns =
		max(rec->reorder_ns, min(late_ns + late_ns / 4, 2 * rtt_ns + SDR_MIN_SLACK_NS));
	rec->reorder_fade_ns = now_ns + REORDER_FADE_ROUNDS * rtt_ns;
}

static u64 reorder_window_ns(struct sdr_lane *lane, u64 now_ns)
{
	const u64 rtt_ns = sdr_flow_limit(lane->flow, srtt_ns);
	struct sdr_recovery *rec = &lane->sender.recovery;

	if (rec->reorder_ns && now_ns >= rec->reorder_fade_ns) {
		rec->reorder_ns = rec->reorder_ns * 3 / 4;
		rec->reorder_fade_ns = now_ns + REORDER_FADE_ROUNDS * rtt_ns;
	}
	return max(rec->reorder_ns, rtt_ns / 16);
}

static u64 overdue_ns(const struct sdr_lane *lane, struct sdr_sent *sent, u64 window_ns)
{
	const struct sdr_path *path = &lane->sender.paths.path[sent->path];
	const u64 newest_sent_ns = lane->sender.recovery.newest_sent_ns;
	const struct sdr_flow *flow = lane->flow;
	u64 due_ns;

	if (path->newest_txn > sdr_sent_txn(sent))
		due_ns = sent->sent_ns + path->newest_rtt_ns + window_ns;
	else if (newest_sent_ns > sent->sent_ns)
		due_ns = sent->sent_ns + sdr_flow_limit(flow, patience_ns) + window_ns;
	else
		return SDR_NEVER;

	if (!(sent->flags & SDR_SENT_CODED) || !sent->buf.data)
		return due_ns;
	if (newest_sent_ns < sent->parity_ns)
		return SDR_NEVER;
	return max(due_ns, sent->parity_ns + sdr_flow_limit(flow, slowest_rtt_ns) + window_ns +
			   sdr_flow_limit(flow, ack_delay_ns));
}

static void count_failed_group(struct sdr_lane *lane, u32 group)
{
	u32 *seen = &lane->sender.recovery.failed_groups[group % SDR_FAILED_GROUPS];

	if (*seen != group + 1)
		sdr_count(lane->flow->host, SDR_CNT_EC_GROUPS_FAILED, 1);
	*seen = group + 1;
}

static void mark_lost(struct sdr_lane *lane, struct sdr_sent *sent, u64 now_ns)
{
	/* It was meant to be lost if it is too long, so this says nothing else about the path. */
	if (unlikely(sent->flags & SDR_SENT_SIZE_PROBE)) {
		sdr_recovery_requeue(lane, sent, SDR_REPAIR_SACK);
		return;
	}

	sdr_count(lane->flow->host, SDR_CNT_LOST_PACKETS, 1);
	sdr_drv_trace_loss(lane->link, sdr_sent_txn(sent), sent->path);
	if (sent->flags & SDR_SENT_CODED && sent->buf.data)
		count_failed_group(lane, sent->group);
	sdr_congestion_lost(lane->flow, sent->path, sent->len, sent->resends);

	/* What a broken path loses says nothing about the others. */
	if (!sdr_paths_lost(&lane->sender.paths, sent->path, sdr_sent_txn(sent), sent->sent_ns,
			    now_ns))
		sdr_sent_block(sent)->uncounted |= BIT_ULL(sent->slot);
	sdr_sent_block(sent)->lost |= BIT_ULL(sent->slot);
	sdr_recovery_requeue(lane, sent, SDR_REPAIR_SACK);
}

static struct sdr_sent *first_flying(struct sdr_lane *lane, u32 path)
{
	return list_first_entry_or_null(&lane->sender.paths.path[path].flight, struct sdr_sent,
					link);
}

static void find_lost(struct sdr_lane *lane, u64 now_ns)
{
	const u64 window_ns = reorder_window_ns(lane, now_ns);
	struct sdr_recovery *rec = &lane->sender.recovery;
	struct sdr_sent *sent;
	u32 i;

	rec->loss_ns = SDR_NEVER;
	for (i = 0; i < SDR_MAX_PATHS && rec->nr_flying; i++) {
		while ((sent = first_flying(lane, i)) && sent->sent_ns <= rec->newest_sent_ns) {
			const u64 due_ns = overdue_ns(lane, sent, window_ns);

			if (due_ns > now_ns || !sdr_quantum_step(LOSS_COST)) {
				rec->loss_ns = min(rec->loss_ns, due_ns);
				break;
			}
			mark_lost(lane, sent, now_ns);
		}
	}
}

/* The next packets in sending order that have one known fate. False if there are none. */
static bool take_run(struct sdr_recovery *rec, struct sdr_run *run)
{
	struct sdr_history *history = &rec->history;
	const u32 slot = history->judged_txn % SDR_BLOCK_TXNS;
	const struct sdr_block *block;
	u32 len;
	u64 ends;

	if (history->judged_txn == history->next_txn)
		return false;
	block = sdr_history_block(history, history->judged_txn);
	run->lost = block->lost >> slot & 1;
	run->sent_ns = block->sent[slot].sent_ns;
	ends = (block->flying | (run->lost ? ~block->lost : block->lost)) >> slot;
	len = min_t(u64, ends ? __ffs64(ends) : SDR_BLOCK_TXNS - slot,
		    history->next_txn - history->judged_txn);

	/* A tail probe only presumes a loss, until a later packet has arrived. */
	if (!len || (run->lost && run->sent_ns > rec->newest_sent_ns))
		return false;
	run->packets = len - hweight64(block->uncounted >> slot << (SDR_BLOCK_TXNS - len));
	history->judged_txn += len;
	return true;
}

/* Has settled packets judged in sending order, so that bursts are seen as they were. */
static void judge(struct sdr_lane *lane, u64 now_ns)
{
	struct sdr_run runs[RUNS_PER_CALL] __uninitialized;
	u32 count = 0;

	while (sdr_quantum_step(RUN_COST) && take_run(&lane->sender.recovery, &runs[count])) {
		/* A probe that arrived still ends a run of losses. */
		count += runs[count].packets || !runs[count].lost;
		if (count == RUNS_PER_CALL) {
			sdr_congestion_judge(lane, runs, count, now_ns);
			count = 0;
		}
	}
	sdr_congestion_judge(lane, runs, count, now_ns);
}

static void trim_history(struct sdr_lane *lane, u64 now_ns)
{
	struct sdr_recovery *rec = &lane->sender.recovery;
	const u64 keep_ns =
		2 * sdr_flow_limit(lane->flow, slowest_rtt_ns) + rec->reorder_ns + NSEC_PER_MSEC;
	const u64 sent_ns = sdr_history_trim(&rec->history, now_ns - min(keep_ns, now_ns));

	/* While packets fly, their ACKs come here often enough. */
	rec->trim_ns = sent_ns == SDR_NEVER || rec->nr_flying ? SDR_NEVER :
		       max(sent_ns + 2 * keep_ns, now_ns + SDR_MIN_SLACK_NS);
}

void sdr_loss_detect(struct sdr_lane *lane, u64 now_ns)
{
	u32 redrawn;

	find_lost(lane, now_ns);
	redrawn = sdr_paths_review(&lane->sender.paths, sdr_flow_limit(lane->flow, srtt_ns),
				   now_ns);
	if (unlikely(redrawn))
		sdr_congestion_forget_path(lane->flow, redrawn);
	judge(lane, now_ns);
	trim_history(lane, now_ns);
	if (!sdr_quantum_step(0))
		lane->sender.recovery.loss_ns = now_ns;
}

void sdr_loss_refused(struct sdr_recovery *rec, u64 first_txn, u32 packets)
{
	u32 i;

	rec->refused_packets += packets;
	for (i = 0; i < packets; i++) {
		struct sdr_sent *sent = sdr_history_flying(&rec->history, first_txn + i);

		if (sent)
			sdr_sent_block(sent)->uncounted |= BIT_ULL(sent->slot);
	}
}

void sdr_loss_parity_sent(struct sdr_recovery *rec, u64 first_txn, u64 end_txn, u64 now_ns)
{
	struct sdr_history *history = &rec->history;
	u64 txn;

	for (txn = round_down(max(first_txn, history->judged_txn), SDR_BLOCK_TXNS); txn < end_txn;
	     txn += SDR_BLOCK_TXNS) {
		struct sdr_block *block = sdr_history_block(history, txn);
		u64 bits;

		for (bits = block->awaits_parity & block->flying; bits; bits &= bits - 1) {
			if (txn + __ffs64(bits) >= end_txn)
				break;
			block->sent[__ffs64(bits)].parity_ns = now_ns;
			block->awaits_parity &= ~BIT_ULL(__ffs64(bits));
		}
	}
}

static bool is_resting(const struct sdr_lane *lane)
{
	const struct sdr_recovery *rec = &lane->sender.recovery;

	return rec->backoff > BACKOFF_TIMEOUT &&
	       rec->last_sent_ns >= max(rec->silent_ns, sdr_flow_limit(lane->flow, answered_ns)) +
				    SDR_REST_NS;
}

static u64 probe_deadline_ns(const struct sdr_lane *lane)
{
	const struct sdr_recovery *rec = &lane->sender.recovery;

	if (!rec->nr_flying || rec->probes_due || is_resting(lane))
		return SDR_NEVER;
	return rec->last_sent_ns +
	       sdr_probe_timeout_ns(sdr_flow_limit(lane->flow, patience_ns), rec->backoff);
}

/* If the tail was lost, this saves the round trip of a probe that carries nothing. */
static void resend_newest(struct sdr_lane *lane, u64 now_ns)
{
	struct sdr_history *history = &lane->sender.recovery.history;
	u32 back;

	for (back = 1; back <= SDR_BLOCK_TXNS; back++) {
		struct sdr_sent *sent = sdr_history_flying(history, history->next_txn - back);

		if (!sent || !sent->buf.data)
			continue;
		/* Parity has most likely repaired it, and only the ACK is missing. */
		if (sent->flags & SDR_SENT_CODED)
			return;
		/* A lone packet is always the newest, and so is never found lost otherwise. */
		sdr_congestion_lost(lane->flow, sent->path, sent->len, sent->resends);
		sdr_sent_block(sent)->lost |= BIT_ULL(sent->slot);
		sdr_recovery_requeue(lane, sent, SDR_REPAIR_PROBE);
		sdr_congestion_judge(lane, NULL, 0, now_ns);
		return;
	}
}

/* Queues, some at a time, all that was in flight at the last timeout. */
static void requeue_flight(struct sdr_lane *lane, u64 now_ns)
{
	struct sdr_recovery *rec = &lane->sender.recovery;
	struct sdr_sent *sent;
	bool more = true;
	u32 i;

	for (i = 0; i < SDR_MAX_PATHS; i++) {
		while (more && (sent = first_flying(lane, i)) &&
		       sdr_sent_txn(sent) < rec->timeout_txn) {
			sdr_recovery_requeue(lane, sent, SDR_REPAIR_PROBE);
			more = sdr_quantum_step(LOSS_COST);
		}
	}
	sdr_congestion_judge(lane, NULL, 0, now_ns);
	if (!more)
		return;

	/* Silence says nothing of the rate at which single packets are lost. */
	rec->history.judged_txn = max(rec->history.judged_txn, rec->timeout_txn);
	rec->timeout_txn = 0;
	trim_history(lane, now_ns);
}

static void time_out(struct sdr_lane *lane, u64 now_ns)
{
	sdr_count(lane->flow->host, SDR_CNT_TIMEOUTS, 1);
	lane->sender.recovery.timeout_txn = lane->sender.recovery.history.next_txn;
	requeue_flight(lane, now_ns);
	sdr_congestion_timeout(lane->flow, now_ns);
}

void sdr_loss_run_timers(struct sdr_lane *lane, u64 now_ns)
{
	struct sdr_recovery *rec = &lane->sender.recovery;

	if (unlikely(rec->timeout_txn))
		requeue_flight(lane, now_ns);
	if (now_ns >= min(rec->loss_ns, rec->trim_ns))
		sdr_loss_detect(lane, now_ns);
	if (now_ns < rec->last_sent_ns + SDR_MIN_SLACK_NS || now_ns < probe_deadline_ns(lane))
		return;

	sdr_count(lane->flow->host, SDR_CNT_TAIL_PROBES, 1);
	/* Two, on different paths, so that one more loss does not cost another wait. */
	rec->probes_due = 2;
	if (!rec->backoff)
		rec->silent_ns = rec->last_sent_ns;
	if (++rec->backoff == 1 && rec->loss_ns == SDR_NEVER)
		resend_newest(lane, now_ns);
	else if (rec->backoff >= BACKOFF_TIMEOUT && now_ns >= rec->silent_ns + MIN_TIMEOUT_NS)
		time_out(lane, now_ns);
}

u64 sdr_loss_deadline_ns(const struct sdr_lane *lane)
{
	const struct sdr_recovery *rec = &lane->sender.recovery;

	if (unlikely(rec->timeout_txn))
		return 0;
	return min(probe_deadline_ns(lane), min(rec->loss_ns, rec->trim_ns));
}
