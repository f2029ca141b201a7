// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Printouts for finding the cause of a violation.
#pragma once

#include "sim/simulator.h"

namespace sdr::sim {

// From now on, prints each packet that reaches a host, with its segments.
void trace_packets(Simulator& sim);
// Ports, hosts, flows and QPs, as they are now.
void print_state(Simulator& sim);

}  // namespace sdr::sim
