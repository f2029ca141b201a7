/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The generic netlink family of uapi/sdr_netlink.h. */
#ifndef SDR_CONTROL_NETLINK_H
#define SDR_CONTROL_NETLINK_H

int sdr_netlink_init(void);
void sdr_netlink_exit(void);

#endif
