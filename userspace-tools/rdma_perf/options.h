// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The command line of rdma_perf, and the tests that it can start.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/units.h"

namespace sdr::perf {

struct Options {
  std::string test;
  std::string device;

  bool tcp = false;
  std::string congestion;
  std::uint16_t port = 18600;
  Duration timeout = std::chrono::seconds(60);
  std::optional<std::uint64_t> size_bytes;
  std::optional<std::uint64_t> count;
  std::optional<std::uint64_t> warmup;

  std::vector<std::string> hosts;
  std::optional<std::uint64_t> rank;

  std::string server;
  double rate_bps = 10e6;
  Duration grace = std::chrono::seconds(10);

  Duration interval = std::chrono::seconds(1);
};

int run_allreduce(const Options& options, bool json);
int run_latency(const Options& options, bool json);
int run_ec_stats(const Options& options, bool json);

}  // namespace sdr::perf
