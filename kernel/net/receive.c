// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Splits a GRO batch into packets, and hands each to the core where it lies. Only a packet that is
 * in several pieces is copied first.
 */
#include <linux/inetdevice.h>
#include <linux/local_lock.h>
#include <net/addrconf.h>
#include <net/dsfield.h>
#include <net/udp.h>
#include <rdma/ib_verbs.h>

#include "net/peer_map.h"
#include "net/receive.h"
#include "net/transmit.h"
#include "uapi/sdr_echo.h"

static_assert(SDR_ECHO_REQUEST == SDR_PKT_ECHO_REQUEST && SDR_ECHO_REPLY == SDR_PKT_ECHO_REPLY);

struct sdr_receiver {
	local_lock_t lock;
	struct task_struct *owner;	/* Of the lock. */
	struct sdr_rx *rx;
	u8 *bounce;
	struct sk_buff *skb;	/* The one at hand, */
	const u8 *piece;	/* and the part of it that is being read in place. */
	u32 piece_len;
};

/* One skb on its way through. */
struct sdr_arrival {
	struct sk_buff *skb;
	struct sdr_endpoint *ep;
	struct sdr_receiver *receiver;
	struct in6_addr source;
	struct in6_addr dest;
	struct sdr_origin from;
};

static DEFINE_PER_CPU(struct sdr_receiver, sdr_receivers) = {
	.lock = INIT_LOCAL_LOCK(lock),
};

static void read_ip_header(struct sdr_arrival *arrival)
{
	const struct sk_buff *skb = arrival->skb;
	struct in6_addr gid;

	if (ip_hdr(skb)->version == 4) {
		ipv6_addr_set_v4mapped(ip_hdr(skb)->saddr, &arrival->source);
		ipv6_addr_set_v4mapped(ip_hdr(skb)->daddr, &arrival->dest);
		arrival->from.tclass = ipv4_get_dsfield(ip_hdr(skb));
		arrival->from.hop_limit = ip_hdr(skb)->ttl;
	} else {
		arrival->source = ipv6_hdr(skb)->saddr;
		arrival->dest = ipv6_hdr(skb)->daddr;
		arrival->from.tclass = ipv6_get_dsfield(ipv6_hdr(skb));
		arrival->from.hop_limit = ipv6_hdr(skb)->hop_limit;
	}
	gid = arrival->source;
	sdr_peer_map_to_gid(&gid);
	arrival->from.peer = sdr_addr_from_in6(&gid);
	arrival->from.local = sdr_addr_from_in6(&arrival->dest);
}

/* The interface that has the destination address, or for a group the one that it came in by. */
static struct net_device *find_interface(struct net *net, const struct sdr_arrival *arrival)
{
	const struct in6_addr *dest = &arrival->dest;
	struct net_device *scope = NULL;

