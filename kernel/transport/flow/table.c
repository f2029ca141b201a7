// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A host's table of flows: finding, opening and closing them. */
#include "transport/flow/lane.h"

void sdr_host_init(struct sdr_host *host, const struct sdr_config *config,
		   const struct sdr_upper_ops *upper, u64 __percpu *counters,
		   struct sdr_totals *totals)
{
	static const struct sdr_keyring empty;
	u32 i;

	host->config = config;
	host->keyring = &empty;
	host->upper = upper;
	host->counters = counters;
	host->totals = totals;
	host->hash_seed = sdr_random();
	host->nr_flows = 0;
	host->probe_turn_ns = 0;
	memset(host->restart_ns, 0, sizeof(host->restart_ns));
	memset(host->peers, 0, sizeof(host->peers));
	atomic64_set(&host->flight_bytes, 0);
	spin_lock_init(&host->lock);
	memset(&host->loose, 0, sizeof(host->loose));
	spin_lock_init(&host->loose.lock);
	sdr_senders_init(&host->loose.senders);
	for (i = 0; i < SDR_FLOW_BUCKETS; i++) {
		INIT_LIST_HEAD(&host->by_id[i]);
		INIT_LIST_HEAD(&host->by_address[i]);
	}
}

void sdr_host_set_keyring(struct sdr_host *host, const struct sdr_keyring *keyring)
{
	/* Pairs with the acquire in sdr_host_keyring(). */
	smp_store_release(&host->keyring, keyring);
}

struct sdr_flow *sdr_flow_find(struct sdr_host *host, u32 short_id)
{
	struct sdr_flow *flow;

	list_for_each_entry_rcu(flow, &host->by_id[sdr_id_bucket((u64)short_id << 32)], by_id, true)
		if (sdr_short_id(flow->id) == short_id)
			return flow;
	return NULL;
}

struct list_head *sdr_address_bucket(struct sdr_host *host, const struct sdr_addr *local,
				     const struct sdr_addr *peer)
{
	const u32 hash = sdr_crc32c(host->hash_seed, local, sizeof(*local));

	return &host->by_address[sdr_crc32c(hash, peer, sizeof(*peer)) % SDR_FLOW_BUCKETS];
}

static struct sdr_flow *flow_open(struct sdr_host *host, const struct sdr_flow_key *key)
{
	struct sdr_flow *flow = sdr_alloc_charged(sizeof(*flow));
	bool has_lane;

	if (!flow)
		return NULL;
	memset(flow, 0, sizeof(*flow));
	flow->host = host;
	flow->key = *key;
	do
		flow->id = sdr_random();
	while (!flow->id || sdr_flow_find(host, sdr_short_id(flow->id)));
	flow->sealed = READ_ONCE(host->config->encryption);

	spin_lock_init(&flow->lock);
	INIT_LIST_HEAD(&flow->members);
	flow->spread.nr_open = 1;
	sdr_peers_recall(flow);

	spin_lock(&flow->lock);
	has_lane = sdr_flow_add_lanes(flow, 1);
	spin_unlock(&flow->lock);
	if (!has_lane) {
		sdr_free(flow);
		return NULL;
	}
	list_add_rcu(&flow->by_id, &host->by_id[sdr_id_bucket(flow->id)]);
	WRITE_ONCE(host->nr_flows, host->nr_flows + 1);
	list_add(&flow->by_address, sdr_address_bucket(host, &key->local, &key->peer));
	return flow;
}

static struct sdr_flow *find_or_open(struct sdr_host *host, const struct sdr_flow_key *key)
{
	struct sdr_flow *flow;

	lockdep_assert_held(&host->lock);
	list_for_each_entry(flow, sdr_address_bucket(host, &key->local, &key->peer), by_address)
		if (!READ_ONCE(flow->retired) && !memcmp(&flow->key, key, sizeof(*key)) &&
		    flow->sealed == READ_ONCE(host->config->encryption))
			return flow;
	return flow_open(host, key);
}

struct sdr_flow *sdr_flow_get(struct sdr_host *host, const struct sdr_flow_key *key)
{
	struct sdr_flow *flow;

	spin_lock(&host->lock);
	flow = find_or_open(host, key);
	if (flow) {
		spin_lock(&flow->lock);
		WRITE_ONCE(flow->nr_sources, flow->nr_sources + 1);
		spin_unlock(&flow->lock);
	}
	spin_unlock(&host->lock);
	return flow;
}

static bool close_if_unused(struct sdr_flow *flow, u64 now_ns)
{
	bool unused;
	u32 i;

	lockdep_assert_held(&flow->host->lock);
	spin_lock(&flow->lock);
	unused = !flow->closed && !flow->nr_sources && now_ns >= flow->linger_ns;
	if (unused) {
		WRITE_ONCE(flow->closed, true);
		sdr_peers_remember(flow);
	}
	spin_unlock(&flow->lock);
	if (!unused)
		return false;

	WRITE_ONCE(flow->host->nr_flows, flow->host->nr_flows - 1);
	list_del_rcu(&flow->by_id);
	list_del(&flow->by_address);
	for (i = 0; i < flow->nr_lanes; i++)
		sdr_drv_link_close(flow->lanes[i]->link);
	return true;
}

void sdr_flow_expire(struct sdr_flow *flow, u64 now_ns)
{
	struct sdr_host *host = flow->host;

	spin_lock(&host->lock);
	close_if_unused(flow, now_ns);
	spin_unlock(&host->lock);
}

bool sdr_host_fini(struct sdr_host *host)
{
	struct sdr_flow *flow;
	bool more = true;
	u32 i;

	spin_lock(&host->lock);
	for (i = 0; i < SDR_FLOW_BUCKETS; i++) {
		while (more && !list_empty(&host->by_id[i])) {
			flow = list_first_entry(&host->by_id[i], struct sdr_flow, by_id);
			if (WARN_ON_ONCE(!close_if_unused(flow, SDR_NEVER)))
				break;
			more = sdr_quantum_step(10000);
		}
	}
	spin_unlock(&host->lock);
	memzero_explicit(host->loose.cache, sizeof(host->loose.cache));
	return more && sdr_senders_fini(&host->loose.senders);
}

static void hurry_reports(struct sdr_lane *lane)
{
	spin_lock(&lane->sender.lock);
	if (!list_empty(&lane->sender.reporting)) {
		lane->sender.report_ns = 0;
		sdr_lane_wake(lane);
	}
	spin_unlock(&lane->sender.lock);
}

void sdr_host_hurry_reports(struct sdr_host *host, const struct sdr_origin *route)
{
	struct list_head *bucket = sdr_address_bucket(host, &route->local, &route->peer);
	struct sdr_flow *flow;
	u32 i;

	spin_lock(&host->lock);
	list_for_each_entry(flow, bucket, by_address)
		for (i = 0; i < sdr_flow_nr_lanes(flow) && sdr_flow_joins(flow, route); i++)
			hurry_reports(flow->lanes[i]);
	spin_unlock(&host->lock);
}
