// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each slice is a transmission of its own, and once acknowledged is never sent again. So a partial
 * packet is never evicted: the budget decides only whether another may be begun. The first missing
 * packet always may, which keeps the flow moving.
 */
#include "transport/flow/lane.h"

static struct sdr_partial *oldest(const struct sdr_lane *lane)
{
	return sdr_tree_entry(lane->receiver.partials.first, struct sdr_partial);
}

static void charge(struct sdr_lane *lane, const struct sdr_partial *partial, int sign)
{
	const s64 bytes = sign * (s64)(sizeof(*partial) + partial->len);

	atomic64_add(bytes, &lane->flow->usage.slice_bytes);
	atomic64_add(bytes, &lane->flow->host->totals->held_bytes);
}

static void close_partial(struct sdr_lane *lane, struct sdr_partial *partial)
{
	charge(lane, partial, -1);
	sdr_tree_remove(&lane->receiver.partials, &partial->node);
	sdr_free(partial);
}

static struct sdr_partial *open_partial(struct sdr_lane *lane, u64 dsn,
					const struct sdr_wire_slice *slice)
{
	const u16 len = be16_to_cpu(slice->whole_len);
	struct sdr_partial *partial = sdr_alloc(sizeof(*partial) + len);

	if (!partial)
		return NULL;
	memset(partial, 0, sizeof(*partial));
	partial->tag = slice->whole_tag;
	partial->key_id = slice->whole_key_id;
	partial->len = len;
	sdr_tree_insert(&lane->receiver.partials, &partial->node, dsn);
	charge(lane, partial, 1);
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

static enum sdr_drop find_partial(struct sdr_lane *lane, u32 wire_dsn,
				  const struct sdr_wire_slice *slice, struct sdr_partial **found)
{
	const u64 first_dsn = sdr_arrivals_first_missing(&lane->receiver.arrivals);
	const u64 dsn = sdr_seq_expand(wire_dsn, first_dsn);
	const enum sdr_drop drop = sdr_arrivals_check(&lane->receiver.arrivals, wire_dsn);
	struct sdr_partial *partial;

	if (drop)
		return drop;
	partial = sdr_tree_entry(sdr_tree_find(&lane->receiver.partials, dsn), struct sdr_partial);
	if (!partial && dsn != first_dsn &&
	    atomic64_read(&lane->flow->usage.slice_bytes) >= sdr_flow_pool_limit_bytes(lane->flow))
		return SDR_DROP_OVER_BUDGET;
	if (!partial)
		partial = open_partial(lane, dsn, slice);
	/* One that is being delivered may yet be refused, so the sender has to try again. */
	if (!partial || partial->taken)
		return SDR_DROP_NO_MEMORY;
	if (partial->len != be16_to_cpu(slice->whole_len) ||
	    memcmp(&partial->tag, &slice->whole_tag, sizeof(partial->tag)))
		return SDR_DROP_MALFORMED;
	*found = partial;
	return SDR_DROP_NONE;
}

/* If the slice was the last one missing, sets *@whole. */
static enum sdr_drop add(struct sdr_lane *lane, const struct sdr_hdr *hdr, const u8 *body,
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

	spin_lock(&lane->receiver.lock);
	drop = find_partial(lane, hdr->dsn, &slice, &partial);
	if (!drop && fill_in(partial, offset, body + sizeof(slice), len)) {
		partial->taken = true;
		*whole = partial;
	}
	spin_unlock(&lane->receiver.lock);
	return drop;
}

/* The slice that completes a packet is acknowledged only if the packet is taken. */
enum sdr_drop sdr_slices_receive(struct sdr_rx *rx, const struct sdr_hdr *hdr, const u8 *body)
{
	struct sdr_lane *lane = rx->lane;
	struct sdr_partial *whole;
	enum sdr_drop drop = add(lane, hdr, body, &whole);
	struct sdr_hdr data = *hdr;

	if (!whole) {
		if (drop == SDR_DROP_NONE || drop == SDR_DROP_DUPLICATE)
			sdr_data_acknowledge(rx, hdr);
		return drop;
	}

	data.type = SDR_PKT_DATA;
	data.body_len = whole->len;
	data.key_id = whole->key_id;
	body = whole->body;
	sdr_quantum_use(whole->len / 3);
	drop = sdr_open_whole(rx, &data, &whole->tag, &body, true) ?:
	       sdr_data_take_one(rx, &data, body, false);
	/* It has been under way through two rotations, and nothing else can fill its gap. */
	if (drop == SDR_DROP_WRONG_KEY)
		sdr_flow_kill(lane->flow);

	/* For lack of memory it is kept, and that slice counts as missing again. */
	spin_lock(&lane->receiver.lock);
	whole->taken = false;
	if (drop != SDR_DROP_NO_MEMORY)
		close_partial(lane, whole);
	spin_unlock(&lane->receiver.lock);
	return drop;
}

void sdr_slices_purge(struct sdr_lane *lane, u64 dsn)
{
	struct sdr_partial *partial;

	while ((partial = oldest(lane)) && partial->node.key < dsn && !partial->taken &&
	       sdr_quantum_step(500))
		close_partial(lane, partial);
}

bool sdr_slices_fini(struct sdr_lane *lane)
{
	sdr_slices_purge(lane, U64_MAX);
	return !oldest(lane);
}
