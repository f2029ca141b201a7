// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the sender makes of ACKs and of returned headers. */
#include "transport/flow/lane.h"

/* Parity counts too. */
static bool carries_data(const struct sdr_sent *sent)
{
	if (sent->buf.data)
		return sent->hints & SDR_HINT_DATA;
	return sent->len > SDR_HDR_BYTES && !(sent->flags & SDR_SENT_SIZE_PROBE);
}

static bool is_missing(struct sdr_history *history, const struct sdr_wire_ack *ack,
		       const struct sdr_wire_block *blocks, u64 txn)
{
	const __be32 first = cpu_to_be32(round_down(txn, SDR_BLOCK_TXNS));
	u32 i = ack->nr_blocks;

	while (i--)
		if (blocks[i].first_txn == first)
			return !(be64_to_cpu(blocks[i].arrived) & BIT_ULL(txn % SDR_BLOCK_TXNS));
	return sdr_history_flying(history, txn);
}

static void take_echo(struct sdr_sender *sender, const struct sdr_wire_block *blocks,
		      const struct sdr_wire_echo *echo)
{
	struct sdr_feedback *feedback = &sender->recovery.feedback;
	struct sdr_history *history = &sender->recovery.history;
	const u64 txn = sdr_seq_expand(be32_to_cpu(echo->txn), history->next_txn);
	const struct sdr_sent *sent = sdr_history_flying(history, txn);
	const u64 now_ns = feedback->delivery.now_ns;
	const u32 age_ns = be32_to_cpu(echo->age_ns);

	if (!sent || age_ns == U32_MAX || now_ns <= sent->sent_ns + age_ns)
		return;
	feedback->samples[feedback->nr_samples++] = (struct sdr_sample){
		.sent_ns = sent->sent_ns,
		.rtt_ns = now_ns - sent->sent_ns - age_ns,
		.transit_ns = be64_to_cpu(feedback->ack->clock_ns) - age_ns - sent->sent_ns,
		.sent_bytes = sent->sent_bytes,
		.train_ns = sent->train_ns,
		.len = sent->len,
		.path = sent->path,
		.data = carries_data(sent) && txn > sender->paths.path[sent->path].newest_txn,
		.ahead = sent->sent_bytes && is_missing(history, feedback->ack, blocks, txn - 1),
	};
}

/* Packets of one batch that an ACK names. */
struct arrivals {
	struct sdr_sent *first;
	struct sdr_sent *last;
	u32 packets;
	u32 bytes;
	u32 longest;
};

/* Takes the first of @bits out of flight, and those that follow it in its batch, and so in its
 * path's list. Returns the rest.
 */
static u64 remove_arrivals(struct sdr_recovery *rec, struct sdr_block *block, u64 bits,
			   struct arrivals *arrivals)
{
	const u64 row = bits & ~(bits + (bits & -bits));
	const u64 sent_ns = block->sent[__ffs64(bits)].sent_ns;
	struct sdr_sent *first = &block->sent[__ffs64(row)], *sent = first;
	const struct sdr_sent *end = &block->sent[fls64(row)];
	u32 bytes = 0, longest = 0, refs = 0;
	struct sdr_buf buf = first->buf;
	const u8 path = first->path;

	do {
		bytes += sent->len;
		longest = max_t(u32, longest, sent->len);
		if (unlikely(!sent->buf.data)) {
			rec->inflight_bytes += sent->flags & SDR_SENT_REBUILT ? sent->len : 0;
			continue;
		}
		if (unlikely(sent->buf.owner != buf.owner)) {
			if (refs)
				sdr_drv_buf_put(&buf, refs);
			buf = sent->buf;
			refs = 0;
		}
		sdr_recovery_take_data(rec, sent);
		refs++;
	} while (++sent < end && sent->sent_ns == sent_ns && sent->path == path &&
		 !(sent->flags & SDR_SENT_SIZE_PROBE));
	if (refs)
		sdr_drv_buf_put(&buf, refs);

	*arrivals = (struct arrivals){ first, sent - 1, sent - first, bytes, longest };
	bits &= sent == end ? ~row : ~0ULL << sent->slot;
	block->flying &= ~row | bits;
	__list_del(first->link.prev, sent[-1].link.next);
	rec->nr_flying -= arrivals->packets;
	rec->inflight_bytes -= bytes;
	return bits;
}

