// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The command line and output that the simulator's benchmarks share.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/sim.h"

namespace sdr::sim {

// What a figure must lie within.
struct Goal {
  double least = -INFINITY;
  double most = INFINITY;
};

class Bench {
 public:
  // With an `mtu`, all hosts have that one, or the one from --mtu.
  explicit Bench(std::string name, std::uint32_t mtu = 0) : name_(std::move(name)), mtu_(mtu) {}

  // A case runs if --filter matches its name.
  void add(std::string name, std::function<void()> run);
  // Prints a figure of the running case. `peer` is its column: what was measured, or with what.
  // One that misses its goal fails the benchmark.
  void report(const std::string& peer, double value, const std::string& unit,
              const Goal& goal = {}) const;
  // With the seed from --seed. --check-bytes turns Checks::order into Checks::bytes.
  Options options(Checks checks = Checks::order) const;
  // Runs the cases, and returns the exit status. A violation fails its case alone.
  int main(int argc, char** argv);

 private:
  struct Case {
    std::string name;
    std::function<void()> run;
  };

  std::string name_;
  std::uint32_t mtu_;
  std::vector<Case> cases_;
  const Case* running_ = nullptr;
  std::uint64_t seed_ = 1;
  bool json_ = false;
  mutable bool failed_ = false;
  bool check_bytes_ = false;
};

}  // namespace sdr::sim
