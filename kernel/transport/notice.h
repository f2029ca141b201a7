/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Notices, which tell the peer that a source has ended. */
#ifndef SDR_NOTICE_H
#define SDR_NOTICE_H

#include "transport/source.h"

#define SDR_MARKS 64

struct sdr_notice {
	struct sdr_node node;	/* By id. */
	u32 end_dsn;		/* While it drains: until this has arrived, */
	u32 drain_end_ms;	/* or until then. */
	u8 last_words[SDR_LAST_WORDS_BYTES];
	u8 mark;
	bool withholds : 1;	/* Its mark's packets wait for it. */
	bool draining : 1;
	bool acknowledged : 1;
	bool recent : 1;	/* It was first sent since the last round. */
};

/* Under the flow's lock. */
struct sdr_notices {
	struct sdr_tree pending;
	u64 next_id;
	u64 round_ns;		/* When the last round of repeats began. */
	u64 cursor;		/* While a round goes on: the id at which it does. Else 0. */
	u64 withheld_marks;	/* A bit for each count that is not 0. */
	u32 counts[SDR_MARKS];	/* Of the notices that withhold each mark. */
	u32 silent_rounds;
};

void sdr_notices_fini(struct sdr_notices *notices);
/* These two need a notice to be pending, and the flow's lock. The second drops it to send. */
u64 sdr_notices_deadline_ns(const struct sdr_flow *flow);
void sdr_notices_repeat(struct sdr_flow *flow, u64 now_ns);

enum sdr_drop sdr_notice_receive(struct sdr_flow *flow, const u8 *body, u32 len);
enum sdr_drop sdr_notice_ack_receive(struct sdr_flow *flow, const u8 *body, u32 len);

#endif
