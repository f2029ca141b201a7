// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the sender makes of ACKs and of returned headers. */
#include "transport/flow.h"

/* Parity counts too. */
static bool carries_data(const struct sdr_sent *sent)
{
	if (sent->buf.data)
		return sent->hints & SDR_HINT_DATA;
	return sent->len > SDR_HDR_BYTES && !(sent->flags & SDR_SENT_SIZE_PROBE);
}

static bool is_missing(struct sdr_flow *flow, const struct sdr_wire_ack *ack,
		       const struct sdr_wire_block *blocks, u64 txn)
{
	const __be32 first = cpu_to_be32(round_down(txn, SDR_BLOCK_TXNS));
	u32 i;

	for (i = 0; i < ack->nr_blocks; i++)
		if (blocks[i].first_txn == first)
			return !(be64_to_cpu(blocks[i].arrived) & BIT_ULL(txn % SDR_BLOCK_TXNS));
	return sdr_history_flying(&flow->books.history, txn);
}

static void take_echo(struct sdr_flow *flow, const struct sdr_wire_ack *ack,
		      const struct sdr_wire_block *blocks, const struct sdr_wire_echo *echo,
		      u64 now_ns)
{
	struct sdr_history *history = &flow->books.history;
	const u64 txn = sdr_seq_expand(be32_to_cpu(echo->txn), history->next_txn);
	const struct sdr_sent *sent = sdr_history_flying(history, txn);
	const u32 age_ns = be32_to_cpu(echo->age_ns);
	struct sdr_sample sample;

	if (!sent || age_ns == U32_MAX || now_ns <= sent->sent_ns + age_ns)
		return;
	sample = (struct sdr_sample){
		.sent_ns = sent->sent_ns,
		.rtt_ns = now_ns - sent->sent_ns - age_ns,
		.transit_ns = be64_to_cpu(ack->clock_ns) - age_ns - sent->sent_ns,
		.sent_bytes = sent->sent_bytes,
		.train_ns = sent->train_ns,
		.len = sent->len,
		.path = sent->path,
		.data = carries_data(sent) && txn > flow->paths.path[sent->path].newest_txn,
		.ahead = sent->sent_bytes && is_missing(flow, ack, blocks, txn - 1),
	};
	sdr_estimator_add_sample(&flow->est, &sample);
	sdr_paths_add_queue(&flow->paths, sent->path, flow->est.path[sent->path].queue_ns);
}

/* Takes the first of the arrivals in @bits, and those after it that left in the same batch. Returns
 * the rest.
 */
static u64 take_arrivals(struct sdr_flow *flow, struct sdr_block *block, u64 bits,
			 struct sdr_delivery *event)
{
	struct sdr_sent *first = &block->sent[__ffs64(bits)], *sent = first, *last;
	struct sdr_path *path = &flow->paths.path[first->path];
	const u64 now_ns = event->now_ns;
	u32 packets = 0, bytes = 0, longest = 0;

	do {
		last = sent;
		packets++;
		bytes += sent->len;
		longest = max_t(u32, longest, sent->len);
		sdr_books_land(&flow->books, block, sent);
		sdr_books_release(&flow->books, sent);
		bits &= bits - 1;
		sent = bits ? &block->sent[__ffs64(bits)] : NULL;
	} while (sent && sent->sent_ns == first->sent_ns && sent->path == first->path &&
		 !(sent->flags & SDR_SENT_SIZE_PROBE));

	if (unlikely(first->flags & SDR_SENT_SIZE_PROBE))
		sdr_mtu_probed(&flow->mtu, first->len, SDR_PROBE_ARRIVED, now_ns);
	sdr_mtu_arrived(&flow->mtu, first->path, longest);
	if (block->node.key + first->slot <= path->newest_txn)
		sdr_loss_reordered(flow, first, now_ns);
	if (block->node.key + last->slot > path->newest_txn) {
		path->newest_txn = block->node.key + last->slot;
		path->newest_rtt_ns = now_ns - min(last->sent_ns, now_ns);
	}
	/* A packet that was held back says nothing of how long the others wait. */
	if (first->sent_ns + flow->est.base.ns / 4 >= event->newest_sent_ns)
		event->wait_ns = max(event->wait_ns, now_ns - min(first->sent_ns, now_ns));
	flow->books.newest_sent_ns = max(flow->books.newest_sent_ns, last->sent_ns);
	flow->books.backoff = 0;
	sdr_paths_add_flight(&flow->paths, first->path, -(s64)bytes);
	sdr_paths_arrived(&flow->paths, first->path, packets, 0);
	event->acked_bytes += bytes;
	event->acked_packets += packets;
	return bits;
}

static void take_rebuild(struct sdr_flow *flow, struct sdr_sent *sent)
{
	if (!sent->buf.data)
		return;
	sent->flags |= SDR_SENT_REBUILT;
	flow->books.inflight_bytes -= sent->len;
	sdr_books_release(&flow->books, sent);
}

static void take_block(struct sdr_flow *flow, const struct sdr_wire_block *wire,
		       struct sdr_delivery *event)
{
	struct sdr_history *history = &flow->books.history;
	const u64 arrived = be64_to_cpu(wire->arrived), rebuilt = be64_to_cpu(wire->rebuilt);
	struct sdr_block *block;
	u64 bits;

