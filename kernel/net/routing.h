/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Routes to a peer. Each source port has its own, since multipath routing hashes the ports. */
#ifndef SDR_NET_ROUTING_H
#define SDR_NET_ROUTING_H

#include <linux/ip.h>
#include <linux/udp.h>
#include <net/dst.h>

#include "net/address.h"
#include "net/endpoint.h"

/* The addresses on the wire. IPv4 ones are mapped into IPv6. */
struct sdr_ends {
	struct in6_addr source;
	struct in6_addr dest;
	__be16 dest_port;
	u8 tclass;		/* The application's own, without ECN bits; 0 if it has none. */
};

struct sdr_hop {
	struct dst_entry *dst;
	u32 cookie;
	u16 entropy;
	u8 hop_limit;
};

struct sdr_routes {
	struct sdr_ends ends;
	struct sdr_hop first;	/* From the device's own port. */
	struct sdr_hop others[SDR_MAX_PATHS];
	u32 next_victim;
};

static inline bool sdr_ends_are_v4(const struct sdr_ends *ends)
{
	return !IS_ENABLED(CONFIG_IPV6) || ipv6_addr_v4mapped(&ends->dest);
}

/* Bytes of the IP and UDP headers. */
static inline u32 sdr_header_bytes(bool v4)
{
	return (v4 ? sizeof(struct iphdr) : sizeof(struct ipv6hdr)) + sizeof(struct udphdr);
}

static inline u32 sdr_mtu_to_payload(u32 mtu, bool v4)
{
	return max(mtu, sdr_header_bytes(v4)) - sdr_header_bytes(v4);
}

/* Routers that hash the flow label in place of the ports then spread the paths too. */
static inline __be32 sdr_flow_label(u16 source_port)
{
	return htonl(source_port);
}

u16 sdr_source_port(u16 entropy);

/* The rest need bottom halves disabled. */
void sdr_ends_init(struct sdr_ends *ends, const struct sdr_addr *local,
		   const struct sdr_addr *peer, u8 tclass);

/* Fills an empty @hop, whose dst the caller releases. Under IPsec its entropy is always 0. */
bool sdr_hop_find(struct sdr_hop *hop, struct sdr_endpoint *ep, const struct sdr_ends *ends,
		  u16 entropy);

/* Whether the route's MTU is one that ICMP gave, and that a probe may therefore exceed. */
bool sdr_hop_is_hinted(const struct sdr_hop *hop, bool v4);

/* The same from a cache, which starts zeroed but for its ends. The first checks the route of the
 * device's own port, and comes before each use of the second. Good until the next call.
 */
const struct sdr_hop *sdr_routes_first(struct sdr_routes *routes, struct sdr_endpoint *ep);
const struct sdr_hop *sdr_routes_get(struct sdr_routes *routes, struct sdr_endpoint *ep,
				     u16 entropy);
void sdr_routes_flush(struct sdr_routes *routes);

#endif
