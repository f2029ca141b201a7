// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A run of frames of one size, and a shorter one after it, becomes one GSO skb that points into
 * the frames' pages. No socket owns the skbs, but a link counts those of its data.
 *
 * Nothing is fragmented. What is too long for the route is discarded.
 */
#include <net/inet_ecn.h>
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/udp.h>

#include "net/link.h"
#include "net/settings.h"
#include "net/transmit.h"

/* Up to this size, a copy is cheaper for the NIC and the receiver than a fragment is. */
#define SDR_COPY_BYTES 256
#define SDR_DSCP_SHIFT 2
/* For the quantum: the stack below, and more for each packet where it must split a batch. */
#define SDR_SKB_COST 5000
#define SDR_SPLIT_COST 1500

static_assert(SDR_BATCH_PACKETS <= UDP_MAX_SEGMENTS);

/* What all packets of one call share. */
struct sdr_envelope {
	struct sdr_endpoint *ep;
	const struct sdr_ends *ends;
	struct dst_entry *dst;
	struct sdr_link *owner;	/* Or NULL. */
	u32 max_packet;		/* Of the route. */
	bool may_exceed;
	u16 source_port;
	u8 hop_limit;
	u8 dsfield;
	bool v4;
};

static DEFINE_PER_CPU(u32, sdr_transmit_depth);

bool sdr_is_transmitting(void)
{
	return this_cpu_read(sdr_transmit_depth);
}

/* A switch cannot trim ESP, so that never carries our code points. */
static void envelope_init(struct sdr_envelope *env, struct sdr_endpoint *ep,
			  const struct sdr_ends *ends, const struct sdr_hop *hop, u32 dscp, u8 ecn)
{
	env->ep = ep;
	env->ends = ends;
	env->dst = hop->dst;
	env->v4 = sdr_ends_are_v4(ends);
	env->max_packet = sdr_mtu_to_payload(dst_mtu(hop->dst), env->v4);
	env->source_port = sdr_source_port(hop->entropy);
	env->hop_limit = hop->hop_limit;
	env->may_exceed = false;
	env->owner = NULL;
	env->dsfield = ends->tclass | ecn;
	if (!ends->tclass && !dst_xfrm(hop->dst))
		env->dsfield |= dscp << SDR_DSCP_SHIFT;
}

static struct sk_buff *new_skb(const struct sdr_envelope *env, u32 linear_bytes)
{
	u32 headroom = LL_RESERVED_SPACE(env->dst->dev) + env->dst->header_len +
		       sdr_header_bytes(env->v4);
	struct sk_buff *skb = alloc_skb(headroom + linear_bytes, GFP_ATOMIC | __GFP_NOWARN);

	if (skb)
		skb_reserve(skb, headroom);
	return skb;
}

static struct sk_buff *copy_to_skb(const struct sdr_envelope *env, const void *data, u32 len)
{
	struct sk_buff *skb = new_skb(env, len);

	if (skb)
		__skb_put_data(skb, data, len);
	return skb;
}

static int output_v4(const struct sdr_envelope *env, struct sk_buff *skb, struct sock *sk)
{
	__be32 source = sdr_in6_to_v4(&env->ends->source);
	__be32 dest = sdr_in6_to_v4(&env->ends->dest);
	struct iphdr *ip;

	udp_hdr(skb)->check = ~udp_v4_check(skb->len, source, dest, 0);
	ip = __skb_push(skb, sizeof(*ip));
	skb_reset_network_header(skb);
	*ip = (struct iphdr) {
		.version = 4,
		.ihl = sizeof(*ip) / 4,
		.tos = env->dsfield,
		.frag_off = htons(IP_DF),
		.ttl = env->hop_limit,
		.protocol = IPPROTO_UDP,
		.saddr = source,
		.daddr = dest,
	};
	return ip_local_out(env->ep->net, sk, skb);
}

static int output_v6(const struct sdr_envelope *env, struct sk_buff *skb, struct sock *sk)
{
	const struct sdr_ends *ends = env->ends;
	struct ipv6hdr *ip;

	udp_hdr(skb)->check = ~udp_v6_check(skb->len, &ends->source, &ends->dest, 0);
	ip = __skb_push(skb, sizeof(*ip));
	skb_reset_network_header(skb);
	ip6_flow_hdr(ip, env->dsfield, sdr_flow_label(env->source_port));
	ip->nexthdr = IPPROTO_UDP;
	ip->hop_limit = env->hop_limit;
	ip->saddr = ends->source;
	ip->daddr = ends->dest;
	/* IPv6 takes the socket from the skb. */
	if (sk) {
		sock_hold(sk);
		skb->sk = sk;
		skb->destructor = sock_efree;
	}
	return ip6_local_out(env->ep->net, sk, skb);
}

