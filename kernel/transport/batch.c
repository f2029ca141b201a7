// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Units are packed into packets in place. A packet that another follows is padded to its full size,
 * because segmentation offload takes only equal sizes, and parity is as long as the longest.
 */
#include "transport/flow.h"

/* Below this, headers cost more than uneven parity does. */
#define MIN_PACK_BYTES 512u

static_assert(offsetof(struct sdr_fill, outlook) == 0, "sdr_fill_outlook() relies on it");

void sdr_batch_begin(struct sdr_fill *fill, u64 first_txn, u32 quota_bytes)
{
	fill->batch.count = 0;
	fill->batch.control = false;
	fill->frame = fill->batch.frames;
	fill->draft = fill->drafts;
	fill->first_txn = first_txn;
	fill->bytes = 0;
	fill->quota_bytes = quota_bytes;
	fill->trailer_bytes = 0;
	fill->full = false;
	fill->starved = false;
}

static bool fits(const struct sdr_fill *fill, u32 count, u32 bytes)
{
	return count < SDR_BATCH_PACKETS && bytes < fill->quota_bytes &&
	       bytes + fill->packet_bytes + SDR_PREFIX_BYTES <= SDR_BATCH_BYTES;
}

inline bool sdr_batch_has_room(struct sdr_fill *fill)
{
	const struct sdr_coding_state *coding = &fill->outlook.flow->coding;

	/* A full stripe ends the batch, so that it is encoded with no QP's lock held. */
	fill->full = fill->starved || !fits(fill, fill->batch.count, fill->bytes) ||
		     (coding->stripe.count && fill->batch.count && !sdr_coding_deadline_ns(coding));
	return !fill->full;
}

static bool reserve_frame(struct sdr_fill *fill, u32 len)
{
	if (likely(sdr_drv_buf_reserve(fill->outlook.flow->link, len, &fill->frame->buf)))
		return true;
	fill->starved = true;
	fill->full = true;
	return false;
}

static void push_frame(struct sdr_fill *fill)
{
	fill->draft->hdr.body_len = fill->frame->len - SDR_HDR_BYTES;
	fill->bytes += fill->frame->len;
	fill->batch.count++;
	fill->frame++;
	fill->draft++;
}

inline void sdr_batch_add_data(struct sdr_fill *fill)
{
	struct sdr_flow *flow = fill->outlook.flow;
	struct sdr_draft *draft = fill->draft;
	struct sdr_frame *frame = fill->frame;
	const u64 now_ns = fill->outlook.now_ns;

	sdr_drv_buf_commit(flow->link, &frame->buf, frame->len + fill->trailer_bytes);
	if (sdr_coding_possible(&flow->coding, draft->hints) && draft->hdr.type == SDR_PKT_DATA &&
	    sdr_coding_wanted(flow, draft->hints, draft->resends, now_ns))
		sdr_coding_enlist(flow, draft, frame, fill->first_txn + fill->batch.count, now_ns);
	flow->coding.load.data_bytes += frame->len;
	flow->coding.load.data_packets++;
	flow->coding.load.large_packets += !!(draft->hints & SDR_HINT_LARGE);
	push_frame(fill);
}

void sdr_batch_add_parity(struct sdr_fill *fill)
{
	struct sdr_flow *flow = fill->outlook.flow;

	sdr_coding_take_parity(&flow->coding, fill->draft, fill->frame);
	sdr_count(flow->host, SDR_CNT_EC_PARITY_BYTES, fill->frame->len);
	flow->coding.load.parity_bytes += fill->frame->len;
	push_frame(fill);
}

void sdr_batch_add_probe(struct sdr_fill *fill, u32 len)
{
	if (!reserve_frame(fill, len))
		return;
	fill->frame->len = len;
	memset(fill->frame->buf.data, 0, len);
	*fill->draft = (struct sdr_draft){ .hdr.type = SDR_PKT_PROBE };
	sdr_drv_buf_commit(fill->outlook.flow->link, &fill->frame->buf, len);
	push_frame(fill);
}

inline bool sdr_batch_begin_frame(struct sdr_fill *fill)
{
	return sdr_batch_has_room(fill) && reserve_frame(fill, fill->packet_bytes);
}

static void close_packet(struct sdr_fill *fill)
{
	if (!fill->open_size)
		return;
	fill->open_size = 0;
	if (!fill->open_units)
		return;
	fill->draft->hdr.dsn = fill->next_dsn;
	WRITE_ONCE(fill->next_dsn, fill->next_dsn + 1);
	sdr_batch_add_data(fill);
}

