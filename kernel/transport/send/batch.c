// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Units are packed into packets in place. A packet that another follows is padded to its full size,
 * because segmentation offload takes only equal sizes, and parity is as long as the longest.
 */
#include "transport/flow/lane.h"

/* Below this, headers cost more than uneven parity does. */
#define MIN_PACK_BYTES 512u
#define UNIT_COST 300

static_assert(offsetof(struct sdr_fill, outlook) == 0, "sdr_fill_outlook() relies on it");

void sdr_batch_begin(struct sdr_fill *fill, const struct sdr_agenda *agenda)
{
	const struct sdr_sender *sender = &fill->lane->sender;

	fill->outlook.now_ns = agenda->now_ns;
	fill->outlook.bdp_bytes = sdr_flow_limit(fill->outlook.flow, bdp_bytes);
	fill->outlook.budget_limited = false;
	fill->packet_bytes = sdr_flow_limit(fill->outlook.flow, packet_bytes);
	fill->path = agenda->path;
	fill->batch.entropy = sdr_paths_entropy(&sender->paths, agenda->path);
	fill->batch.count = 0;
	fill->frame = fill->batch.frames;
	fill->draft = fill->drafts;
	fill->first_txn = sender->recovery.history.next_txn;
	fill->bytes = 0;
	fill->quota_bytes = agenda->paced_bytes;
	fill->trailer_bytes = 0;
	fill->full = false;
	fill->starved = false;
}

static bool fits(const struct sdr_fill *fill, u32 count, u32 bytes)
{
	return count < SDR_BATCH_PACKETS && bytes < fill->quota_bytes &&
	       bytes + fill->packet_bytes + SDR_PREFIX_BYTES <= SDR_BATCH_BYTES;
}

inline bool sdr_fill_has_room(struct sdr_fill *fill)
{
	const struct sdr_coding_state *coding = &fill->lane->runner.coding;

	/* A full stripe ends the batch, so that it is encoded with no QP's lock held. */
	fill->full = fill->starved || !fits(fill, fill->batch.count, fill->bytes) ||
		     (fill->batch.count && sdr_coding_is_full(coding));
	return !fill->full;
}

