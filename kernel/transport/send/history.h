/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the sender remembers of each transmission, by its number. */
#ifndef SDR_HISTORY_H
#define SDR_HISTORY_H

#include "lib/tree.h"
#include "transport/driver.h"

#define SDR_BLOCK_TXNS 64

#define SDR_SENT_REBUILT BIT(0)		/* It did not arrive, but needs no resend. */
#define SDR_SENT_CODED BIT(1)
#define SDR_SENT_SIZE_PROBE BIT(2)

struct sdr_sent {
	struct list_head link;		/* In its path's flight, or in a queue of resends. */
	struct sdr_buf buf;		/* Only for data that may need a resend. */
	u64 sent_ns;
	u64 parity_ns;			/* When its last parity left; SDR_NEVER until then. */
	u64 sent_bytes;			/* These two are the flow's when its batch was sent. */
	u64 train_ns;
	u64 marks;			/* A bit for each source that has a unit in it. */
	__le64 tag;			/* Of its header, for a RESTART to echo. */
	u32 group;
	u16 len;
	u16 sliced;			/* While it is queued: data already resent in slices. */
	u8 slot;			/* In its block. */
	u8 path;
	u8 flags;			/* SDR_SENT_* */
	u8 hints;			/* SDR_HINT_* */
	u8 resends;
	u8 repair;			/* enum sdr_repair, while it is queued */
};

/* Each mask has a bit for each record. */
struct sdr_block {
	struct sdr_node node;		/* By first number. */
	u64 flying;			/* Its fate is not yet known. */
	u64 queued;			/* It waits to be resent. */
	u64 lost;			/* The path is believed to have lost it. */
	u64 uncounted;			/* Its fate says nothing of how data fares. */
	u64 awaits_parity;		/* It is coded, and its parity has not left. */
	u64 last_sent_ns;
	struct sdr_sent sent[SDR_BLOCK_TXNS];
};

/* Invariant: the blocks are consecutive, and judged_txn <= next_txn <= end_txn. */
struct sdr_history {
	struct sdr_tree blocks;
	struct sdr_block *recent;	/* Where the last search ended. */
	struct sdr_block *open;		/* Of next_txn, unless that begins a block. */
	u64 judged_txn;		/* The loss estimate knows of everything before it. */
	u64 next_txn;
	u64 end_txn;
};

void sdr_history_init(struct sdr_history *history, u64 first_txn);
/* Works within the quantum, and returns whether it is done. */
bool sdr_history_fini(struct sdr_history *history);
/* Makes room for a batch. */
bool sdr_history_reserve(struct sdr_history *history);
struct sdr_block *sdr_history_block(struct sdr_history *history, u64 txn);
/* The record of @txn if it is still flying, else NULL. */
struct sdr_sent *sdr_history_flying(struct sdr_history *history, u64 txn);
/* Forgets settled blocks that were sent before @before_ns. Returns when the next that could go
 * was sent, or SDR_NEVER.
 */
u64 sdr_history_trim(struct sdr_history *history, u64 before_ns);

/* The record for next_txn, marked as flying. It starts as a copy of @start. */
static inline struct sdr_sent *sdr_history_append(struct sdr_history *history,
						  const struct sdr_sent *start)
{
	const u32 slot = history->next_txn % SDR_BLOCK_TXNS;
	struct sdr_block *block = history->open;
	struct sdr_sent *sent;

	if (!slot) {
		block = sdr_history_block(history, history->next_txn);
		history->open = block;
	}
	history->next_txn++;
	block->flying |= BIT_ULL(slot);
	block->last_sent_ns = start->sent_ns;
	sent = &block->sent[slot];
	*sent = *start;
	sent->slot = slot;
	return sent;
}

static inline struct sdr_block *sdr_sent_block(struct sdr_sent *sent)
{
	return (struct sdr_block *)((u8 *)(sent - sent->slot) - offsetof(struct sdr_block, sent));
}

static inline u64 sdr_sent_txn(struct sdr_sent *sent)
{
	return sdr_sent_block(sent)->node.key + sent->slot;
}

#endif
