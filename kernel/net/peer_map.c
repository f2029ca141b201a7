// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/slab.h>
#include <net/ipv6.h>

#include "net/peer_map.h"

static struct sdr_peer_map __rcu *peer_map __read_mostly;

void sdr_peer_map_replace(struct sdr_peer_map *map)
{
	struct sdr_peer_map *old = rcu_replace_pointer(peer_map, map, true);

	if (old)
		kfree_rcu(old, rcu);
}

const struct sdr_peer_map *sdr_peer_map_current(void)
{
	return rcu_dereference_protected(peer_map, true);
}

void sdr_peer_map_to_address(struct in6_addr *addr)
{
	const struct sdr_peer_map *map = rcu_dereference_bh(peer_map);
	u32 i;

	for (i = 0; map && i < map->count; i++) {
		if (ipv6_addr_equal(addr, &map->peers[i].gid)) {
			*addr = map->peers[i].address;
			return;
		}
	}
}

void sdr_peer_map_to_gid(struct in6_addr *addr)
{
	const struct sdr_peer_map *map = rcu_dereference_bh(peer_map);
	u32 i;

	for (i = 0; map && i < map->count; i++) {
		if (ipv6_addr_equal(addr, &map->peers[i].address)) {
			*addr = map->peers[i].gid;
			return;
		}
	}
}
