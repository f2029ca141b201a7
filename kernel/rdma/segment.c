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
	const struct sdr_wire_segment *wire = (const struct sdr_wire_segment *)*pos;
	const size_t left = end - *pos;

	if (left < sizeof(*wire) || wire->op == SDR_SEG_PADDING)
		return false;
	seg->len = be16_to_cpu(wire->len);
	if (seg->len > left - sizeof(*wire))
		return false;
	seg->payload = (const u8 *)(wire + 1);
	seg->addr = be64_to_cpu(wire->addr);
	seg->qpn = be32_to_cpu(wire->qpn);
	seg->nonce = be32_to_cpu(wire->nonce);
	seg->sender_nonce = be32_to_cpu(wire->sender_nonce);
	seg->msn = be32_to_cpu(wire->msn);
	seg->barrier = be32_to_cpu(wire->barrier);
	seg->offset = be32_to_cpu(wire->offset);
	seg->total = be32_to_cpu(wire->total);
	seg->key = be32_to_cpu(wire->key);
	seg->imm = be32_to_cpu(wire->imm);
	seg->op = wire->op;
	seg->flags = wire->flags;
	*pos = seg->payload + seg->len;
	return true;
}

bool sdr_upper_check(const u8 *body, u32 len)
{
	const struct sdr_wire_segment *first = (const struct sdr_wire_segment *)body;
	const u8 *pos = body, *end = body + len;
	u32 units = 0;

	if (likely(len >= sizeof(*first) && len - sizeof(*first) == be16_to_cpu(first->len)))
		return first->op != SDR_SEG_PADDING;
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
