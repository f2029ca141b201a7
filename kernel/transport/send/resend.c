// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A resend is a copy: the first may still be in a queue or a group, and must keep its header.
 *
 * A packet that is now too long for the path goes in slices, one a call, and stays at the head of
 * the queue until the last. Each slice is then kept and resent like a packet, or sliced again.
 * So does one that an earlier secret sealed: the slices' own tags are under the present one.
 */
#include "transport/flow/lane.h"
#include "transport/header.h"

#define SKIP_COST 150

/* What to copy, from a buffer that the caller has a reference to. */
struct original {
	struct sdr_buf buf;
	const u8 *data;
	u32 len;
};

static union sdr_wire_body_tag *body_tag(const struct sdr_buf *buf)
{
	return &((struct sdr_wire_hdr *)buf->data)->prefix.body_tag;
}

/* The first queued packet that the peer still lacks, and that no notice withholds. */
static struct sdr_sent *next_resend(struct sdr_lane *lane, struct sdr_hdr *hdr)
{
	const u64 withheld_marks = READ_ONCE(lane->flow->notices.withheld_marks);
	struct sdr_recovery *rec = &lane->sender.recovery;

	while (!list_empty(&rec->resends) && sdr_quantum_step(SKIP_COST)) {
		struct sdr_sent *sent = list_first_entry(&rec->resends, struct sdr_sent, link);
		const struct sdr_wire_hdr *wire = (const struct sdr_wire_hdr *)sent->buf.data;

		hdr->type = wire->type;
		sdr_header_get_prefix(&wire->prefix, hdr);
		if (sdr_seq_before(hdr->dsn, rec->peer_next_dsn)) {
			sdr_recovery_unqueue(sent);
			sdr_recovery_release(rec, sent);
		} else if (unlikely(sent->marks & withheld_marks)) {
			rec->withheld_marks |= sent->marks & withheld_marks;
			list_move_tail(&sent->link, &rec->withheld);
		} else {
			return sent;
		}
	}
	return NULL;
}

/* Starts the frame as the packet's next slice, and narrows @old to that slice's data. Returns
 * whether it is the last.
 */
static bool cut_slice(struct sdr_fill *fill, struct sdr_sent *sent, struct original *old)
{
	struct sdr_hdr *hdr = &fill->draft->hdr;
	struct sdr_wire_slice slice = {
		.whole_len = cpu_to_be16(hdr->body_len),
		.whole_key_id = hdr->key_id,
		.whole_tag = *body_tag(&old->buf),
	};
	u32 left;

	if (hdr->type == SDR_PKT_SLICE) {
		memcpy(&slice, old->data, sizeof(slice));
		old->data += sizeof(slice);
		old->len -= sizeof(slice);
	}
	hdr->type = SDR_PKT_SLICE;
	slice.offset = cpu_to_be16(be16_to_cpu(slice.offset) + sent->sliced);
	memcpy(fill->frame->buf.data + SDR_HDR_BYTES, &slice, sizeof(slice));
	fill->frame->len += sizeof(slice);

	left = old->len - sent->sliced;
	old->data += sent->sliced;
	old->len = min(left, round_down(fill->packet_bytes - fill->frame->len, SDR_SLICE_UNIT));
	sent->sliced += old->len;
	return old->len == left;
}

static bool take_resend(struct sdr_lane *lane, struct sdr_fill *fill, struct original *old)
{
	struct sdr_draft *draft = fill->draft;
	struct sdr_sent *sent;

	*draft = (struct sdr_draft){};
	sent = next_resend(lane, &draft->hdr);
	if (!sent)
		return false;
	*old = (struct original){ sent->buf, sent->buf.data + SDR_HDR_BYTES, draft->hdr.body_len };
	draft->marks = sent->marks;
	draft->hints = sent->hints;
	draft->resends = min(sent->resends + 1, U8_MAX);
	*body_tag(&fill->frame->buf) = *body_tag(&sent->buf);
	if (unlikely(sent->len > fill->packet_bytes || sent->sliced ||
		     draft->hdr.key_id != fill->seals.key_id)) {
		/* Its losses so far were for its length. */
		draft->resends = 1;
		if (!cut_slice(fill, sent, old)) {
			sdr_drv_buf_get(&old->buf, 1);
			return true;
		}
	}
	sdr_recovery_unqueue(sent);
	sdr_recovery_take_data(&lane->sender.recovery, sent);
	lane->sender.recovery.totals.resent_packets++;
	sdr_count(lane->flow->host, SDR_CNT_RETRANSMITS, 1);
	if (sent->repair == SDR_REPAIR_HO)
		sdr_count(lane->flow->host, SDR_CNT_HO_RETRANSMITS, 1);
	sdr_drv_trace_repair(lane->link, draft->hdr.dsn, sent->repair);
	return true;
}

bool sdr_batch_add_resend(struct sdr_fill *fill)
{
	struct sdr_lane *lane = fill->lane;
	struct sdr_frame *frame = fill->frame;
	struct original old;
	bool taken;

	if (!sdr_batch_begin_frame(fill))
		return false;
	frame->len = SDR_HDR_BYTES;
	spin_lock(&lane->sender.lock);
	taken = take_resend(lane, fill, &old);
	spin_unlock(&lane->sender.lock);
	if (!taken)
		return false;

	sdr_copy(frame->buf.data + frame->len, old.data, old.len);
	sdr_drv_buf_put(&old.buf, 1);
	frame->len += old.len;
	sdr_batch_add_data(fill);
	return true;
}
