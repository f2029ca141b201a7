// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* These are plain UDP sockets, since the stack splits GRO batches again for a tunnel socket. They
 * are read from their data-ready callback, in the softirq that queued the packet.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/sizes.h>
#include <linux/wait_bit.h>
#include <net/ip.h>
#include <net/netns/generic.h>
#include <net/udp.h>
#include <net/udp_tunnel.h>

#include "net/link.h"
#include "net/receive.h"
#include "net/settings.h"
#include "net/socket.h"

/* Each callback comes with one skb, so a backlog beyond this is rare. */
#define SDR_DRAIN_BUDGET 16
#define SDR_RECEIVE_BUFFER SZ_32M

struct sdr_socket {
	struct socket *sock;
	struct sdr_sockets *owner;
	struct work_struct drain_work;
};

struct sdr_sockets {
	struct sdr_socket v4;
	struct sdr_socket v6;
	struct list_head endpoints;
	u32 users;
};

static unsigned int sdr_net_id __read_mostly;
/* Opening, closing, and changes to the lists of endpoints. */
static DEFINE_MUTEX(sdr_sockets_lock);

static bool has_packets(struct sock *sk)
{
	return !skb_queue_empty_lockless(&sk->sk_receive_queue) ||
	       !skb_queue_empty_lockless(&udp_sk(sk)->reader_queue);
}

static void drain(struct sock *sk)
{
	struct sdr_socket *socket = rcu_dereference_sk_user_data(sk);
	u32 budget = SDR_DRAIN_BUDGET;
	struct sk_buff *skb;
	int err;

	if (!socket)
		return;
	if (sdr_receive_begin()) {
		do {
			skb = skb_recv_udp(sk, MSG_DONTWAIT, &err);
			if (skb)
				sdr_receive(sk, skb, &socket->owner->endpoints);
		} while (--budget && has_packets(sk));
		sdr_receive_end();
	}
	if (unlikely(has_packets(sk)))
		queue_work(sdr_workqueue, &socket->drain_work);
}

static void data_ready(struct sock *sk)
{
	local_bh_disable();
	rcu_read_lock();
	drain(sk);
	rcu_read_unlock();
	local_bh_enable();
}

static void drain_deferred(struct work_struct *work)
{
	data_ready(container_of(work, struct sdr_socket, drain_work)->sock->sk);
}

/* No socket is bound to a path's source port. This claims its ICMP errors, for their MTU. */
static int claim_icmp_error(struct sock *sk, struct sk_buff *skb)
{
	return 0;
}

static int open_socket(struct sdr_socket *socket, struct net *net, u8 family)
{
	struct udp_port_cfg config = {
		.family = family,
		.local_udp_port = htons(sdr_settings.udp_port),
		.use_udp6_rx_checksums = true,
		.ipv6_v6only = true,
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
	sock_set_rcvbuf(sk, SDR_RECEIVE_BUFFER);
	if (family == AF_INET)
		ip_sock_set_mtu_discover(sk, IP_PMTUDISC_PROBE);
	else
		inet6_sk(sk)->pmtudisc = IPV6_PMTUDISC_PROBE;
#ifdef CONFIG_NET_RX_BUSY_POLL
	/* With net.core.busy_read set, a read would poll the NIC from inside its own softirq. */
	WRITE_ONCE(sk->sk_ll_usec, 0);
#endif

	socket->sock = sock;
	INIT_WORK(&socket->drain_work, drain_deferred);
	rcu_assign_sk_user_data(sk, socket);
	WRITE_ONCE(udp_sk(sk)->encap_err_lookup, claim_icmp_error);
	WRITE_ONCE(sk->sk_data_ready, data_ready);
	return 0;
}

static void unpublish_socket(struct sdr_socket *socket)
{
	if (socket->sock)
		rcu_assign_sk_user_data(socket->sock->sk, NULL);
}

static void release_socket(struct sdr_socket *socket)
{
	if (!socket->sock)
		return;
	cancel_work_sync(&socket->drain_work);
	sock_release(socket->sock);
	socket->sock = NULL;
}

static void close_sockets(struct sdr_sockets *sockets)
{
	unpublish_socket(&sockets->v4);
	unpublish_socket(&sockets->v6);
	synchronize_net();
	release_socket(&sockets->v4);
	release_socket(&sockets->v6);
}

static int open_sockets(struct sdr_sockets *sockets, struct net *net)
{
	int err = open_socket(&sockets->v4, net, AF_INET);

	if (!err && ipv6_mod_enabled())
		err = open_socket(&sockets->v6, net, AF_INET6);
	if (err) {
		pr_err_ratelimited("cannot open UDP port %u: %pe\n", sdr_settings.udp_port,
				   ERR_PTR(err));
		close_sockets(sockets);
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
		list_add_tail_rcu(&ep->node, &sockets->endpoints);
	}
	mutex_unlock(&sdr_sockets_lock);
	return err;
}

struct sock *sdr_sockets_prober(const struct sdr_endpoint *ep, bool v4)
{
	return (v4 ? ep->sockets->v4.sock : ep->sockets->v6.sock)->sk;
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
		close_sockets(sockets);
	WRITE_ONCE(sockets->users, sockets->users - 1);
	mutex_unlock(&sdr_sockets_lock);
	/* Orders the store before the look for a waiter. Only the address is used from here on. */
	smp_mb();
	wake_up_var(&sockets->users);
}

static int __net_init sdr_namespace_init(struct net *net)
{
	struct sdr_sockets *sockets = net_generic(net, sdr_net_id);

	sockets->v4.owner = sockets;
	sockets->v6.owner = sockets;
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
	/* A packet that found a socket just before its release still calls data_ready(). */
	synchronize_net();
}
