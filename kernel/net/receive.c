// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Hands each skb to the core as one burst, which is read where it lies.
 *
 * Each CPU has a queue of its own, for what a quantum leaves over and for packets that come while
 * the CPU is inside the core, as when tc turns a sent packet around.
 */

#include <linux/icmpv6.h>
#include <linux/inetdevice.h>
#include <linux/local_lock.h>
#include <net/addrconf.h>
#include <net/dsfield.h>
#include <net/icmp.h>
#include <net/ip6_checksum.h>
#include <net/udp.h>
#include <rdma/ib_verbs.h>

#include "net/echo.h"
#include "net/link.h"
#include "net/peer_map.h"
#include "net/receive.h"
#include "net/transmit.h"
#include "offload/engine.h"

/* 64 datagrams, each with a head and a page boundary, and more. */
#define SDR_MAX_FRAGS 160
#define SDR_MAX_WAITING 1000

struct sdr_inlet {
	local_lock_t lock;
	struct task_struct *owner;	/* Of the lock. */
	struct sdr_rx *rx;
	struct sk_buff *skb;		/* The one at hand, */
	u32 nr_frags;			/* and its pieces. */
	struct sdr_frag *frags;
	struct sk_buff_head lent;	/* Plaintext of the one at hand, for an engine. */
	struct sk_buff_head waiting;	/* Each holds its endpoint. */
	struct work_struct work;
};

struct sdr_skb_cb {
	struct sdr_endpoint *ep;
	u32 offset;			/* Of the next datagram. */
};

#define SDR_SKB_CB(skb) ((struct sdr_skb_cb *)(skb)->cb)

/* As on the wire. */
struct sdr_ip_ends {
	struct in6_addr source;
	struct in6_addr dest;
};

static DEFINE_PER_CPU(struct sdr_inlet, sdr_inlets) = {
	.lock = INIT_LOCAL_LOCK(lock),
};

static void read_ip_header(const struct sk_buff *skb, struct sdr_ip_ends *ip,
			   struct sdr_origin *from)
{
	struct in6_addr gid;

	if (ip_hdr(skb)->version == 4) {
		ipv6_addr_set_v4mapped(ip_hdr(skb)->saddr, &ip->source);
		ipv6_addr_set_v4mapped(ip_hdr(skb)->daddr, &ip->dest);
		from->tclass = ipv4_get_dsfield(ip_hdr(skb));
		from->hop_limit = ip_hdr(skb)->ttl;
	} else {
		ip->source = ipv6_hdr(skb)->saddr;
		ip->dest = ipv6_hdr(skb)->daddr;
		from->tclass = ipv6_get_dsfield(ipv6_hdr(skb));
		from->hop_limit = ipv6_hdr(skb)->hop_limit;
	}
	gid = ip->source;
	sdr_peer_map_to_gid(&gid);
	from->peer = sdr_addr_from_in6(&gid);
	from->local = sdr_addr_from_in6(&ip->dest);
}

/* The interface that has the destination address, or for a group the one that it came in by. */
static struct net_device *find_interface(struct net *net, const struct sk_buff *skb,
					 const struct sdr_ip_ends *ip)
{
	const struct in6_addr *dest = &ip->dest;
	struct net_device *scope = NULL;

	if (!IS_ENABLED(CONFIG_IPV6) || ip_hdr(skb)->version == 4) {
		if (sdr_in6_is_multicast(dest))
			return dev_get_by_index_rcu(net, skb->skb_iif);
		return __ip_dev_find(net, sdr_in6_to_v4(dest), false);
	}
	/* Such a source would pass for an IPv4 peer. */
	if (ipv6_addr_v4mapped(&ip->source))
		return NULL;
	if (__ipv6_addr_type(dest) & (IPV6_ADDR_MULTICAST | IPV6_ADDR_LINKLOCAL)) {
		scope = dev_get_by_index_rcu(net, IP6CB(skb)->iif);
		if (!scope || ipv6_addr_is_multicast(dest))
			return scope;
	}
	return ipv6_dev_find(net, dest, scope);
}

/* A device's GIDs are the addresses of its interface and of those above it, such as VLANs. */
static struct sdr_endpoint *find_endpoint(struct list_head *endpoints, struct net_device *netdev)
{
	struct sdr_endpoint *ep;

	if (!netdev)
		return NULL;
	list_for_each_entry_rcu(ep, endpoints, node) {
		if (ep->netdev == netdev)
			return ep;
	}
	list_for_each_entry_rcu(ep, endpoints, node) {
		if (netdev_has_upper_dev_all_rcu(ep->netdev, netdev))
			return ep;
	}
	return NULL;
}