/* Sends and counts an skb of @packets payloads, which is NULL if it could not be allocated. */
static int output(const struct sdr_envelope *env, struct sk_buff *skb, u32 packets)
{
	struct sdr_host *host = &env->ep->host;
	struct sock *sk = NULL;
	struct udphdr *udp;
	u32 bytes;
	int err;

	if (unlikely(!skb)) {
		sdr_count(host, SDR_CNT_XMIT_DISCARDS, packets);
		return -ENOMEM;
	}
	bytes = skb->len;
	if (unlikely((skb_shinfo(skb)->gso_size ?: bytes) > env->max_packet)) {
		if (!env->may_exceed) {
			kfree_skb_reason(skb, SKB_DROP_REASON_PKT_TOO_BIG);
			sdr_count(host, SDR_CNT_XMIT_DISCARDS, packets);
			return -EMSGSIZE;
		}
		sk = env->ep->probers[env->v4];
	} else if (env->owner) {
		sdr_backlog_own(env->owner, skb, env->dst->dev);
	}

	sdr_quantum_use(SDR_SKB_COST);
	if (!(env->dst->dev->features & NETIF_F_GSO_UDP_L4))
		sdr_quantum_use(SDR_SPLIT_COST * packets + bytes / 4);
	udp = __skb_push(skb, sizeof(*udp));
	skb_reset_transport_header(skb);
	udp->source = htons(env->source_port);
	udp->dest = env->ends->dest_port;
	udp->len = htons(skb->len);
	skb->ip_summed = CHECKSUM_PARTIAL;
	skb->csum_start = skb_transport_header(skb) - skb->head;
	skb->csum_offset = offsetof(struct udphdr, check);
	skb_dst_set(skb, dst_clone(env->dst));

	rcu_read_lock();
	this_cpu_inc(sdr_transmit_depth);
	if (env->v4 || !IS_ENABLED(CONFIG_IPV6))
		err = output_v4(env, skb, sk);
	else
		err = output_v6(env, skb, sk);
	this_cpu_dec(sdr_transmit_depth);
	rcu_read_unlock();

	if (unlikely(net_xmit_eval(err))) {
		sdr_count(host, SDR_CNT_XMIT_DISCARDS, packets);
		return err < 0 ? err : -ENOBUFS;
	}
	sdr_count(host, SDR_CNT_XMIT_PACKETS, packets);
	sdr_count(host, SDR_CNT_XMIT_BYTES, bytes);
	return 0;
}

/* How many of @count frames can share an skb. */
static u32 run_length(const struct sdr_envelope *env, const struct sdr_frame *frames, u32 count)
{
	u32 size = frames[0].len, bytes = size, pieces = 1, n;
	const struct sdr_wire_hdr *first = (const void *)frames[0].buf.data;

	/* A veth passes a batch whatever its peer's MTU, so a size is proven by a lone probe. */
	if (dst_xfrm(env->dst) || first->type == SDR_PKT_PROBE)
		return 1;
	for (n = 1; n < count && frames[n - 1].len == size && frames[n].len <= size; n++) {
		const struct sdr_buf *last = &frames[n - 1].buf, *buf = &frames[n].buf;

		pieces += buf->data != last->data + size || buf->owner != last->owner;
		bytes += frames[n].len;
		if (pieces > MAX_SKB_FRAGS || bytes > SDR_BATCH_BYTES)
			break;
	}
	return n;
}

/* Each fragment keeps the reference of its first frame. */
static void attach_frames(struct sk_buff *skb, const struct sdr_frame *frames, u32 count)
{
	u32 first, next;

	for (first = 0; first < count; first = next) {
		struct page *page = frames[first].buf.owner;
		const u8 *start = frames[first].buf.data;
		u32 len = frames[first].len;

		for (next = first + 1; next < count; next++) {
			if (frames[next].buf.data != start + len || frames[next].buf.owner != page)
				break;
			len += frames[next].len;
		}
		if (next - first > 1)
			page_ref_sub(page, next - first - 1);
		skb_add_rx_frag(skb, skb_shinfo(skb)->nr_frags, page,
				start - (u8 *)page_address(page), len, len);
	}
}

static void put_frames(const struct sdr_frame *frames, u32 count)
{
	while (count--)
		sdr_drv_buf_put(&frames[count].buf, 1);
}

