// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A switch that trims a packet may leave its IP length, UDP length and UDP checksum as they were,
 * and IP or UDP would then drop it. This hook runs before them, and makes all three agree with
 * what is left. The transport header has a check of its own.
 *
 * GRO has run by then. It merges no packet whose lengths or checksum are stale, and one that the
 * switch repaired is an ordinary segment of its batch.
 */
#include <linux/netfilter.h>
#include <linux/rtnetlink.h>
#include <net/ip.h>
#include <net/ip6_checksum.h>

#include "net/ingress.h"
#include "net/settings.h"

struct sdr_ingress {
	struct nf_hook_ops ops;
	struct notifier_block notifier;
	bool hooked;		/* Under RTNL. */
	struct rcu_head rcu;
};

/* Whether the @len bytes at @offset are the start of a longer data packet of ours. */
static bool is_trimmed(const struct sk_buff *skb, u32 offset, u32 len)
{
	struct udphdr udp_copy;
	struct sdr_wire_hdr hdr_copy;
	const struct sdr_wire_hdr *hdr;
	const struct udphdr *udp;

	if (len < sizeof(*udp) + sizeof(*hdr))
		return false;
	udp = skb_header_pointer(skb, offset, sizeof(*udp), &udp_copy);
	if (!udp || ntohs(udp->dest) != sdr_settings.udp_port)
		return false;
	hdr = skb_header_pointer(skb, offset + sizeof(*udp), sizeof(*hdr), &hdr_copy);
	return hdr && hdr->version == SDR_WIRE_VERSION && sdr_type_is_numbered(hdr->type) &&
	       len < sizeof(*udp) + sizeof(*hdr) + ntohs(hdr->prefix.body_len);
}

/* Sets the length, and returns the header with its checksum cleared. */
static struct udphdr *resize_udp(struct sk_buff *skb, u32 offset, u32 len)
{
	struct udphdr *udp;

	if (skb_ensure_writable(skb, offset + sizeof(*udp)))
		return NULL;
	udp = (struct udphdr *)(skb->data + offset);
	udp->len = htons(len);
	udp->check = 0;
	/* Whatever the NIC or GRO found out about the checksum no longer holds. */
	skb->ip_summed = CHECKSUM_UNNECESSARY;
	skb->csum_level = 0;
	return udp;
}

static void repair_v4(struct sk_buff *skb)
{
	struct udphdr *udp;
	struct iphdr *ip;
	u32 offset, total, len;

	if (!pskb_may_pull(skb, sizeof(*ip)))
		return;
	ip = ip_hdr(skb);
	if (ip->protocol != IPPROTO_UDP || ip_is_fragment(ip))
		return;
	offset = ip->ihl * 4;
	total = min_t(u32, ntohs(ip->tot_len), skb->len);
	if (offset < sizeof(*ip) || total < offset)
		return;
	len = total - offset;
	if (!is_trimmed(skb, offset, len))
		return;
	udp = resize_udp(skb, offset, len);
	if (!udp)
		return;

	ip = ip_hdr(skb);
	/* An update, not a new sum, so that IP still drops a header that was damaged. */
	csum_replace2(&ip->check, ip->tot_len, htons(total));
	ip->tot_len = htons(total);
	udp->check = csum_tcpudp_magic(ip->saddr, ip->daddr, len, IPPROTO_UDP,
				       skb_checksum(skb, offset, len, 0)) ?: CSUM_MANGLED_0;
}

static void repair_v6(struct sk_buff *skb)
{
	const u32 offset = sizeof(struct ipv6hdr);
	struct udphdr *udp;
	struct ipv6hdr *ip;
	u32 len;

	if (!pskb_may_pull(skb, offset))
		return;
	ip = ipv6_hdr(skb);
	len = min_t(u32, ntohs(ip->payload_len), skb->len - offset);
	if (ip->nexthdr != IPPROTO_UDP || !is_trimmed(skb, offset, len))
		return;
	udp = resize_udp(skb, offset, len);
	if (!udp)
		return;

	ip = ipv6_hdr(skb);
	ip->payload_len = htons(len);
	udp->check = csum_ipv6_magic(&ip->saddr, &ip->daddr, len, IPPROTO_UDP,
				     skb_checksum(skb, offset, len, 0)) ?: CSUM_MANGLED_0;
}

/* A VLAN tag has been taken off by now. */
static unsigned int repair_trimmed(void *priv, struct sk_buff *skb,
				   const struct nf_hook_state *state)
{
	if (skb_is_gso(skb) || skb_shared(skb))
		return NF_ACCEPT;
	if (skb->protocol == htons(ETH_P_IP))
		repair_v4(skb);
	else if (IS_ENABLED(CONFIG_IPV6) && skb->protocol == htons(ETH_P_IPV6))
		repair_v6(skb);
	return NF_ACCEPT;
}

/* The hook must be gone before its interface leaves the namespace, and the device's removal comes
 * later. Registering and unregistering the notifier replay these events.
 */
static int interface_changed(struct notifier_block *notifier, unsigned long event, void *info)
{
	struct sdr_ingress *ingress = container_of(notifier, struct sdr_ingress, notifier);
	struct net_device *netdev = netdev_notifier_info_to_dev(info);
	int err;

	if (netdev != ingress->ops.dev)
		return NOTIFY_DONE;
	if (event == NETDEV_REGISTER && !ingress->hooked) {
		err = nf_register_net_hook(dev_net(netdev), &ingress->ops);
		if (err)
			return notifier_from_errno(err);
		ingress->hooked = true;
	} else if (event == NETDEV_UNREGISTER && ingress->hooked) {
		nf_unregister_net_hook(dev_net(netdev), &ingress->ops);
		ingress->hooked = false;
	}
	return NOTIFY_DONE;
}

int sdr_ingress_attach(struct sdr_endpoint *ep)
{
	struct sdr_ingress *ingress = kzalloc(sizeof(*ingress), GFP_KERNEL);
	int err;

	if (!ingress)
		return -ENOMEM;
	ingress->ops.hook = repair_trimmed;
	ingress->ops.dev = ep->netdev;
	ingress->ops.pf = NFPROTO_NETDEV;
	ingress->ops.hooknum = NF_NETDEV_INGRESS;
	ingress->ops.priority = INT_MIN;
	ingress->notifier.notifier_call = interface_changed;

	err = register_netdevice_notifier_net(ep->net, &ingress->notifier);
	if (err) {
		kfree(ingress);
		return err;
	}
	ep->ingress = ingress;
	return 0;
}

void sdr_ingress_detach(struct sdr_endpoint *ep)
{
	unregister_netdevice_notifier_net(ep->net, &ep->ingress->notifier);
	/* Whoever lists the hooks may still be reading ours. */
	kfree_rcu(ep->ingress, rcu);
}
