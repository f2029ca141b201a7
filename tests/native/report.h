// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Prints the figures of a benchmark.
#pragma once

#include <fmt/format.h>

#include <string>

namespace sdr::native {

struct Report {
  void operator()(const std::string& name, const char* peer, double value, const char* unit) const {
    if (json)
      fmt::print(
          R"({{"bench":"{}","case":"{}","peer":"{}","value":{:.4g},"unit":"{}","where":"user space"}})"
          "\n",
          bench, name, peer, value, unit);
    else
      fmt::print("{:<28}{:<28}{:>7.2f} {}\n", name, peer, value, unit);
  }

  const char* bench;
  bool json = false;
};

}  // namespace sdr::native
