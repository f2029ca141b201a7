/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The addresses at which peers behind a one-to-one NAT are reached. */
#ifndef SDR_NET_PEER_MAP_H
#define SDR_NET_PEER_MAP_H

#include <linux/in6.h>
#include <linux/rcupdate.h>

#define SDR_MAX_MAPPED_PEERS 32

/* No GID and no address appears twice. */
struct sdr_peer_map {
	struct rcu_head rcu;
	u32 count;
	struct sdr_mapped_peer {
		struct in6_addr gid;
		struct in6_addr address;
	} peers[SDR_MAX_MAPPED_PEERS];
};

/* One caller at a time uses these two. The map comes from kmalloc(), or is NULL. */
void sdr_peer_map_replace(struct sdr_peer_map *map);
const struct sdr_peer_map *sdr_peer_map_current(void);

/* Each changes @addr if the map has it. Bottom halves are disabled. */
void sdr_peer_map_to_address(struct in6_addr *addr);
void sdr_peer_map_to_gid(struct in6_addr *addr);

#endif
