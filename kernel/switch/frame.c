// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <linux/udp.h>
#include <net/dsfield.h>
#include <net/inet_ecn.h>
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/udp.h>

#include "switch/frame.h"

#define DSCP_SHIFT 2
#define MAX_VLAN_TAGS 2

/* Returns the network protocol, behind any tags that are in the frame itself. */
static __be16 find_network(const struct sk_buff *skb, u32 *offset)
{
	__be16 buffer, *proto;
	int tags;

	if (skb->dev->type != ARPHRD_ETHER) {
		*offset = skb_network_offset(skb);
		return skb->protocol;
	}
	for (tags = 0; tags <= MAX_VLAN_TAGS; tags++) {
		*offset = ETH_HLEN + tags * VLAN_HLEN;
		proto = skb_header_pointer(skb, *offset - sizeof(buffer), sizeof(buffer), &buffer);
		if (!proto)
			break;
		if (!eth_type_vlan(*proto))
			return *proto;
	}
	return 0;
}

/* Returns the DS field of an unfragmented UDP packet, or -1. */
static int find_udp(const struct sk_buff *skb, struct dcp_frame *frame)
{
	__be16 proto = find_network(skb, &frame->ip_offset);

	frame->ipv6 = proto == htons(ETH_P_IPV6);
	if (frame->ipv6) {
		struct ipv6hdr buffer, *ip;

		ip = skb_header_pointer(skb, frame->ip_offset, sizeof(buffer), &buffer);
		if (!ip || ip->nexthdr != IPPROTO_UDP)
			return -1;
		frame->udp_offset = frame->ip_offset + sizeof(*ip);
		return ipv6_get_dsfield(ip);
	}
	if (proto == htons(ETH_P_IP)) {
		struct iphdr buffer, *ip;

		/* The transport sends no IP options, and with them its header might not survive. */
		ip = skb_header_pointer(skb, frame->ip_offset, sizeof(buffer), &buffer);
		if (!ip || ip->protocol != IPPROTO_UDP || ip->ihl != sizeof(*ip) / 4 ||
		    ip_is_fragment(ip))
			return -1;
		frame->udp_offset = frame->ip_offset + sizeof(*ip);
		return ipv4_get_dsfield(ip);
	}
	return -1;
}

void dcp_frame_parse(const struct sk_buff *skb, const struct sdr_dcp_options *options,
		     struct dcp_frame *frame)
{
	struct {
		struct udphdr udp;
		u8 version;
		u8 type;
	} buffer, *head;
	int dsfield = find_udp(skb, frame);

	frame->kind = SDR_DCP_OTHER;
	if (dsfield < 0)
		return;
	head = skb_header_pointer(skb, frame->udp_offset, sizeof(buffer), &buffer);
	if (head && ntohs(head->udp.dest) == options->udp_port)
		frame->kind = sdr_dcp_classify(options, dsfield >> DSCP_SHIFT, head->type);
}

static void repair(struct sk_buff *skb, const struct dcp_frame *frame)
{
	struct udphdr *udp = (void *)skb->data + frame->udp_offset;
	u32 len = skb->len - frame->udp_offset;
	__wsum sum;

	udp->len = htons(len);
	udp->check = 0;
	sum = csum_partial(udp, len, 0);
	if (frame->ipv6) {
		struct ipv6hdr *ip = (void *)skb->data + frame->ip_offset;

		ip->payload_len = htons(len);
		udp->check = udp_v6_check(len, &ip->saddr, &ip->daddr, sum);
	} else {
		struct iphdr *ip = (void *)skb->data + frame->ip_offset;

		ip->tot_len = htons(skb->len - frame->ip_offset);
		ip_send_check(ip);
		udp->check = udp_v4_check(len, ip->saddr, ip->daddr, sum);
	}
	if (!udp->check)
		udp->check = CSUM_MANGLED_0;
}

int dcp_frame_trim(struct sk_buff *skb, const struct sdr_dcp_options *options,
		   const struct dcp_frame *frame)
{
	u32 len = options->trim_bytes - (skb_vlan_tag_present(skb) ? VLAN_HLEN : 0);
	u8 dsfield = options->dscp_trimmed << DSCP_SHIFT;
	int err;

	if (skb_shared(skb) || skb->len <= len || len < frame->udp_offset + sizeof(struct udphdr))
		return -EINVAL;
	/* A switch would see the checksum of the whole packet. */
	if (skb->ip_summed == CHECKSUM_PARTIAL && !options->repair) {
		err = skb_checksum_help(skb);
		if (err)
			return err;
	}
	skb->ip_summed = CHECKSUM_NONE;
	err = skb_ensure_writable(skb, len) ?: pskb_trim(skb, len);
	if (err)
		return err;

	if (frame->ipv6)
		ipv6_change_dsfield((void *)skb->data + frame->ip_offset, INET_ECN_MASK, dsfield);
	else
		ipv4_change_dsfield((void *)skb->data + frame->ip_offset, INET_ECN_MASK, dsfield);
	if (options->repair)
		repair(skb, frame);
	return 0;
}
