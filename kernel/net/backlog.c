// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Push-back from the host's own queues, as TCP's small queues give it. A link owns its skbs until
 * the qdisc and the NIC have let go of them, and its lane waits while they are many.
 */
#include <linux/wait_bit.h>
#include <net/sch_generic.h>

#include "net/link.h"

static void put_bytes(struct sdr_link *link, u32 bytes)
{
	if (!refcount_sub_and_test(bytes, &link->backlog.bytes))
		return;
	kfree(link);
	if (atomic_dec_and_test(&sdr_nr_links))
		wake_up_var(&sdr_nr_links);
}

static void skb_has_left(struct sk_buff *skb)
{
	struct sdr_link *link = skb_shinfo(skb)->destructor_arg;
	struct sdr_backlog *backlog = &link->backlog;

	/* One byte keeps the link. Closing it, and unloading, wait for the read section. */
	rcu_read_lock();
	put_bytes(link, skb_shinfo(skb)->tskey - 1);
	smp_mb();	/* Pairs with sdr_drv_link_has_room(). */
	if (refcount_read(&backlog->bytes) - 1 <= READ_ONCE(backlog->wake_bytes) &&
	    xchg(&backlog->wake_bytes, 0))
		sdr_drv_link_defer(link, READ_ONCE(link->own_cpu));
	put_bytes(link, 1);
	rcu_read_unlock();
}

void sdr_backlog_own(struct sdr_link *link, struct sk_buff *skb, struct net_device *dev)
{
	if (!rcu_dereference_bh(netdev_get_tx_queue(dev, 0)->qdisc)->enqueue)
		return;
	/* The length changes on the way, and the key is free since no timestamp is asked for. */
	skb_shinfo(skb)->tskey = skb->len;
	skb_shinfo(skb)->destructor_arg = link;
	skb->destructor = skb_has_left;
	refcount_add(skb->len, &link->backlog.bytes);
	/* To fq and fq_codel, all its ports are then one flow, and they share a transmit queue.
	 * Routing heeds only an L4 hash.
	 */
	__skb_set_sw_hash(skb, link->backlog.hash, false);
#ifdef CONFIG_XPS
	skb->sender_cpu = link->queue_cpu + 1;
#endif
}

bool sdr_drv_link_has_room(struct sdr_link *link, u32 bytes)
{
	struct sdr_backlog *backlog = &link->backlog;

	if (likely(refcount_read(&backlog->bytes) <= bytes))
		return true;
	WRITE_ONCE(backlog->wake_bytes, bytes);
	smp_mb();	/* Either this sees the last skb leave, or that sees the wish. */
	return refcount_read(&backlog->bytes) <= bytes;
}

void sdr_backlog_release(struct sdr_link *link)
{
	put_bytes(link, 1);
}

void sdr_backlogs_exit(void)
{
	wait_var_event(&sdr_nr_links, !atomic_read(&sdr_nr_links));
	synchronize_rcu();
}
