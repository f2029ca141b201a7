/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A lane: the part of a flow that one CPU can work on alone.
 *
 * It has its own packet numbers, ACKs, recovery and code groups. Lane n of one end sends to lane n
 * of the other. It lasts as long as its flow, so no number is used twice; closing it only takes its
 * sources away.
 */
#ifndef SDR_LANE_H
#define SDR_LANE_H

#include "ec/decoder.h"
#include "transport/flow/flow.h"
#include "transport/flow/keys.h"
#include "transport/receive/receiver.h"
#include "transport/send/sender.h"

struct sdr_lane {
	struct sdr_flow *flow;
	struct sdr_link *link;
	u32 index;
	u32 control_turn;		/* A lost update does no harm, */
	bool acked_on_first_path;	/* nor here. */

	struct sdr_receiver receiver ____cacheline_aligned_in_smp;
	struct sdr_lane_keys incoming;
	struct sdr_decoder decoder;
	struct sdr_sender sender ____cacheline_aligned_in_smp;
	struct sdr_lane_keys outgoing;
	atomic64_t control_number;	/* The last that was taken. */
	struct sdr_runner runner;
};

/* Makes the flow's lanes up to @count, and returns whether it has them. Under the flow's lock. */
bool sdr_flow_add_lanes(struct sdr_flow *flow, u32 count);
/* Starts what needs to know the peer. */
void sdr_lane_establish(struct sdr_lane *lane, u64 peer_id, u64 now_ns);

/* Has deferred work run the lane. */
static inline void sdr_lane_wake(struct sdr_lane *lane)
{
	if (!READ_ONCE(lane->flow->closed))
		sdr_drv_link_defer(lane->link, sdr_flow_is_spread(lane->flow));
}

/* The same, or else leaves it to the caller's sdr_flow_send(). Under the sender's lock. */
static inline void sdr_lane_want_run(struct sdr_lane *lane)
{
	if (lane->sender.running)
		return;
	if (lane->index || sdr_flow_is_spread(lane->flow))
		sdr_lane_wake(lane);
	else
		WRITE_ONCE(lane->sender.wanted, true);
}

/* What has held the lane since its last step. Under the sender's lock. */
static inline enum sdr_limit sdr_lane_limit(const struct sdr_lane *lane)
{
	return lane->runner.behind_ns ? SDR_LIMIT_CPU : lane->sender.limit;
}

u16 sdr_lane_control_entropy(struct sdr_lane *lane);
/* Takes a control number, and holds its seal. False if nothing can be sealed just now. */
bool sdr_lane_begin_control(struct sdr_lane *lane, struct sdr_seal *seal, u64 *number);
/* Seals the packet, which begins with room for the header, and releases the seal. */
bool sdr_lane_seal_control(struct sdr_lane *lane, struct sdr_seal *seal, u64 number, u8 type,
			   u8 *packet, u32 len);
/* These two do both and send at once, without a lock of the transport. A packet that cannot be
 * sealed is counted as discarded. The second takes the usable ports in turn.
 */
bool sdr_lane_send_from(struct sdr_lane *lane, u8 type, u16 entropy, u8 *packet, u32 len);
bool sdr_lane_send_control(struct sdr_lane *lane, u8 type, u8 *packet, u32 len);

/* run.c. Does what is due, or has deferred work do it. */
void sdr_lane_poll(struct sdr_lane *lane);

#endif
