// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Remembered peers. What a flow has learnt outlives it, so that the next one starts sooner and
 * knows the path's loss from its first packet. The ideas are those of RFC 9959.
 *
 * The table belongs to one device, and so to one network namespace. It is under the host's lock.
 */
#include "transport/flow/flow.h"

/* Routes and loads change, and the cost of forgetting is a round trip or two. */
#define MEMORY_NS (30 * 60 * NSEC_PER_SEC)

/* The key's entry, or else the oldest. */
static struct sdr_known_peer *entry_for(struct sdr_host *host, const struct sdr_flow_key *key)
{
	struct sdr_known_peer *entry, *oldest = host->peers;

	lockdep_assert_held(&host->lock);
	for (entry = host->peers; entry < host->peers + SDR_REMEMBERED_PEERS; entry++) {
		if (!memcmp(&entry->key, key, sizeof(*key)))
			return entry;
		if (entry->expiry_ns < oldest->expiry_ns)
			oldest = entry;
	}
	return oldest;
}

void sdr_peers_remember(const struct sdr_flow *flow)
{
	const struct sdr_congestion *cong = &flow->congestion;
	struct sdr_known_peer *entry;

	/* A flow that has neither met a limit nor gone past the old one has learnt nothing new. */
	if (!cong->est.base_len ||
	    (sdr_cc_is_starting(&cong->cc) && sdr_cc_rate(&cong->cc) <= flow->known.rate))
		return;
	entry = entry_for(flow->host, &flow->key);
	*entry = (struct sdr_known_peer){
		.key = flow->key,
		.expiry_ns = cong->newest_sent_ns + MEMORY_NS,
		.rate = sdr_cc_rate(&cong->cc),
		.base_ns = cong->est.base.ns,
		.usual = cong->est.losses.usual,
	};
	sdr_estimate_save(&cong->loss, &entry->loss);
}

void sdr_peers_recall(struct sdr_flow *flow)
{
	const struct sdr_known_peer *entry = entry_for(flow->host, &flow->key);

	if (!memcmp(&entry->key, &flow->key, sizeof(flow->key)))
		flow->known = *entry;
}

void sdr_peers_confirm(struct sdr_known_peer *known, u64 rtt_ns, u64 now_ns)
{
	/* Another round trip means another route, or a queue that was not there. */
	if (now_ns >= known->expiry_ns || rtt_ns > 2 * known->base_ns ||
	    rtt_ns < known->base_ns / 2)
		memset(known, 0, sizeof(*known));
}
