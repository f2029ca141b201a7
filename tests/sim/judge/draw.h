// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Random networks. Documentation/simulator.md gives the distributions.
#pragma once

#include "sim/scenario.h"

namespace sdr::sim {

Scenario draw_scenario(std::uint64_t seed);

}  // namespace sdr::sim
