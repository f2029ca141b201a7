/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The driver's side of a flow. */
#ifndef SDR_NET_LINK_H
#define SDR_NET_LINK_H

#include <linux/hrtimer.h>
#include <linux/workqueue.h>

#include "net/backlog.h"
#include "net/buffer.h"
#include "net/routing.h"
#include "offload/loan.h"

struct sdr_link {
	struct sdr_endpoint *ep;
	struct sdr_flow *flow;
	struct sdr_addr peer;
	bool closed;
	int cpu;		/* For deferred work, while that is pinned. */
	struct sdr_loans loans;
	struct sdr_backlog backlog;

	/* These belong to whoever sends for the flow. */
	struct sdr_arena arena;
	struct sdr_routes routes;

	spinlock_t timer_lock;	/* The next two, and starting the timer. */
	u64 deadline_ns;
	u64 armed_ns;		/* No later than the deadline. */
	struct hrtimer timer;
	struct work_struct run_work;
	struct rcu_work free_work;
};

/* Runs the network layer's deferred work, also under memory pressure. */
extern struct workqueue_struct *sdr_workqueue;

#endif
