/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* From UDP payloads to IP packets. Bottom halves are disabled throughout. */
#ifndef SDR_NET_TRANSMIT_H
#define SDR_NET_TRANSMIT_H

#include "net/routing.h"
#include "transport/driver.h"

/* One packet outside any flow. */
struct sdr_loose_packet {
	struct sdr_link *link;	/* That knows its route, or NULL. */
	const void *data;
	u32 len;
	u16 entropy;
	u8 hop_limit;		/* 0 takes the route's. */
	u8 dscp;
};

/* Finds a route, and sends a copy of the packet or counts a discard. */
int sdr_transmit_copy(struct sdr_endpoint *ep, const struct sdr_ends *ends,
		      const struct sdr_loose_packet *packet);

/* Whether this CPU is sending a packet, and so may hold the core's locks. Under
 * PREEMPT_RT that may be another task, which only costs a deferral.
 */
bool sdr_is_transmitting(void);

#endif
