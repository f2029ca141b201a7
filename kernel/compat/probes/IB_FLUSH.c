// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <rdma/ib_verbs.h>

static_assert(IB_DEVICE_FLUSH_GLOBAL && IB_DEVICE_ATOMIC_WRITE);
