/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The driver's side of a lane. */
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
	struct sdr_lane *lane;
	struct sdr_addr peer;
	bool closed;
	int cpu;		/* For deferred work, while that is pinned. */
	int queue_cpu;		/* Wherever it runs, XPS picks the transmit queue of this one. */
	bool own_cpu;		/* As the last deferral asked. */
	struct sdr_loans loans;
	struct sdr_backlog backlog;

	/* These belong to the lane's runner. */
	struct sdr_arena arena;
	struct sdr_routes routes;

	/* Control packets leave from any CPU. */
	spinlock_t control_lock;
	struct sdr_routes control_routes;

	struct hrtimer timer;
	struct work_struct run_here;
	struct work_struct run_apart;
	struct rcu_work free_work;
};

/* The layer above gives these to each link's timer and work. */
struct sdr_link_handlers {
	enum hrtimer_restart (*timer)(struct hrtimer *timer);
	work_func_t run_here;
	work_func_t run_apart;
	work_func_t free;
};

/* As sdr_hop_find(), from the link's cache. */
bool sdr_link_control_hop(struct sdr_link *link, const struct sdr_ends *ends, u16 entropy,
			  struct sdr_hop *hop);

/* That have yet to be freed. */
extern atomic_t sdr_nr_links;

/* Runs the network layer's deferred work, also under memory pressure. */
extern struct workqueue_struct *sdr_workqueue;
/* The same for lanes that want a CPU each, which the scheduler finds. */
extern struct workqueue_struct *sdr_lane_workqueue;

#endif
