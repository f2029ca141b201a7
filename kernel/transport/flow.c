// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of a flow.
 *
 * It is opened for the first source that names its key, and established when pairing proves the
 * peer's id. If the peer turns out to have a newer id, the flow is retired: it serves the sources
 * it has, and the key gets a new flow. It closes a while after its last source has left; a retired
 * one at once, or a peer that kept changing its id could pile them up.
 */
#include "transport/flow.h"

/* Lets last words get through, and lets the next QP start at full rate. */
#define LINGER_NS (30 * NSEC_PER_SEC)
/* A flow that lingers may outlive its process. Beyond so many, one stays only for last words. */
#define MAX_LINGERING_FLOWS 1024
#define LAST_WORDS_ROUNDS 8

void sdr_host_init(struct sdr_host *host, const struct sdr_config *config,
		   u64 __percpu *counters, atomic64_t *held_bytes)
{
	u32 i;

	host->config = config;
	host->counters = counters;
	host->held_bytes = held_bytes;
	host->hash_seed = sdr_random();
	host->nr_flows = 0;
	atomic64_set(&host->flight_bytes, 0);
	spin_lock_init(&host->lock);
	for (i = 0; i < SDR_FLOW_BUCKETS; i++) {
		INIT_LIST_HEAD(&host->by_id[i]);
		INIT_LIST_HEAD(&host->by_key[i]);
	}
}

struct sdr_flow *sdr_flow_find(struct sdr_host *host, u64 id)
{
	struct sdr_flow *flow;

	list_for_each_entry_rcu(flow, &host->by_id[sdr_id_bucket(id)], by_id, true)
		if (flow->id == id)
			return flow;
	return NULL;
}

static struct list_head *key_bucket(struct sdr_host *host, const struct sdr_flow_key *key)
{
	return &host->by_key[sdr_crc32c(host->hash_seed, key, sizeof(*key)) % SDR_FLOW_BUCKETS];
}

static struct sdr_flow *flow_open(struct sdr_host *host, const struct sdr_flow_key *key)
{
	struct sdr_flow *flow = sdr_alloc_charged(sizeof(*flow));

	if (!flow)
		return NULL;
	memset(flow, 0, sizeof(*flow));
	flow->host = host;
	flow->key = *key;
	do
		flow->id = sdr_random();
	while (!flow->id || sdr_flow_find(host, flow->id));
	spin_lock_init(&flow->lock);
	INIT_LIST_HEAD(&flow->ready);
	INIT_LIST_HEAD(&flow->reporting);
	INIT_LIST_HEAD(&flow->notes);
	sdr_decoder_init(&flow->decoder, host->held_bytes);
	flow->timer_ns = SDR_NEVER;
	flow->ack_ns = SDR_NEVER;
	flow->pool_ns = SDR_NEVER;
	flow->limit = SDR_LIMIT_PAIRING;
	flow->out.outlook.flow = flow;

	flow->link = sdr_drv_link_open(host, flow, key);
	if (!flow->link) {
		sdr_free(flow);
		return NULL;
	}
	list_add_rcu(&flow->by_id, &host->by_id[sdr_id_bucket(flow->id)]);
	WRITE_ONCE(host->nr_flows, host->nr_flows + 1);
	list_add(&flow->by_key, key_bucket(host, key));
	return flow;
}

static struct sdr_flow *flow_get(struct sdr_host *host, const struct sdr_flow_key *key)
{
	struct sdr_flow *flow;

	lockdep_assert_held(&host->lock);
	list_for_each_entry(flow, key_bucket(host, key), by_key)
		if (!memcmp(&flow->key, key, sizeof(*key)))
			return flow;
	return flow_open(host, key);
}

static void close_if_unused(struct sdr_flow *flow, u64 now_ns)
{
	bool unused;

	lockdep_assert_held(&flow->host->lock);
	spin_lock(&flow->lock);
	unused = !flow->closed && !flow->nr_sources && now_ns >= flow->linger_ns;
	flow->closed |= unused;
	spin_unlock(&flow->lock);
	if (!unused)
		return;
	WRITE_ONCE(flow->host->nr_flows, flow->host->nr_flows - 1);
	list_del_rcu(&flow->by_id);
	list_del_init(&flow->by_key);
	sdr_drv_link_close(flow->link);
}

void sdr_flow_expire(struct sdr_flow *flow, u64 now_ns)
{
	struct sdr_host *host = flow->host;

	spin_lock(&host->lock);
	close_if_unused(flow, now_ns);
	spin_unlock(&host->lock);
}

void sdr_host_fini(struct sdr_host *host)
{
	struct sdr_flow *flow, *next;
	u32 i;

	spin_lock(&host->lock);
	for (i = 0; i < SDR_FLOW_BUCKETS; i++) {
		list_for_each_entry_safe(flow, next, &host->by_id[i], by_id)
			close_if_unused(flow, SDR_NEVER);
		WARN_ON_ONCE(!list_empty(&host->by_id[i]));
	}
	spin_unlock(&host->lock);
}

void sdr_flow_free(struct sdr_flow *flow)
{
	struct sdr_note *note, *next;

	list_for_each_entry_safe(note, next, &flow->notes, link)
		sdr_free(note);
	atomic64_add(-(s64)flow->counted_bytes, &flow->host->flight_bytes);
	sdr_coding_fini(&flow->coding);
	sdr_history_fini(&flow->books.history);
	sdr_arrivals_fini(&flow->arrivals);
	sdr_decoder_fini(&flow->decoder);
	sdr_free(flow);
}

