// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of a flow.
 *
 * It is opened for the first source that names its key, and established when pairing proves the
 * peer's id. If the peer turns out to have a newer id, the flow is retired: it serves the sources
 * it has, and the key gets a new flow. It closes a while after its last source has left; a retired
 * one sooner, or a peer that kept changing its id could pile them up.
 */
#include "transport/flow/lane.h"

/* Lets last words get through, and lets the next QP start at full rate. */
#define LINGER_NS (30 * NSEC_PER_SEC)
/* A flow that lingers may outlive its process. Beyond so many, one stays only for last words. */
#define MAX_LINGERING_FLOWS 1024
#define LAST_WORDS_ROUNDS 8
#define PROBE_GAP_NS NSEC_PER_MSEC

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
	return sdr_flow_limit(flow, impassable);
}

u64 sdr_flow_rtt_ns(const struct sdr_flow *flow)
{
	return sdr_flow_limit(flow, srtt_ns);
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
	/* A NAT or a firewall may pass path 0 alone. */
	const u32 path = turn % 2 ? turn / 2 + 1 : 0;
	struct sdr_host *host = flow->host;

	if (sdr_loose_seal(host, &flow->key.local, &flow->key.peer, packet, &hdr))
		sdr_count(host, SDR_CNT_XMIT_DISCARDS, 1);
	else
		sdr_drv_send_control(host, flow->lanes[0]->link, &flow->key,
				     path % READ_ONCE(host->config->paths), packet, len);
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
	const u64 now_ns = sdr_now_ns();

	flow->established_ns = now_ns;
	flow->notices.next_id = sdr_first_number(flow->id);
	sdr_peers_confirm(&flow->known, rtt_ns, now_ns);
	sdr_congestion_init(flow, peer, rtt_ns, take_probe_turn(flow->host, now_ns), now_ns);
	sdr_lane_establish(flow->lanes[0], peer->id, now_ns);
	/* Pairs with the acquire in sdr_flow_is_up(). */
	smp_store_release(&flow->peer_id, peer->id);
}

/* The peer has been heard, so no lane need rest. */
static void rouse(struct sdr_lane *lane)
{
	spin_lock(&lane->sender.lock);
	lane->sender.recovery.backoff = 0;
	sdr_lane_want_run(lane);
	spin_unlock(&lane->sender.lock);
}

enum sdr_agreement sdr_flow_agree(struct sdr_flow *flow, const struct sdr_terms *peer, u64 age_ns)
{
	const u64 rtt_ns = clamp_t(u64, age_ns, NSEC_PER_USEC, SDR_MAX_RTT_NS);
	enum sdr_agreement agreement = SDR_AGREED;
	u32 i;

	spin_lock(&flow->lock);
	/* An answer to a hello from before the flow was bound may name the older of the two ids. */
	if (flow->peer_id && flow->peer_id != peer->id)
		agreement = sdr_now_ns() - flow->established_ns >= age_ns ? SDR_FLOW_IS_STALE :
									    SDR_PEER_IS_STALE;
	else if (peer->peer_id && peer->peer_id != flow->id)
		agreement = SDR_PEER_IS_STALE;
	else if (!flow->peer_id)
		establish(flow, peer, rtt_ns);
	if (agreement == SDR_FLOW_IS_STALE)
		WRITE_ONCE(flow->retired, true);
	spin_unlock(&flow->lock);

	for (i = 0; agreement == SDR_AGREED && i < sdr_flow_nr_lanes(flow); i++)
		rouse(flow->lanes[i]);
	return agreement;
}

static u64 linger_ns(const struct sdr_flow *flow)
{
	if (!sdr_flow_is_up(flow) || (flow->retired && !flow->notices.count))
		return 0;
	if (!flow->retired && READ_ONCE(flow->host->nr_flows) <= MAX_LINGERING_FLOWS)
		return LINGER_NS;
	return LAST_WORDS_ROUNDS *
	       (sdr_flow_limit(flow, srtt_ns) + sdr_flow_limit(flow, ack_delay_ns));
}

void sdr_flow_put(struct sdr_flow *flow)
{
	lockdep_assert_held(&flow->lock);
	flow->linger_ns = sdr_now_ns() + linger_ns(flow);
	WRITE_ONCE(flow->nr_sources, flow->nr_sources - 1);
	if (!flow->nr_sources)
		sdr_lane_wake(flow->lanes[0]);
}

void sdr_flow_kill(struct sdr_flow *flow)
{
	spin_lock(&flow->lock);
	WRITE_ONCE(flow->retired, true);
	WRITE_ONCE(flow->dead, true);
	flow->linger_ns = 0;
	sdr_lane_wake(flow->lanes[0]);
	spin_unlock(&flow->lock);
}

u64 sdr_flow_chores_ns(struct sdr_flow *flow)
{
	u64 due_ns;

	spin_lock(&flow->lock);
	due_ns = flow->nr_sources ? SDR_NEVER : flow->linger_ns;
	if (flow->dead && !list_empty(&flow->members))
		due_ns = 0;
	else if (!flow->dead && flow->notices.count)
		due_ns = min(due_ns, sdr_notices_deadline_ns(flow));
	spin_unlock(&flow->lock);
	return due_ns;
}
