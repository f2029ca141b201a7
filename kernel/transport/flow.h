/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A flow: the reliable packet stream between two addresses. Private to the transport.
 *
 * Its lock covers the books of both directions. Sending has one runner at a time, which builds,
 * checksums and codes its batch with the lock dropped; receivers, on any CPU, take the lock only to
 * claim a packet's numbers.
 */
#ifndef SDR_FLOW_H
#define SDR_FLOW_H

#include "ec/decoder.h"
#include "transport/arrivals.h"
#include "transport/batch.h"
#include "transport/coding.h"
#include "transport/info.h"
#include "transport/loss.h"
#include "transport/mtu.h"
#include "transport/notice.h"
#include "transport/path.h"
#include "transport/slice.h"

struct sdr_flow {
	struct sdr_host *host;
	struct sdr_link *link;
	struct sdr_flow_key key;
	u64 id;
	struct list_head by_id;
	struct list_head by_address;
	struct sdr_budget budget;
	atomic64_t held_bytes;
	struct sdr_decoder decoder;

	spinlock_t lock;		/* All below, but for what is the runner's own. */
	u64 peer_id;			/* Set once; 0 until the flow is established. */
	u64 established_ns;
	bool retired;			/* New sources get another flow. */
	bool dead;			/* The peer has lost it, so it sends no more. */
	bool closed;
	bool running;
	u64 timer_ns;			/* What the driver's timer is set to. */

	u32 nr_sources;
	u32 next_mark;
	u64 linger_ns;			/* When a flow without sources closes. */
	struct list_head members;	/* The sources, until they know that it is dead. */
	struct list_head ready;
	struct list_head reporting;
	struct sdr_tree timers;
	struct sdr_notices notices;

	struct sdr_arrivals arrivals;
	struct sdr_slices slices;
	u64 ack_ns;			/* When the next ACK and the reports are due. */
	u64 last_ack_ns;
	u64 pool_ns;			/* When the decoder's groups next age. */

	struct sdr_books books;
	struct sdr_paths paths;
	struct sdr_mtu mtu;
	struct sdr_known_peer known;
	struct sdr_estimator est;
	struct sdr_cc cc;
	struct sdr_coding_state coding;

	/* The runner's own. */
	u64 pushed_back_ns;		/* Since when the host's own queue is full; or 0. */
	u64 pace_ns;			/* When the next batch may leave. */
	u64 retry_ns;			/* After memory ran out. */
	u64 last_step_ns;
	u64 counted_bytes;		/* Its part of the host's flight_bytes. */
	u64 allowed_bytes;		/* What the host's budget lets it have in flight. */
	u64 unasked_bytes;		/* Sent since a packet last asked for an ACK. */
	enum sdr_limit limit;
	struct sdr_fill out;
};

/* Buckets are in the order of their ids, so that a walk in that order reads one at a time. */
static inline u32 sdr_id_bucket(u64 id)
{
	return id / (U64_MAX / SDR_FLOW_BUCKETS + 1);
}

/* Both ends start their numbers from the sender's id, far enough up to expand in either way. */
static inline u64 sdr_first_number(u64 id)
{
	return BIT_ULL(33) + (u32)id;
}

/* The longest that an ACK is held back. The peer reckons much the same round trip. */
static inline u64 sdr_flow_ack_delay_ns(const struct sdr_flow *flow)
{
	const u64 delay_ns = flow->est.srtt_ns / 16;

	if (delay_ns < 250 * NSEC_PER_USEC)
		return 250 * NSEC_PER_USEC;
	return delay_ns < 2 * NSEC_PER_MSEC ? delay_ns : 2 * NSEC_PER_MSEC;
}

/* How long the decoder keeps a group that nothing arrives for. */
static inline u64 sdr_flow_pool_life_ns(const struct sdr_flow *flow)
{
	return flow->est.srtt_ns + 100 * NSEC_PER_MSEC;
}

static inline bool sdr_flow_is_up(const struct sdr_flow *flow)
{
	return flow->peer_id && !flow->dead;
}

static inline bool sdr_flow_joins(const struct sdr_flow *flow, const struct sdr_origin *ends)
{
	return !memcmp(&ends->peer, &flow->key.peer, sizeof(ends->peer)) &&
	       !memcmp(&ends->local, &flow->key.local, sizeof(ends->local));
}

/* flow.c */
struct sdr_flow *sdr_flow_find(struct sdr_host *host, u64 id);
/* Of host->by_address. */
struct list_head *sdr_address_bucket(struct sdr_host *host, const struct sdr_addr *local,
				     const struct sdr_addr *peer);
/* These two send at once, without the flow's lock. @packet begins with room for the header. */
void sdr_flow_send_control(struct sdr_flow *flow, u8 type, u16 entropy, u8 *packet, u32 len);
void sdr_flow_answer(struct sdr_flow *flow, u8 type, u8 *packet, u32 len);
/* Closes the flow unless it has sources again. */
void sdr_flow_expire(struct sdr_flow *flow, u64 now_ns);

/* restart.c */
/* Answers a packet that names no established flow. */
void sdr_restart_answer(struct sdr_host *host, const struct sdr_origin *from,
			const struct sdr_hdr *provoking);
enum sdr_drop sdr_restart_receive(struct sdr_host *host, const struct sdr_origin *from,
				  u64 peer_id);

/* budget.c */
/* Starts (@sign 1) or stops (-1) counting a source and its reservations. */
void sdr_budgets_count_source(const struct sdr_source *source, int sign);
u32 sdr_flow_free_kib(const struct sdr_flow *flow);
/* For the decoder's groups, and as much again for slices. */
u64 sdr_flow_pool_limit_bytes(const struct sdr_flow *flow);
/* Flows share the count of bytes in flight, so each changes it only in large steps. */
#define SDR_FLIGHT_STEP_BYTES (256 * 1024)
/* Sets allowed_bytes. Under the flow's lock. */
void sdr_flow_count_flight(struct sdr_flow *flow);

/* peers.c. The first two are under the host's lock. */
void sdr_peers_remember(const struct sdr_flow *flow);
void sdr_peers_recall(struct sdr_flow *flow);
/* Forgets what does not fit the round trip that pairing has measured. */
void sdr_peers_confirm(struct sdr_known_peer *known, u64 rtt_ns, u64 now_ns);

#endif
