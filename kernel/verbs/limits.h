/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What one device offers. The limits of a queue and of a message are in rdma/work.h. */
#ifndef SDR_VERBS_LIMITS_H
#define SDR_VERBS_LIMITS_H

#include <linux/sizes.h>

/* Objects of all processes together. Those of kernel consumers are not counted. */
#define SDR_MAX_QP 65536
#define SDR_MAX_CQ (2 * SDR_MAX_QP)
#define SDR_MAX_SRQ SDR_MAX_QP
#define SDR_MAX_PD SDR_MAX_QP
#define SDR_MAX_MR 262144
#define SDR_MAX_MW 65536
#define SDR_MAX_AH 262144

#define SDR_MAX_CQE 4194304
/* The attribute has eight bits, and NVMe-oF copies the device's limit into it. */
#define SDR_MAX_RD_ATOMIC 255
/* A READ may have SDR_MAX_SGE entries. But told of more than 16, the NFS client cuts each transfer
 * into regions of that many pages, and then waits up to a round trip to invalidate them itself.
 */
#define SDR_STATED_READ_SGE 16
#define SDR_MAX_DATAGRAM 4096
#define SDR_MAX_GROUPS 256
#define SDR_MAX_GROUP_QPS 64
#define SDR_GID_TABLE_LEN 256

/* The list of a region's pages is one allocation, of 1 GiB for this many small pages. */
#define SDR_MAX_REGION_BYTES (512ULL * SZ_1G)
#define SDR_MAX_FAST_PAGES 16384
#define SDR_PAGE_SIZES GENMASK(30, PAGE_SHIFT)

#endif