static struct sk_buff *frames_to_skb(const struct sdr_envelope *env,
				     const struct sdr_frame *frames, u32 count)
{
	struct sk_buff *skb;

	if (count == 1 && frames->len <= SDR_COPY_BYTES) {
		skb = copy_to_skb(env, frames->buf.data, frames->len);
		put_frames(frames, count);
		return skb;
	}
	skb = new_skb(env, 0);
	if (unlikely(!skb)) {
		put_frames(frames, count);
		return NULL;
	}
	attach_frames(skb, frames, count);
	if (count > 1) {
		skb_shinfo(skb)->gso_size = frames->len;
		skb_shinfo(skb)->gso_segs = count;
		skb_shinfo(skb)->gso_type = SKB_GSO_UDP_L4;
	}
	return skb;
}

bool sdr_drv_link_send(struct sdr_link *link, const struct sdr_batch *batch)
{
	const struct sdr_hop *hop = sdr_routes_get(&link->routes, link->ep, batch->entropy);
	struct sdr_envelope env;
	bool taken = true;
	u32 done, n;

	if (unlikely(!hop || !batch->count)) {
		put_frames(batch->frames, batch->count);
		sdr_count(&link->ep->host, SDR_CNT_XMIT_DISCARDS, batch->count);
		return true;
	}
	envelope_init(&env, link->ep, &link->routes.ends, hop, READ_ONCE(sdr_settings.dscp_data),
		      INET_ECN_ECT_0);
	env.owner = link;
	/* A flow has proven its size, or is trying to. */
	env.may_exceed = sdr_hop_is_hinted(hop, env.v4);
	for (done = 0; done < batch->count; done += n) {
		n = run_length(&env, &batch->frames[done], batch->count - done);
		taken &= output(&env, frames_to_skb(&env, &batch->frames[done], n), n) != -ENOBUFS;
	}
	return taken;
}

int sdr_transmit_copy(struct sdr_endpoint *ep, const struct sdr_ends *ends,
		      const struct sdr_loose_packet *packet)
{
	struct sdr_envelope env;
	struct sdr_hop hop = {};
	int err;

	if (packet->link ? !sdr_link_control_hop(packet->link, ends, packet->entropy, &hop) :
			   !sdr_hop_find(&hop, ep, ends, packet->entropy)) {
		sdr_count(&ep->host, SDR_CNT_XMIT_DISCARDS, 1);
		return -EHOSTUNREACH;
	}
	hop.hop_limit = packet->hop_limit ?: hop.hop_limit;
	envelope_init(&env, ep, ends, &hop, packet->dscp, INET_ECN_NOT_ECT);
	err = output(&env, copy_to_skb(&env, packet->data, packet->len), 1);
	dst_release(hop.dst);
	return err;
}

void sdr_drv_send_control(struct sdr_host *host, struct sdr_link *link,
			  const struct sdr_flow_key *key, u16 entropy, const u8 *data, u32 len)
{
	const u8 type = ((const struct sdr_wire_hdr *)data)->type;
	/* A header goes back in the class in which it came. */
	const bool trimmed = type == SDR_PKT_HO;
	struct sdr_loose_packet packet = {
		.data = data, .len = len, .entropy = entropy, .link = link,
		.dscp = trimmed ? READ_ONCE(sdr_settings.dscp_trimmed) :
				  READ_ONCE(sdr_settings.dscp_control),
	};
	struct sdr_ends ends;

	/* So do the ACKs of data that has a class of its own. */
	sdr_ends_init(&ends, &key->local, &key->peer,
		      type == SDR_PKT_ACK && key->peer_tclass ? key->peer_tclass : key->tclass);
	/* An answer to a packet that was sent to a group. */
	if (!sdr_in6_is_multicast(&ends.source))
		sdr_transmit_copy(sdr_endpoint_of(host), &ends, &packet);
}

int sdr_endpoint_send_datagram(struct sdr_endpoint *ep, const struct sdr_origin *route,
			       const u8 *data, u32 len, u32 copies)
{
	/* What is worth repeating, the connection manager's messages, is control traffic. */
	struct sdr_loose_packet packet = {
		.data = data, .len = len, .hop_limit = route->hop_limit,
		.dscp = copies > 1 ? READ_ONCE(sdr_settings.dscp_control) : 0,
	};
	struct sdr_ends ends;
	int err;

	sdr_ends_init(&ends, &route->local, &route->peer, route->tclass);
	err = sdr_transmit_copy(ep, &ends, &packet);
	for (; copies > 1; copies--) {
		if (READ_ONCE(sdr_settings.core.paths) > 1)
			packet.entropy = get_random_u16();
		if (!sdr_transmit_copy(ep, &ends, &packet))
			err = 0;
	}
	return err;
}
