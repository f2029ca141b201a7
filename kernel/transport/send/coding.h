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

/* What tools show of the policy. */
struct sdr_coding_info {
	struct sdr_loss loss;
	u32 code;
	u32 k;
	u32 m;
};

/* The parity of a closed stripe, until all of it has been sent. */
struct sdr_parities {
	struct sdr_codec_task task;
	u8 *bodies[SDR_EC_MAX_M];	/* Of the task's group. */
	enum sdr_code code;
	u32 count;
	u32 allocated;
	u32 groups_begun;
	u32 sent;
	bool engine_failed;
	struct sdr_parity packet[];
};

/* The runner's own. */
struct sdr_coding_state {
	struct sdr_policy policy;
	u64 review_ns;
	struct sdr_load load;
	struct sdr_stripe stripe;	/* It is kept until its parity has been computed. */
	u64 stripe_txn;		/* The open stripe's first. */
	u64 stripe_marks;	/* Of its packets. */
	u64 exposed_ns;		/* When new data last asked for a code. */

	struct sdr_parities *parity;
	bool computing;
	u64 engine_ns;		/* While an engine does that: when the CPU takes over. */
	u64 parity_marks;	/* Of the packets that it could rebuild. */
	u64 covered_first_txn;	/* The closed stripe's numbers, until loss detection knows. */
	u64 covered_end_txn;
};

/* coding.c */
void sdr_coding_init(struct sdr_coding_state *coding, u32 first_group, u64 now_ns);
bool sdr_coding_review_is_due(const struct sdr_lane *lane, u64 now_ns);
/* Takes the sender's lock. */
void sdr_coding_review(struct sdr_lane *lane, u64 now_ns);

static inline bool sdr_coding_possible(const struct sdr_coding_state *coding, u32 hints)
{
	const struct sdr_plan *plan = &coding->policy.plan;

	return plan->code != SDR_CODE_NONE || hints & SDR_HINT_ALWAYS ||
	       (plan->codes_tails && hints & SDR_HINT_TAIL);
}

/* Whether such a packet, resent so many times, should join a group. */
bool sdr_coding_wanted(const struct sdr_lane *lane, u32 hints, u32 resends, u64 now_ns);
/* How many more packets the stripe takes; at least 1. */
u32 sdr_coding_room(const struct sdr_coding_state *coding);
/* Puts the fill's frame in a group, if it can, and says so in its draft. */
void sdr_coding_enlist(struct sdr_fill *fill);

/* No stripe closes while the last one's parity waits. */
static inline bool sdr_coding_is_full(const struct sdr_coding_state *coding)
{
	return coding->stripe.count && !coding->parity && !sdr_stripe_deadline_ns(&coding->stripe);
}

static inline bool sdr_coding_is_busy(const struct sdr_coding_state *coding)
{
	return coding->computing;
}

/* parity.c */
/* When sdr_coding_close() is due. */
u64 sdr_coding_deadline_ns(const struct sdr_lane *lane);
/* Closes the stripe, whose packets must have their final headers, or goes on with its parity:
 * computes what the quantum has room for, or has an engine start to, or collects that engine's
 * work.
 */
void sdr_coding_close(struct sdr_lane *lane, u64 end_txn, u64 now_ns);
/* Tells loss detection once all parity has left. Under the sender's lock. */
void sdr_coding_note_sent(struct sdr_lane *lane);
/* Drops the parity that is ready if it covers @marks, or is too long. Resends then do its work. */
void sdr_coding_screen(struct sdr_coding_state *coding, u64 marks, u32 packet_bytes);
void sdr_coding_fini(struct sdr_coding_state *coding);

static inline bool sdr_coding_has_parity(const struct sdr_coding_state *coding)
{
	return coding->parity && !coding->computing;
}

/* Hands over the next parity packet, with its reference. */
void sdr_coding_take_parity(struct sdr_coding_state *coding, struct sdr_draft *draft,
			    struct sdr_frame *frame);

#endif
