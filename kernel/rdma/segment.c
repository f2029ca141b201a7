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

bool sdr_segment_next(struct sdr_body *body, struct sdr_segment *seg)
{
	struct sdr_wire_segment spare __uninitialized;
	const struct sdr_wire_segment *wire;

	if (body->len < sizeof(*wire))
		return false;
	wire = (const void *)sdr_bytes_pull(&body->bytes, sizeof(*wire), &spare);
	body->len -= sizeof(*wire);
	seg->len = be16_to_cpu(wire->len);
	if (wire->op == SDR_SEG_PADDING || seg->len > body->len)
		return false;
	body->len -= seg->len;
	seg->payload = sdr_bytes_take(&body->bytes, seg->len);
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
	return true;
}

u32 sdr_segment_count_run(const struct sdr_segment *seg, const struct sdr_body *bodies, u32 count)
{
	struct sdr_wire_segment next __uninitialized, spare __uninitialized;
	u32 n, offset = seg->offset + seg->len;

	sdr_segment_put((u8 *)&next, seg);
	for (n = 1; n < count && bodies[n].len == bodies->len && seg->total - offset > seg->len;
	     n++, offset += seg->len) {
		struct sdr_bytes bytes = bodies[n].bytes;
		const u8 *wire = sdr_bytes_pull(&bytes, sizeof(next), &spare);
		u64 differs = 0, a, b;
		u32 i;

		next.offset = cpu_to_be32(offset);
#pragma GCC unroll 8
		for (i = 0; i < sizeof(next); i += sizeof(a)) {
			memcpy(&a, wire + i, sizeof(a));
			memcpy(&b, (u8 *)&next + i, sizeof(b));
			differs |= a ^ b;
		}
		if (differs)
			break;
	}
	return n;
}
