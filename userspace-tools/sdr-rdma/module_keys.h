// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The keys in the loaded module.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sdr-rdma/secret.h"

namespace sdr {

// Nothing for a device that uses the host's keys. An empty list stops all traffic.
using ModuleKeys = std::optional<std::vector<Secret>>;

// Both throw a SystemError with EPERM for a caller without CAP_SYS_ADMIN.
ModuleKeys module_keys(const std::string& device);
void set_module_keys(const std::string& device, const ModuleKeys& keys);

// Gives the module every key file, and no key at all in place of a refused one. `devices` are about
// to be added. Returns the faults.
std::vector<std::string> load_key_files(std::vector<std::string> devices);

}  // namespace sdr
