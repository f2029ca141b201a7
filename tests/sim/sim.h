// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// All of the simulator. Documentation/simulator.md describes it.
#pragma once

#include "sim/simulator.h"
#include "sim/topology.h"
#include "sim/workloads.h"
