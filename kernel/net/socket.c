// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* These are tunnel sockets, which have no queue: each packet is taken on the CPU that got it.
 *
 * Before it hands a packet to such a socket, UDP would split a GRO batch again, and add up a
 * checksum that the NIC has not. A hook spares ours both, since the core has its CRCs.
 */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/netfilter.h>
#include <linux/wait_bit.h>
#include <net/ip.h>
#include <net/netns/generic.h>
#include <net/udp.h>
#include <net/udp_tunnel.h>

#include "net/receive.h"
#include "net/settings.h"
#include "net/socket.h"

struct sdr_sockets {
	struct socket *v4;
	struct socket *v6;
	struct list_head endpoints;
	u32 users;
};

static unsigned int sdr_net_id __read_mostly;
/* Opening, closing, and changes to the lists of endpoints. */
static DEFINE_MUTEX(sdr_sockets_lock);

static int take_datagrams(struct sock *sk, struct sk_buff *skb)
{
	struct sdr_sockets *sockets = rcu_dereference_sk_user_data(sk);

	if (sockets)
		sdr_receive(sock_net(sk), skb, &sockets->endpoints);
	else
		kfree_skb_reason(skb, SKB_DROP_REASON_NO_SOCKET);
	return 0;
}

static unsigned int prepare(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	const u8 protocol = state->pf == NFPROTO_IPV4 ? ip_hdr(skb)->protocol :
			    ipv6_hdr(skb)->nexthdr;
	const struct udphdr *udp;
	struct udphdr copy;

	if (protocol != IPPROTO_UDP || (!skb_is_gso(skb) && skb->ip_summed == CHECKSUM_PARTIAL))
		return NF_ACCEPT;
	udp = skb_header_pointer(skb, skb_transport_offset(skb), sizeof(copy), &copy);
	if (!udp || ntohs(udp->dest) != sdr_settings.udp_port)
		return NF_ACCEPT;
	if (!skb_is_gso(skb)) {
		skb->ip_summed = CHECKSUM_UNNECESSARY;
		skb->csum_level = 0;
	} else if (!(skb_shinfo(skb)->gso_type & SKB_GSO_FRAGLIST) &&
		   !skb_unclone(skb, GFP_ATOMIC)) {
		skb_shinfo(skb)->gso_type |= SKB_GSO_UDP_TUNNEL;
	}
	return NF_ACCEPT;
}

static const struct nf_hook_ops hooks[] = {
	{ .hook = prepare, .pf = NFPROTO_IPV4, .hooknum = NF_INET_LOCAL_IN, .priority = INT_MAX },
	{ .hook = prepare, .pf = NFPROTO_IPV6, .hooknum = NF_INET_LOCAL_IN, .priority = INT_MAX },
};

/* No socket is bound to a path's source port. This claims its ICMP errors, for their MTU. */
static int claim_icmp_error(struct sock *sk, struct sk_buff *skb)
{
	return 0;
}

static int open_socket(struct sdr_sockets *sockets, struct net *net, u8 family)
{
	struct udp_port_cfg config = {
		.family = family,
		.local_udp_port = htons(sdr_settings.udp_port),
		.use_udp6_rx_checksums = true,
		.ipv6_v6only = true,
	};
	struct udp_tunnel_sock_cfg tunnel = {
		.sk_user_data = sockets,
		.encap_type = 1,
		.encap_rcv = take_datagrams,
		.encap_err_lookup = claim_icmp_error,
	};
	struct socket *sock;
	struct sock *sk;
	int err, on = 1;

	err = udp_sock_create(net, &config, &sock);
	if (err)
		return err;
	sk = sock->sk;
	err = sk->sk_prot->setsockopt(sk, SOL_UDP, UDP_GRO, KERNEL_SOCKPTR(&on), sizeof(on));
	if (err) {
		sock_release(sock);
		return err;
	}
	if (family == AF_INET)
		ip_sock_set_mtu_discover(sk, IP_PMTUDISC_PROBE);
	else
		inet6_sk(sk)->pmtudisc = IPV6_PMTUDISC_PROBE;
	setup_udp_tunnel_sock(net, sdr_tunnel_sock(sock), &tunnel);
	*(family == AF_INET ? &sockets->v4 : &sockets->v6) = sock;
	return 0;
}

