// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Preloaded into MPI ranks that share a guest's only CPU. An idle rank polls and yields for ever,
// which would take that CPU from the other hosts, so here it sleeps instead.
#include <sched.h>
#include <unistd.h>

int sched_yield() noexcept { return usleep(1000); }
