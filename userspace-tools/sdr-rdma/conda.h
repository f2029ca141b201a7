// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A conda environment's own libibverbs, which reads no driver file of the host.
#pragma once

#include <optional>
#include <string>

namespace sdr {

struct CondaLibrary {
  // Nothing if the environment has no rdma-core.
  static std::optional<CondaLibrary> in(const std::string& prefix);

  // Whether the library loads the host's provider.
  bool has_provider() const;
  // The command that gives the environment a release that the provider knows.
  std::string replace_command() const;

  std::string prefix;
  std::string driver_file;
  // 0 if the provider knows the library's release.
  int unknown_release;
};

}  // namespace sdr
