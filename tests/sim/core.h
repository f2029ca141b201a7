// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The portable core's headers, for C++.
#pragma once

#include <cerrno>
#include <cstdint>
#include <cstring>

extern "C" {
#include "rdma/driver.h"
#include "rdma/qp.h"
#include "transport/driver.h"
#include "transport/info.h"
}
