// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Addresses: checking GIDs, and address handles. Kernel consumers use these in any context. */

#include <net/addrconf.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "uapi/sdr_abi.h"
#include "verbs/datagram.h"
#include "verbs/device.h"
#include "verbs/ops.h"

/* Why packets cannot leave from the GID, or NULL if they can. */
static const char *sdr_source_fault(struct sdr_device *dev, const struct ib_gid_attr *sgid,
				    const struct in6_addr *local)
{
	const char *fault = NULL;
	struct net_device *netdev;

	rcu_read_lock();
	netdev = rcu_dereference(sgid->ndev);
	if (!netdev)
		fault = "its address has been removed";
	else if (!net_eq(dev_net(netdev), dev_net(dev->endpoint.netdev)))
		fault = "its interface is in another network namespace than the device's";
	/* The first GID is made from the MAC address, whether or not the interface has it. */
	else if (!ipv6_addr_v4mapped(local) &&
		 !(ipv6_mod_enabled() && ipv6_chk_addr(dev_net(netdev), local, netdev, 0)))
		fault = "the interface does not have that IPv6 address, or it is still tentative";
	rcu_read_unlock();
	return fault;
}

int sdr_route_from_ah_attr(struct sdr_device *dev, const struct rdma_ah_attr *attr, bool connected,
			   struct sdr_origin *route)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	struct in6_addr local, peer;
	const char *fault;

	if (!(rdma_ah_get_ah_flags(attr) & IB_AH_GRH) || !grh->sgid_attr)
		return -EINVAL;
	memcpy(&local, &grh->sgid_attr->gid, sizeof(local));
	memcpy(&peer, &grh->dgid, sizeof(peer));

	if (ipv6_addr_any(&peer) || (ipv6_addr_v4mapped(&peer) && !peer.s6_addr32[3]))
		fault = "the destination is not an address";
	else if (ipv6_addr_v4mapped(&local) != ipv6_addr_v4mapped(&peer))
		fault = "one is IPv4 and the other IPv6";
	else if (connected && rdma_is_multicast_addr(&peer))
		fault = "only UD can multicast";
	else
		fault = sdr_source_fault(dev, grh->sgid_attr, &local);
	if (fault) {
		ibdev_warn_ratelimited(&dev->ibdev, "GID %u (%pI6c) cannot reach %pI6c: %s\n",
				       grh->sgid_attr->index, &local, &peer, fault);
		return -EINVAL;
	}

	memcpy(&route->local, &local, sizeof(local));
	memcpy(&route->peer, &peer, sizeof(peer));
	route->tclass = grh->traffic_class;
	route->hop_limit = grh->hop_limit;
	return 0;
}

static void sdr_ah_unpublish(struct sdr_device *dev, struct sdr_ah *ah)
{
	unsigned long flags;

	xa_lock_irqsave(&dev->ahs, flags);
	__xa_erase(&dev->ahs, ah->index);
	xa_unlock_irqrestore(&dev->ahs, flags);
}

static int sdr_ah_publish(struct sdr_device *dev, struct sdr_ah *ah, bool may_sleep)
{
	unsigned long flags;
	int err;

	if (may_sleep)
		return xa_alloc_irq(&dev->ahs, &ah->index, ah, xa_limit_31b, GFP_KERNEL);
	xa_lock_irqsave(&dev->ahs, flags);
	err = __xa_alloc(&dev->ahs, &ah->index, ah, xa_limit_31b, GFP_ATOMIC);
	xa_unlock_irqrestore(&dev->ahs, flags);
	return err;
}

int sdr_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	struct sdr_device *dev = to_sdr_device(ibah->device);
	struct sdr_create_ah_resp resp = {};
	struct sdr_ah *ah = to_sdr_ah(ibah);
	int err;

	if (udata && udata->outlen < sizeof(resp))
		return -EINVAL;
	err = sdr_route_from_ah_attr(dev, init->ah_attr, false, &ah->route);
	if (err)
		return err;
	ah->attr = *init->ah_attr;
	ah->attr.grh.sgid_attr = NULL;
	ah->user = udata;

	if (!sdr_quota_take(dev, SDR_QUOTA_AH, ah->user))
		return -ENOMEM;
	err = sdr_ah_publish(dev, ah, init->flags & RDMA_CREATE_AH_SLEEPABLE);
	if (err)
		goto err_quota;
	resp.ah_index = ah->index;
	err = udata ? ib_copy_to_udata(udata, &resp, sizeof(resp)) : 0;
	if (err)
		goto err_unpublish;
	return 0;

err_unpublish:
	sdr_ah_unpublish(dev, ah);
err_quota:
	sdr_quota_put(dev, SDR_QUOTA_AH, ah->user);
	return err;
}

int sdr_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct sdr_device *dev = to_sdr_device(ibah->device);
	struct sdr_ah *ah = to_sdr_ah(ibah);

	sdr_ah_unpublish(dev, ah);
	sdr_quota_put(dev, SDR_QUOTA_AH, ah->user);
	return 0;
}

int sdr_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	*attr = to_sdr_ah(ibah)->attr;
	return 0;
}

/* The RDMA core frees a handle without a grace period, so this looks under the table's lock. */
bool sdr_ah_route(struct sdr_device *dev, const struct ib_pd *pd, u32 index,
		  struct sdr_origin *route)
{
	unsigned long flags;
	struct sdr_ah *ah;
	bool found;

	xa_lock_irqsave(&dev->ahs, flags);
	ah = xa_load(&dev->ahs, index);
	found = ah && ah->ibah.pd == pd;
	if (found)
		*route = ah->route;
	xa_unlock_irqrestore(&dev->ahs, flags);
	return found;
}