/* With encryption off, nothing else covers the addresses of a packet outside any flow. */
static bool has_right_checksum(const struct sk_buff *skb, const struct sdr_ip_ends *ip)
{
	if (skb_is_gso(skb) || skb->ip_summed == CHECKSUM_PARTIAL || !udp_hdr(skb)->check)
		return true;
	/* The two mapped prefixes of IPv4 addresses add up to nothing. */
	return !csum_ipv6_magic(&ip->source, &ip->dest, skb->len, IPPROTO_UDP,
				skb_checksum(skb, 0, skb->len, 0));
}

/* Damage on the way is no reason to tell anyone to change a key. */
void sdr_drv_log_mismatch(struct sdr_host *host, const struct sdr_addr *peer, enum sdr_drop reason)
{
	const struct sk_buff *skb = this_cpu_read(sdr_inlets.skb);
	struct sdr_endpoint *ep = sdr_endpoint_of(host);
	const bool mode = reason == SDR_DROP_WRONG_MODE;
	struct sdr_origin from;
	struct sdr_ip_ends ip;

	read_ip_header(skb, &ip, &from);
	if (!has_right_checksum(skb, &ip) || !__ratelimit(&ep->mismatch_logs[mode]))
		return;
	ibdev_warn(ep->ibdev, "an unverified sender at %pI6c %s; see \"sdr-rdma doctor\"\n", peer,
		   !mode ? "has a different key" :
		   READ_ONCE(host->config->encryption) ? "has encryption off, unlike this host" :
							 "has encryption on, unlike this host");
}

/* The burst's next datagram is no packet of a flow. */
static noinline enum sdr_drop take_unusual(struct sdr_inlet *inlet, const struct sdr_ip_ends *ip,
					   struct sdr_burst *burst, u8 version, u8 type)
{
	struct sdr_endpoint *ep = SDR_SKB_CB(inlet->skb)->ep;
	const struct sdr_ends back = {
		.source = ip->dest, .dest = ip->source, .dest_port = udp_hdr(inlet->skb)->source,
	};

	if (!has_right_checksum(inlet->skb, ip)) {
		burst->len = 0;
		return SDR_DROP_PAYLOAD_CRC;
	}
	if (type == SDR_PKT_ECHO_REQUEST)
		return sdr_answer_echo(ep, &back, burst);
	if (version != SDR_WIRE_VERSION && burst->datagram_bytes >= SDR_HDR_BYTES)
		ibdev_warn_ratelimited(ep->ibdev,
				       "%pI6c sent wire version %u, but this host speaks version %u\n",
				       &ip->source, version, SDR_WIRE_VERSION);
	sdr_rx_burst(inlet->rx, &ep->host, burst);
	return SDR_DROP_NONE;
}

/* Takes some datagrams, which are judged by the first. */
static void take_some(struct sdr_inlet *inlet, const struct sdr_ip_ends *ip,
		      struct sdr_burst *burst)
{
	struct sdr_host *host = &SDR_SKB_CB(inlet->skb)->ep->host;
	u8 spare[2] = { SDR_WIRE_VERSION };
	struct sdr_bytes bytes = burst->bytes;
	const u8 *start = spare;
	enum sdr_drop drop;

	if (likely(min(burst->len, burst->datagram_bytes) >= sizeof(spare)))
		start = sdr_bytes_pull(&bytes, sizeof(spare), spare);
	if (likely(start[0] == SDR_WIRE_VERSION && start[1] < SDR_PKT_RESTART &&
		   start[1] != SDR_PKT_DATAGRAM)) {
		sdr_rx_burst(inlet->rx, host, burst);
		return;
	}
	drop = take_unusual(inlet, ip, burst, start[0], start[1]);
	if (drop)
		sdr_host_drop(host, drop);
}

/* Returns the end of the list, or NULL if @part cannot be read where it lies. That is also so if a
 * process can still write to its pages, and so change a packet after it was checked.
 */
static struct sdr_frag *list_part(struct sdr_frag *frag, const struct sdr_frag *limit,
				  struct sk_buff *part)
{
	const struct skb_shared_info *shinfo = skb_shinfo(part);
	u32 i;

	if (skb_has_shared_frag(part) || skb_zcopy(part) || frag + shinfo->nr_frags >= limit)
		return NULL;
	*frag = (struct sdr_frag){ part->data, part->data + skb_headlen(part) };
	frag += frag->end != frag->start;
	for (i = 0; i < shinfo->nr_frags; i++) {
		frag->start = skb_frag_address_safe(&shinfo->frags[i]);
		if (!frag->start)
			return NULL;
		frag->end = frag->start + skb_frag_size(&shinfo->frags[i]);
		frag += frag->end != frag->start;
	}
	return frag;
}

