/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Putting a QP's segments into its flow's packets. */
#ifndef SDR_RDMA_EMIT_H
#define SDR_RDMA_EMIT_H

#include "rdma/internal.h"

/* Room for a segment with some of @left payload bytes, and how many; NULL ends the QP's turn. The
 * payload is bound for @addr, and is cut only where that is a multiple of SDR_CUT_BYTES.
 */
static inline u8 *sdr_emit_reserve(struct sdr_fill *fill, u64 addr, u32 left, u32 hints, u16 *len)
{
	const u32 least = min_t(u32, left, SDR_MIN_PIECE_BYTES);
	const struct sdr_room room = sdr_fill_reserve(fill, SDR_UNIT_HDR_BYTES + least, hints);
	const u32 most = room.bytes - SDR_UNIT_HDR_BYTES;

	if (!room.start)
		return NULL;
	*len = left <= most ? left : most - (addr + most) % SDR_CUT_BYTES;
	return room.start + SDR_UNIT_HDR_BYTES;
}

/* Addresses @seg to the peer. */
static inline void sdr_emit_address(struct sdr_qp *qp, struct sdr_segment *seg)
{
	seg->qpn = qp->peer_qpn;
	seg->nonce = qp->pairing.peer_nonce;
	seg->sender_nonce = qp->pairing.nonce;
}

/* Puts @seg in front of the payload that was reserved. */
static inline void sdr_emit_commit(struct sdr_qp *qp, struct sdr_fill *fill, u8 *payload,
				   const struct sdr_segment *seg, u32 hints)
{
	qp->pairing.used = true;
	sdr_segment_put(payload - SDR_UNIT_HDR_BYTES, seg);
	sdr_fill_commit(fill, SDR_UNIT_HDR_BYTES + seg->len, hints);
}

static inline u32 sdr_emit_coding_hints(const struct sdr_qp *qp)
{
	if (qp->attr.coding == SDR_CODING_NEVER)
		return 0;
	return SDR_HINT_CODABLE | (qp->attr.coding == SDR_CODING_ALWAYS ? SDR_HINT_ALWAYS : 0);
}

/* For every segment of a message of @total bytes. */
static inline u32 sdr_emit_message_hints(const struct sdr_qp *qp, u32 total)
{
	return sdr_emit_coding_hints(qp) | SDR_HINT_DATA |
	       (total >= SDR_SMALL_MESSAGE ? SDR_HINT_LARGE : 0);
}

/* A longer queue lasts for a resend's round trip, and for the time to notice a loss. */
static inline u64 sdr_emit_exposed_bytes(const struct sdr_outlook *outlook)
{
	return outlook->bdp_bytes + outlook->bdp_bytes / 4;
}

/* For the next segment, which has @backlog_bytes queued from its start on. */
static inline u32 sdr_emit_backlog_hint(struct sdr_outlook *outlook, u64 backlog_bytes)
{
	outlook->queue_bytes = backlog_bytes;
	return (backlog_bytes <= sdr_emit_exposed_bytes(outlook) ? SDR_HINT_EXPOSED : 0) |
	       (backlog_bytes <= SDR_TAIL_BYTES ? SDR_HINT_TAIL : 0);
}

/* Full packets that each carry the next piece of one message, and never its last. */
struct sdr_emit_run {
	const struct sdr_frame *frames;
	struct sdr_range range;
	u32 count;
	u32 piece_bytes;
};

/* The pieces come from @from, which is all that is left of the message or of one scatter entry.
 * @backlog_bytes and @hints are the first's, and @cost is the credit for all. False if the next
 * segment must go by itself.
 */
bool sdr_emit_reserve_run(struct sdr_qp *qp, struct sdr_fill *fill, struct sdr_sge from, u32 access,
			  u64 backlog_bytes, u64 cost, u32 hints, struct sdr_emit_run *run);
/* Fills the packets, from @seg on, and commits them. It needs no lock. */
void sdr_emit_commit_run(struct sdr_fill *fill, struct sdr_emit_run *run, struct sdr_segment *seg,
			 u32 hints);

#endif
