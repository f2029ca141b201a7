/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The UDP sockets of a network namespace, which are open while it has a device. */
#ifndef SDR_NET_SOCKET_H
#define SDR_NET_SOCKET_H

#include "net/endpoint.h"

int sdr_sockets_init(void);
void sdr_sockets_exit(void);

/* Lets packets of ep->net reach @ep. The namespace is not freed before the detach. */
int sdr_sockets_attach(struct sdr_endpoint *ep);
/* Returns once no packet is on its way to @ep, which may still send. */
void sdr_sockets_silence(struct sdr_endpoint *ep);
/* After sdr_sockets_silence(). */
void sdr_sockets_detach(struct sdr_endpoint *ep);

#endif
