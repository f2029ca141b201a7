// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Data numbers make delivery exactly-once: every hole in them is filled in the end, so only the
 * holes are kept. Transmission numbers are never reused, so their holes stay for ever and only
 * recent ones matter: each block of 64 is repeated in several ACKs after it last changed, and is
 * then forgotten, but never before an ACK has carried it.
 * If all those ACKs are lost, the sender resends what the data number then drops.
 */
#include "transport/receive/arrivals.h"

#define REPEATS 16
#define ACK_EVERY_PACKETS 128
/* Far more than 400 Gb/s of the shortest full packets puts under way in a second. */
#define DSN_WINDOW BIT(27)
/* 16 MiB of them. 100 Gb/s of plain packets for 300 ms at 10% loss leaves fewer. */
#define MAX_GAPS BIT(18)

static_assert(SDR_HDR_BYTES + sizeof(struct sdr_wire_ack) +
	      SDR_MAX_PATHS * sizeof(struct sdr_wire_echo) +
	      SDR_MAX_ACK_BLOCKS * sizeof(struct sdr_wire_block) <= SDR_MAX_ACK, "an ACK must fit");

struct gap {
	struct sdr_node node;
	u64 end;
};

static bool gap_open(struct sdr_arrivals *arr, u64 first, u64 end)
{
	struct gap *gap = NULL;

	if (atomic64_add_return(1, arr->nr_gaps) <= MAX_GAPS)
		gap = sdr_alloc(sizeof(*gap));
	if (!gap) {
		atomic64_add(-1, arr->nr_gaps);
		return false;
	}
	gap->end = end;
	sdr_tree_insert(&arr->gaps, &gap->node, first);
	return true;
}

static void gap_close(struct sdr_arrivals *arr, struct gap *gap)
{
	sdr_tree_remove(&arr->gaps, &gap->node);
	atomic64_add(-1, arr->nr_gaps);
	sdr_free(gap);
}

static bool gap_fill(struct sdr_arrivals *arr, struct gap *gap, u64 dsn)
{
	if (dsn == gap->node.key) {
		/* Gaps never overlap, so this keeps the tree in order. */
		if (++gap->node.key == gap->end)
			gap_close(arr, gap);
		return true;
	}
	if (dsn + 1 < gap->end && !gap_open(arr, dsn + 1, gap->end))
		return false;
	gap->end = dsn;
	return true;
}

inline u64 sdr_arrivals_first_missing(const struct sdr_arrivals *arr)
{
	return arr->gaps.first ? arr->gaps.first->key : arr->top_dsn;
}

void sdr_arrivals_init(struct sdr_arrivals *arr, u64 first_dsn, atomic64_t *nr_gaps)
{
	memset(arr, 0, sizeof(*arr));
	arr->nr_gaps = nr_gaps;
	arr->top_dsn = first_dsn;
	arr->serial = first_dsn;
	arr->ce_packets = first_dsn;
}

bool sdr_arrivals_fini(struct sdr_arrivals *arr)
{
	while (arr->gaps.first && sdr_quantum_step(300))
		gap_close(arr, sdr_tree_entry(arr->gaps.first, struct gap));
	return !arr->gaps.first;
}

/* Sets *@gap to the one that a missing number lies in, or to NULL if it is past all. */
static enum sdr_drop locate(struct sdr_arrivals *arr, u64 dsn, struct gap **gap)
{
	*gap = NULL;
	if (dsn < arr->top_dsn) {
		*gap = sdr_tree_entry(sdr_tree_floor(&arr->gaps, dsn), struct gap);
		if (!*gap || dsn >= (*gap)->end) {
			/* The sender may wait less long than this end delays, so an ACK is due. */
			arr->unacked_packets = ACK_EVERY_PACKETS;
			return SDR_DROP_DUPLICATE;
		}
	}
	if (dsn - sdr_arrivals_first_missing(arr) >= DSN_WINDOW)
		return SDR_DROP_OUT_OF_WINDOW;
	return SDR_DROP_NONE;
}

enum sdr_drop sdr_arrivals_check(struct sdr_arrivals *arr, u32 wire_dsn)
{
	struct gap *gap;

	return locate(arr, sdr_seq_expand(wire_dsn, arr->top_dsn), &gap);
}

enum sdr_drop sdr_arrivals_claim(struct sdr_arrivals *arr, u32 wire_dsn)
{
	const u64 dsn = sdr_seq_expand(wire_dsn, arr->top_dsn);
	struct gap *gap;
	const enum sdr_drop drop = locate(arr, dsn, &gap);

	if (drop)
		return drop;
	if (gap)
		return gap_fill(arr, gap, dsn) ? SDR_DROP_NONE : SDR_DROP_NO_MEMORY;
	if (dsn > arr->top_dsn && !gap_open(arr, arr->top_dsn, dsn))
		return SDR_DROP_NO_MEMORY;
	WRITE_ONCE(arr->top_dsn, dsn + 1);
	return SDR_DROP_NONE;
}

bool sdr_arrivals_claim_next(struct sdr_arrivals *arr, u32 dsn, u32 count)
{
	if (dsn != (u32)arr->top_dsn ||
	    arr->top_dsn + count - sdr_arrivals_first_missing(arr) > DSN_WINDOW)
		return false;
	WRITE_ONCE(arr->top_dsn, arr->top_dsn + count);
	return true;
}

