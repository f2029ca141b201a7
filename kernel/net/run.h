/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Entering the core from a link's timer and deferred work. */
#ifndef SDR_NET_RUN_H
#define SDR_NET_RUN_H

#include "net/link.h"

extern const struct sdr_link_handlers sdr_link_handlers;

/* Evaluates @done, in one quantum after another, until it is true. It may sleep in between. */
#define sdr_repeat_quanta(done) do { \
	bool done_; \
	do { \
		local_bh_disable(); \
		sdr_quantum_begin(); \
		done_ = (done); \
		local_bh_enable(); \
		cond_resched(); \
	} while (!done_); \
} while (0)

#endif
