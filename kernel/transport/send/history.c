// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Records come in blocks of 64, as ACKs do, so an ACK's news is one AND away, and memory follows
 * what is in flight. A settled block stays a little longer, to show up losses that were none.
 */
#include "transport/send/history.h"

#define FREE_COST 400

static struct sdr_block *oldest(const struct sdr_history *history)
{
	return sdr_tree_entry(history->blocks.first, struct sdr_block);
}

static void free_oldest(struct sdr_history *history)
{
	struct sdr_block *block = oldest(history);
	u64 live;

	for (live = block->flying | block->queued; live; live &= live - 1)
		if (block->sent[__ffs64(live)].buf.data)
			sdr_drv_buf_put(&block->sent[__ffs64(live)].buf, 1);
	if (history->recent == block)
		history->recent = NULL;
	sdr_tree_remove(&history->blocks, &block->node);
	sdr_recycle(block, sizeof(*block));
}

void sdr_history_init(struct sdr_history *history, u64 first_txn)
{
	first_txn = round_down(first_txn, SDR_BLOCK_TXNS);
	*history = (struct sdr_history){
		.judged_txn = first_txn,
		.next_txn = first_txn,
		.end_txn = first_txn,
	};
}

bool sdr_history_fini(struct sdr_history *history)
{
	while (oldest(history) && sdr_quantum_step(FREE_COST + 100 * SDR_BLOCK_TXNS))
		free_oldest(history);
	return !oldest(history);
}

bool sdr_history_reserve(struct sdr_history *history)
{
	struct sdr_block *block;

	static_assert(SDR_BATCH_PACKETS <= SDR_BLOCK_TXNS, "one more block must be enough");
	if (history->next_txn + SDR_BATCH_PACKETS <= history->end_txn)
		return true;
	block = sdr_alloc(sizeof(*block));
	if (!block)
		return false;
	memset(block, 0, offsetof(struct sdr_block, sent));
	sdr_tree_insert(&history->blocks, &block->node, history->end_txn);
	history->end_txn += SDR_BLOCK_TXNS;
	return true;
}

struct sdr_block *sdr_history_block(struct sdr_history *history, u64 txn)
{
	const u64 key = round_down(txn, SDR_BLOCK_TXNS);
	struct sdr_block *block = history->recent;
	struct sdr_node *node;

	if (block && block->node.key == key)
		return block;
	if (block && block->node.key + SDR_BLOCK_TXNS == key)
		node = sdr_tree_next(&block->node);
	else if (key + 2 * SDR_BLOCK_TXNS == history->end_txn && history->blocks.last)
		node = sdr_tree_prev(history->blocks.last);
	else
		node = sdr_tree_find(&history->blocks, key);
	history->recent = sdr_tree_entry(node, struct sdr_block);
	return history->recent;
}

struct sdr_sent *sdr_history_flying(struct sdr_history *history, u64 txn)
{
	struct sdr_block *block = sdr_history_block(history, txn);
	const u32 slot = txn % SDR_BLOCK_TXNS;

	return block && block->flying & BIT_ULL(slot) ? &block->sent[slot] : NULL;
}

u64 sdr_history_trim(struct sdr_history *history, u64 before_ns)
{
	struct sdr_block *block;

	while ((block = oldest(history))) {
		if (block->queued || block->node.key + SDR_BLOCK_TXNS > history->judged_txn)
			break;
		if (block->last_sent_ns > before_ns || !sdr_quantum_step(FREE_COST))
			return block->last_sent_ns;
		free_oldest(history);
	}
	return SDR_NEVER;
}
