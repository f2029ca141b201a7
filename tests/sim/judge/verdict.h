// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the scores of many random networks add up to.
#pragma once

#include "sim/trial.h"

namespace sdr::sim {

// A score, with only the figures that mean something on its network.
struct Verdict {
  Verdict(std::uint64_t of_seed, const Scenario& scenario, const Score& score);

  bool passed() const;
  // Above 1 for a network that missed a mark. The worst have the most.
  double badness() const;
  std::string describe() const;

  std::uint64_t seed;
  double goodput;  // Beside CUBIC, the share of the least that the flow is due, up to all of it.
  std::optional<double> drops;  // Beside CUBIC, they are not self-inflicted.
  double queue_rtts;
  std::optional<double> greed;  // Beside CUBIC, the share of the most that it may take.
  std::optional<double> jain;
  std::optional<double> needless_parity;
  std::optional<double> recovery_rtts;
};

// Shares are from 0 to 1.
struct Summary {
  explicit Summary(const std::vector<Verdict>& verdicts);
  void print() const;
  // As a benchmark does.
  void print_json() const;

  std::vector<double> goodputs, drops, queues, jains, parities, recoveries;  // Each is sorted.
  double passed;
  double fair;
};

double quantile(const std::vector<double>& sorted, double share);

}  // namespace sdr::sim
