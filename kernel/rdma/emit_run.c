// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The middle of a large message goes in runs: one check of the key, and one header, for many. */

#include "rdma/emit.h"

/* How many steps of @step begin before @amount is used up. */
static u32 steps_within(u64 amount, u32 step)
{
	return min_t(u64, div_u64(amount - 1, step) + 1, SDR_BATCH_PACKETS);
}

bool sdr_emit_reserve_run(struct sdr_qp *qp, struct sdr_fill *fill, struct sdr_sge from, u32 access,
			  u64 backlog_bytes, u64 cost, u32 hints, struct sdr_emit_run *run)
{
	const u32 size = sdr_fill_body_bytes(fill) - SDR_UNIT_HDR_BYTES;
	u32 count = min((from.length - 1) / size, steps_within(cost, size + SDR_SEGMENT_COST));
	const u64 exposed_bytes = sdr_emit_exposed_bytes(sdr_fill_outlook(fill));

	/* All its packets have the same hints. */
	if (!(hints & SDR_HINT_EXPOSED))
		count = min(count, steps_within(backlog_bytes - exposed_bytes, size));
	if (!(hints & SDR_HINT_TAIL))
		count = min(count, steps_within(backlog_bytes - SDR_TAIL_BYTES, size));
	from.length = count * size;
	if (!count || size % SDR_CUT_BYTES || !sdr_quantum_step(SDR_STEP_COST) ||
	    !sdr_drv_range_open(qp, &from, access, size, &run->range))
		return false;
	run->frames =
		sdr_fill_reserve_run(fill, SDR_UNIT_HDR_BYTES + SDR_MIN_PIECE_BYTES, hints, &count);
	run->count = count;
	run->piece_bytes = size;
	if (!count)
		sdr_drv_range_close(&run->range);
	return count;
}

void sdr_emit_commit_run(struct sdr_fill *fill, struct sdr_emit_run *run, struct sdr_segment *seg,
			 u32 hints)
{
	const struct sdr_frame *frame, *end = run->frames + run->count;
	struct sdr_wire_segment wire __uninitialized;
	u32 offset = seg->offset;

	seg->len = run->piece_bytes;
	sdr_segment_put((u8 *)&wire, seg);
	for (frame = run->frames; frame < end; frame++, offset += seg->len) {
		struct sdr_wire_segment *to = (void *)(frame->buf.data + SDR_HDR_BYTES);

		*to = wire;
		to->offset = cpu_to_be32(offset);
	}
	sdr_drv_range_read(&run->range, run->frames, run->count);
	sdr_drv_range_close(&run->range);
	sdr_fill_commit_run(fill, run->count, hints);
}