static bool open_packet(struct sdr_fill *fill)
{
	if (!sdr_batch_begin_frame(fill))
		return false;
	fill->frame->len = SDR_HDR_BYTES;
	*fill->draft = (struct sdr_draft){ .hdr.type = SDR_PKT_DATA };
	fill->open_units = 0;
	fill->open_size = fill->packet_bytes;
	return true;
}

u32 sdr_batch_spare_bytes(const struct sdr_fill *fill)
{
	return fill->open_size ? fill->packet_bytes - fill->frame->len : 0;
}

/* Leaves the open packet for a new one. */
static void turn_page(struct sdr_fill *fill, u32 need)
{
	struct sdr_frame *frame = fill->frame;
	const u32 spare = fill->open_size - frame->len;

	if (spare && spare < need &&
	    fits(fill, fill->batch.count + 1, fill->bytes + fill->open_size)) {
		memset(frame->buf.data + frame->len, 0, spare);
		frame->len = fill->open_size;
	}
	close_packet(fill);
}

static bool may_share(struct sdr_fill *fill, u32 hints)
{
	return fill->open_units < SDR_MAX_UNITS &&
	       (READ_ONCE(fill->outlook.flow->host->config->ec.batching) ||
		!(hints & fill->draft->hints & SDR_HINT_DATA) || hints & SDR_HINT_LARGE);
}

struct sdr_room sdr_fill_reserve(struct sdr_fill *fill, u32 need, u32 hints)
{
	if (fill->open_size) {
		if (hints & SDR_HINT_LARGE)
			fill->open_size = fill->packet_bytes;
		if (fill->frame->len + need > fill->open_size || !may_share(fill, hints))
			turn_page(fill, need);
	}
	if (!fill->open_size && !open_packet(fill))
		return (struct sdr_room){};
	return (struct sdr_room){ fill->frame->buf.data + fill->frame->len,
				  fill->open_size - fill->frame->len };
}

/* The first unit of a coded packet is never cut short, but it sets how much more may follow. */
static noinline void limit_packing(struct sdr_fill *fill, u32 hints)
{
	struct sdr_flow *flow = fill->outlook.flow;
	const struct sdr_plan *plan = &flow->coding.policy.plan;
	u32 bytes = plan->min_pack_bytes;

	if (!sdr_coding_wanted(flow, hints, 0, fill->outlook.now_ns))
		return;
	if (hints & SDR_HINT_DATA)
		bytes = sdr_stripe_pack_bytes(&flow->coding.stripe, plan,
					      fill->outlook.queue_bytes);
	fill->open_size =
		clamp(max(bytes, MIN_PACK_BYTES), fill->frame->len, fill->packet_bytes);
}

void sdr_fill_commit(struct sdr_fill *fill, u32 len, u32 hints)
{
	fill->frame->len += len;
	fill->draft->marks |= fill->source_mark;
	fill->draft->hints |= hints;
	if (!fill->open_units++ && !(hints & SDR_HINT_LARGE) &&
	    sdr_coding_possible(&fill->outlook.flow->coding, hints))
		limit_packing(fill, hints);
}

void sdr_fill_note_data(const struct sdr_fill *fill, struct sdr_source *source)
{
	source->end_dsn = fill->next_dsn + (fill->open_size && fill->open_units);
}

void sdr_batch_seal(struct sdr_fill *fill, bool ack_now)
{
	const u64 flow_id = fill->outlook.flow->peer_id;
	const struct sdr_frame *frame = fill->batch.frames;
	struct sdr_draft *draft, *end;
	u32 txn = fill->first_txn;
	const u8 path = fill->path;

	close_packet(fill);
	if (!fill->batch.count)
		return;
	end = fill->draft;
	fill->drafts[0].hdr.flags |= SDR_HDR_FIRST;
	if (ack_now)
		end[-1].hdr.flags |= SDR_HDR_ACK_NOW;
	for (draft = fill->drafts; draft < end; draft++, frame++) {
		draft->hdr.flow_id = flow_id;
		draft->hdr.txn = txn++;
		draft->hdr.path = path;
		if (unlikely(draft->resends) && draft->hdr.type == SDR_PKT_DATA)
			sdr_wire_put_header(frame->buf.data, &draft->hdr);
		else
			sdr_wire_seal(frame->buf.data, &draft->hdr);
	}
}
