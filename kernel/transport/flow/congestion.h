/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What a flow's lanes share about the way to the peer, and how they draw on it. */
#ifndef SDR_CONGESTION_H
#define SDR_CONGESTION_H

#include "ec/policy.h"
#include "transport/cc/cc.h"
#include "transport/flow/mtu.h"
#include "transport/info.h"
#include "transport/source.h"

/* After this much silence a flow rests: it repeats neither packets nor notices. A QP that still
 * waits goes on probing its peer, and the first answer, on any lane, wakes them all.
 */
#define SDR_REST_NS (60 * NSEC_PER_SEC)

/* Lanes read these without the lock. One that acts on an old value sends a batch early. */
struct sdr_limits {
	u64 pace_ns;		/* When the next batch may leave. */
	u64 inflight_bytes;
	u64 window_bytes;
	u64 size_probe_ns[2];	/* When the next is due, for an idle lane and for a busy one. */
	u64 ack_bytes;		/* Ask for an ACK after so many. */
	u64 bdp_bytes;
	u32 host_queue_bytes;
	u32 batch_bytes;
	u32 packet_bytes;
	u32 peer_max_packet;
	u32 waiting_lanes;	/* A bit for each that waits for the window. */
	bool awaits_size;	/* Data waits for the first size probe. */
	bool impassable;

	u64 srtt_ns;
	u64 base_ns;
	u64 slowest_rtt_ns;
	u64 ack_delay_ns;	/* The longest that an ACK is held back, by either end. */
	u64 patience_ns;	/* How long one may take on a path that nothing is known of. */
	u64 answered_ns;	/* When the latest came, on any lane. */
};

struct sdr_congestion {
	struct sdr_limits limits;
	u16 ports[SDR_MAX_PATHS];	/* Each path's entropy, which its lane may change. */

	struct sdr_estimator est;
	struct sdr_cc cc;
	struct sdr_mtu mtu;
	struct sdr_estimate loss;	/* That is not congestion, for the coding policy. */
	u64 lane_bytes[SDR_MAX_LANES];	/* In flight. */
	u64 counted_bytes;		/* Its part of the host's flight_bytes. */
	u64 allowed_bytes;		/* What the host's budget lets it have in flight. */
	u64 sent_bytes;
	u64 peer_free_bytes;
	u64 now_ns;			/* The latest time that any lane has brought. */
	u64 train_ns;			/* When sending last began after a pause. */
	u64 last_sent_ns;
	u64 newest_sent_ns;		/* Of the packets that arrived. */
	u64 congested_ns;		/* When a trim or a mark was last reported. */
};

/* What one ACK or HO packet said. */
struct sdr_feedback {
	struct sdr_delivery delivery;
	const struct sdr_wire_ack *ack;	/* NULL for an HO packet. */
	bool newest;			/* Of the lane's ACKs. */
	u32 arrived_paths;
	u16 longest[SDR_MAX_PATHS];	/* Of the packets that arrived by each of those. */
	u32 nr_samples;
	struct sdr_sample samples[SDR_MAX_PATHS];
};

/* A batch that is about to leave. */
struct sdr_departure {
	u64 planned_ns;
	u64 sent_ns;
	u64 behind_ns;		/* For how long the lane has been, since its last batch. */
	u32 bytes;
	enum sdr_limit limit;	/* What the lane last waited for. */
	bool paced;		/* The pace allowed it, and it counts against that. */
	bool size_probe;
	/* Set for the caller: */
	u64 sent_bytes;
	u64 train_ns;
};

/* Under the flow's lock. */
void sdr_congestion_init(struct sdr_flow *flow, const struct sdr_terms *peer, u64 rtt_ns,
			 u64 idle_probe_ns, u64 now_ns);

/* The rest take that lock, and are called under the lock of the lane's sender. */

void sdr_congestion_depart(struct sdr_lane *lane, struct sdr_departure *departure);
/* Leaves the queue that each sample met in its transit_ns. */
void sdr_congestion_feed(struct sdr_lane *lane, struct sdr_feedback *feedback);
/* Takes the fates of the lane's next packets, and what it now has in flight. */
void sdr_congestion_judge(struct sdr_lane *lane, const struct sdr_run *runs, u32 count, u64 now_ns);
void sdr_congestion_timeout(struct sdr_flow *flow, u64 now_ns);
void sdr_congestion_set_waiting(struct sdr_lane *lane, bool waiting);
void sdr_congestion_pushed_back(struct sdr_flow *flow, u64 ns);
/* The path has a new port. */
void sdr_congestion_forget_path(struct sdr_flow *flow, u32 path);
/* Fills in all that does not depend on the lane's own traffic. It needs no other lock. */
void sdr_congestion_get_facts(struct sdr_flow *flow, bool sparse, struct sdr_facts *facts,
			      u64 now_ns);

/* The size of packets. */
void sdr_congestion_set_route(struct sdr_flow *flow, u32 limit_bytes, u32 hint_bytes, u64 now_ns);
/* The length of the probe to send on *@path, or 0 if none is needed after all. */
u32 sdr_congestion_plan_probe(struct sdr_flow *flow, u32 nr_paths, u8 *path, u64 now_ns);
/* For SDR_PROBE_LOST, this works out whether a queue may be to blame. */
void sdr_congestion_probed(struct sdr_flow *flow, u32 len, u64 sent_ns, enum sdr_probe_fate fate);
void sdr_congestion_lost(struct sdr_flow *flow, u32 path, u32 len, u32 resends);

#endif
