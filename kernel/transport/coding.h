/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The sending side of erasure coding: it feeds the policy, and turns closed groups into packets. */
#ifndef SDR_CODING_H
#define SDR_CODING_H

#include "ec/stripe.h"
#include "transport/driver.h"
#include "transport/source.h"

/* A shard is the end of the header, and the body. */
#define SDR_SHARD_OFFSET (SDR_HDR_BYTES - SDR_PREFIX_BYTES)

struct sdr_draft;

/* The traffic since the policy last looked, and its running means. */
struct sdr_load {
	u64 since_ns;
	u64 age_ns;
	u64 busy_ns;		/* With data that waited for the pacer or the window. */
	u64 data_bytes;
	u64 parity_bytes;
	u64 data_packets;
	u64 large_packets;	/* Those of them with part of a large message. */
	u64 rate_pps;
	u64 large_pps;
	u64 share_permille;	/* Of the path's time that data takes. */
	bool saturated;
};

struct sdr_parity {
	struct sdr_frame frame;
	u32 group;
	u32 shape;
	u8 index;
};

struct sdr_coding_state {
	/* Under the flow's lock. Only the flow's runner changes the policy. */
	struct sdr_estimate estimate;
	struct sdr_loss loss;
	struct sdr_policy policy;
	u64 review_ns;
	u32 sums;		/* That an engine has under way, given up or not. */
	bool sum_failed;

	/* The runner's own. */
	struct sdr_load load;
	struct sdr_stripe stripe;
	u64 stripe_txn;		/* The open stripe's first. */
	u64 stripe_marks;	/* Of its packets. */
	u64 exposed_ns;		/* When new data last asked for a code. */
	struct sdr_parity *parity;	/* Of the closed stripe, until all has been sent. */
	u64 parity_marks;	/* Of the packets that it could rebuild. */
	u64 engine_ns;		/* While an engine computes it: when the CPU takes over. */
	u32 nr_parity;
	u32 next_parity;
	u64 guard_first_txn;	/* The closed stripe's numbers, until the books know of it. */
	u64 guard_end_txn;
};

/* coding.c */
void sdr_coding_init(struct sdr_coding_state *coding, u32 first_group, u64 now_ns);
/* Under the flow's lock. */
void sdr_coding_review(struct sdr_flow *flow, u64 now_ns);

static inline bool sdr_coding_possible(const struct sdr_coding_state *coding, u32 hints)
{
	const struct sdr_plan *plan = &coding->policy.plan;

	return plan->code != SDR_CODE_NONE || hints & SDR_HINT_ALWAYS ||
	       (plan->guards_tails && hints & SDR_HINT_TAIL);
}

/* Whether such a packet, resent so many times, should join a group. */
bool sdr_coding_wanted(struct sdr_flow *flow, u32 hints, u32 resends, u64 now_ns);
/* Puts a data packet in a group, if it can, and says so in its header. */
void sdr_coding_enlist(struct sdr_flow *flow, struct sdr_draft *draft,
		       const struct sdr_frame *frame, u64 txn, u64 now_ns);

/* parity.c */
/* When sdr_coding_close() is due. No stripe closes while the last one's parity waits. */
u64 sdr_coding_deadline_ns(const struct sdr_coding_state *coding);
/* Computes the stripe's parity, or has an engine start to, or collects that engine's work. The
 * stripe's packets must have their final headers.
 */
void sdr_coding_close(struct sdr_flow *flow, u64 end_txn, u64 now_ns);
/* Drops the parity that is ready if it covers @marks, or is too long. Resends then do its work. */
void sdr_coding_screen(struct sdr_coding_state *coding, u64 marks, u32 packet_bytes);
void sdr_coding_fini(struct sdr_coding_state *coding);

static inline bool sdr_coding_has_parity(const struct sdr_coding_state *coding)
{
	return coding->parity && !coding->engine_ns;
}

/* Hands over the next parity packet, with its reference. */
void sdr_coding_take_parity(struct sdr_coding_state *coding, struct sdr_draft *draft,
			    struct sdr_frame *frame);

#endif