	block = sdr_history_block(history,
				  sdr_seq_expand(be32_to_cpu(wire->first_txn), history->next_txn));
	if (!block)
		return;
	for (bits = arrived & block->flying; bits;)
		bits = take_arrivals(flow, block, bits, event);
	for (bits = rebuilt & block->flying; bits; bits &= bits - 1)
		take_rebuild(flow, &block->sent[__ffs64(bits)]);
	for (bits = (arrived | rebuilt) & block->queued; bits; bits &= bits - 1) {
		sdr_books_unqueue(&block->sent[__ffs64(bits)]);
		sdr_books_release(&flow->books, &block->sent[__ffs64(bits)]);
	}
	for (bits = arrived & block->lost; bits; bits &= bits - 1) {
		sdr_count(flow->host, SDR_CNT_SPURIOUS_LOSSES, 1);
		sdr_loss_reordered(flow, &block->sent[__ffs64(bits)], event->now_ns);
	}
	block->lost &= ~arrived;
}

/* The fields that a newer ACK replaces. */
static void take_state(struct sdr_flow *flow, const struct sdr_wire_ack *ack,
		       struct sdr_delivery *event)
{
	const u32 serial = be32_to_cpu(ack->serial), ce_packets = be32_to_cpu(ack->ce_packets);
	struct sdr_books *books = &flow->books;

	if (!sdr_seq_before(books->peer_serial, serial))
		return;
	books->peer_serial = serial;
	books->peer_next_dsn = be32_to_cpu(ack->next_dsn);
	books->peer_free_bytes = (u64)be32_to_cpu(ack->free_kib) << 10;
	books->peer_max_packet = be16_to_cpu(ack->max_packet);
	event->marked_packets = min(ce_packets - books->peer_ce_packets, books->nr_flying);
	books->peer_ce_packets = ce_packets;
	sdr_count(flow->host, SDR_CNT_ECN_MARKS, event->marked_packets);
}

static bool claims_unsent(const struct sdr_flow *flow, const struct sdr_wire_ack *ack,
			  const struct sdr_wire_block *blocks)
{
	const u32 next_txn = flow->books.history.next_txn;
	u32 i;

	for (i = 0; i < ack->nr_blocks; i++) {
		const u32 first = be32_to_cpu(blocks[i].first_txn);
		const u64 bits = be64_to_cpu(blocks[i].arrived | blocks[i].rebuilt);

		if (first % SDR_BLOCK_TXNS || sdr_seq_before(next_txn, first + fls64(bits)))
			return true;
	}
	return sdr_seq_before(READ_ONCE(flow->out.next_dsn), be32_to_cpu(ack->next_dsn));
}

enum sdr_drop sdr_ack_receive(struct sdr_flow *flow, const u8 *body, u32 len, u64 now_ns)
{
	struct sdr_delivery event = {
		.now_ns = now_ns,
		.inflight_bytes = flow->books.inflight_bytes,
		.newest_sent_ns = flow->books.newest_sent_ns,
	};
	const struct sdr_wire_block *blocks;
	const struct sdr_wire_echo *echoes;
	struct sdr_wire_ack ack;
	u32 i;

	lockdep_assert_held(&flow->lock);
	if (len < sizeof(ack))
		return SDR_DROP_MALFORMED;
	memcpy(&ack, body, sizeof(ack));
	barrier(); /* The counts that are checked must be the ones that are used. */
	if (len < sizeof(ack) + ack.nr_echoes * sizeof(*echoes) + ack.nr_blocks * sizeof(*blocks))
		return SDR_DROP_MALFORMED;
	echoes = (const struct sdr_wire_echo *)(body + sizeof(ack));
	blocks = (const struct sdr_wire_block *)(echoes + ack.nr_echoes);
	if (claims_unsent(flow, &ack, blocks))
		return SDR_DROP_BAD_ACK;

	take_state(flow, &ack, &event);
	sdr_estimator_add_ack(&flow->est, now_ns - be64_to_cpu(ack.clock_ns), now_ns);
	for (i = 0; i < ack.nr_echoes; i++)
		take_echo(flow, &ack, blocks, &echoes[i], now_ns);
	for (i = 0; i < ack.nr_blocks; i++)
		take_block(flow, &blocks[i], &event);
	/* What the host's own queue refused counts once the path is known to work. */
	event.marked_packets += min(flow->books.refused_packets, event.acked_packets);
	flow->books.refused_packets = 0;
	sdr_loss_settle(flow, &event);
	return SDR_DROP_NONE;
}

static bool take_trim(struct sdr_flow *flow, const struct sdr_wire_ho *ho,
		      struct sdr_delivery *event)
{
	struct sdr_history *history = &flow->books.history;
	struct sdr_sent *sent;

	sent = sdr_history_flying(history, sdr_seq_expand(be32_to_cpu(ho->txn), history->next_txn));
	if (!sent ||
	    (sent->buf.data && ((struct sdr_wire_hdr *)sent->buf.data)->prefix.dsn != ho->dsn))
		return false;
	event->marked_packets++;
	event->wait_ns = max(event->wait_ns, event->now_ns - min(sent->sent_ns, event->now_ns));
	sdr_sent_block(sent)->uncounted |= BIT_ULL(sent->slot);
	flow->books.backoff = 0;
	sdr_paths_arrived(&flow->paths, sent->path, 0, 1);
	sdr_books_requeue(flow, sent, SDR_REPAIR_HO);
	return true;
}

enum sdr_drop sdr_ho_receive(struct sdr_flow *flow, const u8 *body, u32 len, u64 now_ns)
{
	const struct sdr_wire_ho *ho = (const struct sdr_wire_ho *)body;
	struct sdr_delivery event = { now_ns, flow->books.inflight_bytes };

	lockdep_assert_held(&flow->lock);
	if (!len || len % sizeof(*ho))
		return SDR_DROP_MALFORMED;
	for (; len; len -= sizeof(*ho), ho++)
		if (!take_trim(flow, ho, &event))
			sdr_host_drop(flow->host, SDR_DROP_STALE_HO);
	sdr_loss_settle(flow, &event);
	return SDR_DROP_NONE;
}
