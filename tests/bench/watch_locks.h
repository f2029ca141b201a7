// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Comes before each file of the core, to tell sdr_bench_cost when a flow's lock is taken or
// dropped.
#pragma once

#include <sdr_port.h>

void sdr_flow_lock_toggled(void);

#define SDR_WATCH(name) (__builtin_strstr(name, "flow->lock") ? sdr_flow_lock_toggled() : (void)0)
#define spin_lock(lock) (SDR_WATCH(#lock), spin_lock(lock))
#define spin_unlock(lock) (spin_unlock(lock), SDR_WATCH(#lock))
