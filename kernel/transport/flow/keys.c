// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A flow's keys are a function of the secret, the two ids and the number at hand. So neither a new
 * epoch nor a new secret needs an exchange, and what a lane keeps of them is only a cache.
 */
#include "transport/flow/lane.h"

#define CIPHER_RETRY_NS (50 * NSEC_PER_USEC)
#define SECRET_RETRY_NS (100 * NSEC_PER_MSEC)

static noinline void derive(const struct sdr_flow *flow, u32 lane, bool outgoing,
			    const struct sdr_secret *secret, enum sdr_space space, u64 epoch,
			    struct sdr_keys *keys)
{
	struct sdr_wire_label label = {
		.space = space,
		.lane = lane,
		.epoch = cpu_to_be64(epoch),
		.sender_id = cpu_to_be64(outgoing ? flow->id : flow->peer_id),
		.receiver_id = cpu_to_be64(outgoing ? flow->peer_id : flow->id),
		.sender = outgoing ? flow->key.local : flow->key.peer,
		.receiver = outgoing ? flow->key.peer : flow->key.local,
	};

	sdr_keys_derive(keys, secret, label);
}

static __always_inline void find_seal(const struct sdr_flow *flow, u32 lane, bool outgoing,
				      struct sdr_lane_keys *cache, const struct sdr_secret *secret,
				      enum sdr_space space, u64 number, struct sdr_seal *seal)
{
	const u64 epoch = number >> SDR_EPOCH_SHIFT;
	struct sdr_keys *keys;

	seal->cipher = NULL;
	seal->key_id = secret ? secret->id : 0;
	if (!secret) {
		seal->clear_id = cpu_to_be32((u32)(outgoing ? flow->peer_id : flow->id));
		return;
	}
	if (unlikely(!cache)) {
		derive(flow, lane, outgoing, secret, space, epoch, &seal->keys);
		return;
	}
	keys = &cache->keys[space - SDR_SPACE_TRANSMISSION][epoch % 2];
	spin_lock(&cache->lock);
	if (unlikely(keys->epoch != epoch || keys->fingerprint != secret->fingerprint))
		derive(flow, lane, outgoing, secret, space, epoch, keys);
	seal->keys = *keys;
	spin_unlock(&cache->lock);
}

void sdr_flow_outgoing_seal(struct sdr_lane *lane, const struct sdr_secret *secret,
			    enum sdr_space space, u64 number, struct sdr_seal *seal)
{
	find_seal(lane->flow, lane->index, true, &lane->outgoing, secret, space, number, seal);
}

void sdr_flow_incoming_seal(struct sdr_flow *flow, u32 lane, struct sdr_lane_keys *cache,
			    const struct sdr_secret *secret, enum sdr_space space, u64 number,
			    struct sdr_seal *seal)
{
	find_seal(flow, lane, false, cache, secret, space, number, seal);
}

u64 sdr_flow_seal_retry_ns(const struct sdr_flow *flow)
{
	const struct sdr_secret *secret;

	return sdr_host_secret(flow->host, flow->sealed, &secret) ? CIPHER_RETRY_NS :
								    SECRET_RETRY_NS;
}
