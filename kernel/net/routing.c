// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <net/inet_ecn.h>
#include <net/ip6_route.h>
#include <net/l3mdev.h>
#include <net/route.h>

#include "net/peer_map.h"
#include "net/routing.h"
#include "net/settings.h"
#include "transport/driver.h"

#define SDR_FIRST_DYNAMIC_PORT 0xc000

u16 sdr_source_port(u16 entropy)
{
	return entropy ? SDR_FIRST_DYNAMIC_PORT | entropy : sdr_settings.udp_port;
}

void sdr_ends_init(struct sdr_ends *ends, const struct sdr_addr *local,
		   const struct sdr_addr *peer, u8 tclass)
{
	ends->source = sdr_addr_to_in6(local);
	ends->dest = sdr_addr_to_in6(peer);
	ends->dest_port = htons(sdr_settings.udp_port);
	ends->tclass = tclass & ~INET_ECN_MASK;
	sdr_peer_map_to_address(&ends->dest);
}

/* A GID may belong to an interface above the device's, such as a VLAN. */
static struct net_device *source_interface(struct sdr_endpoint *ep, const struct sdr_ends *ends)
{
	struct net_device *netdev = NULL;

	if (ipv6_addr_v4mapped(&ends->source))
		netdev = __ip_dev_find(ep->net, sdr_in6_to_v4(&ends->source), false);
	else if (ipv6_mod_enabled())
		netdev = ipv6_dev_find(ep->net, &ends->source, ep->netdev) ?:
			 ipv6_dev_find(ep->net, &ends->source, NULL);
	return netdev && netdev_has_upper_dev_all_rcu(ep->netdev, netdev) ? netdev : ep->netdev;
}

/* Naming the interface would turn multipath routing off, so only scoped addresses do. */
static int output_interface(struct sdr_endpoint *ep, const struct sdr_ends *ends)
{
	const int types = ipv6_addr_type(&ends->dest) | ipv6_addr_type(&ends->source);
	struct net_device *netdev;
	int index;

	rcu_read_lock();
	netdev = source_interface(ep, ends);
	if (sdr_in6_is_multicast(&ends->dest) || types & IPV6_ADDR_LINKLOCAL)
		index = netdev->ifindex;
	else
		index = l3mdev_master_ifindex_rcu(netdev);
	rcu_read_unlock();
	return index;
}

static bool lookup_v4(struct sdr_hop *hop, struct sdr_endpoint *ep, const struct sdr_ends *ends)
{
	struct flowi4 flow = {
		.flowi4_oif = output_interface(ep, ends),
		.flowi4_proto = IPPROTO_UDP,
		.flowi4_uid = sock_net_uid(ep->net, NULL),
		.saddr = sdr_in6_to_v4(&ends->source),
		.daddr = sdr_in6_to_v4(&ends->dest),
		.fl4_sport = htons(sdr_source_port(hop->entropy)),
		.fl4_dport = ends->dest_port,
	};
	struct rtable *rt;

	sdr_flowi4_set_dsfield(&flow, ends->tclass);
	rt = ip_route_output_flow(ep->net, &flow, NULL);
	if (IS_ERR(rt))
		return false;
	if (rt->rt_flags & RTCF_BROADCAST) {
		ip_rt_put(rt);
		return false;
	}
	hop->dst = &rt->dst;
	hop->cookie = 0;
	hop->hop_limit = ip4_dst_hoplimit(&rt->dst);
	return true;
}

static bool lookup_v6(struct sdr_hop *hop, struct sdr_endpoint *ep, const struct sdr_ends *ends)
{
	u16 port = sdr_source_port(hop->entropy);
	struct flowi6 flow = {
		.flowi6_oif = output_interface(ep, ends),
		.flowi6_proto = IPPROTO_UDP,
		.flowi6_uid = sock_net_uid(ep->net, NULL),
		.flowlabel = ip6_make_flowinfo(ends->tclass, sdr_flow_label(port)),
		.saddr = ends->source,
		.daddr = ends->dest,
		.fl6_sport = htons(port),
		.fl6_dport = ends->dest_port,
	};
	struct dst_entry *dst;

	if (!ipv6_mod_enabled())
		return false;
	dst = ip6_dst_lookup_flow(ep->net, NULL, &flow, NULL);
	if (IS_ERR(dst))
		return false;
	hop->dst = dst;
	hop->cookie = rt6_get_cookie(container_of(dst, struct rt6_info, dst));
	hop->hop_limit = ip6_dst_hoplimit(dst);
	return true;
}