static struct sdr_news *news_for(struct sdr_arrivals *arr, u32 first_txn)
{
	u32 i, at = arr->newest;

	for (i = 0; i < SDR_MAX_ACK_BLOCKS; i++, at = at ? at - 1 : SDR_MAX_ACK_BLOCKS - 1)
		if (arr->news[at].first_txn == first_txn)
			return &arr->news[at];

	/* The oldest block that some ACK has carried gives way. */
	do
		arr->newest = (arr->newest + 1) % SDR_MAX_ACK_BLOCKS;
	while (arr->news[arr->newest].repeats == REPEATS);
	arr->nr_live -= !!arr->news[arr->newest].repeats;
	arr->news[arr->newest] = (struct sdr_news){ .first_txn = first_txn };
	return &arr->news[arr->newest];
}

/* A run of packets adds two blocks at most. */
bool sdr_arrivals_is_full(const struct sdr_arrivals *arr)
{
	return arr->nr_fresh + 2 > SDR_MAX_ACK_BLOCKS;
}

static void add_news(struct sdr_arrivals *arr, u32 first_txn, u64 bits, bool rebuilt)
{
	struct sdr_news *news = &arr->news[arr->newest];

	if (news->first_txn != first_txn)
		news = news_for(arr, first_txn);
	if (news->repeats != REPEATS) {
		arr->nr_live += !news->repeats;
		if (++arr->nr_fresh >= SDR_MAX_ACK_BLOCKS / 4)
			arr->unacked_packets = ACK_EVERY_PACKETS;
		news->repeats = REPEATS;
	}
	if (unlikely(rebuilt))
		news->rebuilt |= bits;
	else
		news->arrived |= bits;
}

bool sdr_arrivals_note(struct sdr_arrivals *arr, const struct sdr_hdr *hdr, u32 count, bool rebuilt,
		       u64 now_ns)
{
	const u32 txn = hdr->txn, slot = txn % 64, path = hdr->path;
	const u64 bits = U64_MAX >> (64 - count);

	add_news(arr, txn - slot, bits << slot, rebuilt);
	if (slot + count > 64)
		add_news(arr, txn - slot + 64, bits >> (64 - slot), rebuilt);

	/* A batch's later packets waited for its first, which is no sign of a queue. */
	if (!rebuilt && (hdr->flags & SDR_HDR_FIRST || !(arr->echo_mask >> path & 1))) {
		arr->echoes[path] = (struct sdr_latest){ now_ns, txn };
		arr->echo_mask |= BIT(path);
	}
	arr->unacked_packets += count;
	return arr->unacked_packets >= ACK_EVERY_PACKETS;
}

u32 sdr_arrivals_ack_bytes(const struct sdr_arrivals *arr)
{
	return sizeof(struct sdr_wire_ack) +
	       hweight32(arr->echo_mask) * sizeof(struct sdr_wire_echo) +
	       arr->nr_live * sizeof(struct sdr_wire_block);
}

static struct sdr_wire_block *put_echoes(struct sdr_arrivals *arr, struct sdr_wire_echo *wire,
					 u64 now_ns)
{
	for (; arr->echo_mask; arr->echo_mask &= arr->echo_mask - 1, wire++) {
		const struct sdr_latest *echo = &arr->echoes[__ffs64(arr->echo_mask)];
		const u64 age_ns = now_ns - min(echo->arrived_ns, now_ns);

		wire->txn = cpu_to_be32(echo->txn);
		wire->age_ns = cpu_to_be32(min_t(u64, age_ns, U32_MAX));
	}
	return (struct sdr_wire_block *)wire;
}

static void put_blocks(struct sdr_arrivals *arr, struct sdr_wire_block *wire)
{
	u32 left = arr->nr_live, at = arr->newest;

	/* The search starts at the newest, and the sender is served best by the oldest first. */
	for (; left; at = at ? at - 1 : SDR_MAX_ACK_BLOCKS - 1) {
		struct sdr_news *news = &arr->news[at];

		if (!news->repeats)
			continue;
		wire[--left] = (struct sdr_wire_block){
			.first_txn = cpu_to_be32(news->first_txn),
			.arrived = cpu_to_be64(news->arrived),
			.rebuilt = cpu_to_be64(news->rebuilt),
		};
		arr->nr_live -= !--news->repeats;
	}
}

void sdr_arrivals_put_ack(struct sdr_arrivals *arr, u8 *body, u32 free_kib, u16 max_packet,
			  u64 now_ns)
{
	struct sdr_wire_ack *ack = (struct sdr_wire_ack *)body;

	*ack = (struct sdr_wire_ack){
		.serial = cpu_to_be32(++arr->serial),
		.next_dsn = cpu_to_be32((u32)sdr_arrivals_first_missing(arr)),
		.free_kib = cpu_to_be32(free_kib),
		.ce_packets = cpu_to_be32(arr->ce_packets),
		.clock_ns = cpu_to_be64(now_ns),
		.max_packet = cpu_to_be16(max_packet),
		.nr_echoes = hweight32(arr->echo_mask),
		.nr_blocks = arr->nr_live,
	};
	put_blocks(arr, put_echoes(arr, (struct sdr_wire_echo *)(ack + 1), now_ns));
	arr->unacked_packets = 0;
	arr->nr_fresh = 0;
}
