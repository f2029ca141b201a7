/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A link's packets in the host's own queues. */
#ifndef SDR_NET_BACKLOG_H
#define SDR_NET_BACKLOG_H

#include <linux/skbuff.h>

struct sdr_link;

struct sdr_backlog {
	refcount_t bytes;	/* Plus one, until the link has closed. */
	u32 wake_bytes;		/* The lane waits for fewer than this; or 0. */
	u32 hash;
};

/* Counts @skb for @link until it has left @dev, if that has a queue. */
void sdr_backlog_own(struct sdr_link *link, struct sk_buff *skb, struct net_device *dev);
/* Frees the closed link once its last packet has left. */
void sdr_backlog_release(struct sdr_link *link);
/* Waits until every link is freed. */
void sdr_backlogs_exit(void);

#endif