static void forget(struct sdr_hop *hop)
{
	dst_release(hop->dst);
	hop->dst = NULL;
}

static bool lookup(struct sdr_hop *hop, struct sdr_endpoint *ep, const struct sdr_ends *ends,
		   u16 entropy)
{
	bool v4 = sdr_ends_are_v4(ends);

	forget(hop);
	hop->entropy = entropy;
	if (ipv6_addr_v4mapped(&ends->source) != v4 || ipv6_addr_v4mapped(&ends->dest) != v4)
		return false;
	return v4 ? lookup_v4(hop, ep, ends) : lookup_v6(hop, ep, ends);
}

/* The device's own port is tried first: a policy that names it must not be evaded by another. */
bool sdr_hop_find(struct sdr_hop *hop, struct sdr_endpoint *ep, const struct sdr_ends *ends,
		  u16 entropy)
{
	if (!lookup(hop, ep, ends, 0))
		return false;
	return !entropy || dst_xfrm(hop->dst) || lookup(hop, ep, ends, entropy);
}

/* ESP keeps to the MTU that it has learnt, whatever its user asks for. */
bool sdr_hop_is_hinted(const struct sdr_hop *hop, bool v4)
{
	if (dst_xfrm(hop->dst))
		return false;
	return v4 ? container_of(hop->dst, struct rtable, dst)->rt_pmtu :
		    container_of(hop->dst, struct rt6_info, dst)->rt6i_flags & RTF_CACHE;
}

static bool refresh(struct sdr_hop *hop, struct sdr_endpoint *ep, const struct sdr_ends *ends,
		    u16 entropy)
{
	if (likely(hop->dst && hop->entropy == entropy && dst_check(hop->dst, hop->cookie)))
		return true;
	return lookup(hop, ep, ends, entropy);
}

static struct sdr_hop *slot_for(struct sdr_routes *routes, u16 entropy)
{
	struct sdr_hop *own = &routes->others[entropy % SDR_MAX_PATHS];
	u32 i;

	if (own->entropy == entropy || !own->dst)
		return own;
	for (i = 0; i < SDR_MAX_PATHS; i++) {
		if (routes->others[i].entropy == entropy)
			return &routes->others[i];
	}
	return &routes->others[routes->next_victim++ % SDR_MAX_PATHS];
}

const struct sdr_hop *sdr_routes_first(struct sdr_routes *routes, struct sdr_endpoint *ep)
{
	return refresh(&routes->first, ep, &routes->ends, 0) ? &routes->first : NULL;
}

const struct sdr_hop *sdr_routes_get(struct sdr_routes *routes, struct sdr_endpoint *ep,
				     u16 entropy)
{
	struct sdr_hop *hop = &routes->first;

	if (!hop->dst)
		return NULL;
	if (!entropy || dst_xfrm(hop->dst))
		return hop;
	hop = slot_for(routes, entropy);
	return refresh(hop, ep, &routes->ends, entropy) ? hop : NULL;
}

void sdr_routes_flush(struct sdr_routes *routes)
{
	u32 i;

	forget(&routes->first);
	for (i = 0; i < SDR_MAX_PATHS; i++)
		forget(&routes->others[i]);
}

u32 sdr_drv_max_packet(struct sdr_host *host, const struct sdr_flow_key *key)
{
	struct in6_addr local = sdr_addr_to_in6(&key->local);
	u32 mtu = READ_ONCE(sdr_endpoint_of(host)->netdev->mtu);

	return min_t(u32, sdr_mtu_to_payload(mtu, ipv6_addr_v4mapped(&local)), SDR_MAX_PACKET);
}
