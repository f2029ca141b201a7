// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rdma/segment.h"
#include "transport/source.h"

static_assert(sizeof(struct sdr_wire_segment) == SDR_UNIT_HDR_BYTES, "packets are sized for it");

void sdr_segment_put(u8 *to, const struct sdr_segment *seg)
{
	*(struct sdr_wire_segment *)to = (struct sdr_wire_segment){
		.op = seg->op,
		.flags = seg->flags,
		.len = cpu_to_be16(seg->len),
		.qpn = cpu_to_be32(seg->qpn),
		.nonce = cpu_to_be32(seg->nonce),
		.sender_nonce = cpu_to_be32(seg->sender_nonce),
		.msn = cpu_to_be32(seg->msn),
		.barrier = cpu_to_be32(seg->barrier),
		.offset = cpu_to_be32(seg->offset),
		.total = cpu_to_be32(seg->total),
		.key = cpu_to_be32(seg->key),
		.imm = cpu_to_be32(seg->imm),
		.addr = cpu_to_be64(seg->addr),
	};
}

bool sdr_segment_next(const u8 **pos, const u8 *end, struct sdr_segment *seg)
{
	struct sdr_wire_segment wire;

	if ((size_t)(end - *pos) < sizeof(wire))
		return false;
	memcpy(&wire, *pos, sizeof(wire));
	/* The packet may be in pages that their sender can still change. */
	barrier();
	if (wire.op == SDR_SEG_PADDING || be16_to_cpu(wire.len) > end - *pos - sizeof(wire))
		return false;
	*seg = (struct sdr_segment){
		.payload = *pos + sizeof(wire),
		.addr = be64_to_cpu(wire.addr),
		.qpn = be32_to_cpu(wire.qpn),
		.nonce = be32_to_cpu(wire.nonce),
		.sender_nonce = be32_to_cpu(wire.sender_nonce),
		.msn = be32_to_cpu(wire.msn),
		.barrier = be32_to_cpu(wire.barrier),
		.offset = be32_to_cpu(wire.offset),
		.total = be32_to_cpu(wire.total),
		.key = be32_to_cpu(wire.key),
		.imm = be32_to_cpu(wire.imm),
		.len = be16_to_cpu(wire.len),
		.op = wire.op,
		.flags = wire.flags,
	};
	*pos = seg->payload + seg->len;
	return true;
}

bool sdr_segment_is_valid(const struct sdr_segment *seg)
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

bool sdr_upper_check(const u8 *body, u32 len)
{
	const u8 *pos = body, *end = body + len;
	u32 units = 0;

	while (pos < end && *pos != SDR_SEG_PADDING) {
		const struct sdr_wire_segment *wire = (const struct sdr_wire_segment *)pos;
		const size_t left = end - pos;
		size_t size;

		if (left < sizeof(*wire) || ++units > SDR_MAX_UNITS)
			return false;
		size = sizeof(*wire) + be16_to_cpu(wire->len);
		if (size > left)
			return false;
		pos += size;
	}
	return units;
}
