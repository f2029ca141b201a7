/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The hook that lets trimmed packets into the IP stack. Without it they count as lost. */
#ifndef SDR_NET_INGRESS_H
#define SDR_NET_INGRESS_H

#include "net/endpoint.h"

#ifdef CONFIG_NETFILTER_INGRESS
int sdr_ingress_attach(struct sdr_endpoint *ep);
/* The hook may run until a grace period has passed. */
void sdr_ingress_detach(struct sdr_endpoint *ep);
#else
static inline int sdr_ingress_attach(struct sdr_endpoint *ep)
{
	return 0;
}

static inline void sdr_ingress_detach(struct sdr_endpoint *ep)
{
}
#endif

#endif
