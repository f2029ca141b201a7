// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Adds and removes devices, as "rdma link" does, and loads modules.
#pragma once

#include <string>
#include <vector>

namespace sdr {

void add_link(const std::string& name, const std::string& interface);
void delete_link(const std::string& name);

// Runs modprobe, which explains its own failures.
bool modprobe(const std::vector<std::string>& arguments);

}  // namespace sdr
