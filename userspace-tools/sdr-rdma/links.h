// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Adds and removes devices, as "rdma link" does.
#pragma once

#include <string>

namespace sdr {

void add_link(const std::string& name, const std::string& interface);
void delete_link(const std::string& name);

// Where the module puts a device that is added on `interface`: beneath any VLANs, if that is in
// this network namespace.
std::string device_interface(const std::string& interface);

}  // namespace sdr
