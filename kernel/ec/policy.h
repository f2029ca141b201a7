/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Which code a flow uses, and the shape of its groups. */
#ifndef SDR_EC_POLICY_H
#define SDR_EC_POLICY_H

#include "ec/codec.h"
#include "ec/config.h"
#include "ec/estimate.h"

#define SDR_MAX_INTERLEAVE 8
/* The window in which small messages are coded together, in packets. */
#define SDR_MIN_BATCH 2
#define SDR_MAX_BATCH 20

struct sdr_facts {
	struct sdr_loss loss;
	u64 rtt_ns;
	u64 jitter_ns;
	u64 rate_pps;		/* Of data, on average. */
	u64 peer_free_bytes;
	u32 packet_bytes;
	bool small_messages;	/* Most packets hold nothing else. */
	bool saturated;		/* The flow keeps the path full, so parity displaces data. */
	bool has_room;		/* It is starting, or uses little of its share. */
};

/* All that the parity of a group depends on, besides its size. */
struct sdr_sizing {
	u32 code;		/* enum sdr_code; never none */
	u32 loss_ppm;
	u32 burst_x16;		/* Within one group. */
	u32 fail_ppb;		/* Allowed for round_packets packets together. */
	u32 round_packets;
	u32 max_overhead_pct;
	u32 fixed_m;
};

struct sdr_plan {
	enum sdr_code code;
	const char *reason;
	struct sdr_sizing sizing;	/* With no code, for QPs that insist on one. */
	u32 k;			/* The shape that most groups will have. */
	u32 m;
	u32 max_k;
	u32 batch_k;		/* A group of small messages may close at this size. */
	u32 max_batch_k;	/* It must close at this one. */
	u32 interleave;		/* Groups that are filled in turn, to spread bursts. */
	u32 min_pack_bytes;	/* See sdr_stripe_pack_bytes(). */
	u64 idle_ns;		/* A group closes this long after the queue ran empty, */
	u64 wait_ns;		/* or after a message ended in it, */
	u64 life_ns;		/* or after it opened. */
	bool saturated;
	bool codes_tails;	/* With no code, the end of the queue is coded all the same. */
	bool locked;		/* Everything is coded. */
};

/* What these facts call for, whatever came before. */
void sdr_plan_choose(const struct sdr_ec_config *config, const struct sdr_facts *facts,
		     struct sdr_plan *plan);
/* Parity for a group of @k packets: at least 1. */
u32 sdr_plan_parity(const struct sdr_sizing *sizing, u32 k);

/* A plan that follows the facts, with hysteresis. All zeroes uses no code. */
struct sdr_policy {
	struct sdr_plan plan;
	u64 needed_ns;		/* When the present code was last needed. */
	u8 parity[SDR_EC_MAX_K + 1];	/* Remembers sdr_plan_parity(); 0 is not yet known. */
};

void sdr_policy_update(struct sdr_policy *policy, const struct sdr_ec_config *config,
		       const struct sdr_facts *facts, u64 now_ns);
u32 sdr_policy_parity(struct sdr_policy *policy, u32 k);

#endif