static void release_sockets(struct sdr_sockets *sockets)
{
	if (sockets->v4)
		udp_tunnel_sock_release(sdr_tunnel_sock(sockets->v4));
	if (sockets->v6)
		udp_tunnel_sock_release(sdr_tunnel_sock(sockets->v6));
	sockets->v4 = NULL;
	sockets->v6 = NULL;
}

static void close_sockets(struct sdr_sockets *sockets, struct net *net)
{
	nf_unregister_net_hooks(net, hooks, ARRAY_SIZE(hooks));
	release_sockets(sockets);
}

static int open_sockets(struct sdr_sockets *sockets, struct net *net)
{
	int err = open_socket(sockets, net, AF_INET);

	if (!err && ipv6_mod_enabled())
		err = open_socket(sockets, net, AF_INET6);
	if (!err)
		err = nf_register_net_hooks(net, hooks, ARRAY_SIZE(hooks));
	if (err) {
		pr_err_ratelimited("cannot open UDP port %u: %pe\n", sdr_settings.udp_port,
				   ERR_PTR(err));
		release_sockets(sockets);
	}
	return err;
}

int sdr_sockets_attach(struct sdr_endpoint *ep)
{
	struct sdr_sockets *sockets = net_generic(ep->net, sdr_net_id);
	int err = 0;

	mutex_lock(&sdr_sockets_lock);
	if (!sockets->users)
		err = open_sockets(sockets, ep->net);
	if (!err) {
		WRITE_ONCE(sockets->users, sockets->users + 1);
		ep->sockets = sockets;
		ep->probers[false] = sockets->v6 ? sockets->v6->sk : NULL;
		ep->probers[true] = sockets->v4->sk;
		list_add_tail_rcu(&ep->node, &sockets->endpoints);
	}
	mutex_unlock(&sdr_sockets_lock);
	return err;
}

void sdr_sockets_silence(struct sdr_endpoint *ep)
{
	mutex_lock(&sdr_sockets_lock);
	list_del_rcu(&ep->node);
	mutex_unlock(&sdr_sockets_lock);
	synchronize_net();
}

void sdr_sockets_detach(struct sdr_endpoint *ep)
{
	struct sdr_sockets *sockets = ep->sockets;

	mutex_lock(&sdr_sockets_lock);
	if (sockets->users == 1)
		close_sockets(sockets, ep->net);
	WRITE_ONCE(sockets->users, sockets->users - 1);
	mutex_unlock(&sdr_sockets_lock);
	/* Orders the store before the look for a waiter. Only the address is used from here on. */
	smp_mb();
	wake_up_var(&sockets->users);
}

static int __net_init sdr_namespace_init(struct net *net)
{
	struct sdr_sockets *sockets = net_generic(net, sdr_net_id);

	INIT_LIST_HEAD(&sockets->endpoints);
	return 0;
}

/* Nothing here holds a reference to the namespace, so that it can be deleted. Its interfaces have
 * left by now, which has queued the removal of their devices.
 */
static void __net_exit sdr_namespace_exit(struct net *net)
{
	struct sdr_sockets *sockets = net_generic(net, sdr_net_id);

	wait_var_event(&sockets->users, !READ_ONCE(sockets->users));
}

static struct pernet_operations sdr_namespace_ops = {
	.init = sdr_namespace_init,
	.exit = sdr_namespace_exit,
	.id = &sdr_net_id,
	.size = sizeof(struct sdr_sockets),
};

int sdr_sockets_init(void)
{
	return register_pernet_subsys(&sdr_namespace_ops);
}

void sdr_sockets_exit(void)
{
	unregister_pernet_subsys(&sdr_namespace_ops);
	/* A packet that found a socket just before its release still calls take_datagrams(). */
	synchronize_net();
}
