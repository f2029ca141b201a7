/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A device's parent in sysfs, through which programs find its NIC and its NUMA node. */
#ifndef SDR_VERBS_PARENT_H
#define SDR_VERBS_PARENT_H

#include <linux/netdevice.h>

/* These two need RTNL. The first returns an error pointer on failure. */
struct device *sdr_parent_get(struct net_device *netdev);
void sdr_parent_follow_rename(struct device *parent, struct net_device *netdev);

void sdr_parent_put(struct device *parent);
/* Waits until consumers have let go of the last one. */
void sdr_parents_exit(void);

#endif