static bool reserve_frame(struct sdr_fill *fill, u32 len)
{
	if (likely(sdr_drv_buf_reserve(fill->lane->link, len, &fill->frame->buf)))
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

static bool wants_code(struct sdr_fill *fill, u32 hints, u32 resends)
{
	return sdr_coding_possible(&fill->lane->runner.coding, hints) &&
	       sdr_coding_wanted(fill->lane, hints, resends, fill->outlook.now_ns);
}

static void count_data(struct sdr_fill *fill, u32 packets, u32 bytes, u32 hints)
{
	struct sdr_load *load = &fill->lane->runner.coding.load;

	load->data_bytes += bytes;
	load->data_packets += packets;
	load->large_packets += hints & SDR_HINT_LARGE ? packets : 0;
	sdr_quantum_use(300 * packets + bytes / 3);
}

inline void sdr_batch_add_data(struct sdr_fill *fill)
{
	struct sdr_draft *draft = fill->draft;
	struct sdr_frame *frame = fill->frame;

	sdr_drv_buf_commit(fill->lane->link, &frame->buf, frame->len + fill->trailer_bytes);
	if (draft->hdr.type == SDR_PKT_DATA && wants_code(fill, draft->hints, draft->resends))
		sdr_coding_enlist(fill);
	count_data(fill, 1, frame->len, draft->hints);
	push_frame(fill);
}

void sdr_batch_add_parity(struct sdr_fill *fill)
{
	struct sdr_lane *lane = fill->lane;
	struct sdr_coding_state *coding = &lane->runner.coding;

	if (fill->outlook.now_ns >= sdr_coding_deadline_ns(lane))
		sdr_coding_close(lane, fill->first_txn, fill->outlook.now_ns);
	if (sdr_coding_has_parity(coding))
		sdr_coding_screen(coding, READ_ONCE(lane->flow->notices.withheld_marks),
				  fill->packet_bytes);

	while (sdr_coding_has_parity(coding) && sdr_fill_has_room(fill)) {
		sdr_coding_take_parity(coding, fill->draft, fill->frame);
		sdr_count(lane->flow->host, SDR_CNT_EC_PARITY_BYTES, fill->frame->len);
		coding->load.parity_bytes += fill->frame->len;
		sdr_quantum_use(300 + fill->frame->len / 6);
		push_frame(fill);
	}
}

bool sdr_batch_add_probe(struct sdr_fill *fill, u32 len)
{
	if (!reserve_frame(fill, len))
		return false;
	fill->frame->len = len;
	memset(fill->frame->buf.data, 0, len);
	*fill->draft = (struct sdr_draft){ .hdr.type = SDR_PKT_PROBE };
	sdr_drv_buf_commit(fill->lane->link, &fill->frame->buf, len);
	push_frame(fill);
	return true;
}

inline bool sdr_batch_begin_frame(struct sdr_fill *fill)
{
	return sdr_fill_has_room(fill) && reserve_frame(fill, fill->packet_bytes);
}

inline void sdr_batch_close(struct sdr_fill *fill)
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

static void leave_packet(struct sdr_fill *fill, u32 need)
{
	struct sdr_frame *frame = fill->frame;
	const u32 spare = fill->open_size - frame->len;

	if (spare && spare < need &&
	    fits(fill, fill->batch.count + 1, fill->bytes + fill->open_size)) {
		memset(frame->buf.data + frame->len, 0, spare);
		frame->len = fill->open_size;
	}
	sdr_batch_close(fill);
}

static bool may_share(struct sdr_fill *fill, u32 hints)
{
	return fill->open_units < SDR_MAX_UNITS &&
	       (READ_ONCE(fill->outlook.flow->host->config->ec.batching) ||
		!(hints & fill->draft->hints & SDR_HINT_DATA) || hints & SDR_HINT_LARGE);
}

/* Returns whether a packet is open that takes such a unit. It closes one that does not. */
static __always_inline bool keep_open(struct sdr_fill *fill, u32 need, u32 hints)
{
	if (!fill->open_size)
		return false;
	if (hints & SDR_HINT_LARGE)
		fill->open_size = fill->packet_bytes;
	if (fill->frame->len + need <= fill->open_size && may_share(fill, hints))
		return true;
	leave_packet(fill, need);
	return false;
}

struct sdr_room sdr_fill_reserve(struct sdr_fill *fill, u32 need, u32 hints)
{
	if (unlikely(!sdr_quantum_step(UNIT_COST)) ||
	    (!keep_open(fill, need, hints) && !open_packet(fill))) {
		fill->full = true;
		return (struct sdr_room){};
	}
	return (struct sdr_room){ fill->frame->buf.data + fill->frame->len,
				  fill->open_size - fill->frame->len };
}

/* The first unit of a coded packet is never cut short, but it sets how much more may follow. */
static noinline void limit_packing(struct sdr_fill *fill, u32 hints)
{
	struct sdr_coding_state *coding = &fill->lane->runner.coding;
	const struct sdr_plan *plan = &coding->policy.plan;
	u32 bytes = plan->min_pack_bytes;

	if (!sdr_coding_wanted(fill->lane, hints, 0, fill->outlook.now_ns))
		return;
	if (hints & SDR_HINT_DATA)
		bytes = sdr_stripe_pack_bytes(&coding->stripe, plan, fill->outlook.queue_bytes);
	fill->open_size =
		clamp(max(bytes, MIN_PACK_BYTES), fill->frame->len, fill->packet_bytes);
}

void sdr_fill_commit(struct sdr_fill *fill, u32 len, u32 hints)
{
	fill->frame->len += len;
	fill->draft->marks |= BIT_ULL(fill->source->mark);
	fill->draft->hints |= hints;
	if (!fill->open_units++ && !(hints & SDR_HINT_LARGE) &&
	    sdr_coding_possible(&fill->lane->runner.coding, hints))
		limit_packing(fill, hints);
}

u32 sdr_fill_body_bytes(const struct sdr_fill *fill)
{
	return fill->packet_bytes - SDR_HDR_BYTES;
}

const struct sdr_frame *sdr_fill_reserve_run(struct sdr_fill *fill, u32 need, u32 hints, u32 *count)
{
	const u32 size = fill->packet_bytes;
	u32 n = *count;

	*count = 0;
	if (keep_open(fill, need, hints) || !sdr_fill_has_room(fill))
		return NULL;

	n = min(n, SDR_BATCH_PACKETS - fill->batch.count);
	n = min(n, min(DIV_ROUND_UP(fill->quota_bytes - fill->bytes, size),
		       (SDR_BATCH_BYTES - SDR_PREFIX_BYTES - fill->bytes) / size));
	if (wants_code(fill, hints, 0))
		n = min(n, sdr_coding_room(&fill->lane->runner.coding));

	*count = sdr_drv_buf_alloc(fill->lane->link, size, fill->frame, n);
	if (unlikely(*count < n))
		fill->starved = true;
	/* The source may end while its lock is dropped. */
	sdr_notice_cover(fill->source->notice, fill->lane->index, fill->next_dsn + *count);
	return fill->frame;
}

void sdr_fill_commit_run(struct sdr_fill *fill, u32 count, u32 hints)
{
	const bool coded = wants_code(fill, hints, 0);
	struct sdr_draft draft = {
		.hdr.type = SDR_PKT_DATA,
		.hdr.dsn = fill->next_dsn,
		.hdr.body_len = sdr_fill_body_bytes(fill),
		.marks = BIT_ULL(fill->source->mark),
		.hints = hints,
	}, *to;

	count_data(fill, count, count * fill->packet_bytes, hints);
	WRITE_ONCE(fill->next_dsn, fill->next_dsn + count);
	for (to = fill->draft; to < fill->draft + count; draft.hdr.dsn++)
		*to++ = draft;
	for (; coded && count; count--) {
		sdr_coding_enlist(fill);
		push_frame(fill);
	}
	fill->bytes += count * fill->packet_bytes;
	fill->batch.count += count;
	fill->frame += count;
	fill->draft += count;
}
