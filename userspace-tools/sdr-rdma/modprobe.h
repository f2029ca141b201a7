// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Loads kernel modules.
#pragma once

#include <string>
#include <vector>

namespace sdr {

// Runs modprobe, which explains its own failures.
bool modprobe(const std::vector<std::string>& arguments);

}  // namespace sdr
