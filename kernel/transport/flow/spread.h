/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How many lanes a flow keeps open. Under the flow's lock. */
#ifndef SDR_SPREAD_H
#define SDR_SPREAD_H

#include "transport/config.h"

struct sdr_spread {
	/* These three are also read without the lock. */
	u16 assignment;		/* Changes when the sources must take new homes. */
	u8 nr_open;
	u8 vacant;		/* A bit for each open lane that has next to nothing to send. */

	u8 next_home;
	u64 since_ns;
	u64 review_ns;
	u64 calm_ns;		/* Until then no lane opens, and no source moves for balance. */
	/* For each lane, since the last review: */
	u64 bytes[SDR_MAX_LANES];
	u64 behind_ns[SDR_MAX_LANES];
	u64 rate_without[SDR_MAX_LANES];	/* The flow's, just before that lane opened. */
};

/* Returns how many lanes should be open, from @least to @most. Once they exist, the caller passes
 * that to sdr_spread_open().
 */
u32 sdr_spread_review(struct sdr_spread *spread, u32 least, u32 most, u64 rtt_ns, u64 now_ns);
void sdr_spread_open(struct sdr_spread *spread, u32 count);
/* A source's new home. */
u32 sdr_spread_assign(struct sdr_spread *spread);
/* A vacant lane other than @home, or -1. */
int sdr_spread_take_vacant(struct sdr_spread *spread, u32 home);

#endif
