/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Which secret a packet is sealed with, and the keys that a flow derives from it. */
#ifndef SDR_FLOW_KEYS_H
#define SDR_FLOW_KEYS_H

#include "transport/host.h"

/* One direction of a lane. Each space has room for two epochs, since packets mix at the change. */
struct sdr_lane_keys {
	spinlock_t lock;	/* The keys. */
	struct sdr_keys keys[SDR_SPACE_CONTROL][2];
};

static inline const struct sdr_keyring *sdr_host_keyring(const struct sdr_host *host)
{
	/* Pairs with the release in sdr_host_set_keyring(). */
	return smp_load_acquire(&host->keyring);
}

/* The secret to send with, which is NULL unless @sealed. False if nothing may be sent: the host is
 * in the other mode, or has no secret.
 */
static inline bool sdr_host_secret(const struct sdr_host *host, bool sealed,
				   const struct sdr_secret **secret)
{
	const struct sdr_keyring *ring = sdr_host_keyring(host);

	*secret = sealed ? ring->secrets : NULL;
	return sealed == READ_ONCE(host->config->encryption) && (!sealed || ring->count);
}

/* The seal for @number, with no cipher held. @secret is NULL if the flow is not sealed. @cache
 * may be NULL, as for a lane that does not exist here yet.
 */
void sdr_flow_outgoing_seal(struct sdr_lane *lane, const struct sdr_secret *secret,
			    enum sdr_space space, u64 number, struct sdr_seal *seal);
void sdr_flow_incoming_seal(struct sdr_flow *flow, u32 lane, struct sdr_lane_keys *cache,
			    const struct sdr_secret *secret, enum sdr_space space, u64 number,
			    struct sdr_seal *seal);
/* How long to wait after a packet could not be sealed. */
u64 sdr_flow_seal_retry_ns(const struct sdr_flow *flow);

#endif
