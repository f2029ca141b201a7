/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Notices, which tell the peer that a source has ended. */
#ifndef SDR_NOTICE_H
#define SDR_NOTICE_H

#include "transport/source.h"

#define SDR_MARKS 64

struct sdr_notice {
	struct sdr_node node;	/* By id. */
	u32 end_dsn[SDR_MAX_LANES];	/* The source's data is in the packets before these. */
	u32 drain_end_ms;	/* It drains until they have arrived, or until then. */
	u8 last_words[SDR_LAST_WORDS_BYTES];
	u8 lanes;		/* A bit for each end_dsn that is set. */
	u8 mark;
	bool withholds : 1;	/* Its mark's packets wait for it. */
	bool draining : 1;
	bool acknowledged : 1;
	bool recent : 1;	/* It was first sent since the last round. */
};

/* Under the flow's lock. The count and the withheld marks are also read without it. */
struct sdr_notices {
	struct sdr_tree pending;
	u64 next_id;
	u64 round_ns;		/* When the last round of repeats began. */
	u64 cursor;		/* While a round goes on: the id at which it does. Else 0. */
	u64 withheld_marks;	/* A bit for each count that is not 0. */
	__le64 tag;		/* Of the round's first packet, for a RESTART to echo. */
	u32 counts[SDR_MARKS];	/* Of the notices that withhold each mark. */
	u32 silent_rounds;
	u32 count;
};

/* Under the lock of the source that has @notice. That is NULL once the source has ended. */
static inline void sdr_notice_cover(struct sdr_notice *notice, u32 lane, u32 end_dsn)
{
	if (!notice)
		return;
	notice->lanes |= BIT(lane);
	notice->end_dsn[lane] = end_dsn;
}

/* Works within the quantum, and returns whether it is done. */
bool sdr_notices_fini(struct sdr_notices *notices);
/* Needs a notice to be pending, and the flow's lock. */
u64 sdr_notices_deadline_ns(const struct sdr_flow *flow);
/* Sends a packet of notices, if one is due. */
void sdr_notices_repeat(struct sdr_flow *flow, u64 now_ns);
enum sdr_drop sdr_notice_receive(struct sdr_flow *flow, const u8 *body, u32 len);
enum sdr_drop sdr_notice_ack_receive(struct sdr_flow *flow, const u8 *body, u32 len);

#endif
