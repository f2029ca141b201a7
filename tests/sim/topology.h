// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Ready-made networks.
#pragma once

#include "sim/simulator.h"

namespace sdr::sim {

// A bottleneck, the same in both directions.
struct PathOptions {
  double rate = 1 * Gbps;
  Time rtt = 20ms;
  std::uint64_t buffer_bytes = 0;  // 0 is one bandwidth-delay product, and at least 256 KiB.
  std::uint64_t ecn_bytes = 0;
  Impairments impair;

  std::uint64_t bdp_bytes() const { return static_cast<std::uint64_t>(rate / 8 * seconds(rtt)); }
  PortOptions port() const;
};

struct TwoHosts {
  Host& a;
  Host& b;
  Cable path;  // Forward is from a to b.
};

TwoHosts two_hosts(Simulator& sim, const PathOptions& path, const HostOptions& host = {});

// Senders, a switch, the bottleneck, a switch, receivers. With one receiver it is an incast.
struct Dumbbell {
  std::vector<Host*> senders;
  std::vector<Host*> receivers;
  std::vector<Cable> access;  // Of each sender; forward is to the switch.
  Cable bottleneck;
};

// Senders' cables run at `access_rate`, where 0 is unlimited, as the receivers' are. Only senders
// have the clock drift of `host`.
Dumbbell dumbbell(Simulator& sim, int senders, int receivers, const PathOptions& path,
                  double access_rate = 0, const HostOptions& host = {});

// The most payload that a packet can carry, as a share of its frame.
double header_efficiency(const Simulator& sim, std::uint32_t mtu);

// Each host picks among the paths by its hash_seed, or sprays.
struct ParallelPaths {
  Host& a;
  Host& b;
  std::vector<Cable> paths;
};

ParallelPaths parallel_paths(Simulator& sim, const std::vector<PathOptions>& paths,
                             const HostOptions& host = {});

struct LeafSpineOptions {
  int leaves = 8;
  int hosts_per_leaf = 8;
  int spines = 8;
  PortOptions edge;    // Between host and leaf. The host's own queue has no practical limit.
  PortOptions fabric;  // Between leaf and spine.
  bool spray = false;
  HostOptions host;
};

struct LeafSpine {
  std::vector<Host*> hosts;  // Host i is on leaf i / hosts_per_leaf.
  std::vector<Switch*> leaves;
  std::vector<Switch*> spines;
  std::vector<Port*> switch_ports;  // Every port that leaves a switch.
};

// The hash seeds follow the simulator's seed.
LeafSpine leaf_spine(Simulator& sim, const LeafSpineOptions& options);

// Each host has one cable to a switch, so that any two are `path` apart, impaired once.
struct Star {
  std::vector<Host*> hosts;
  std::vector<Cable> cables;  // Forward is to the switch, and has the impairments.
};

Star star(Simulator& sim, int hosts, const PathOptions& path, const HostOptions& host = {});

}  // namespace sdr::sim
