/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The size of a flow's packets. */
#ifndef SDR_MTU_H
#define SDR_MTU_H

#include <sdr_port.h>

/* Sizes are UDP payload. */
struct sdr_mtu {
	u32 route_bytes;
	u32 peer_bytes;
	u32 hole_bytes;		/* What a hop that sends no ICMP is believed to carry. */
	u32 limit_bytes;	/* The least of those three. Longer packets go as IP fragments. */
	u32 packet_bytes;	/* Of a full data packet. */
	u32 smaller_bytes;	/* The next value for hole_bytes, or U32_MAX. */
	u64 hole_until_ns;
	u64 strike_ns;
	u32 strikes;
};

void sdr_mtu_init(struct sdr_mtu *mtu, u32 local_bytes, u32 peer_bytes);
/* Applies changes to the first three sizes. Returns whether packet_bytes changed. */
bool sdr_mtu_update(struct sdr_mtu *mtu, u64 now_ns);
/* A packet longer than smaller_bytes was lost, and later ones arrived. True if the MTU shrinks. */
bool sdr_mtu_large_lost(struct sdr_mtu *mtu, u64 sent_ns, u64 now_ns);

static inline void sdr_mtu_large_arrived(struct sdr_mtu *mtu)
{
	mtu->strikes = 0;
}

#endif