/* @newest_sent_ns is the lane's from before this ACK. */
static void count_arrivals(struct sdr_lane *lane, const struct arrivals *arrivals,
			   u64 newest_sent_ns)
{
	struct sdr_sent *first = arrivals->first, *last = arrivals->last;
	struct sdr_recovery *rec = &lane->sender.recovery;
	struct sdr_path *path = &lane->sender.paths.path[first->path];
	struct sdr_feedback *feedback = &rec->feedback;
	struct sdr_delivery *delivery = &feedback->delivery;
	u16 *longest = &feedback->longest[first->path];
	const u64 now_ns = delivery->now_ns;

	if (unlikely(first->flags & SDR_SENT_SIZE_PROBE))
		sdr_congestion_probed(lane->flow, first->len, first->sent_ns, SDR_PROBE_ARRIVED);
	if (!(feedback->arrived_paths & BIT(first->path)) || arrivals->longest > *longest)
		*longest = arrivals->longest;
	feedback->arrived_paths |= BIT(first->path);

	if (sdr_sent_txn(first) <= path->newest_txn)
		sdr_loss_reordered(lane, first, now_ns);
	if (sdr_sent_txn(last) > path->newest_txn) {
		path->newest_txn = sdr_sent_txn(last);
		path->newest_rtt_ns = now_ns - min(last->sent_ns, now_ns);
	}
	/* A packet that was held back says nothing of how long the others wait. */
	if (first->sent_ns + sdr_flow_limit(lane->flow, base_ns) / 4 >= newest_sent_ns)
		delivery->wait_ns = max(delivery->wait_ns, now_ns - min(first->sent_ns, now_ns));

	rec->newest_sent_ns = max(rec->newest_sent_ns, last->sent_ns);
	rec->backoff = 0;
	sdr_paths_add_flight(&lane->sender.paths, first->path, -(s64)arrivals->bytes);
	sdr_paths_arrived(&lane->sender.paths, first->path, arrivals->packets, 0);
	delivery->acked_bytes += arrivals->bytes;
	delivery->acked_packets += arrivals->packets;
	sdr_quantum_use(200 + 60 * arrivals->packets);
}

static void take_rebuild(struct sdr_recovery *rec, struct sdr_sent *sent)
{
	if (!sent->buf.data)
		return;
	sent->flags |= SDR_SENT_REBUILT;
	rec->totals.rebuilt_packets++;
	rec->inflight_bytes -= sent->len;
	sdr_recovery_release(rec, sent);
}

static void take_block(struct sdr_lane *lane, const struct sdr_wire_block *wire, u64 newest_sent_ns)
{
	const u64 arrived = be64_to_cpu(wire->arrived), rebuilt = be64_to_cpu(wire->rebuilt);
	struct sdr_recovery *rec = &lane->sender.recovery;
	struct sdr_history *history = &rec->history;
	struct arrivals arrivals;
	struct sdr_block *block;
	u64 bits;

	block = sdr_history_block(history,
				  sdr_seq_expand(be32_to_cpu(wire->first_txn), history->next_txn));
	if (!block || !((arrived | rebuilt) & (block->flying | block->queued | block->lost)))
		return;

	for (bits = arrived & block->flying; bits;) {
		bits = remove_arrivals(rec, block, bits, &arrivals);
		count_arrivals(lane, &arrivals, newest_sent_ns);
	}
	for (bits = rebuilt & block->flying; bits; bits &= bits - 1)
		take_rebuild(rec, &block->sent[__ffs64(bits)]);
	for (bits = (arrived | rebuilt) & block->queued; bits; bits &= bits - 1) {
		rec->totals.rebuilt_packets += rebuilt >> __ffs64(bits) & 1;
		sdr_recovery_unqueue(&block->sent[__ffs64(bits)]);
		sdr_recovery_release(rec, &block->sent[__ffs64(bits)]);
		sdr_quantum_use(100);
	}
	for (bits = arrived & block->lost; bits; bits &= bits - 1) {
		sdr_count(lane->flow->host, SDR_CNT_SPURIOUS_LOSSES, 1);
		sdr_loss_reordered(lane, &block->sent[__ffs64(bits)],
				   rec->feedback.delivery.now_ns);
		sdr_quantum_use(50);
	}
	block->lost &= ~arrived;
}

/* The fields that a newer ACK replaces. */
static void take_state(struct sdr_lane *lane, const struct sdr_wire_ack *ack)
{
	const u32 serial = be32_to_cpu(ack->serial), ce_packets = be32_to_cpu(ack->ce_packets);
	struct sdr_recovery *rec = &lane->sender.recovery;
	struct sdr_feedback *feedback = &rec->feedback;

	feedback->newest = sdr_seq_before(rec->peer_serial, serial);
	if (!feedback->newest)
		return;
	rec->peer_serial = serial;
	WRITE_ONCE(rec->peer_next_dsn, be32_to_cpu(ack->next_dsn));
	feedback->delivery.marked_packets = min(ce_packets - rec->peer_ce_packets, rec->nr_flying);
	rec->peer_ce_packets = ce_packets;
	sdr_count(lane->flow->host, SDR_CNT_ECN_MARKS, feedback->delivery.marked_packets);
}

static bool claims_unsent(const struct sdr_lane *lane, const struct sdr_wire_ack *ack,
			  const struct sdr_wire_block *blocks)
{
	const u32 next_txn = lane->sender.recovery.history.next_txn;
	u32 i;

	for (i = 0; i < ack->nr_blocks; i++) {
		const u32 first = be32_to_cpu(blocks[i].first_txn);
		const u64 bits = be64_to_cpu(blocks[i].arrived | blocks[i].rebuilt);

		if (first % SDR_BLOCK_TXNS || sdr_seq_before(next_txn, first + fls64(bits)))
			return true;
	}
	return sdr_seq_before(READ_ONCE(lane->runner.fill.next_dsn), be32_to_cpu(ack->next_dsn));
}