static struct sdr_frag *list_frags(struct sdr_frag *first, struct sk_buff *skb)
{
	struct sdr_frag *end = list_part(first, first + SDR_MAX_FRAGS, skb);
	struct sk_buff *part;

	skb_walk_frags(skb, part) {
		if (!end || skb_has_frag_list(part))
			return NULL;
		end = list_part(end, first + SDR_MAX_FRAGS, part);
	}
	return end;
}

static bool find_bytes(struct sdr_inlet *inlet, struct sk_buff *skb, struct sdr_burst *burst)
{
	const u32 offset = SDR_SKB_CB(skb)->offset;
	struct sdr_frag *end = skb_is_nonlinear(skb) ? list_frags(inlet->frags, skb) : NULL;

	if (!end) {
		if (skb_linearize(skb))
			return false;
		inlet->frags[0] = (struct sdr_frag){ skb->data, skb->data + skb->len };
		end = inlet->frags + 1;
	}
	inlet->nr_frags = end - inlet->frags;
	burst->bytes = (struct sdr_bytes){ skb->data, inlet->nr_frags > 1 ? inlet->frags : NULL };
	sdr_bytes_take(&burst->bytes, offset);
	burst->len = skb->len - offset;
	burst->datagram_bytes = skb_shinfo(skb)->gso_size ?: burst->len;
	return true;
}

/* Returns whether it has consumed @skb. If not, the quantum is used up. */
static bool take_skb(struct sdr_inlet *inlet, struct sk_buff *skb, const struct sdr_ip_ends *ip,
		     struct sdr_burst *burst)
{
	if (unlikely(!find_bytes(inlet, skb, burst))) {
		sdr_host_drop(&SDR_SKB_CB(skb)->ep->host, SDR_DROP_NO_MEMORY);
		kfree_skb_reason(skb, SKB_DROP_REASON_NOMEM);
		return true;
	}
	inlet->skb = skb;
	do
		take_some(inlet, ip, burst);
	while (burst->len && sdr_quantum_has_room());
	inlet->nr_frags = 0;
	while (unlikely(!skb_queue_empty(&inlet->lent)))
		consume_skb(__skb_dequeue(&inlet->lent));
	SDR_SKB_CB(skb)->offset = skb->len - burst->len;
	if (likely(!burst->len))
		consume_skb(skb);
	return !burst->len;
}

u8 *sdr_drv_lend(u32 len)
{
	struct sk_buff *skb;

	if (likely(!sdr_engine_wants(SDR_JOB_COPY, len)))
		return NULL;
	skb = alloc_skb(len, GFP_ATOMIC | __GFP_NOWARN);
	if (!skb)
		return NULL;
	__skb_queue_tail(&this_cpu_ptr(&sdr_inlets)->lent, skb);
	return __skb_put(skb, len);
}

struct sk_buff *sdr_receive_keep(const u8 *data)
{
	const struct sdr_inlet *inlet = this_cpu_ptr(&sdr_inlets);
	struct sk_buff *skb;
	u32 i;

	if (inlet->owner != current)
		return NULL;
	/* A reference to the page would not do: a NIC's page pool counts its own. */
	for (i = 0; i < inlet->nr_frags; i++)
		if (data >= inlet->frags[i].start && data < inlet->frags[i].end)
			return skb_get(inlet->skb);
	skb_queue_walk(&inlet->lent, skb)
		if (data >= skb->data && data < skb_tail_pointer(skb))
			return skb_get(skb);
	return NULL;
}

struct sdr_rx *sdr_receive_enter(void)
	__acquires(RCU)
{
	rcu_read_lock();
	local_lock_nested_bh(&sdr_inlets.lock);
	this_cpu_write(sdr_inlets.owner, current);
	sdr_quantum_begin();
	return this_cpu_read(sdr_inlets.rx);
}

void sdr_receive_leave(void)
	__releases(RCU)
{
	this_cpu_write(sdr_inlets.owner, NULL);
	local_unlock_nested_bh(&sdr_inlets.lock);
	rcu_read_unlock();
}

