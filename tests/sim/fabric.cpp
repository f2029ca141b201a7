// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/fabric.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "sim/cubic.h"
#include "sim/trimming_queue.h"

namespace sdr::sim {
namespace {

constexpr double kFabricRate = 10 * Gbps;

// Bits a second that reach `target` in the next `span`.
double placed_rate(const Qp& target, Time span) {
  const std::uint64_t before = target.placed_bytes();
  target.host().sim().run_for(span);
  return static_cast<double>(target.placed_bytes() - before) * 8 / seconds(span);
}

// Hosts in an order in which neighbours are on different leaves.
std::vector<Host*> build_fabric(Simulator& sim, const FabricOptions& fabric) {
  const DropTailOptions queue = PathOptions{.rate = kFabricRate, .rtt = fabric.rtt}.port().queue;
  const Time edge_delay = 1us;
  const LeafSpine net = leaf_spine(
      sim, {.leaves = fabric.leaves,
            .hosts_per_leaf = fabric.leaves,
            .spines = fabric.leaves,
            .edge = {.rate = kFabricRate, .delay = edge_delay, .queue = queue},
            .fabric = {.rate = kFabricRate, .delay = fabric.rtt / 4 - edge_delay, .queue = queue}});
  if (fabric.spraying) {
    for (Port* port : net.switch_ports)
      port->set_queue(
          std::make_unique<TrimmingQueue>(TrimmingQueue::for_buffer(queue.limit_bytes)));
  } else {
    for (Host* host : net.hosts) {
      host->config.paths = 1;
      host->lock_code(SDR_CODE_NONE);
    }
  }
  std::vector<Host*> hosts;
  for (int slot = 0; slot < fabric.leaves; ++slot)
    for (int leaf = 0; leaf < fabric.leaves; ++leaf)
      hosts.push_back(net.hosts[leaf * fabric.leaves + slot]);
  return hosts;
}

}  // namespace

std::uint64_t total(const std::vector<Host*>& hosts, sdr_counter which) {
  std::uint64_t sum = 0;
  for (const Host* host : hosts) sum += host->counter(which);
  return sum;
}

Time transfer(Simulator& sim, const std::vector<QpPair>& pairs, std::uint64_t bytes) {
  const Time start = sim.now();
  std::deque<Bulk> bulks;
  for (const QpPair& qps : pairs)
    bulks.emplace_back(
        qps, BulkOptions{.message_bytes = bytes, .depth = 1, .relaxed = true, .messages = 1});
  auto next = bulks.begin();
  sim.run_until([&] {
    while (next != bulks.end() && next->done()) ++next;
    return next == bulks.end();
  });
  return sim.now() - start;
}

BulkOptions backlog(double rate, Time rtt) {
  const std::uint64_t bdp = PathOptions{.rate = rate, .rtt = rtt}.bdp_bytes();
  return {.depth = std::max<std::uint64_t>(12 * bdp / MiB, 16), .relaxed = true};
}

Steady steady(Host& a, Host& b, double capacity, Time rtt, Time warm_up, Time span) {
  const QpPair qps = connect(a, b);
  const Bulk bulk(qps, backlog(capacity, rtt));
  a.sim().run_for(warm_up);
  const Counters before = a.counters();
  const std::uint64_t duplicates = b.drops(SDR_DROP_DUPLICATE);
  const double rate = placed_rate(qps.b, span);
  const auto gained = [&](sdr_counter which) { return a.counter(which) - before[which]; };
  const std::uint64_t packets = gained(SDR_CNT_XMIT_PACKETS);
  return {.goodput = rate / capacity,
          .from_start = 8.0 * qps.b.placed_bytes() / seconds(warm_up + span) / capacity,
          .resent = ratio(gained(SDR_CNT_RETRANSMITS), packets),
          .needless = ratio(b.drops(SDR_DROP_DUPLICATE) - duplicates, packets),
          .parity = ratio(gained(SDR_CNT_EC_PARITY_BYTES), gained(SDR_CNT_XMIT_BYTES))};
}

RandomTrims random_trims(const Options& options, const PathOptions& path, double share) {
  std::unordered_map<std::uint32_t, Time> trimmed_at;
  Time slowest{};
  Simulator sim(options);
  const TwoHosts net = two_hosts(sim, path);
  sdr_dcp_options port = TrimmingQueue::for_buffer(path.port().queue.limit_bytes);
  port.random_ppm = std::lround(share * SDR_DCP_PPM);
  net.path.forward->set_queue(std::make_unique<TrimmingQueue>(port, options.seed));
  net.a.config.cc = SDR_CC_FIXED;
  net.a.config.max_rate_mbps = std::lround(path.rate / Mbps);
  net.a.lock_code(SDR_CODE_NONE);

  net.path.forward->impair.filter = [&](const Packet& packet) {
    if (packet.kind == Kind::trimmed) {
      sdr_wire_hdr header{};
      std::memcpy(&header, packet.payload().data(), sizeof(header));
      trimmed_at[be32toh(header.prefix.dsn)] = sim.now();
    }
    return false;
  };
  net.a.on_repair = [&](std::uint32_t dsn, sdr_repair) {
    if (auto node = trimmed_at.extract(dsn)) slowest = std::max(slowest, sim.now() - node.mapped());
  };

  const QpPair qps = connect(net.a, net.b);
  Bulk bulk(qps, backlog(path.rate, path.rtt));
  sim.run_for(4 * path.rtt);
  const double rate = placed_rate(qps.b, 40 * path.rtt);
  bulk.stop();
  sim.drain();
  return {.goodput = rate / path.rate,
          .resends_per_trim =
              ratio(net.a.counter(SDR_CNT_RETRANSMITS), net.path.forward->queue().stats.trimmed),
          .repair_rtts = seconds(slowest) / seconds(path.rtt),
          .timeouts = net.a.counter(SDR_CNT_TIMEOUTS)};
}

Incast incast(const Options& options, const IncastOptions& incast) {
  Simulator sim(options);
  const Dumbbell net = dumbbell(sim, incast.senders, 1, incast.path, incast.path.rate);
  if (incast.trimming)
    net.bottleneck.forward->set_queue(
        std::make_unique<TrimmingQueue>(TrimmingQueue::for_buffer(incast.path.buffer_bytes)));
  std::vector<QpPair> pairs;
  pairs.reserve(net.senders.size());
  for (Host* sender : net.senders) pairs.push_back(connect(*sender, *net.receivers[0]));
  sim.run_for(100 * incast.path.rtt);

  const double ideal = static_cast<double>(incast.bytes * pairs.size()) * 8 / incast.path.rate +
                       seconds(incast.path.rtt);
  const Time took = transfer(sim, pairs, incast.bytes);
  return {
      .times_ideal = seconds(took) / ideal,
      .resent =
          ratio(total(net.senders, SDR_CNT_RETRANSMITS), net.bottleneck.forward->stats.packets),
      .control_lost = net.bottleneck.forward->queue().stats.dropped_control +
                      net.bottleneck.reverse->queue().stats.dropped_control,
      .timeouts = total(net.senders, SDR_CNT_TIMEOUTS) + total(net.receivers, SDR_CNT_TIMEOUTS)};
}

BlackHole black_hole_run(const Options& options, const PathOptions& path, bool ports,
                         bool from_start) {
  Simulator sim(options);
  const ParallelPaths net = parallel_paths(sim, std::vector(4, path));
  const auto fail = [&] {
    if (!ports) return net.paths[0].impair({.down = true});
    // The device's own port is among them.
    for (const Cable& cable : net.paths)
      cable.impair({.filter = [](const Packet& packet) { return packet.entropy % 4 == 0; }});
  };
  if (from_start) fail();
  const QpPair qps = connect(net.a, net.b);
  const Bulk bulk(qps, backlog(4 * path.rate, path.rtt));
  sim.run_until([&] { return qps.b.placed_bytes() > 0; });
  sim.run_for(40 * path.rtt);
  if (!from_start) fail();

  sim.run_for(5 * path.rtt);
  const double recovered = placed_rate(qps.b, 5 * path.rtt) / ((ports ? 4 : 3) * path.rate);
  sim.run_for(10 * path.rtt);
  for (const Cable& cable : net.paths) cable.impair({});
  sim.run_for(40 * path.rtt);
  return {recovered, placed_rate(qps.b, 20 * path.rtt) / (4 * path.rate)};
}

Sharing sharing(const Options& options, const PathOptions& path, int flows, Time gap, Time settle,
                Time span) {
  Simulator sim(options);
  const Dumbbell net = dumbbell(sim, flows, flows, path);
  std::vector<const Qp*> targets;
  std::deque<Bulk> bulks;
  for (int i = 0; i < flows; ++i) {
    const QpPair qps = connect(*net.senders[i], *net.receivers[i]);
    targets.push_back(&qps.b);
    bulks.emplace_back(qps, backlog(path.rate, path.rtt));
    sim.run_for(i + 1 < flows ? gap : settle);
  }

  std::vector<std::uint64_t> before(flows);
  std::ranges::transform(targets, before.begin(), &Qp::placed_bytes);
  const double queued = net.bottleneck.forward->stats.queue_byte_seconds;
  sim.run_for(span);
  double sum = 0, squares = 0;
  for (int i = 0; i < flows; ++i) {
    const auto bytes = static_cast<double>(targets[i]->placed_bytes() - before[i]);
    sum += bytes;
    squares += bytes * bytes;
  }
  return {.jain = sum * sum / (flows * squares),
          .goodput = sum * 8 / seconds(span) / path.rate,
          .queue_rtts = (net.bottleneck.forward->stats.queue_byte_seconds - queued) /
                        seconds(span) / static_cast<double>(path.bdp_bytes())};
}

Shares beside_cubic(const Options& options, const PathOptions& path, bool cubic_first, Time span) {
  Simulator sim(options);
  const Dumbbell net = dumbbell(sim, 1, 1, path);
  Cubic cubic(sim, *net.bottleneck.forward, net.senders[0]->options.mtu, path.rtt / 2);
  if (cubic_first) cubic.add_flow();
  sim.run_for(40 * path.rtt);
  const QpPair qps = connect(*net.senders[0], *net.receivers[0]);
  const Bulk bulk(qps, backlog(path.rate, path.rtt));
  sim.run_for(40 * path.rtt);
  if (!cubic_first) cubic.add_flow();
  sim.run_for(120 * path.rtt);

  const std::uint64_t before = cubic.delivered_bytes;
  const double ours = placed_rate(qps.b, span) / path.rate;
  return {ours,
          static_cast<double>(cubic.delivered_bytes - before) * 8 / seconds(span) / path.rate};
}

Time fabric_all_reduce(const Options& options, const FabricOptions& fabric,
                       std::uint64_t step_bytes, std::size_t steps) {
  Simulator sim(options);
  RingAllReduce ring(build_fabric(sim, fabric),
                     {.step_bytes = step_bytes, .relaxed = true, .steps = steps});
  ring.run();
  return ring.run();
}

Time fabric_all_to_all(const Options& options, const FabricOptions& fabric, std::uint64_t bytes) {
  Simulator sim(options);
  const std::vector<Host*> hosts = build_fabric(sim, fabric);
  // Groups of one host from each leaf, all at once.
  std::vector<QpPair> pairs;
  const std::size_t group = fabric.leaves;
  for (std::size_t from = 0; from < hosts.size(); ++from)
    for (std::size_t i = 1; i < group; ++i)
      pairs.push_back(connect(*hosts[from], *hosts[from / group * group + (from + i) % group]));
  transfer(sim, pairs, bytes);
  return transfer(sim, pairs, bytes);
}

Samples fabric_half_load(const Options& options, const FabricOptions& fabric, Time span) {
  Simulator sim(options);
  const std::vector<Host*> hosts = build_fabric(sim, fabric);
  const std::size_t peers = fabric.leaves - 1;
  const Time warm_up = span / 3;
  Random sizes(options.seed);
  const auto next_size = [&] {
    return static_cast<std::uint64_t>(KiB * std::pow(10240, sizes.uniform()));
  };
  Samples times;
  std::deque<Paced> senders;
  for (std::size_t from = 0; from < hosts.size(); ++from) {
    for (std::size_t i = 1; i <= peers; ++i) {
      Paced& sender =
          senders.emplace_back(connect(*hosts[from], *hosts[(from + i) % hosts.size()]),
                               PacedOptions{.op = SDR_OP_WRITE,
                                            .message_bytes = 10 * MiB,
                                            .rate = kFabricRate / 2 / static_cast<double>(peers),
                                            .poisson = true,
                                            .relaxed = true,
                                            .next_size = next_size});
      sender.on_message = [&](Time posted, Time received, std::uint64_t) {
        if (posted >= warm_up) times.add(received - posted);
      };
    }
  }
  sim.run_for(warm_up + span);
  std::ranges::for_each(senders, &Paced::stop);
  sim.drain();
  return times;
}

}  // namespace sdr::sim
