// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of a flow.
 *
 * It is opened for the first source that names its key, and established when pairing proves the
 * peer's id. If the peer turns out to have a newer id, the flow is retired: it serves the sources
 * it has, and the key gets a new flow. It closes a while after its last source has left; a retired
 * one sooner, or a peer that kept changing its id could pile them up.
 */
#include "transport/flow.h"

/* Lets last words get through, and lets the next QP start at full rate. */
#define LINGER_NS (30 * NSEC_PER_SEC)
/* A flow that lingers may outlive its process. Beyond so many, one stays only for last words. */
#define MAX_LINGERING_FLOWS 1024
#define LAST_WORDS_ROUNDS 8
#define PROBE_GAP_NS NSEC_PER_MSEC

void sdr_host_init(struct sdr_host *host, const struct sdr_config *config,
		   u64 __percpu *counters, struct sdr_totals *totals)
{
	u32 i;

	host->config = config;
	host->counters = counters;
	host->totals = totals;
	host->hash_seed = sdr_random();
	host->nr_flows = 0;
	host->probe_turn_ns = 0;
	memset(host->restart_ns, 0, sizeof(host->restart_ns));
	memset(host->peers, 0, sizeof(host->peers));
	atomic64_set(&host->flight_bytes, 0);
	spin_lock_init(&host->lock);
	for (i = 0; i < SDR_FLOW_BUCKETS; i++) {
		INIT_LIST_HEAD(&host->by_id[i]);
		INIT_LIST_HEAD(&host->by_address[i]);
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

struct list_head *sdr_address_bucket(struct sdr_host *host, const struct sdr_addr *local,
				     const struct sdr_addr *peer)
{
	const u32 hash = sdr_crc32c(host->hash_seed, local, sizeof(*local));

	return &host->by_address[sdr_crc32c(hash, peer, sizeof(*peer)) % SDR_FLOW_BUCKETS];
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
	INIT_LIST_HEAD(&flow->members);
	sdr_decoder_init(&flow->decoder, &host->totals->held_bytes);
	flow->timer_ns = SDR_NEVER;
	flow->ack_ns = SDR_NEVER;
	flow->pool_ns = SDR_NEVER;
	flow->limit = SDR_LIMIT_PAIRING;
	flow->out.outlook.flow = flow;
	sdr_peers_recall(flow);

	flow->link = sdr_drv_link_open(host, flow, key);
	if (!flow->link) {
		sdr_free(flow);
		return NULL;
	}
	list_add_rcu(&flow->by_id, &host->by_id[sdr_id_bucket(flow->id)]);
	WRITE_ONCE(host->nr_flows, host->nr_flows + 1);
	list_add(&flow->by_address, sdr_address_bucket(host, &key->local, &key->peer));
	return flow;
}

static struct sdr_flow *flow_get(struct sdr_host *host, const struct sdr_flow_key *key)
{
	struct sdr_flow *flow;

	lockdep_assert_held(&host->lock);
	list_for_each_entry(flow, sdr_address_bucket(host, &key->local, &key->peer), by_address)
		if (!READ_ONCE(flow->retired) && !memcmp(&flow->key, key, sizeof(*key)))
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
	if (unused)
		sdr_peers_remember(flow);
	spin_unlock(&flow->lock);
	if (!unused)
		return;
	WRITE_ONCE(flow->host->nr_flows, flow->host->nr_flows - 1);
	list_del_rcu(&flow->by_id);
	list_del(&flow->by_address);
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

void sdr_host_hurry_reports(struct sdr_host *host, const struct sdr_origin *route)
{
	struct list_head *bucket = sdr_address_bucket(host, &route->local, &route->peer);
	struct sdr_flow *flow;

	spin_lock(&host->lock);
	list_for_each_entry(flow, bucket, by_address) {
		if (!sdr_flow_joins(flow, route))
			continue;
		spin_lock(&flow->lock);
		if (!list_empty(&flow->reporting)) {
			flow->ack_ns = 0;
			sdr_drv_link_defer(flow->link);
		}
		spin_unlock(&flow->lock);
	}
	spin_unlock(&host->lock);
}

void sdr_flow_free(struct sdr_flow *flow)
{
	sdr_notices_fini(&flow->notices);
	sdr_slices_fini(flow);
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

bool sdr_flow_is_dead(const struct sdr_flow *flow)
{
	return READ_ONCE(flow->dead);
}

bool sdr_flow_is_impassable(const struct sdr_flow *flow)
{
	return READ_ONCE(flow->mtu.impassable);
}

u64 sdr_flow_rtt_ns(const struct sdr_flow *flow)
{
	return READ_ONCE(flow->est.srtt_ns);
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

void sdr_flow_send_control(struct sdr_flow *flow, u8 type, u16 entropy, u8 *packet, u32 len)
{
	struct sdr_hdr hdr = {
		.type = type,
		.flow_id = type == SDR_PKT_HELLO ? 0 : flow->peer_id,
		.body_len = len - SDR_HDR_BYTES,
	};

	sdr_wire_seal(packet, &hdr);
	sdr_drv_send_control(flow->host, &flow->key, entropy, packet, len);
}

void sdr_flow_answer(struct sdr_flow *flow, u8 type, u8 *packet, u32 len)
{
	u16 entropy;

	spin_lock(&flow->lock);
	entropy = sdr_paths_control_entropy(&flow->paths);
	spin_unlock(&flow->lock);
	sdr_flow_send_control(flow, type, entropy, packet, len);
}

void sdr_flow_send_hello(struct sdr_flow *flow, u8 *packet, u32 len, u32 turn)
{
	sdr_flow_send_control(flow, SDR_PKT_HELLO, turn % READ_ONCE(flow->host->config->paths),
			      packet, len);
}

/* A host that opens many flows at once would fill its own link with their size probes. */
static u64 take_probe_turn(struct sdr_host *host, u64 now_ns)
{
	const u64 turn_ns = max(READ_ONCE(host->probe_turn_ns), now_ns);

	WRITE_ONCE(host->probe_turn_ns, turn_ns + PROBE_GAP_NS);
	return turn_ns;
}

static void establish(struct sdr_flow *flow, const struct sdr_terms *peer, u64 rtt_ns)
{
	const u64 now_ns = sdr_now_ns(), first = sdr_first_number(flow->id);

	WRITE_ONCE(flow->peer_id, peer->id);
	flow->established_ns = now_ns;
	flow->pace_ns = now_ns;
	flow->limit = SDR_LIMIT_APPLICATION;
	flow->out.next_dsn = first;
	flow->notices.next_id = first;
	sdr_arrivals_init(&flow->arrivals, sdr_first_number(peer->id));
	sdr_books_init(&flow->books, first, (u64)peer->free_kib << 10);
	flow->books.train_ns = now_ns;
	sdr_paths_init(&flow->paths, now_ns);
	sdr_estimator_init(&flow->est, rtt_ns, now_ns);
	flow->books.peer_max_packet = peer->max_packet;
	sdr_mtu_init(&flow->mtu,
		     min_t(u32, sdr_drv_max_packet(flow->host, &flow->key), peer->max_packet));
	flow->mtu.idle_probe_ns = take_probe_turn(flow->host, now_ns);
	sdr_coding_init(&flow->coding, first, now_ns);

	sdr_peers_confirm(&flow->known, rtt_ns, now_ns);
	flow->est.known_rate = flow->known.rate;
	flow->est.losses.usual = flow->known.usual;
	sdr_estimate_restore(&flow->coding.estimate, &flow->known.loss, now_ns);
	sdr_cc_init(&flow->cc, flow->host->config, &flow->est, sdr_mtu_expected_bytes(&flow->mtu));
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
	if (agreement == SDR_FLOW_IS_STALE)
		WRITE_ONCE(flow->retired, true);
	spin_unlock(&flow->lock);
	return agreement;
}

static u64 linger_ns(const struct sdr_flow *flow)
{
	if (!sdr_flow_is_up(flow) || (flow->retired && !flow->notices.pending.first))
		return 0;
	if (!flow->retired && READ_ONCE(flow->host->nr_flows) <= MAX_LINGERING_FLOWS)
		return LINGER_NS;
	return LAST_WORDS_ROUNDS * (flow->est.srtt_ns + sdr_flow_ack_delay_ns(flow));
}

static void leave_flow(struct sdr_source *source)
{
	struct sdr_flow *flow = source->flow;

	sdr_budgets_count_source(source, -1);
	spin_lock(&flow->lock);
	list_del_init(&source->member);
	list_del_init(&source->ready);
	list_del_init(&source->reporting);
	if (source->armed)
		sdr_tree_remove(&flow->timers, &source->node);
	source->armed = false;
	source->flow = NULL;
	flow->linger_ns = sdr_now_ns() + linger_ns(flow);
	if (!--flow->nr_sources)
		sdr_drv_link_defer(flow->link);
	spin_unlock(&flow->lock);
}

/* The flow already counts the source. */
static void enter_flow(struct sdr_source *source, struct sdr_flow *flow)
{
	spin_lock(&flow->lock);
	source->flow = flow;
	source->mark = flow->next_mark++ % SDR_MARKS;
	source->end_dsn = flow->peer_id ? flow->books.peer_next_dsn : sdr_first_number(flow->id);
	list_add_tail(&source->member, &flow->members);
	spin_unlock(&flow->lock);
	sdr_budgets_count_source(source, 1);
}

int sdr_source_attach(struct sdr_source *source, struct sdr_host *host,
		      const struct sdr_flow_key *key)
{
	/* Now, since a source cannot fail to end. */
	struct sdr_notice *notice = source->notice ?: sdr_alloc_charged(sizeof(*notice));
	struct sdr_flow *flow;

	if (!notice)
		return -ENOMEM;
	spin_lock(&host->lock);
	flow = flow_get(host, key);
	if (flow) {
		spin_lock(&flow->lock);
		flow->nr_sources++;
		spin_unlock(&flow->lock);
	}
	spin_unlock(&host->lock);
	if (!flow) {
		if (!source->notice)
			sdr_free(notice);
		return -ENOMEM;
	}
	source->notice = notice;
	if (source->flow)
		leave_flow(source);
	enter_flow(source, flow);
	return 0;
}

void sdr_source_detach(struct sdr_source *source)
{
	leave_flow(source);
	sdr_free(source->notice);
	source->notice = NULL;
	source->reserved_bytes = 0;
}
