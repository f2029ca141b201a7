/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The far end of the connection that "sdr-rdma doctor" makes. uapi/sdr_echo.h has the exchange. */
#ifndef SDR_CONTROL_CM_ECHO_H
#define SDR_CONTROL_CM_ECHO_H

#include <linux/in6.h>

struct net;
struct sdr_cm_echo;
struct sdr_endpoint;

/* For a device that the connection manager knows. Returns NULL if there is no memory. */
struct sdr_cm_echo *sdr_cm_echo_start(struct sdr_endpoint *ep);
void sdr_cm_echo_stop(struct sdr_cm_echo *echo);

/* Fills @name, of IB_DEVICE_NAME_MAX, with the device that rdma_cm takes for a local address. */
int sdr_cm_device_name(struct net *net, const struct in6_addr *address, char *name);

#endif
