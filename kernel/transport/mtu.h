/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The size of a flow's packets. */
#ifndef SDR_MTU_H
#define SDR_MTU_H

#include <sdr_port.h>

#define SDR_MTU_STEPS 5

/* Sizes are UDP payload. */
struct sdr_mtu {
	u32 route_bytes;
	u32 peer_bytes;
	u32 hole_bytes;		/* What a hop that sends no ICMP is believed to carry. */
	u32 limit_bytes;	/* The least of those three. Longer packets go as IP fragments. */
	u32 packet_bytes;	/* Of a full data packet. */
	u64 hole_until_ns;
	/* For each smaller MTU: rounds that lost a longer packet, since one last arrived. */
	u64 strike_ns[SDR_MTU_STEPS];
	u8 strikes[SDR_MTU_STEPS];
	bool struck;
};

void sdr_mtu_init(struct sdr_mtu *mtu, u32 local_bytes, u32 peer_bytes);
/* Applies changes to the first three sizes. Returns whether packet_bytes changed. */
bool sdr_mtu_update(struct sdr_mtu *mtu, u64 now_ns);
/* A packet of @len bytes was lost, though the peer answers. True if the MTU shrinks. */
bool sdr_mtu_lost(struct sdr_mtu *mtu, u32 len, u64 sent_ns, u64 now_ns);
void sdr_mtu_clear_strikes(struct sdr_mtu *mtu, u32 len);

static inline void sdr_mtu_arrived(struct sdr_mtu *mtu, u32 len)
{
	if (mtu->struck)
		sdr_mtu_clear_strikes(mtu, len);
}

#endif
