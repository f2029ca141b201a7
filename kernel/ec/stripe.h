/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The sender's open groups. They open and close together, and take packets in turn. */
#ifndef SDR_EC_STRIPE_H
#define SDR_EC_STRIPE_H

#include "ec/policy.h"

/* The shards stay where they are until the group closes; each has a token of its keeper's. */
struct sdr_group {
	u32 k;
	u32 m;
	u32 len;		/* Of the longest shard. */
	void **tokens;
	struct sdr_shard data[];
};

struct sdr_stripe {
	struct sdr_group *groups[SDR_MAX_INTERLEAVE];
	u64 close_ns;
	u64 idle_close_ns;
	u32 first_group;	/* The number of group 0. */
	u32 interleave;		/* 0 while no stripe is open. */
	u32 max_k;
	u32 count;
	bool large;		/* It holds part of a large message. */
};

/* Adds a shard to the open stripe, which is not full, or opens one. False if memory is short. */
bool sdr_stripe_add(struct sdr_stripe *stripe, const struct sdr_plan *plan,
		    const struct sdr_shard *shard, void *token, u64 now_ns, u32 *number, u8 *index);
/* Says what the latest shard held. */
void sdr_stripe_note(struct sdr_stripe *stripe, const struct sdr_plan *plan, bool large,
		     bool ends_message, u64 now_ns);
/* How far to fill a packet of small messages, with @queue_bytes of them waiting. */
u32 sdr_stripe_pack_bytes(const struct sdr_stripe *stripe, const struct sdr_plan *plan,
			  u64 queue_bytes);
/* The sender has nothing more to send for now. */
void sdr_stripe_idle(struct sdr_stripe *stripe, const struct sdr_plan *plan, u64 now_ns);
/* When it should close: 0 if it is full, U64_MAX if none is open. */
u64 sdr_stripe_deadline_ns(const struct sdr_stripe *stripe);
void sdr_stripe_reset(struct sdr_stripe *stripe);

#endif
