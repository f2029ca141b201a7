// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Experiments on congestion, trimming and paths. Benchmarks run them at full size, tests smaller.
#pragma once

#include "sim/sim.h"

namespace sdr::sim {

inline double ratio(std::uint64_t part, std::uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

std::uint64_t total(const std::vector<Host*>& hosts, sdr_counter which);
// Sends `bytes` on every pair at once, and returns how long the last took.
Time transfer(Simulator& sim, const std::vector<QpPair>& pairs, std::uint64_t bytes);

// Of one sender's steady transfer. Shares are from 0 to 1.
struct Steady {
  double goodput;     // Of the capacity.
  double from_start;  // The same, with the warm-up counted.
  double resent;      // Of the packets.
  double needless;    // Of the packets: resent although the first arrived.
  double parity;      // Of the bytes.
};

// Relaxed WRITEs that keep a path of this rate and round trip full.
BulkOptions backlog(double rate, Time rtt);
// Runs a backlog from a to b for `warm_up` and then `span`, which it measures.
Steady steady(Host& a, Host& b, double capacity, Time rtt, Time warm_up, Time span);

struct RandomTrims {
  double goodput;
  double resends_per_trim;
  double repair_rtts;  // The longest from a trimmed packet's leaving the switch to its resend.
  std::uint64_t timeouts;
};

// Under the fixed-rate controller, with no coding.
RandomTrims random_trims(const Options& options, const PathOptions& path, double share);

struct IncastOptions {
  int senders = 64;
  std::uint64_t bytes = 4 * MiB;
  PathOptions path{.rate = 100 * Gbps, .rtt = 10us, .buffer_bytes = 256 * KiB};
  bool trimming = true;
};

struct Incast {
  double times_ideal;  // The ideal is the payload alone at the link's rate, and a round trip.
  double resent;
  std::uint64_t control_lost;
  std::uint64_t timeouts;
};

Incast incast(const Options& options, const IncastOptions& incast);

struct BlackHole {
  double recovered;  // Of what is left, from the fifth to the tenth round trip after the fault.
  double healed;     // Of everything, once it has mended.
};

// Four equal paths. `ports` loses a quarter of the source ports, and otherwise one path fails.
// A fault `from_start` counts as coming once the flow has had 40 round trips to start.
BlackHole black_hole_run(const Options& options, const PathOptions& path, bool ports,
                         bool from_start);

struct Sharing {
  double jain;
  double goodput;
  double queue_rtts;  // The mean.
};

// Flows start `gap` apart, and are measured for `span` from `settle` after the last.
Sharing sharing(const Options& options, const PathOptions& path, int flows, Time gap, Time settle,
                Time span);

struct Shares {
  double ours;
  double cubic;
};

// One flow and a model of TCP CUBIC, which starts first or second.
Shares beside_cubic(const Options& options, const PathOptions& path, bool cubic_first, Time span);

// A leaf-spine fabric at 10 Gb/s. Without `spraying`: one path, drop-tail and no coding.
struct FabricOptions {
  int leaves = 8;  // And as many spines, and hosts on each leaf.
  Time rtt = 10us;
  bool spraying = true;
};

// These two return the time of a second run, on flows that the first has warmed.
Time fabric_all_reduce(const Options& options, const FabricOptions& fabric,
                       std::uint64_t step_bytes, std::size_t steps);
Time fabric_all_to_all(const Options& options, const FabricOptions& fabric, std::uint64_t bytes);
// Completion times at half load, of messages spread evenly in logarithm from 1 KiB to 10 MiB.
Samples fabric_half_load(const Options& options, const FabricOptions& fabric, Time span);

}  // namespace sdr::sim
