/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A device's attachment to the network: its interface, its namespace's sockets and its flows. */
#ifndef SDR_NET_ENDPOINT_H
#define SDR_NET_ENDPOINT_H

#include <linux/netdevice.h>
#include <linux/ratelimit.h>
#include <linux/wait_bit.h>

#include "transport/host.h"

#define SDR_RECENT_COPIES 1024

struct ib_device;
struct sdr_ingress;
struct sdr_link_handlers;
struct sdr_secrets;
struct sdr_sockets;

struct sdr_endpoint {
	struct sdr_host host;
	struct ib_device *ibdev;
	struct net_device *netdev;

	/* The rest belongs to the network layer. */
	struct net *net;
	struct sdr_sockets *sockets;
	struct sock *probers[2];	/* IPv6 and IPv4. They may exceed an MTU from ICMP. */
	const struct sdr_link_handlers *handlers;
	struct list_head node;		/* In its sockets' list, under RCU. */
	struct sdr_ingress *ingress;
	struct sdr_secrets *secrets;	/* These two are under the mutex of secrets.c. */
	struct list_head secrets_node;
	struct ratelimit_state mismatch_logs[2];	/* Of keys and of modes. */
	netdevice_tracker netdev_tracker;
	atomic_t users;			/* Links, and packets that wait for deferred work. */
	int numa_node;
	u32 recent_copies[SDR_RECENT_COPIES];
};

static inline struct sdr_endpoint *sdr_endpoint_of(struct sdr_host *host)
{
	return container_of(host, struct sdr_endpoint, host);
}

static inline void sdr_endpoint_put(struct sdr_endpoint *ep)
{
	if (atomic_dec_and_test(&ep->users))
		wake_up_var(&ep->users);
}

int sdr_net_init(void);
/* No endpoint may be left. */
void sdr_net_exit(void);

/* @ep starts zeroed. Packets reach the core from now on, so its QPs must already be findable.
 * Holds @netdev until sdr_endpoint_fini(). Both sleep, and neither may be called under RTNL.
 */
int sdr_endpoint_init(struct sdr_endpoint *ep, struct ib_device *ibdev, struct net_device *netdev,
		      const struct sdr_upper_ops *upper);
/* No QP or group may be left. Returns once no packet, timer or work refers to @ep. */
void sdr_endpoint_fini(struct sdr_endpoint *ep);

/* Sends @copies copies of a sealed packet, each from another source port, with bottom halves
 * disabled and interrupts on. A multicast packet is also looped back. Local delivery happens later,
 * so locks may be held. Returns 0 if a copy left; a failure is counted in port_xmit_discards.
 */
int sdr_endpoint_send_datagram(struct sdr_endpoint *ep, const struct sdr_origin *route,
			       const u8 *data, u32 len, u32 copies);

/* Counted: a group is left when each join has had its leave. Both sleep and take RTNL. */
int sdr_endpoint_join(struct sdr_endpoint *ep, const struct sdr_addr *group);
void sdr_endpoint_leave(struct sdr_endpoint *ep, const struct sdr_addr *group);

/* Notes @copy_id and says whether it was seen lately. 0 is never a copy. Ids are random, so a newer
 * one takes an entry's place only after about as many as there are.
 */
static inline bool sdr_endpoint_is_copy(struct sdr_endpoint *ep, u32 copy_id)
{
	return copy_id && xchg(&ep->recent_copies[copy_id % SDR_RECENT_COPIES], copy_id) == copy_id;
}

#endif
