// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Runs a flow from its timer and from deferred work, and gives it routes and packet memory. */
#include <linux/if_arp.h>
#include <linux/wait_bit.h>

#include "net/link.h"
#include "net/peer_map.h"
#include "net/settings.h"
#include "net/transmit.h"

struct workqueue_struct *sdr_workqueue __read_mostly;

static void run_flow(struct sdr_link *link)
{
	rcu_read_lock();
	if (!READ_ONCE(link->closed))
		sdr_flow_run(link->flow);
	rcu_read_unlock();
}

static void run_deferred(struct work_struct *work)
{
	local_bh_disable();
	run_flow(container_of(work, struct sdr_link, run_work));
	local_bh_enable();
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

void sdr_drv_link_defer(struct sdr_link *link)
{
	if (!READ_ONCE(link->closed))
		queue_work_on(deferral_cpu(link), sdr_workqueue, &link->run_work);
}

/* Most deadlines move later with each packet, and starting a timer may cost a write to the clock
 * device. So the timer only ever moves earlier, and starts itself again if it expires too soon.
 */
static void arm_timer(struct sdr_link *link)
{
	lockdep_assert_held(&link->timer_lock);
	if (link->deadline_ns >= link->armed_ns || READ_ONCE(link->closed))
		return;
	link->armed_ns = link->deadline_ns;
	/* A time in the past would expire again in the same softirq pass, with no bound. */
	hrtimer_start(&link->timer, ns_to_ktime(max(link->deadline_ns, ktime_get_ns() + 1)),
		      HRTIMER_MODE_ABS_SOFT);
}

void sdr_drv_link_timer(struct sdr_link *link, u64 deadline_ns)
{
	spin_lock(&link->timer_lock);
	link->deadline_ns = deadline_ns;
	arm_timer(link);
	spin_unlock(&link->timer_lock);
}

static enum hrtimer_restart timer_expired(struct hrtimer *timer)
{
	struct sdr_link *link = container_of(timer, struct sdr_link, timer);
	bool due;

	spin_lock(&link->timer_lock);
	link->armed_ns = SDR_NEVER;
	due = link->deadline_ns <= ktime_get_ns();
	if (due)
		link->deadline_ns = SDR_NEVER;
	arm_timer(link);
	spin_unlock(&link->timer_lock);

	if (!due)
		return HRTIMER_NORESTART;
	if (READ_ONCE(sdr_settings.pinned) &&
	    !cpumask_test_cpu(smp_processor_id(), &sdr_settings.cpus))
		sdr_drv_link_defer(link);
	else
		run_flow(link);
	return HRTIMER_NORESTART;
}

/* A grace period has passed since the close, so nothing starts the timer or the work again. */
static void free_link(struct work_struct *work)
{
	struct sdr_link *link = container_of(to_rcu_work(work), struct sdr_link, free_work);
	struct sdr_endpoint *ep = link->ep;

	sdr_loans_recall(&link->loans);
	hrtimer_cancel(&link->timer);
	cancel_work_sync(&link->run_work);

	local_bh_disable();
	sdr_flow_free(link->flow);
	sdr_arena_release(&link->arena);
	sdr_routes_flush(&link->routes);
	local_bh_enable();
	sdr_backlog_release(link);

	if (atomic_dec_and_test(&ep->links))
		wake_up_var(&ep->links);
}

struct sdr_link *sdr_drv_link_open(struct sdr_host *host, struct sdr_flow *flow,
				   const struct sdr_flow_key *key)
{
	struct sdr_endpoint *ep = sdr_endpoint_of(host);
	struct sdr_link *link;

	link = kzalloc_node(sizeof(*link), GFP_ATOMIC | __GFP_ACCOUNT | __GFP_NOWARN,
			    ep->numa_node);
	if (!link)
		return NULL;
	link->ep = ep;
	link->flow = flow;
	link->peer = key->peer;
	link->cpu = nr_cpu_ids;
	link->deadline_ns = SDR_NEVER;
	link->armed_ns = SDR_NEVER;
	sdr_ends_init(&link->routes.ends, &key->local, &key->peer, key->tclass);
	sdr_backlog_init(&link->backlog);
	spin_lock_init(&link->timer_lock);
	hrtimer_setup(&link->timer, timer_expired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	INIT_WORK(&link->run_work, run_deferred);
	INIT_RCU_WORK(&link->free_work, free_link);
	atomic_inc(&ep->links);
	return link;
}

void sdr_drv_link_close(struct sdr_link *link)
{
	WRITE_ONCE(link->closed, true);
	queue_rcu_work(sdr_workqueue, &link->free_work);
}

static void follow_peer_map(struct sdr_link *link)
{
	struct in6_addr dest = sdr_addr_to_in6(&link->peer);

	sdr_peer_map_to_address(&dest);
	if (likely(ipv6_addr_equal(&dest, &link->routes.ends.dest)))
		return;
	link->routes.ends.dest = dest;
	sdr_routes_flush(&link->routes);
}

void sdr_drv_link_route(struct sdr_link *link, struct sdr_route *route)
{
	const struct sdr_hop *hop;
	bool v4;

	follow_peer_map(link);
	hop = sdr_routes_get(&link->routes, link->ep, 0);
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

bool sdr_drv_link_send(struct sdr_link *link, const struct sdr_batch *batch)
{
	return sdr_transmit_batch(link, sdr_routes_get(&link->routes, link->ep, batch->entropy),
				  batch);
}
