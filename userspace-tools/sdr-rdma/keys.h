// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The keys of the configuration file, and the module parameter behind each.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace sdr {

struct Key {
  std::string_view section;
  std::string_view name;
  std::string_view parameter;
  // From the file's spelling to the module's. Throws an Error for a bad value.
  std::string (*convert)(const std::string& text);
};

// In an order in which the module takes them.
std::span<const Key> all_keys();

}  // namespace sdr