	if (!IS_ENABLED(CONFIG_IPV6) || ip_hdr(arrival->skb)->version == 4) {
		if (sdr_in6_is_multicast(dest))
			return dev_get_by_index_rcu(net, arrival->skb->skb_iif);
		return __ip_dev_find(net, sdr_in6_to_v4(dest), false);
	}
	/* Such a source would pass for an IPv4 peer. */
	if (ipv6_addr_v4mapped(&arrival->source))
		return NULL;
	if (__ipv6_addr_type(dest) & (IPV6_ADDR_MULTICAST | IPV6_ADDR_LINKLOCAL)) {
		scope = dev_get_by_index_rcu(net, IP6CB(arrival->skb)->iif);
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

static enum sdr_drop answer_echo(const struct sdr_arrival *arrival, const u8 *data, u32 len)
{
	struct sdr_flow_key key = { .local = arrival->from.local, .peer = arrival->from.peer };
	struct sdr_echo echo;
	struct sdr_loose_packet reply = { .data = &echo, .len = sizeof(echo) };
	struct sdr_ends ends = {
		.source = arrival->dest,
		.dest = arrival->source,
		.dest_port = udp_hdr(arrival->skb)->source,
	};

	if (len < sizeof(echo))
		return SDR_DROP_SHORT_HEADER;
	memcpy(&echo, data, sizeof(echo));
	if (echo.magic != htonl(SDR_ECHO_MAGIC) || !ends.dest_port)
		return SDR_DROP_MALFORMED;
	if (sdr_in6_is_multicast(&arrival->dest))
		return SDR_DROP_WRONG_ADDRESS;

	echo.version = SDR_WIRE_VERSION;
	echo.type = SDR_ECHO_REPLY;
	echo.received = htons(len);
	echo.max_packet = htonl(sdr_drv_max_packet(&arrival->ep->host, &key));
	echo.reserved = 0;
	sdr_transmit_copy(arrival->ep, &ends, &reply);
	return SDR_DROP_NONE;
}

/* All but the packets of flows, of which @data holds at most the first SDR_MAX_PACKET bytes. */
static noinline enum sdr_drop take_unusual(const struct sdr_arrival *arrival, const u8 *data,
					   u32 len)
{
	const struct sdr_wire_hdr *hdr = (const void *)data;

	if (len < offsetofend(struct sdr_wire_hdr, type))
		return SDR_DROP_SHORT_HEADER;
	/* Our CRCs leave out the addresses, which only a flow can check by itself. */
	if (udp_lib_checksum_complete(arrival->skb))
		return SDR_DROP_PAYLOAD_CRC;
	if (hdr->type == SDR_PKT_ECHO_REQUEST)
		return answer_echo(arrival, data, len);
	if (hdr->version != SDR_WIRE_VERSION && len >= SDR_HDR_BYTES)
		ibdev_warn_ratelimited(arrival->ep->ibdev,
				       "%pI6c sent wire version %u, but this host speaks version %u\n",
				       &arrival->source, hdr->version, SDR_WIRE_VERSION);
	if (len > SDR_MAX_PACKET)
		return SDR_DROP_MALFORMED;
	sdr_rx_packet(arrival->receiver->rx, &arrival->ep->host, &arrival->from, data, len);
	return SDR_DROP_NONE;
}

static void take_packet(const struct sdr_arrival *arrival, const u8 *data, u32 len)
{
	const struct sdr_wire_hdr *hdr = (const void *)data;
	enum sdr_drop drop;

	if (likely(len >= SDR_HDR_BYTES && len <= SDR_MAX_PACKET &&
		   hdr->version == SDR_WIRE_VERSION && hdr->type < SDR_PKT_RESTART &&
		   hdr->type != SDR_PKT_DATAGRAM)) {
		sdr_rx_packet(arrival->receiver->rx, &arrival->ep->host, &arrival->from, data, len);
		return;
	}
	drop = take_unusual(arrival, data, len);
	if (drop)
		sdr_host_drop(&arrival->ep->host, drop);
}

static void take_in_place(const struct sdr_arrival *arrival, const u8 *data, u32 len)
{
	struct sdr_receiver *receiver = arrival->receiver;

	receiver->piece = data;
	receiver->piece_len = len;
	take_packet(arrival, data, len);
	receiver->piece_len = 0;
}

struct sk_buff *sdr_receive_keep(const u8 *data)
{
	const struct sdr_receiver *receiver = this_cpu_ptr(&sdr_receivers);

	/* A reference to the page would not do: a NIC's page pool counts its own. */
	if (receiver->owner == current &&
	    (uintptr_t)data - (uintptr_t)receiver->piece < receiver->piece_len)
		return skb_get(receiver->skb);
	return NULL;
}

static void take_copy(const struct sdr_arrival *arrival, u32 offset, u32 len)
{
	u8 *bounce = arrival->receiver->bounce;

	if (skb_copy_bits(arrival->skb, offset, bounce, min_t(u32, len, SDR_MAX_PACKET)))
		sdr_host_drop(&arrival->ep->host, SDR_DROP_MALFORMED);
	else
		take_packet(arrival, bounce, len);
}

/* Whether a process can still write to the pages, and so change a packet after it was checked. */
static bool may_change(struct sk_buff *skb)
{
	struct sk_buff *part;

	if (skb_has_shared_frag(skb) || skb_zcopy(skb))
		return true;
	skb_walk_frags(skb, part) {
		if (skb_has_shared_frag(part) || skb_zcopy(part))
			return true;
	}
	return false;
}

/* Returns the number of packets. */
static u32 take_batch(const struct sdr_arrival *arrival)
{
	struct sk_buff *skb = arrival->skb;
	u32 size = skb_shinfo(skb)->gso_size ?: skb->len;
	u32 offset, len, piece_len = 0, packets = 0;
	bool in_place = !may_change(skb);
	struct skb_seq_state pieces;
	const u8 *piece = NULL;

	skb_prepare_seq_read(skb, 0, skb->len, &pieces);
	for (offset = 0; offset < skb->len; offset += len, packets++) {
		len = min(size, skb->len - offset);
		if (!piece_len && in_place)
			piece_len = skb_seq_read(offset, &piece, &pieces);
		if (likely(piece_len >= len)) {
			take_in_place(arrival, piece, len);
			piece += len;
			piece_len -= len;
		} else {
			take_copy(arrival, offset, len);
			piece_len = 0;
		}
	}
	skb_abort_seq_read(&pieces);
	return packets;
}

void sdr_receive(struct sock *sk, struct sk_buff *skb, struct list_head *endpoints)
{
	struct sdr_arrival arrival = { .skb = skb, .receiver = this_cpu_ptr(&sdr_receivers) };
	u32 packets = 1;

	read_ip_header(&arrival);
	arrival.ep = find_endpoint(endpoints, find_interface(sock_net(sk), &arrival));
	/* The socket queue kept its own data here, which drop monitors would follow. */
	skb->dev = arrival.ep ? arrival.ep->netdev : NULL;
	if (unlikely(!arrival.ep)) {
		kfree_skb_reason(skb, SKB_DROP_REASON_NO_SOCKET);
		return;
	}
	arrival.receiver->skb = skb;
	if (skb_is_nonlinear(skb) || skb_is_gso(skb))
		packets = take_batch(&arrival);
	else
		take_in_place(&arrival, skb->data, skb->len);
	sdr_count(&arrival.ep->host, SDR_CNT_RCV_PACKETS, packets);
	sdr_count(&arrival.ep->host, SDR_CNT_RCV_BYTES, skb->len);
	consume_skb(skb);
}

bool sdr_receive_begin(void)
{
	if (unlikely(this_cpu_read(sdr_receivers.owner) == current || sdr_is_transmitting()))
		return false;
	local_lock_nested_bh(&sdr_receivers.lock);
	this_cpu_write(sdr_receivers.owner, current);
	return true;
}

void sdr_receive_end(void)
{
	sdr_rx_flush(this_cpu_read(sdr_receivers.rx));
	this_cpu_write(sdr_receivers.owner, NULL);
	local_unlock_nested_bh(&sdr_receivers.lock);
}

int sdr_receive_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct sdr_receiver *receiver = per_cpu_ptr(&sdr_receivers, cpu);

		receiver->rx = kvzalloc_node(sdr_rx_bytes(), GFP_KERNEL, cpu_to_node(cpu));
		receiver->bounce = kvmalloc_node(SDR_MAX_PACKET, GFP_KERNEL, cpu_to_node(cpu));
		if (!receiver->rx || !receiver->bounce) {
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
		struct sdr_receiver *receiver = per_cpu_ptr(&sdr_receivers, cpu);

		if (receiver->rx)
			sdr_rx_fini(receiver->rx);
		kvfree(receiver->rx);
		kvfree(receiver->bounce);
	}
}
