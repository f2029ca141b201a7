// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Runs a scenario, and scores it against what its network allows.
#pragma once

#include "sim/cubic.h"
#include "sim/scenario.h"
#include "sim/workloads.h"

namespace sdr::sim {

// Shares are from 0 to 1. Start-up counts, unless a field says otherwise.
struct Score {
  // Of the lesser of the offered load and the link, after headers, random loss and outages.
  double goodput = 0;
  double drops = 0;   // Of the bytes that reach the bottleneck: those that it drops or trims.
  double resent = 0;  // Of the packets.
  double parity = 0;  // Of the bytes.
  double queue_rtts = 0;
  // In the second half of the run: each sender's share of the link, and Jain's index of those.
  std::vector<double> shares;
  double jain = 0;
  // Round trips from the last change until 80% of the possible goodput, over four round trips.
  std::optional<double> recovery_rtts;
};

class Trial {
 public:
  Trial(const Options& options, Scenario scenario);

  Score run();

  Simulator& sim() { return sim_; }
  const Dumbbell& net() const { return net_; }
  // Begins or ends an outage.
  void set_down(bool down);
  // What has reached this sender's peer.
  std::uint64_t placed_bytes(std::size_t sender) const;

  // Called a thousand times in a run.
  std::function<void()> on_step;

 private:
  struct Progress {
    Time time;
    double placed_bytes;
    double possible_bytes;
  };

  void build_bottleneck();
  void apply(const Change& change);
  void plan_outages();
  void start(std::size_t sender);
  void plan_rounds();
  void start_round();
  void settle_capacity();
  Progress progress();
  std::optional<double> recovery_rtts(const std::vector<Progress>& steps) const;

  Scenario scenario_;
  Simulator sim_;
  Dumbbell net_;
  Cubic cubic_;
  std::vector<const Qp*> targets_;
  std::deque<Bulk> bulks_;
  std::deque<Paced> paced_;
  std::size_t rounds_due_ = 0;
  std::size_t senders_busy_ = 0;

  double rate_;
  Time settled_{};
  double capacity_bytes_ = 0;  // Of payload, until settled_.
};

}  // namespace sdr::sim
