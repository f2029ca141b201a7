/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Comes first in each file of the core, and gives it the mock's clocks and random numbers. */
#ifndef SDR_MOCK_PORT_H
#define SDR_MOCK_PORT_H

#include <linux/random.h>
#include <linux/timekeeping.h>

u64 mock_now_ns(void);
u64 mock_wall_ns(void);
u64 mock_random(void);

#define ktime_get_ns mock_now_ns
#define ktime_get_real_ns mock_wall_ns
#define get_random_u64 mock_random

#endif
