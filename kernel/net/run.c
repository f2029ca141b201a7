// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "net/receive.h"
#include "net/run.h"
#include "net/settings.h"

/* A lane that has a CPU to itself keeps its worker for so many quanta. */
#define SDR_OWN_CPU_QUANTA 64

static enum hrtimer_restart timer_expired(struct hrtimer *timer)
{
	struct sdr_link *link = container_of(timer, struct sdr_link, timer);
	struct sdr_rx *rx = sdr_receive_enter();

	if (READ_ONCE(sdr_settings.pinned) &&
	    !cpumask_test_cpu(smp_processor_id(), &sdr_settings.cpus))
		sdr_drv_link_defer(link, false);
	else if (!READ_ONCE(link->closed))
		sdr_lane_timer(link->lane, rx);
	sdr_receive_leave();
	return HRTIMER_NORESTART;
}

static void work_quanta(struct sdr_link *link, u32 quanta, bool own_cpu)
{
	struct sdr_rx *rx;
	bool more;

	do {
		local_bh_disable();
		rx = sdr_receive_enter();
		more = !READ_ONCE(link->closed) && sdr_lane_work(link->lane, rx);
		if (more && !--quanta)
			sdr_drv_link_defer(link, own_cpu);
		sdr_receive_leave();
		local_bh_enable();
		cond_resched();
	} while (more && quanta);
}

static void run_here(struct work_struct *work)
{
	work_quanta(container_of(work, struct sdr_link, run_here), 1, false);
}

static void run_apart(struct work_struct *work)
{
	work_quanta(container_of(work, struct sdr_link, run_apart), SDR_OWN_CPU_QUANTA, true);
}

/* A grace period has passed since the close, so nothing starts the timer or the work again. */
static void free_link(struct work_struct *work)
{
	struct sdr_link *link = container_of(to_rcu_work(work), struct sdr_link, free_work);
	struct sdr_endpoint *ep = link->ep;

	sdr_loans_recall(&link->loans);
	hrtimer_cancel(&link->timer);
	cancel_work_sync(&link->run_here);
	cancel_work_sync(&link->run_apart);
	sdr_repeat_quanta(sdr_lane_free(link->lane));
	local_bh_disable();
	sdr_arena_release(&link->arena);
	sdr_routes_flush(&link->routes);
	sdr_routes_flush(&link->control_routes);
	local_bh_enable();
	sdr_backlog_release(link);
	sdr_endpoint_put(ep);
}

const struct sdr_link_handlers sdr_link_handlers = {
	.timer = timer_expired,
	.run_here = run_here,
	.run_apart = run_apart,
	.free = free_link,
};
