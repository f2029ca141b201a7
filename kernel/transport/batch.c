// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Units are packed into packets in place. A packet that another follows is padded to its full size,
 * because segmentation offload takes only equal sizes, and parity is as long as the longest.
 */
#include "transport/flow.h"

/* Below this, headers cost more than uneven parity does. */
#define MIN_PACK_BYTES 512u

struct sdr_outlook *sdr_fill_outlook(struct sdr_fill *fill)
{
	return &fill->outlook;
}

void sdr_batch_begin(struct sdr_fill *fill, u64 first_txn, u32 quota_bytes)
{
	fill->batch.count = 0;
	fill->batch.control = false;
	fill->first_txn = first_txn;
	fill->bytes = 0;
	fill->quota_bytes = quota_bytes;
	fill->largest_bytes = max(fill->largest_bytes, fill->packet_bytes);
	fill->trailer_bytes = 0;
	fill->full = false;
	fill->starved = false;
}

static struct sdr_frame *next_frame(struct sdr_fill *fill)
{
	return &fill->batch.frames[fill->batch.count];
}

static struct sdr_draft *next_draft(struct sdr_fill *fill)
{
	return &fill->drafts[fill->batch.count];
}

static bool fits(const struct sdr_fill *fill, u32 count, u32 bytes)
{
	return count < SDR_BATCH_PACKETS && bytes < fill->quota_bytes &&
	       bytes + fill->packet_bytes + SDR_PREFIX_BYTES <= SDR_BATCH_BYTES;
}

bool sdr_batch_has_room(struct sdr_fill *fill)
{
	/* A full stripe ends the batch, so that it is encoded with no QP's lock held. */
	fill->full = fill->starved || !fits(fill, fill->batch.count, fill->bytes) ||
		     (fill->batch.count && !sdr_coding_deadline_ns(&fill->outlook.flow->coding));
	return !fill->full;
}

static bool reserve_frame(struct sdr_fill *fill, u32 len)
{
	fill->starved = !sdr_drv_buf_reserve(fill->outlook.flow->link, len, &next_frame(fill)->buf);
	fill->full |= fill->starved;
	return !fill->starved;
}

static void push_frame(struct sdr_fill *fill)
{
	next_draft(fill)->hdr.body_len = next_frame(fill)->len - SDR_HDR_BYTES;
	fill->bytes += next_frame(fill)->len;
	fill->batch.count++;
}

static void push_data(struct sdr_fill *fill)
{
	struct sdr_flow *flow = fill->outlook.flow;
	struct sdr_draft *draft = next_draft(fill);
	struct sdr_frame *frame = next_frame(fill);
	const u64 now_ns = fill->outlook.now_ns;

	sdr_drv_buf_commit(flow->link, &frame->buf, frame->len + fill->trailer_bytes);
	if (sdr_coding_wanted(flow, draft->hints, draft->resends, now_ns))
		sdr_coding_enlist(flow, draft, frame, fill->first_txn + fill->batch.count, now_ns);
	flow->coding.load.data_bytes += frame->len;
	flow->coding.load.data_packets++;
	flow->coding.load.large_packets += !!(draft->hints & SDR_HINT_LARGE);
	push_frame(fill);
}

void sdr_batch_add_parity(struct sdr_fill *fill)
{
	struct sdr_flow *flow = fill->outlook.flow;

	sdr_coding_take_parity(&flow->coding, next_draft(fill), next_frame(fill));
	sdr_count(flow->host, SDR_CNT_EC_PARITY_BYTES, next_frame(fill)->len);
	flow->coding.load.parity_bytes += next_frame(fill)->len;
	push_frame(fill);
}

void sdr_batch_add_probe(struct sdr_fill *fill)
{
	if (!reserve_frame(fill, SDR_HDR_BYTES))
		return;
	next_frame(fill)->len = SDR_HDR_BYTES;
	*next_draft(fill) = (struct sdr_draft){ .hdr.type = SDR_PKT_PROBE };
	sdr_drv_buf_commit(fill->outlook.flow->link, &next_frame(fill)->buf, SDR_HDR_BYTES);
	push_frame(fill);
}

/* Moves the first queued packet that the peer still lacks into @draft and @old. */
static bool take_resend(struct sdr_flow *flow, struct sdr_draft *draft, struct sdr_buf *old)
{
	struct sdr_books *books = &flow->books;
	struct sdr_sent *sent;

	*draft = (struct sdr_draft){ .hdr.type = SDR_PKT_DATA };
	while ((sent = list_first_entry_or_null(&books->resends, struct sdr_sent, link))) {
		sdr_books_unqueue(sent);
		sdr_wire_get_prefix(&((struct sdr_wire_hdr *)sent->buf.data)->prefix, &draft->hdr);
		if (!sdr_seq_before(draft->hdr.dsn, books->peer_next_dsn))
			break;
		sdr_books_release(flow, sent);
	}
	if (!sent)
		return false;
	*old = sent->buf;
	sent->buf.data = NULL;
	sdr_books_keep(books, sent, -1);
	draft->cost = sent->cost;
	draft->hints = sent->hints;
	draft->resends = min(sent->resends + 1, U8_MAX);
	sdr_count(flow->host, SDR_CNT_RETRANSMITS, 1);
	if (sent->repair == SDR_REPAIR_HO)
		sdr_count(flow->host, SDR_CNT_HO_RETRANSMITS, 1);
	sdr_drv_trace_repair(flow->link, draft->hdr.dsn, sent->repair);
	return true;
}

