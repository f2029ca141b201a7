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
#include "transport/path.h"

/* A unit that outlives its source. */
struct sdr_note {
	struct list_head link;
	u8 unit[SDR_UNIT_HDR_BYTES];
};

struct sdr_flow {
	struct sdr_host *host;
	struct sdr_link *link;
	struct sdr_flow_key key;
	u64 id;
	struct list_head by_id;
	struct list_head by_key;	/* Empty once it is retired. */
	atomic64_t held_bytes;
	struct sdr_decoder decoder;

	spinlock_t lock;		/* All below, but for what is the runner's own. */
	u64 peer_id;			/* Set once; 0 until the flow is established. */
	bool retired;
	u64 established_ns;
	bool closed;
	bool running;
	u64 timer_ns;			/* What the driver's timer is set to. */

	u32 nr_sources;
	u64 linger_ns;			/* When a flow without sources closes. */
	struct list_head ready;
	struct list_head reporting;
	struct list_head notes;
	struct sdr_tree timers;

	struct sdr_arrivals arrivals;
	u64 ack_ns;			/* When the next ACK and the reports are due. */
	u64 last_ack_ns;
	u64 pool_ns;			/* When the decoder's groups next age. */

	struct sdr_books books;
	struct sdr_paths paths;
	struct sdr_mtu mtu;
	struct sdr_cc cc;
	struct sdr_coding_state coding;

	/* The runner's own. */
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
	const u64 delay_ns = flow->paths.rtt.smooth_ns / 16;

	if (delay_ns < 250 * NSEC_PER_USEC)
		return 250 * NSEC_PER_USEC;
	return delay_ns < 2 * NSEC_PER_MSEC ? delay_ns : 2 * NSEC_PER_MSEC;
}

/* How long the decoder keeps a group that nothing arrives for. */
static inline u64 sdr_flow_pool_life_ns(const struct sdr_flow *flow)
{
	return flow->paths.rtt.smooth_ns + 100 * NSEC_PER_MSEC;
}

struct sdr_flow *sdr_flow_find(struct sdr_host *host, u64 id);
/* Closes the flow unless it has sources again. */
void sdr_flow_expire(struct sdr_flow *flow, u64 now_ns);

/* budget.c */
u32 sdr_flow_free_kib(const struct sdr_flow *flow);
/* Whether so much is held that only the first missing packet can be taken. */
bool sdr_flow_over_budget(const struct sdr_flow *flow);
u64 sdr_flow_pool_limit_bytes(const struct sdr_flow *flow);
/* Flows share the count of bytes in flight, so each changes it only in large steps. */
#define SDR_FLIGHT_STEP_BYTES (256 * 1024)
/* Sets allowed_bytes. Under the flow's lock. */
void sdr_flow_count_flight(struct sdr_flow *flow);

#endif
