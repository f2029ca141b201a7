/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What a host remembers of those who send it datagrams, so that none is delivered twice. */
#ifndef SDR_SENDERS_H
#define SDR_SENDERS_H

#include "lib/tree.h"
#include "transport/counters.h"

struct sdr_senders {
	spinlock_t lock;	/* All below. */
	struct sdr_tree by_id;
	struct list_head by_age;	/* The longest silent is first. */
	u64 forgotten_ns;	/* The newest stamp of any sender that has been forgotten. */
	u64 start_ns;		/* On the steady clock: nothing is known from before. */
	u32 count;
};

void sdr_senders_init(struct sdr_senders *senders);
/* Works within the quantum, and returns whether it is done. */
bool sdr_senders_fini(struct sdr_senders *senders);
/* Judges a genuine datagram. One for @management does no harm if it comes again after a restart. */
enum sdr_drop sdr_senders_admit(struct sdr_senders *senders, u64 id, u64 stamp_ns, u64 max_skew_ns,
				bool management);

#endif
