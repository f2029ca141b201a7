// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <rdma/ib_verbs.h>

#include "net/ingress.h"
#include "net/link.h"
#include "net/receive.h"
#include "net/run.h"
#include "net/secrets.h"
#include "net/settings.h"
#include "net/socket.h"

struct sdr_settings sdr_settings __read_mostly;

/* Of all devices together. */
static struct sdr_totals sdr_totals;

/* Sockets and hooks must not be added to a namespace that is being torn down. */
static struct net *get_live_net(struct net_device *netdev)
{
	struct net *net;

	rcu_read_lock();
	net = maybe_get_net(dev_net(netdev));
	rcu_read_unlock();
	return net;
}

int sdr_endpoint_init(struct sdr_endpoint *ep, struct ib_device *ibdev, struct net_device *netdev,
		      const struct sdr_upper_ops *upper)
{
	u64 __percpu *counters;
	int i, err;

	for (i = 0; i < ARRAY_SIZE(ep->mismatch_logs); i++) {
		ratelimit_state_init(&ep->mismatch_logs[i], 60 * HZ, 1);
		ratelimit_set_flags(&ep->mismatch_logs[i], RATELIMIT_MSG_ON_RELEASE);
	}
	ep->ibdev = ibdev;
	ep->netdev = netdev;
	ep->handlers = &sdr_link_handlers;
	ep->numa_node = dev_to_node(ibdev->dev.parent);
	ep->net = get_live_net(netdev);
	if (!ep->net)
		return -ENODEV;

	counters = __alloc_percpu(SDR_NR_COUNTERS * sizeof(u64), __alignof__(u64));
	if (!counters) {
		err = -ENOMEM;
		goto put_net;
	}
	sdr_host_init(&ep->host, &sdr_settings.core, upper, counters, &sdr_totals);

	err = sdr_ingress_attach(ep);
	if (err)
		goto free_counters;
	err = sdr_sockets_attach(ep);
	if (err)
		goto detach_ingress;
	netdev_hold(netdev, &ep->netdev_tracker, GFP_KERNEL);
	put_net(ep->net);
	return 0;

detach_ingress:
	sdr_ingress_detach(ep);
free_counters:
	free_percpu(counters);
put_net:
	put_net(ep->net);
	return err;
}

void sdr_endpoint_fini(struct sdr_endpoint *ep)
{
	sdr_ingress_detach(ep);
	sdr_sockets_silence(ep);

	sdr_repeat_quanta(sdr_host_fini(&ep->host));
	wait_var_event(&ep->users, !atomic_read(&ep->users));
	sdr_sockets_detach(ep);
	sdr_secrets_detach(ep);
	free_percpu(ep->host.counters);
	netdev_put(ep->netdev, &ep->netdev_tracker);
}

int sdr_net_init(void)
{
	int err;

	sdr_buffers_init();
	sdr_workqueue = alloc_workqueue(KBUILD_MODNAME,
					WQ_PERCPU | WQ_MEM_RECLAIM | WQ_CPU_INTENSIVE, 0);
	sdr_lane_workqueue = alloc_workqueue(KBUILD_MODNAME "_lanes", WQ_UNBOUND | WQ_MEM_RECLAIM,
					     0);
	err = sdr_workqueue && sdr_lane_workqueue ? sdr_receive_init() : -ENOMEM;
	if (err)
		goto destroy_workqueues;
	err = sdr_sockets_init();
	if (err)
		goto exit_receive;
	return 0;

exit_receive:
	sdr_receive_exit();
destroy_workqueues:
	if (sdr_lane_workqueue)
		destroy_workqueue(sdr_lane_workqueue);
	if (sdr_workqueue)
		destroy_workqueue(sdr_workqueue);
	return err;
}

void sdr_net_exit(void)
{
	sdr_sockets_exit();
	sdr_backlogs_exit();
	sdr_buffers_exit();
	destroy_workqueue(sdr_lane_workqueue);
	destroy_workqueue(sdr_workqueue);
	sdr_receive_exit();
}
