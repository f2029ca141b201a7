/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A flow: the reliable packet stream between two addresses. Private to the transport.
 *
 * It has only what its lanes must share: the peer, the congestion state and the budgets. A lane
 * takes the flow's lock once for a batch and twice for an ACK, and never for a packet.
 */
#ifndef SDR_FLOW_H
#define SDR_FLOW_H

#include "transport/flow/congestion.h"
#include "transport/flow/notice.h"
#include "transport/flow/spread.h"

/* What the flow holds for its peer. See budget.c. */
struct sdr_usage {
	struct sdr_budget budget;
	atomic64_t held_bytes;
	atomic64_t pool_bytes;		/* In its decoders. */
	atomic64_t slice_bytes;
	atomic64_t gaps;
};

struct sdr_flow {
	struct sdr_host *host;
	struct sdr_flow_key key;
	u64 id;
	bool sealed;
	struct list_head by_id;		/* These two are under the host's lock. */
	struct list_head by_address;

	/* Written under the lock, and read without it. */
	u64 peer_id;			/* Set once; 0 until the flow is established. */
	struct sdr_lane *lanes[SDR_MAX_LANES];
	u32 nr_lanes;			/* That exist, open or not. */
	u32 nr_sources;
	bool retired;			/* New sources get another flow. */
	bool dead;			/* See sdr_flow_kill(). It sends no more. */
	bool closed;

	struct sdr_usage usage ____cacheline_aligned_in_smp;
	atomic64_t refs;		/* One for each lane. */

	spinlock_t lock ____cacheline_aligned_in_smp;	/* All below. */
	struct sdr_congestion congestion;
	struct sdr_spread spread;
	struct sdr_notices notices;
	struct sdr_known_peer known;
	struct list_head members;	/* The sources, until they know that it is dead. */
	u64 established_ns;
	u64 linger_ns;			/* When a flow without sources closes. */
	u32 next_mark;
};

#define sdr_flow_limit(flow, name) READ_ONCE((flow)->congestion.limits.name)

/* Buckets are in the order of their ids, so that a walk in that order reads one at a time. */
static inline u32 sdr_id_bucket(u64 id)
{
	return id / (U64_MAX / SDR_FLOW_BUCKETS + 1);
}

static inline bool sdr_flow_is_up(const struct sdr_flow *flow)
{
	/* Pairs with the release in establish(). */
	return smp_load_acquire(&flow->peer_id) && !READ_ONCE(flow->dead);
}

static inline u32 sdr_flow_nr_lanes(const struct sdr_flow *flow)
{
	/* Pairs with the release in sdr_flow_add_lanes(). */
	return smp_load_acquire(&flow->nr_lanes);
}

/* Whether it has more than one open lane. Each is then run by deferred work alone. */
static inline bool sdr_flow_is_spread(const struct sdr_flow *flow)
{
	return READ_ONCE(flow->spread.nr_open) > 1;
}

static inline bool sdr_flow_joins(const struct sdr_flow *flow, const struct sdr_origin *ends)
{
	return !memcmp(&ends->peer, &flow->key.peer, sizeof(ends->peer)) &&
	       !memcmp(&ends->local, &flow->key.local, sizeof(ends->local));
}

/* table.c */
struct sdr_flow *sdr_flow_find(struct sdr_host *host, u32 short_id);
/* Of host->by_address. */
struct list_head *sdr_address_bucket(struct sdr_host *host, const struct sdr_addr *local,
				     const struct sdr_addr *peer);
/* The current flow for @key, or a new one, with one more source counted; or NULL. */
struct sdr_flow *sdr_flow_get(struct sdr_host *host, const struct sdr_flow_key *key);
/* Closes the flow if it has lingered without sources for long enough. */
void sdr_flow_expire(struct sdr_flow *flow, u64 now_ns);

/* flow.c */
/* Counts one source fewer. Under the flow's lock. */
void sdr_flow_put(struct sdr_flow *flow);
u64 sdr_flow_chores_ns(struct sdr_flow *flow);
/* It can deliver no more, and its sources are told so. */
void sdr_flow_kill(struct sdr_flow *flow);

/* When the first lane must next repeat notices, tell the sources of a death, or end the flow. */
static inline u64 sdr_flow_deadline_ns(struct sdr_flow *flow)
{
	if (READ_ONCE(flow->nr_sources) && !READ_ONCE(flow->notices.count) &&
	    !READ_ONCE(flow->dead))
		return SDR_NEVER;
	return sdr_flow_chores_ns(flow);
}

/* restart.c */
/* Answers a packet that names no established flow. */
void sdr_restart_answer(struct sdr_host *host, const struct sdr_origin *from,
			const struct sdr_hdr *provoking, union sdr_wire_header_tag tag);
enum sdr_drop sdr_restart_receive(struct sdr_host *host, const struct sdr_origin *from,
				  const struct sdr_wire_hdr *restart);

/* budget.c */
/* Starts (@sign 1) or stops (-1) counting a source and its reservations. */
void sdr_budgets_count_source(const struct sdr_source *source, int sign);
u32 sdr_flow_free_kib(const struct sdr_flow *flow);
/* For the decoders' groups, and as much again for slices. */
u64 sdr_flow_pool_limit_bytes(const struct sdr_flow *flow);
/* Flows share the count of bytes in flight, so each changes it only in large steps. */
#define SDR_FLIGHT_STEP_BYTES (256 * 1024)
/* Sets the congestion state's allowed_bytes. Under the flow's lock. */
void sdr_flow_count_flight(struct sdr_flow *flow);

/* peers.c. The first two are under the host's lock. */
void sdr_peers_remember(const struct sdr_flow *flow);
void sdr_peers_recall(struct sdr_flow *flow);
/* Forgets what does not fit the round trip that pairing has measured. */
void sdr_peers_confirm(struct sdr_known_peer *known, u64 rtt_ns, u64 now_ns);

#endif
