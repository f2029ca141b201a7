// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rdma/sgl.h"

#define ENTRY_COST 120

/* The part of a list that is still to be visited. */
struct walk {
	const struct sdr_sge *sge;
	u32 count;
	u32 skip;
	u32 left;
};

static struct walk walk_start(const struct sdr_sgl *sgl, u32 offset, u32 len)
{
	sdr_quantum_use(ENTRY_COST * sgl->count);
	return (struct walk){ sgl->sge, sgl->count, offset, len };
}

static bool walk_next(struct walk *walk, struct sdr_sge *piece)
{
	for (; walk->left && walk->count; walk->skip -= walk->sge++->length) {
		walk->count--;
		if (walk->skip >= walk->sge->length)
			continue;
		piece->addr = walk->sge->addr + walk->skip;
		piece->length = min(walk->sge->length - walk->skip, walk->left);
		piece->key = walk->sge++->key;
		walk->left -= piece->length;
		walk->skip = 0;
		return true;
	}
	return false;
}

bool sdr_sgl_locate(const struct sdr_sgl *sgl, u32 offset, u32 len, struct sdr_sge *piece)
{
	struct walk walk = walk_start(sgl, offset, len);

	return walk_next(&walk, piece) && !walk.left;
}

bool sdr_sgl_check_list(struct sdr_qp *qp, const struct sdr_sgl *sgl, u32 len, u32 access)
{
	struct walk walk = walk_start(sgl, 0, len);
	struct sdr_sge piece;

	while (walk_next(&walk, &piece))
		if (!sdr_drv_mem_check(qp, piece.key, piece.addr, piece.length, access))
			return false;
	return !walk.left;
}

bool sdr_sgl_gather_list(struct sdr_qp *qp, const struct sdr_sgl *sgl, u32 offset, u8 *to, u32 len)
{
	struct walk walk = walk_start(sgl, offset, len);
	struct sdr_sge piece;

	for (; walk_next(&walk, &piece); to += piece.length)
		if (!sdr_drv_mem_read(qp, piece.key, piece.addr, to, piece.length,
				      SDR_ACCESS_LOCAL_READ))
			return false;
	return !walk.left;
}

bool sdr_sgl_scatter_list(struct sdr_qp *qp, const struct sdr_sgl *sgl, u32 offset,
			  struct sdr_bytes from, u32 len, u32 access)
{
	struct walk walk = walk_start(sgl, offset, len);
	struct sdr_sge piece;

	while (walk_next(&walk, &piece))
		if (!sdr_drv_mem_write(qp, piece.key, piece.addr,
				       sdr_bytes_take(&from, piece.length), piece.length, access))
			return false;
	return !walk.left;
}
