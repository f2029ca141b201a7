// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/topology.h"

#include <algorithm>

namespace sdr::sim {
namespace {

constexpr DropTailOptions kDeepQueue{.limit_bytes = 1024 * GiB};

}  // namespace

PortOptions PathOptions::port() const {
  const std::uint64_t limit = buffer_bytes ? buffer_bytes : std::max(bdp_bytes(), 256 * KiB);
  return {.rate = rate,
          .delay = rtt / 2,
          .queue = {.limit_bytes = limit, .ecn_bytes = ecn_bytes},
          .impair = impair};
}

TwoHosts two_hosts(Simulator& sim, const PathOptions& path, const HostOptions& host) {
  Host& a = sim.add_host(host);
  Host& b = sim.add_host(host);
  return {a, b, sim.add_cable(a, b, path.port())};
}

Dumbbell dumbbell(Simulator& sim, int senders, int receivers, const PathOptions& path,
                  double access_rate, const HostOptions& host) {
  Switch& left = sim.add_switch();
  Switch& right = sim.add_switch();
  Dumbbell net{.bottleneck = sim.add_cable(left, right, path.port())};
  for (int i = 0; i < senders; ++i) {
    Host& sender = *net.senders.emplace_back(&sim.add_host(host));
    net.access.push_back(sim.add_cable(sender, left, {.rate = access_rate, .queue = kDeepQueue}));
  }
  HostOptions steady = host;
  steady.clock_drift = 0;
  for (int i = 0; i < receivers; ++i)
    sim.add_cable(*net.receivers.emplace_back(&sim.add_host(steady)), right, {.rate = 0});
  return net;
}

double header_efficiency(const Simulator& sim, std::uint32_t mtu) {
  const std::uint32_t overhead = sim.header_bytes() + SDR_HDR_BYTES + SDR_UNIT_HDR_BYTES;
  const std::uint32_t frame = mtu + kEthernetBytes;
  return static_cast<double>(frame - overhead) / frame;
}

ParallelPaths parallel_paths(Simulator& sim, const std::vector<PathOptions>& paths,
                             const HostOptions& host) {
  ParallelPaths net{sim.add_host(host), sim.add_host(host)};
  for (const PathOptions& path : paths)
    net.paths.push_back(sim.add_cable(net.a, net.b, path.port()));
  return net;
}

LeafSpine leaf_spine(Simulator& sim, const LeafSpineOptions& options) {
  PortOptions nic = options.edge;
  nic.queue = kDeepQueue;
  LeafSpine net;
  for (int i = 0; i < options.spines; ++i) net.spines.push_back(&sim.add_switch());
  for (int i = 0; i < options.leaves; ++i) {
    Switch& leaf = *net.leaves.emplace_back(&sim.add_switch());
    leaf.spray = options.spray;
    for (Switch* spine : net.spines) {
      const Cable cable = sim.add_cable(leaf, *spine, options.fabric);
      net.switch_ports.insert(net.switch_ports.end(), {cable.forward, cable.reverse});
    }
    for (int j = 0; j < options.hosts_per_leaf; ++j) {
      Host& host = *net.hosts.emplace_back(&sim.add_host(options.host));
      sim.add_port(host, leaf, nic);
      net.switch_ports.push_back(&sim.add_port(leaf, host, options.edge));
    }
  }
  return net;
}

Star star(Simulator& sim, int hosts, const PathOptions& path, const HostOptions& host) {
  Switch& hub = sim.add_switch();
  Star net;
  for (int i = 0; i < hosts; ++i) {
    Host& member = *net.hosts.emplace_back(&sim.add_host(host));
    net.cables.push_back(
        {&sim.add_port(member, hub, path.port()), &sim.add_port(hub, member, {.rate = 0})});
  }
  return net;
}

}  // namespace sdr::sim
