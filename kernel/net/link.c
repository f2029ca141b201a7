// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Gives a lane its timer, deferred work, routes and packet memory. */
#include <linux/if_arp.h>

#include "net/link.h"
#include "net/peer_map.h"
#include "net/settings.h"

struct workqueue_struct *sdr_workqueue __read_mostly;
struct workqueue_struct *sdr_lane_workqueue __read_mostly;
atomic_t sdr_nr_links;

u32 sdr_drv_nr_cpus(void)
{
	return READ_ONCE(sdr_settings.pinned) ?
	       cpumask_weight_and(&sdr_settings.cpus, cpu_online_mask) : num_online_cpus();
}

/* A link stays on one of the chosen CPUs for as long as it may. */
static int deferral_cpu(struct sdr_link *link)
{
	unsigned int cpu = READ_ONCE(link->cpu);

	if (!READ_ONCE(sdr_settings.pinned))
		return WORK_CPU_UNBOUND;
	if (cpu < nr_cpu_ids && cpumask_test_cpu(cpu, &sdr_settings.cpus) && cpu_online(cpu))
		return cpu;
	cpu = cpumask_any_and_distribute(&sdr_settings.cpus, cpu_online_mask);
	WRITE_ONCE(link->cpu, cpu);
	return cpu < nr_cpu_ids ? cpu : WORK_CPU_UNBOUND;
}

void sdr_drv_link_defer(struct sdr_link *link, bool own_cpu)
{
	WRITE_ONCE(link->own_cpu, own_cpu);
	if (READ_ONCE(link->closed))
		return;
	if (own_cpu && !READ_ONCE(sdr_settings.pinned))
		queue_work(sdr_lane_workqueue, &link->run_apart);
	else
		queue_work_on(deferral_cpu(link), sdr_workqueue, &link->run_here);
}

/* A time in the past would expire again in the same softirq pass, with no bound. */
void sdr_drv_link_timer(struct sdr_link *link, u64 deadline_ns)
{
	hrtimer_start(&link->timer, ns_to_ktime(max(deadline_ns, ktime_get_ns() + 1)),
		      HRTIMER_MODE_ABS_SOFT);
}

struct sdr_link *sdr_drv_link_open(struct sdr_host *host, struct sdr_lane *lane,
				   const struct sdr_flow_key *key)
{
	struct sdr_endpoint *ep = sdr_endpoint_of(host);
	struct sdr_link *link;

	link = kzalloc_node(sizeof(*link), GFP_ATOMIC | __GFP_ACCOUNT | __GFP_NOWARN,
			    ep->numa_node);
	if (!link)
		return NULL;
	link->ep = ep;
	link->lane = lane;
	link->peer = key->peer;
	link->cpu = nr_cpu_ids;
	link->queue_cpu = cpumask_any_distribute(cpu_online_mask);
	sdr_ends_init(&link->routes.ends, &key->local, &key->peer, key->tclass);
	link->control_routes.ends = link->routes.ends;
	spin_lock_init(&link->control_lock);
	refcount_set(&link->backlog.bytes, 1);
	link->backlog.hash = get_random_u32() ?: 1;
	atomic_inc(&sdr_nr_links);
	hrtimer_setup(&link->timer, ep->handlers->timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	INIT_WORK(&link->run_here, ep->handlers->run_here);
	INIT_WORK(&link->run_apart, ep->handlers->run_apart);
	INIT_RCU_WORK(&link->free_work, ep->handlers->free);
	atomic_inc(&ep->users);
	return link;
}

void sdr_drv_link_close(struct sdr_link *link)
{
	WRITE_ONCE(link->closed, true);
	queue_rcu_work(sdr_workqueue, &link->free_work);
}

/* The peer map may have changed. */
static void set_dest(struct sdr_routes *routes, const struct in6_addr *dest)
{
	if (likely(ipv6_addr_equal(dest, &routes->ends.dest)))
		return;
	routes->ends.dest = *dest;
	sdr_routes_flush(routes);
}

bool sdr_link_control_hop(struct sdr_link *link, const struct sdr_ends *ends, u16 entropy,
			  struct sdr_hop *hop)
{
	struct sdr_routes *routes = &link->control_routes;
	const struct sdr_hop *cached;

	spin_lock(&link->control_lock);
	set_dest(routes, &ends->dest);
	sdr_routes_first(routes, link->ep);
	cached = sdr_routes_get(routes, link->ep, entropy);
	if (cached) {
		*hop = *cached;
		dst_hold(hop->dst);
	}
	spin_unlock(&link->control_lock);
	return cached;
}

void sdr_drv_link_route(struct sdr_link *link, struct sdr_route *route)
{
	struct in6_addr dest = sdr_addr_to_in6(&link->peer);
	const struct sdr_hop *hop;
	bool v4;

	sdr_peer_map_to_address(&dest);
	set_dest(&link->routes, &dest);
	hop = sdr_routes_first(&link->routes, link->ep);
	if (!hop) {
		*route = (struct sdr_route) {};
		return;
	}
	v4 = sdr_ends_are_v4(&link->routes.ends);
	route->hinted_packet = sdr_mtu_to_payload(dst_mtu(hop->dst), v4);
	route->max_packet = sdr_hop_is_hinted(hop, v4) ?
			    sdr_mtu_to_payload(READ_ONCE(hop->dst->dev->mtu), v4) :
			    route->hinted_packet;
	/* Tunnels such as WireGuard hide the ports as ESP does. */
	route->single_path = dst_xfrm(hop->dst) || hop->dst->dev->type == ARPHRD_NONE;
}

bool sdr_drv_buf_reserve(struct sdr_link *link, u32 len, struct sdr_buf *buf)
{
	return sdr_arena_reserve(&link->arena, link->ep->numa_node, len, buf);
}

void sdr_drv_buf_commit(struct sdr_link *link, const struct sdr_buf *buf, u32 len)
{
	sdr_arena_commit(&link->arena, len);
}

u32 sdr_drv_buf_alloc(struct sdr_link *link, u32 len, struct sdr_frame *frames, u32 count)
{
	return sdr_arena_alloc(&link->arena, link->ep->numa_node, len, frames, count);
}
