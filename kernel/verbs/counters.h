/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The port's counters, as sysfs, "rdma statistic" and netlink show them. */
#ifndef SDR_VERBS_COUNTERS_H
#define SDR_VERBS_COUNTERS_H

#include <rdma/ib_verbs.h>

#include "net/endpoint.h"

const char *sdr_counter_name(enum sdr_counter counter);
/* Summed over CPUs, in the unit that is shown. */
u64 sdr_counter_read(struct sdr_endpoint *ep, enum sdr_counter counter);

/* Members of ib_device_ops. The first takes the name "counters", so process_mad stays unset. */
extern const struct attribute_group *sdr_port_groups[];
struct rdma_hw_stats *sdr_alloc_hw_port_stats(struct ib_device *ibdev, u32 port);
int sdr_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port, int index);

#endif
