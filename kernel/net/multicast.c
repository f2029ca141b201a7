// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Groups are joined on the interface, which counts its members and reports them by IGMP or MLD.
 * The sockets take every group of the interface, so their own small limits do not apply.
 */
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <linux/rtnetlink.h>
#include <net/addrconf.h>

#include "net/address.h"
#include "net/endpoint.h"

static int change_membership(struct sdr_endpoint *ep, const struct in6_addr *group, bool join)
{
	struct in_device *in_dev;

	/* An interface that leaves its namespace leaves its groups too. */
	if (!net_eq(dev_net(ep->netdev), ep->net))
		return -ENODEV;
	if (!ipv6_addr_v4mapped(group)) {
		if (!ipv6_mod_enabled())
			return -EAFNOSUPPORT;
		return join ? ipv6_dev_mc_inc(ep->netdev, group) :
			      ipv6_dev_mc_dec(ep->netdev, group);
	}
	in_dev = __in_dev_get_rtnl(ep->netdev);
	if (!in_dev)
		return -ENODEV;
	if (join)
		ip_mc_inc_group(in_dev, sdr_in6_to_v4(group));
	else
		ip_mc_dec_group(in_dev, sdr_in6_to_v4(group));
	return 0;
}

int sdr_endpoint_join(struct sdr_endpoint *ep, const struct sdr_addr *group)
{
	struct in6_addr in6 = sdr_addr_to_in6(group);
	int err;

	if (!sdr_in6_is_multicast(&in6))
		return -EINVAL;
	rtnl_lock();
	err = change_membership(ep, &in6, true);
	rtnl_unlock();
	return err;
}

void sdr_endpoint_leave(struct sdr_endpoint *ep, const struct sdr_addr *group)
{
	struct in6_addr in6 = sdr_addr_to_in6(group);

	rtnl_lock();
	change_membership(ep, &in6, false);
	rtnl_unlock();
}
