// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each slice is a transmission of its own, and once acknowledged is never sent again. So a partial
 * packet is never evicted: the budget decides only whether another may be begun. The first missing
 * packet always may, which keeps the flow moving.
 */
#include "transport/flow.h"

#define PURGES_PER_CALL 64

static struct sdr_partial *oldest(const struct sdr_flow *flow)
{
	return sdr_tree_entry(flow->slices.partials.first, struct sdr_partial);
}

static void charge(struct sdr_flow *flow, const struct sdr_partial *partial, int sign)
{
	const s64 bytes = sign * (s64)(sizeof(*partial) + partial->len);

	flow->slices.bytes += bytes;
	atomic64_add(bytes, &flow->host->totals->held_bytes);
}

static void close_partial(struct sdr_flow *flow, struct sdr_partial *partial)
{
	charge(flow, partial, -1);
	sdr_tree_remove(&flow->slices.partials, &partial->node);
	sdr_free(partial);
}

static struct sdr_partial *open_partial(struct sdr_flow *flow, u64 dsn,
					const struct sdr_wire_slice *slice)
{
	const u16 len = be16_to_cpu(slice->whole_len);
	struct sdr_partial *partial = sdr_alloc(sizeof(*partial) + len);

	if (!partial)
		return NULL;
	memset(partial, 0, sizeof(*partial));
	partial->crc = be32_to_cpu(slice->whole_crc);
	partial->len = len;
	sdr_tree_insert(&flow->slices.partials, &partial->node, dsn);
	charge(flow, partial, 1);
	return partial;
}

/* Returns whether these bytes complete it. Only if they do not are they marked as present. */
static bool fill_in(struct sdr_partial *partial, u32 offset, const u8 *data, u32 len)
{
	const u32 first = offset / SDR_SLICE_UNIT, end = DIV_ROUND_UP(offset + len, SDR_SLICE_UNIT);
	bool whole = true;
	u32 unit;

	memcpy(partial->body + offset, data, len);
	for (unit = 0; whole && unit * SDR_SLICE_UNIT < partial->len; unit++)
		whole = (unit >= first && unit < end) ||
			partial->present[unit / 64] >> unit % 64 & 1;
	for (unit = first; !whole && unit < end; unit++)
		partial->present[unit / 64] |= BIT_ULL(unit % 64);
	return whole;
}

static enum sdr_drop find_partial(struct sdr_flow *flow, u32 wire_dsn,
				  const struct sdr_wire_slice *slice, struct sdr_partial **found)
{
	const u64 first_dsn = sdr_arrivals_first_missing(&flow->arrivals);
	const u64 dsn = sdr_seq_expand(wire_dsn, first_dsn);
	const enum sdr_drop drop = sdr_arrivals_check(&flow->arrivals, wire_dsn);
	struct sdr_partial *partial;

	if (drop)
		return drop;
	partial = sdr_tree_entry(sdr_tree_find(&flow->slices.partials, dsn), struct sdr_partial);
	if (!partial && dsn != first_dsn && flow->slices.bytes >= sdr_flow_pool_limit_bytes(flow))
		return SDR_DROP_OVER_BUDGET;
	if (!partial)
		partial = open_partial(flow, dsn, slice);
	/* One that is being delivered may yet be refused, so the sender has to try again. */
	if (!partial || partial->taken)
		return SDR_DROP_NO_MEMORY;
	if (partial->len != be16_to_cpu(slice->whole_len) ||
	    partial->crc != be32_to_cpu(slice->whole_crc))
		return SDR_DROP_MALFORMED;
	*found = partial;
	return SDR_DROP_NONE;
}

enum sdr_drop sdr_slices_add(struct sdr_flow *flow, const struct sdr_hdr *hdr, const u8 *body,
			     struct sdr_partial **whole)
{
	struct sdr_partial *partial;
	struct sdr_wire_slice slice;
	u32 offset, len, whole_len;
	enum sdr_drop drop;

	*whole = NULL;
	if (hdr->body_len <= sizeof(slice))
		return SDR_DROP_MALFORMED;
	memcpy(&slice, body, sizeof(slice));
	len = hdr->body_len - sizeof(slice);
	offset = be16_to_cpu(slice.offset);
	whole_len = be16_to_cpu(slice.whole_len);
	if (whole_len > SDR_MAX_PACKET - SDR_HDR_BYTES || offset + len > whole_len ||
	    offset % SDR_SLICE_UNIT || (len % SDR_SLICE_UNIT && offset + len != whole_len))
		return SDR_DROP_MALFORMED;

	spin_lock(&flow->lock);
	drop = find_partial(flow, hdr->dsn, &slice, &partial);
	if (!drop && fill_in(partial, offset, body + sizeof(slice), len)) {
		partial->taken = true;
		*whole = partial;
	}
	spin_unlock(&flow->lock);
	return drop;
}

void sdr_slices_put(struct sdr_flow *flow, struct sdr_partial *whole, bool keep)
{
	spin_lock(&flow->lock);
	whole->taken = false;
	if (!keep)
		close_partial(flow, whole);
	spin_unlock(&flow->lock);
}

void sdr_slices_purge(struct sdr_flow *flow, u64 dsn)
{
	struct sdr_partial *partial;
	u32 i;

	for (i = 0; i < PURGES_PER_CALL; i++) {
		partial = oldest(flow);
		if (!partial || partial->node.key >= dsn || partial->taken)
			return;
		close_partial(flow, partial);
	}
}

void sdr_slices_fini(struct sdr_flow *flow)
{
	while (oldest(flow))
		close_partial(flow, oldest(flow));
}
