// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Brings the module in line with a configuration.
#pragma once

#include "sdr-rdma/config.h"

namespace sdr {

// Sets the parameters and adds the devices that are missing. After a failure it undoes what it has
// done, and throws an Error that names the line.
void apply(const Config& config);

// Gives the module the key files, for the present devices and those of the configuration. Reports
// each refused one, and returns false then.
bool apply_keys(const Config& config);

struct Applied {
  bool keys;
  bool config;
};

// Loads the module with the keys and the configuration's parameters, then adds its devices.
// `options` are NAME=VALUE words, which win over the file. A fault in a file is reported and does
// not keep the module from loading.
Applied load_module(const std::string& config_path, const std::string& options);

}  // namespace sdr
