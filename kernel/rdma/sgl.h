/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Copies between a packet and a scatter list of local keys. The range must lie in the list. */
#ifndef SDR_SGL_H
#define SDR_SGL_H

#include "rdma/work.h"

struct sdr_qp;

/* Whether the first @len bytes allow @access. */
bool sdr_sgl_check(struct sdr_qp *qp, const struct sdr_sgl *sgl, u32 len, u32 access);
bool sdr_sgl_gather(struct sdr_qp *qp, const struct sdr_sgl *sgl, u32 offset, u8 *to, u32 len);
bool sdr_sgl_scatter(struct sdr_qp *qp, const struct sdr_sgl *sgl, u32 offset, const u8 *from,
		     u32 len, u32 access);
/* Where a range lies, if that is within one entry. */
bool sdr_sgl_locate(const struct sdr_sgl *sgl, u32 offset, u32 len, struct sdr_sge *piece);

#endif
