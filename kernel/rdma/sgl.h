/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Copies between a packet and a scatter list of local keys. The range must lie in the list. */
#ifndef SDR_SGL_H
#define SDR_SGL_H

#include "rdma/driver.h"

/* Where a range begins, as far as one entry goes. Returns whether that is all of it. */
bool sdr_sgl_locate(const struct sdr_sgl *sgl, u32 offset, u32 len, struct sdr_sge *piece);

/* Whether the first @len bytes allow @access. */
bool sdr_sgl_check_list(struct sdr_qp *qp, const struct sdr_sgl *sgl, u32 len, u32 access);
bool sdr_sgl_gather_list(struct sdr_qp *qp, const struct sdr_sgl *sgl, u32 offset, u8 *to, u32 len);
bool sdr_sgl_scatter_list(struct sdr_qp *qp, const struct sdr_sgl *sgl, u32 offset,
			  struct sdr_bytes from, u32 len, u32 access);

/* Most lists have one entry, and need no walk. */
static inline bool sdr_sgl_in_first(const struct sdr_sgl *sgl, u32 offset, u32 len)
{
	return likely(len && sgl->count && (u64)offset + len <= sgl->sge->length);
}

static inline bool sdr_sgl_check(struct sdr_qp *qp, const struct sdr_sgl *sgl, u32 len, u32 access)
{
	if (!sdr_sgl_in_first(sgl, 0, len))
		return sdr_sgl_check_list(qp, sgl, len, access);
	return sdr_drv_mem_check(qp, sgl->sge->key, sgl->sge->addr, len, access);
}

static inline bool sdr_sgl_gather(struct sdr_qp *qp, const struct sdr_sgl *sgl, u32 offset, u8 *to,
				  u32 len)
{
	if (!sdr_sgl_in_first(sgl, offset, len))
		return sdr_sgl_gather_list(qp, sgl, offset, to, len);
	return sdr_drv_mem_read(qp, sgl->sge->key, sgl->sge->addr + offset, to, len,
				SDR_ACCESS_LOCAL_READ);
}

static inline bool sdr_sgl_scatter(struct sdr_qp *qp, const struct sdr_sgl *sgl, u32 offset,
				   struct sdr_bytes from, u32 len, u32 access)
{
	if (!sdr_sgl_in_first(sgl, offset, len))
		return sdr_sgl_scatter_list(qp, sgl, offset, from, len, access);
	return sdr_drv_mem_write(qp, sgl->sge->key, sgl->sge->addr + offset, from, len, access);
}

#endif