/* A resend is a copy: the first may still be in a queue or a group, and must keep its header. */
bool sdr_batch_add_resend(struct sdr_fill *fill)
{
	struct sdr_flow *flow = fill->outlook.flow;
	struct sdr_buf old;
	u32 body_len;
	bool taken;

	if (!sdr_batch_has_room(fill) || !reserve_frame(fill, fill->largest_bytes))
		return false;
	spin_lock(&flow->lock);
	taken = take_resend(flow, next_draft(fill), &old);
	spin_unlock(&flow->lock);
	if (!taken)
		return false;

	body_len = next_draft(fill)->hdr.body_len;
	sdr_copy(next_frame(fill)->buf.data + SDR_HDR_BYTES, old.data + SDR_HDR_BYTES, body_len);
	sdr_drv_buf_put(&old);
	next_frame(fill)->len = SDR_HDR_BYTES + body_len;
	push_data(fill);
	return true;
}

static void close_packet(struct sdr_fill *fill)
{
	if (!fill->open_size)
		return;
	fill->open_size = 0;
	if (!fill->open_units)
		return;
	next_draft(fill)->hdr.dsn = fill->next_dsn;
	WRITE_ONCE(fill->next_dsn, fill->next_dsn + 1);
	push_data(fill);
}

static bool open_packet(struct sdr_fill *fill)
{
	if (!sdr_batch_has_room(fill) || !reserve_frame(fill, fill->packet_bytes))
		return false;
	next_frame(fill)->len = SDR_HDR_BYTES;
	*next_draft(fill) = (struct sdr_draft){ .hdr.type = SDR_PKT_DATA };
	fill->open_units = 0;
	fill->open_size = fill->packet_bytes;
	return true;
}

u32 sdr_batch_spare_bytes(const struct sdr_fill *fill)
{
	return fill->open_size ? fill->packet_bytes - fill->batch.frames[fill->batch.count].len : 0;
}

/* Leaves the open packet for a new one. */
static void turn_page(struct sdr_fill *fill, u32 need)
{
	struct sdr_frame *frame = next_frame(fill);
	const u32 spare = fill->open_size - frame->len;

	if (spare < need && fits(fill, fill->batch.count + 1, fill->bytes + fill->open_size)) {
		memset(frame->buf.data + frame->len, 0, spare);
		frame->len = fill->open_size;
	}
	close_packet(fill);
}

static bool may_share(struct sdr_fill *fill, u32 hints)
{
	return fill->open_units < SDR_MAX_UNITS &&
	       (READ_ONCE(fill->outlook.flow->host->config->ec.batching) ||
		!(hints & next_draft(fill)->hints & SDR_HINT_DATA) || hints & SDR_HINT_LARGE);
}

u8 *sdr_fill_reserve(struct sdr_fill *fill, u32 need, u32 hints, u32 *room)
{
	if (fill->open_size) {
		if (hints & SDR_HINT_LARGE)
			fill->open_size = fill->packet_bytes;
		if (next_frame(fill)->len + need > fill->open_size || !may_share(fill, hints))
			turn_page(fill, need);
	}
	if (!fill->open_size && !open_packet(fill))
		return NULL;
	*room = fill->open_size - next_frame(fill)->len;
	return next_frame(fill)->buf.data + next_frame(fill)->len;
}

/* The first unit of a coded packet is never cut short, but it sets how much more may follow. */
static void limit_packing(struct sdr_fill *fill, u32 hints)
{
	struct sdr_flow *flow = fill->outlook.flow;
	const struct sdr_plan *plan = &flow->coding.policy.plan;
	u32 bytes = plan->min_pack_bytes;

	if (hints & SDR_HINT_LARGE || !sdr_coding_wanted(flow, hints, 0, fill->outlook.now_ns))
		return;
	if (hints & SDR_HINT_DATA)
		bytes = sdr_stripe_pack_bytes(&flow->coding.stripe, plan,
					      fill->outlook.queue_bytes);
	fill->open_size =
		clamp(max(bytes, MIN_PACK_BYTES), next_frame(fill)->len, fill->packet_bytes);
}

void sdr_fill_commit(struct sdr_fill *fill, u32 len, u32 cost, u32 hints)
{
	next_frame(fill)->len += len;
	next_draft(fill)->cost += cost;
	next_draft(fill)->hints |= hints;
	fill->outlook.unacked_cost += cost;
	if (!fill->open_units++)
		limit_packing(fill, hints);
}

void sdr_batch_seal(struct sdr_fill *fill, bool ack_now)
{
	u32 i;

	close_packet(fill);
	for (i = 0; i < fill->batch.count; i++) {
		struct sdr_hdr *hdr = &fill->drafts[i].hdr;
		u8 *packet = fill->batch.frames[i].buf.data;

		hdr->flow_id = fill->outlook.flow->peer_id;
		hdr->txn = fill->first_txn + i;
		hdr->path = fill->path;
		if (!i)
			hdr->flags |= SDR_HDR_FIRST;
		if (ack_now && i + 1 == fill->batch.count)
			hdr->flags |= SDR_HDR_ACK_NOW;
		if (fill->drafts[i].resends)
			sdr_wire_put_header(packet, hdr);
		else
			sdr_wire_seal(packet, hdr);
	}
}
