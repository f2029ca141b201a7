// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The meaning of /etc/sdr-rdma.conf.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/record.h"

namespace sdr {

inline constexpr char kConfigPath[] = "/etc/sdr-rdma.conf";

struct Config {
  struct Setting {
    // "FILE:LINE: KEY", to start a message with.
    std::string origin;
    std::string parameter;
    // In the module's spelling.
    std::string value;
  };

  struct Device {
    std::string origin;
    std::string name;
    std::string interface;
  };

  // Throws one Error that lists every fault.
  static Config parse(const std::string& bytes, const std::string& path);
  // An empty path means the default file, which need not exist.
  static Config load(const std::string& path);

  std::optional<std::string> value(const std::string& parameter) const;
  Record describe() const;

  // In an order in which the module takes them.
  std::vector<Setting> settings;
  std::vector<Device> devices;
};

bool is_device_name(const std::string& name);
// Throws unless the text can name an RDMA device.
void check_device_name(const std::string& name);

}  // namespace sdr
