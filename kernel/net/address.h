/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Between the core's addresses and the kernel's. */
#ifndef SDR_NET_ADDRESS_H
#define SDR_NET_ADDRESS_H

#include <net/ipv6.h>

#include "transport/host.h"

/* A copy, since struct sdr_addr has no alignment. */
static inline struct in6_addr sdr_addr_to_in6(const struct sdr_addr *addr)
{
	struct in6_addr in6;

	memcpy(&in6, addr, sizeof(in6));
	return in6;
}

static inline struct sdr_addr sdr_addr_from_in6(const struct in6_addr *in6)
{
	struct sdr_addr addr;

	memcpy(&addr, in6, sizeof(addr));
	return addr;
}

/* Of an address for which ipv6_addr_v4mapped() holds. */
static inline __be32 sdr_in6_to_v4(const struct in6_addr *in6)
{
	return in6->s6_addr32[3];
}

static inline bool sdr_in6_is_multicast(const struct in6_addr *in6)
{
	return ipv6_addr_v4mapped(in6) ? ipv4_is_multicast(sdr_in6_to_v4(in6)) :
					 ipv6_addr_is_multicast(in6);
}

#endif