/* The queue is this CPU's, or that of one which has gone offline. */
static void take_waiting(struct sdr_inlet *queue)
{
	struct sdr_rx *rx = sdr_receive_enter();
	struct sdr_burst burst;
	struct sdr_ip_ends ip;
	struct sk_buff *skb;

	while (sdr_quantum_has_room() && (skb = skb_dequeue(&queue->waiting))) {
		struct sdr_endpoint *ep = SDR_SKB_CB(skb)->ep;
		bool taken;

		read_ip_header(skb, &ip, &burst.from);
		taken = take_skb(this_cpu_ptr(&sdr_inlets), skb, &ip, &burst);
		sdr_rx_flush(rx);
		sdr_quantum_use(1000);
		if (taken)
			sdr_endpoint_put(ep);
		else
			skb_queue_head(&queue->waiting, skb);
	}
	if (!skb_queue_empty_lockless(&queue->waiting))
		queue_work(sdr_workqueue, &queue->work);
	sdr_receive_leave();
}

static void take_deferred(struct work_struct *work)
{
	local_bh_disable();
	take_waiting(container_of(work, struct sdr_inlet, work));
	local_bh_enable();
}

static noinline void put_off(struct sdr_inlet *inlet, struct sk_buff *skb)
{
	struct sdr_endpoint *ep = SDR_SKB_CB(skb)->ep;

	if (skb_queue_len_lockless(&inlet->waiting) >= SDR_MAX_WAITING) {
		sdr_host_drop(&ep->host, SDR_DROP_NO_MEMORY);
		kfree_skb_reason(skb, SKB_DROP_REASON_CPU_BACKLOG);
		return;
	}
	atomic_inc(&ep->users);
	skb_dst_drop(skb);
	skb->dev = ep->netdev;
	skb_queue_tail(&inlet->waiting, skb);
	queue_work(sdr_workqueue, &inlet->work);
}

/* An address that no device has answers as if there were no socket. */
static noinline void refuse(struct sk_buff *skb)
{
	if (ip_hdr(skb)->version == 4)
		icmp_send(skb, ICMP_DEST_UNREACH, ICMP_PORT_UNREACH, 0);
	else if (!ipv6_addr_is_multicast(&ipv6_hdr(skb)->daddr))
		icmpv6_send(skb, ICMPV6_DEST_UNREACH, ICMPV6_PORT_UNREACH, 0);
	kfree_skb_reason(skb, SKB_DROP_REASON_NO_SOCKET);
}

void sdr_receive(struct net *net, struct sk_buff *skb, struct list_head *endpoints)
{
	struct sdr_inlet *inlet = this_cpu_ptr(&sdr_inlets);
	const u32 len = skb->len - sizeof(struct udphdr);
	struct sdr_burst burst __uninitialized;
	struct sdr_ip_ends ip __uninitialized;
	struct sdr_endpoint *ep;
	struct sdr_rx *rx;

	read_ip_header(skb, &ip, &burst.from);
	ep = find_endpoint(endpoints, find_interface(net, skb, &ip));
	if (unlikely(!ep)) {
		refuse(skb);
		return;
	}
	*SDR_SKB_CB(skb) = (struct sdr_skb_cb){ ep, sizeof(struct udphdr) };
	sdr_count(&ep->host, SDR_CNT_RCV_BYTES, len);
	sdr_count(&ep->host, SDR_CNT_RCV_PACKETS,
		  skb_is_gso(skb) ? DIV_ROUND_UP(len, skb_shinfo(skb)->gso_size) : 1);

	if (unlikely(READ_ONCE(inlet->owner) == current || sdr_is_transmitting())) {
		put_off(inlet, skb);
	} else if (unlikely(!skb_queue_empty_lockless(&inlet->waiting))) {
		put_off(inlet, skb);
		take_waiting(inlet);
	} else {
		rx = sdr_receive_enter();
		if (!take_skb(inlet, skb, &ip, &burst))
			put_off(inlet, skb);
		sdr_rx_flush(rx);
		sdr_receive_leave();
	}
}

int sdr_receive_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct sdr_inlet *inlet = per_cpu_ptr(&sdr_inlets, cpu);

		skb_queue_head_init(&inlet->waiting);
		__skb_queue_head_init(&inlet->lent);
		INIT_WORK(&inlet->work, take_deferred);
		inlet->rx = kvzalloc_node(sdr_rx_bytes(), GFP_KERNEL, cpu_to_node(cpu));
		inlet->frags = kmalloc_array_node(SDR_MAX_FRAGS, sizeof(*inlet->frags), GFP_KERNEL,
						  cpu_to_node(cpu));
		if (!inlet->rx || !inlet->frags) {
			sdr_receive_exit();
			return -ENOMEM;
		}
	}
	return 0;
}

void sdr_receive_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct sdr_inlet *inlet = per_cpu_ptr(&sdr_inlets, cpu);

		if (inlet->rx)
			sdr_rx_fini(inlet->rx);
		kvfree_sensitive(inlet->rx, sdr_rx_bytes());
		kfree(inlet->frags);
	}
}
