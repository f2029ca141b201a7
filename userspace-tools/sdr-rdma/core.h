// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The module's own policy code and limits, as compiled for user space.
#pragma once

extern "C" {
#include "ec/odds.h"
#include "ec/policy.h"
#include "rdma/work.h"
#include "transport/config.h"
#include "transport/flow/mtu.h"
#include "transport/source.h"
#include "transport/wire.h"
}