const struct sdr_flow_key *sdr_flow_key(const struct sdr_flow *flow)
{
	return &flow->key;
}

u64 sdr_flow_rtt_ns(const struct sdr_flow *flow)
{
	return READ_ONCE(flow->paths.rtt.smooth_ns);
}

void sdr_flow_get_terms(struct sdr_flow *flow, struct sdr_terms *terms)
{
	terms->id = flow->id;
	terms->free_kib = sdr_flow_free_kib(flow);
	terms->max_packet = min_t(u32, sdr_drv_max_packet(flow->host, &flow->key), SDR_MAX_PACKET);
	spin_lock(&flow->lock);
	terms->peer_id = flow->peer_id;
	terms->retired = flow->retired;
	spin_unlock(&flow->lock);
}

void sdr_flow_send_hello(struct sdr_flow *flow, u8 *packet, u32 len, u32 turn)
{
	struct sdr_hdr hdr = { .type = SDR_PKT_HELLO, .body_len = len - SDR_HDR_BYTES };

	sdr_wire_seal(packet, &hdr);
	sdr_drv_send_control(flow->host, &flow->key, turn % READ_ONCE(flow->host->config->paths),
			     packet, len);
}

static void establish(struct sdr_flow *flow, const struct sdr_terms *peer, u64 rtt_ns)
{
	const u64 now_ns = sdr_now_ns(), first = sdr_first_number(flow->id);

	flow->peer_id = peer->id;
	flow->established_ns = now_ns;
	flow->limit = SDR_LIMIT_APPLICATION;
	flow->out.next_dsn = first;
	sdr_arrivals_init(&flow->arrivals, sdr_first_number(peer->id));
	sdr_books_init(&flow->books, first, (u64)peer->free_kib << 10);
	sdr_paths_init(&flow->paths, rtt_ns);
	sdr_mtu_init(&flow->mtu, sdr_drv_max_packet(flow->host, &flow->key), peer->max_packet);
	sdr_cc_init(&flow->cc, flow->host->config, flow->mtu.packet_bytes, rtt_ns, now_ns);
	sdr_coding_init(&flow->coding, first, now_ns);
}

enum sdr_agreement sdr_flow_agree(struct sdr_flow *flow, const struct sdr_terms *peer, u64 rtt_ns)
{
	enum sdr_agreement agreement = SDR_AGREED;

	spin_lock(&flow->lock);
	/* An answer to a hello from before the flow was bound may name the older of the two ids. */
	if (flow->peer_id && flow->peer_id != peer->id)
		agreement = sdr_now_ns() - flow->established_ns >= rtt_ns ? SDR_FLOW_IS_STALE :
									    SDR_PEER_IS_STALE;
	else if (peer->peer_id && peer->peer_id != flow->id)
		agreement = SDR_PEER_IS_STALE;
	else if (!flow->peer_id)
		establish(flow, peer, rtt_ns);
	else
		flow->books.backoff = 0;
	flow->retired |= agreement == SDR_FLOW_IS_STALE;
	spin_unlock(&flow->lock);

	if (agreement == SDR_FLOW_IS_STALE) {
		spin_lock(&flow->host->lock);
		list_del_init(&flow->by_key);
		spin_unlock(&flow->host->lock);
	}
	return agreement;
}

int sdr_source_attach(struct sdr_source *source, struct sdr_host *host,
		      const struct sdr_flow_key *key)
{
	struct sdr_flow *flow;

	spin_lock(&host->lock);
	flow = flow_get(host, key);
	if (flow) {
		spin_lock(&flow->lock);
		flow->nr_sources++;
		spin_unlock(&flow->lock);
	}
	spin_unlock(&host->lock);
	if (!flow)
		return -ENOMEM;
	if (source->flow)
		sdr_source_detach(source, NULL);
	source->flow = flow;
	return 0;
}

static u64 linger_ns(const struct sdr_flow *flow)
{
	if (!flow->peer_id || flow->retired)
		return 0;
	if (READ_ONCE(flow->host->nr_flows) <= MAX_LINGERING_FLOWS)
		return LINGER_NS;
	return LAST_WORDS_ROUNDS * (flow->paths.rtt.smooth_ns + sdr_flow_ack_delay_ns(flow));
}

void sdr_source_detach(struct sdr_source *source, const u8 *last_words)
{
	struct sdr_note *note = last_words ? sdr_alloc(sizeof(*note)) : NULL;
	struct sdr_flow *flow = source->flow;
	const u64 now_ns = sdr_now_ns();

	spin_lock(&flow->lock);
	list_del_init(&source->ready);
	list_del_init(&source->reporting);
	if (source->armed)
		sdr_tree_remove(&flow->timers, &source->node);
	source->armed = false;
	source->flow = NULL;
	if (note) {
		memcpy(note->unit, last_words, sizeof(note->unit));
		list_add_tail(&note->link, &flow->notes);
		flow->ack_ns = now_ns;
	}
	flow->linger_ns = now_ns + linger_ns(flow);
	if (!--flow->nr_sources || note)
		sdr_drv_link_defer(flow->link);
	spin_unlock(&flow->lock);
}
