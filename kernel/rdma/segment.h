/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Segments, the units of a data packet, the hello that pairs two QPs, and the last words of one.
 * Documentation/wire-format.md gives their meaning.
 */
#ifndef SDR_SEGMENT_H
#define SDR_SEGMENT_H

#include "lib/bytes.h"
#include "rdma/work.h"

/* Requests have their enum sdr_op. */
enum sdr_segment_op {
	SDR_SEG_PADDING = 0,
	SDR_SEG_RESPONSE = 16,
	SDR_SEG_REPORT,
	SDR_SEG_PROBE,
};

#define SDR_SEG_WR_FLAGS (SDR_WR_IMM | SDR_WR_INVALIDATE | SDR_WR_SOLICITED)
#define SDR_SEG_URGENT BIT(3)
#define SDR_SEG_HUNGRY BIT(4)	/* The requester has more queued than it has credit for. */
#define SDR_SEG_RNR_SHIFT 5
#define SDR_RNR_FOREVER 7
/* In a report: */
#define SDR_SEG_ADMITTED BIT(0)	/* The oldest message lands as it arrives. */
#define SDR_SEG_RECALL BIT(1)	/* Credit was taken back, and a probe is to confirm it. */

/* What holding costs, besides the payload. Both ends count it, so it is part of the protocol. */
#define SDR_SEGMENT_COST 128
#define SDR_MESSAGE_COST 256

struct sdr_wire_segment {
	u8 op;
	u8 flags;
	__be16 len;
	__be32 qpn;
	__be32 nonce;
	__be32 sender_nonce;
	__be32 msn;
	__be32 barrier;
	__be32 offset;
	__be32 total;
	__be32 key;
	__be32 imm;
	__be64 addr;
} __packed;

/* The payload of the three atomic requests. */
struct sdr_wire_atomic {
	__be64 operand;
	__be64 swap;
} __packed;

#define SDR_HELLO_PAIRED BIT(0)
#define SDR_HELLO_UNRELIABLE BIT(1)

struct sdr_wire_hello {
	__be32 qpn;
	__be32 sender_qpn;
	__be32 echo_nonce;
	__be32 sender_nonce;
	__be64 flow_id;
	__be64 sender_flow_id;
	__be64 echo_stamp;
	__be64 sender_stamp;
	__be32 free_kib;
	__be16 max_packet;
	u8 tclass;
	u8 sender_tclass;
	u8 flags;
	u8 reserved[3];
	__be32 credit_kib;
} __packed;

#define SDR_END_USED BIT(0)	/* The QP has sent or taken a segment. */

struct sdr_wire_end {
	__be32 qpn;
	__be32 nonce;
	__be32 sender_nonce;
	__be32 msn;		/* This and the refusal are its last report. */
	__be32 completed_msn;	/* Its own requests before this one completed. */
	u8 refusal;
	u8 flags;
} __packed;

struct sdr_segment {
	struct sdr_bytes payload;
	u64 addr;		/* In a report: the credit. In a probe: the cost sent. */
	u32 qpn;
	u32 nonce;
	u32 sender_nonce;
	u32 msn;		/* Counted from the responder's nonce, as is a receive's index. */
	u32 barrier;		/* How far before it is the message that it must not pass; or 0. */
	u32 offset;
	u32 total;
	u32 key;		/* A SEND's receive; a report's serial; a probe's last seen. */
	u32 imm;		/* In a report: the status of a refusal. */
	u16 len;
	u8 op;
	u8 flags;
};

void sdr_segment_put(u8 *to, const struct sdr_segment *seg);
/* Takes a segment from the front of @body. False at padding, at the end, or if it overruns. */
bool sdr_segment_next(struct sdr_body *body, struct sdr_segment *seg);
/* @seg is valid, fills the first of @count bodies, and does not end its message. Returns how many
 * of them carry the next pieces alike, that one included. The last piece is never among them.
 */
u32 sdr_segment_count_run(const struct sdr_segment *seg, const struct sdr_body *bodies, u32 count);

/* Whether its lengths suit its operation. */
static inline bool sdr_segment_is_valid(const struct sdr_segment *seg)
{
	switch (seg->op) {
	case SDR_OP_SEND:
	case SDR_OP_WRITE:
	case SDR_SEG_RESPONSE:
		return seg->total <= SDR_MAX_MESSAGE && (u64)seg->offset + seg->len <= seg->total &&
		       (seg->len || !seg->total);
	case SDR_OP_READ:
	case SDR_OP_FLUSH:
		return seg->total <= SDR_MAX_MESSAGE && !seg->len;
	case SDR_OP_CMP_SWAP:
	case SDR_OP_FETCH_ADD:
	case SDR_OP_ATOMIC_WRITE:
		return seg->total == sizeof(u64) && seg->len == sizeof(struct sdr_wire_atomic);
	case SDR_SEG_REPORT:
	case SDR_SEG_PROBE:
		return true;
	default:
		return false;
	}
}

static inline bool sdr_op_has_data(u32 op)
{
	return op == SDR_OP_SEND || op == SDR_OP_WRITE;
}

static inline bool sdr_op_is_atomic(u32 op)
{
	return op == SDR_OP_CMP_SWAP || op == SDR_OP_FETCH_ADD || op == SDR_OP_ATOMIC_WRITE;
}

/* The requests that have a response. Where the code says "read", it means these. */
static inline bool sdr_op_is_rd_atomic(u32 op)
{
	return op == SDR_OP_READ || op == SDR_OP_CMP_SWAP || op == SDR_OP_FETCH_ADD;
}

#endif