static struct sdr_feedback *begin_feedback(struct sdr_sender *sender,
					   const struct sdr_wire_ack *ack, u64 now_ns)
{
	struct sdr_feedback *feedback = &sender->recovery.feedback;

	lockdep_assert_held(&sender->lock);
	feedback->delivery = (struct sdr_delivery){ .now_ns = now_ns };
	feedback->ack = ack;
	feedback->arrived_paths = 0;
	feedback->nr_samples = 0;
	return feedback;
}

static void end_feedback(struct sdr_lane *lane, struct sdr_feedback *feedback)
{
	u32 i;

	sdr_congestion_feed(lane, feedback);
	for (i = 0; i < feedback->nr_samples; i++)
		sdr_paths_add_queue(&lane->sender.paths, feedback->samples[i].path,
				    feedback->samples[i].transit_ns);
	sdr_loss_detect(lane, feedback->delivery.now_ns);
	sdr_quantum_use(5000);
}

enum sdr_drop sdr_ack_receive(struct sdr_lane *lane, const u8 *body, u32 len, u64 now_ns)
{
	const struct sdr_wire_ack *ack = (const struct sdr_wire_ack *)body;
	const struct sdr_wire_echo *echoes = (const struct sdr_wire_echo *)(ack + 1);
	struct sdr_recovery *rec = &lane->sender.recovery;
	const u64 newest_sent_ns = rec->newest_sent_ns;
	const struct sdr_wire_block *blocks;
	struct sdr_feedback *feedback;
	u32 i;

	if (len < sizeof(*ack) || ack->nr_echoes > SDR_MAX_PATHS ||
	    ack->nr_blocks > SDR_MAX_ACK_BLOCKS ||
	    len < sizeof(*ack) + ack->nr_echoes * sizeof(*echoes) +
		  ack->nr_blocks * sizeof(*blocks))
		return SDR_DROP_MALFORMED;
	blocks = (const struct sdr_wire_block *)(echoes + ack->nr_echoes);
	if (claims_unsent(lane, ack, blocks))
		return SDR_DROP_BAD_ACK;

	feedback = begin_feedback(&lane->sender, ack, now_ns);
	take_state(lane, ack);
	for (i = 0; i < ack->nr_echoes; i++)
		take_echo(&lane->sender, blocks, &echoes[i]);
	/* Later ACKs repeat what there is no time for. */
	for (i = 0; i < ack->nr_blocks && sdr_quantum_step(100); i++)
		take_block(lane, &blocks[i], newest_sent_ns);

	/* What the host's own queue refused counts once the path is known to work. */
	feedback->delivery.marked_packets +=
		min(rec->refused_packets, feedback->delivery.acked_packets);
	rec->refused_packets = 0;
	end_feedback(lane, feedback);
	return SDR_DROP_NONE;
}

static bool take_trim(struct sdr_lane *lane, const struct sdr_wire_ho *ho,
		      struct sdr_delivery *delivery)
{
	struct sdr_history *history = &lane->sender.recovery.history;
	const u64 now_ns = delivery->now_ns;
	struct sdr_sent *sent;

	sent = sdr_history_flying(history, sdr_seq_expand(be32_to_cpu(ho->txn), history->next_txn));
	if (!sent ||
	    (sent->buf.data && ((struct sdr_wire_hdr *)sent->buf.data)->prefix.dsn != ho->dsn))
		return false;

	delivery->marked_packets++;
	delivery->wait_ns = max(delivery->wait_ns, now_ns - min(sent->sent_ns, now_ns));
	sdr_sent_block(sent)->uncounted |= BIT_ULL(sent->slot);
	lane->sender.recovery.backoff = 0;
	sdr_paths_arrived(&lane->sender.paths, sent->path, 0, 1);
	sdr_recovery_requeue(lane, sent, SDR_REPAIR_HO);
	return true;
}

enum sdr_drop sdr_ho_receive(struct sdr_lane *lane, const u8 *body, u32 len, u64 now_ns)
{
	const struct sdr_wire_ho *ho = (const struct sdr_wire_ho *)body;
	struct sdr_feedback *feedback;

	if (!len || len % sizeof(*ho) || len > SDR_MAX_HOS * sizeof(*ho))
		return SDR_DROP_MALFORMED;

	feedback = begin_feedback(&lane->sender, NULL, now_ns);
	sdr_quantum_use(50 * len);
	for (; len; len -= sizeof(*ho), ho++)
		if (!take_trim(lane, ho, &feedback->delivery))
			sdr_host_drop(lane->flow->host, SDR_DROP_STALE_HO);
	end_feedback(lane, feedback);
	return SDR_DROP_NONE;
}
