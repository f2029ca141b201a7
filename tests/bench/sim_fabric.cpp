// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Trimming, incast, multipath and the sharing of bottlenecks, in the simulator.
#include <fmt/format.h>

#include "bench/sim_bench.h"
#include "sim/fabric.h"

namespace sdr::sim {
namespace {

constexpr int kHashSeeds = 3;
constexpr std::size_t kRingSteps = 6;
const PathOptions kLong{.rate = 1 * Gbps, .rtt = 25ms};

std::string describe(const PathOptions& path) {
  return fmt::format("{:g} Gb/s, {:g} ms", path.rate / Gbps, millis(path.rtt));
}

void report(const Bench& bench, const Steady& result) {
  bench.report("from connecting", 100 * result.from_start, "% of capacity");
  bench.report("goodput", 100 * result.goodput, "% of capacity");
  bench.report("resent", 100 * result.resent, "%");
  bench.report("resent needlessly", 100 * result.needless, "%");
  bench.report("parity", 100 * result.parity, "%");
}

void add_incast(Bench& bench, const std::string& name, IncastOptions options) {
  for (const bool trimming : {true, false}) {
    options.trimming = trimming;
    bench.add(name + (trimming ? ", trimming" : ", drop-tail"), [&bench, options] {
      const Incast result = incast(bench.options(), options);
      bench.report("time", result.times_ideal, "times the ideal");
      bench.report("resent", 100 * result.resent, "%");
      bench.report("control lost", static_cast<double>(result.control_lost), "count");
      bench.report("timeouts", static_cast<double>(result.timeouts), "count");
    });
  }
}

void add_trimming(Bench& bench) {
  for (const double share : {0.01, 0.05})
    bench.add(fmt::format("{:g}% trimmed at random, 10 Gb/s, 25 ms", 100 * share), [&bench, share] {
      const auto result = random_trims(bench.options(), {.rate = 10 * Gbps, .rtt = 25ms}, share);
      bench.report("goodput", 100 * result.goodput, "% of capacity");
      bench.report("resends for a trim", result.resends_per_trim, "ratio");
      bench.report("slowest repair", result.repair_rtts, "round trips");
      bench.report("timeouts", static_cast<double>(result.timeouts), "count");
    });
  add_incast(bench, "incast 64 to 1", {});
  for (const int senders : {16, 64})
    for (const Time rtt : {Time{80us}, Time{1ms}, Time{5ms}}) {
      const PathOptions path{.rate = 1 * Gbps, .rtt = rtt, .buffer_bytes = 256 * KiB};
      add_incast(bench, fmt::format("incast {} to 1, {}", senders, describe(path)),
                 {senders, 2 * MiB, path});
    }
}

// The mean over several hash seeds, with spraying and trimming and with neither.
void add_comparison(Bench& bench, const std::string& name, Time rtt,
                    const std::function<Time(const Options&, const FabricOptions&)>& run,
                    int seeds = kHashSeeds) {
  bench.add(name, [&bench, rtt, run, seeds] {
    const auto mean_ms = [&](bool spraying) {
      Options options = bench.options();
      Time sum{};
      for (int i = 0; i < seeds; ++i, ++options.seed)
        sum += run(options, {.rtt = rtt, .spraying = spraying});
      return millis(sum) / seeds;
    };
    const double sprayed = mean_ms(true), hashed = mean_ms(false);
    bench.report("sprayed and trimmed", sprayed, "ms");
    bench.report("one hashed path", hashed, "ms");
    bench.report("sooner by", 100 * (1 - sprayed / hashed), "%");
  });
}

void add_leaf_spine(Bench& bench) {
  for (const auto& row : {std::pair<Time, std::uint64_t>{10us, 4 * MiB}, {10ms, 32 * MiB}}) {
    const Time rtt = row.first;
    const std::uint64_t bytes = row.second;
    add_comparison(bench, fmt::format("leaf-spine, {:g} ms, AllReduce", millis(rtt)), rtt,
                   [bytes](const Options& options, const FabricOptions& fabric) {
                     return fabric_all_reduce(options, fabric, bytes, kRingSteps);
                   });
    // On the short path the last flow decides, and its time varies severalfold between seeds.
    const int seeds = rtt < 1ms ? 10 * kHashSeeds : kHashSeeds;
    add_comparison(
        bench, fmt::format("leaf-spine, {:g} ms, all-to-all", millis(rtt)), rtt,
        [bytes](const Options& options, const FabricOptions& fabric) {
          return fabric_all_to_all(options, fabric, bytes / 4);
        },
        seeds);
  }
  add_comparison(bench, "leaf-spine, 0.01 ms, p95 at half load", 10us,
                 [](const Options& options, const FabricOptions& fabric) {
                   return fabric_half_load(options, fabric, 90ms).percentile(95);
                 });
}

void add_paths(Bench& bench, const std::string& name, const std::vector<PathOptions>& paths,
               bool spray = false) {
  bench.add(name, [&bench, paths, spray] {
    Simulator sim(bench.options());
    const ParallelPaths net = parallel_paths(sim, paths);
    net.a.spray = net.b.spray = spray;
    double capacity = 0;
    for (const PathOptions& path : paths) capacity += path.rate;
    const Time rtt = std::max<Time>(paths[0].rtt, 200us);
    report(bench, steady(net.a, net.b, capacity, rtt, 60 * rtt, 100 * rtt));
  });
}

void add_multipath(Bench& bench) {
  for (const PathOptions& path : {kLong, PathOptions{.rate = 25 * Gbps, .rtt = 20us}}) {
    PathOptions longer = path, slower = path;
    longer.rtt = path.rtt * 6 / 5;
    slower.rate = path.rate / 4;
    const std::string each = describe(path);
    add_paths(bench, "four equal paths, " + each, {path, path, path, path});
    add_paths(bench, "delays 20% apart, " + each, {path, longer, path, longer});
    add_paths(bench, "rates fourfold apart, " + each, {path, slower, path, slower});
    add_paths(bench, "switches spray packets, " + each, {path, longer, path, longer}, true);
  }
  for (const bool ports : {false, true})
    for (const bool from_start : {false, true})
      bench.add(fmt::format("black hole, {}{}", ports ? "a quarter of the ports" : "one path of 4",
                            from_start ? ", from the start" : ""),
                [&bench, ports, from_start] {
                  const auto result = black_hole_run(bench.options(), kLong, ports, from_start);
                  bench.report("after 5 round trips", 100 * result.recovered, "% of capacity");
                  bench.report("healed", 100 * result.healed, "% of capacity");
                });
}

void add_bottleneck(Bench& bench, const std::string& name, const PathOptions& path,
                    double police_rate = 0) {
  bench.add(name + ", " + describe(path), [&bench, path, police_rate] {
    Simulator sim(bench.options());
    const TwoHosts net = two_hosts(sim, path);
    if (path.impair.loss > 0.1) net.a.config.max_random_loss_ppm = 300'000;
    if (police_rate > 0) {
      net.path.forward->rate = 10 * police_rate;
      net.path.forward->set_queue(
          std::make_unique<DropTail>(DropTailOptions{.police_rate = police_rate}));
    }
    report(bench, steady(net.a, net.b, path.rate, path.rtt, 40 * path.rtt, 150 * path.rtt));
  });
}

void add_sharing(Bench& bench) {
  for (const PathOptions& path :
       {PathOptions{.rate = 100 * Mbps, .rtt = 180ms}, kLong,
        PathOptions{.rate = 10 * Gbps, .rtt = 25ms}, PathOptions{.rate = 100 * Gbps, .rtt = 20us}})
    bench.add("8 flows, " + describe(path), [&bench, path] {
      const Time rtt = std::max<Time>(path.rtt, 200us);
      const Sharing result = sharing(bench.options(), path, 8, 10 * rtt, 200 * rtt, 100 * rtt);
      bench.report("fairness", result.jain, "Jain index");
      bench.report("goodput", 100 * result.goodput, "% of capacity");
      bench.report("mean queue", result.queue_rtts, "round trips");
    });
  for (PathOptions path : {PathOptions{.rate = 100 * Mbps, .rtt = 180ms}, kLong,
                           PathOptions{.rate = 10 * Gbps, .rtt = 25ms}}) {
    add_bottleneck(bench, "policer", path, path.rate);
    path.buffer_bytes = path.bdp_bytes() / 50;
    add_bottleneck(bench, "buffer of 2%", path);
  }
  for (PathOptions path : {PathOptions{.rate = 100 * Mbps, .rtt = 25ms}, kLong,
                           PathOptions{.rate = 10 * Gbps, .rtt = 100us}}) {
    for (const double loss : {0.0, 0.01, 0.05, 0.3}) {
      path.impair = {.loss = loss};
      add_bottleneck(bench, fmt::format("{:g}% loss", 100 * loss), path);
    }
    path.impair = {.loss = 0.05, .burst = 4};
    add_bottleneck(bench, "5% loss in bursts", path);
    path.impair = {.jitter = path.rtt * 15 / 100};
    add_bottleneck(bench, "15% jitter", path);
    path.impair = {};
    path.ecn_bytes = std::max(path.bdp_bytes() / 20, 32 * KiB);
    add_bottleneck(bench, "ECN marks", path);
  }
  for (PathOptions path : {PathOptions{.rate = 100 * Mbps, .rtt = 180ms}, kLong})
    for (const double share : {0.01, 0.05, 0.25}) {
      path.impair = {.loss = 0.03, .overtake = share};
      add_bottleneck(bench, fmt::format("3% loss, {:g}% overtake", 100 * share), path);
    }
}

void add_cubic(Bench& bench) {
  for (const PathOptions& path : {PathOptions{.rate = 100 * Mbps, .rtt = 25ms}, kLong})
    for (const bool first : {false, true})
      bench.add(fmt::format("CUBIC starts {}, {}", first ? "first" : "second", describe(path)),
                [&bench, path, first] {
                  const Shares shares = beside_cubic(bench.options(), path, first, 20s);
                  bench.report("goodput", 100 * shares.ours, "% of capacity");
                  bench.report("model of CUBIC", 100 * shares.cubic, "% of capacity");
                });
}

double goodput_of_qps(const Options& options, int count) {
  Simulator sim(options);
  const PathOptions path{.rate = 10 * Gbps, .rtt = 25ms, .impair = {.loss = 0.01}};
  const TwoHosts net = two_hosts(sim, path);
  std::deque<Bulk> bulks;
  for (int i = 0; i < count; ++i)
    bulks.emplace_back(connect(net.a, net.b),
                       BulkOptions{.message_bytes = 64 * KiB,
                                   .depth = static_cast<std::uint64_t>(20'000 / count),
                                   .relaxed = true});
  const auto placed = [&] {
    return net.b.counter(SDR_CNT_PLACED_DIRECT_BYTES) + net.b.counter(SDR_CNT_PLACED_HELD_BYTES);
  };
  sim.run_for(1s);
  const std::uint64_t before = placed();
  sim.run_for(1s);
  return 100 * static_cast<double>(placed() - before) * 8 / path.rate;
}

void add_qps(Bench& bench) {
  bench.add("QPs on one flow, 10 Gb/s, 25 ms, 1% loss", [&] {
    bench.report("1 QP", goodput_of_qps(bench.options(), 1), "% of capacity");
    bench.report("10,000 QPs", goodput_of_qps(bench.options(), 10'000), "% of capacity");
  });
  bench.add("1 KiB beside a bulk QP, " + describe(kLong), [&] {
    Simulator sim(bench.options());
    const TwoHosts net = two_hosts(sim, kLong);
    const Bulk bulk(connect(net.a, net.b), backlog(kLong.rate, kLong.rtt));
    sim.run_for(1s);
    net.path.forward->stats.peak_queue_bytes = 0;
    Paced small(connect(net.a, net.b), {.message_bytes = 1 * KiB, .rate = 4 * Mbps});
    small.measure_from = 1200ms;
    sim.run_for(3s);
    const auto queue_bits = static_cast<double>(8 * net.path.forward->stats.peak_queue_bytes);
    bench.report("median wait", millis(small.latency.percentile(50) - kLong.rtt / 2), "ms");
    bench.report("longest wait", millis(small.latency.percentile(100) - kLong.rtt / 2), "ms");
    bench.report("longest queue of the path", 1000 * queue_bits / kLong.rate, "ms");
  });
  for (const Time rtt : {Time{10us}, Time{300ms}})
    bench.add(fmt::format("state of a QP, {:g} ms", millis(rtt)), [&bench, rtt] {
      constexpr int kQps = 1000;
      Simulator sim(bench.options());
      const TwoHosts net = two_hosts(sim, {.rate = 1 * Gbps, .rtt = rtt});
      connect(net.a, net.b);
      sim.run_for(10 * rtt + 1ms);
      const std::uint64_t before = sim.allocated_bytes();
      for (int i = 0; i < kQps; ++i) connect(net.a, net.b);
      sim.run_for(10 * rtt + 10ms);
      const auto grown = static_cast<double>(sim.allocated_bytes() - before);
      bench.report("fixed", sizeof(sdr_qp), "bytes");
      bench.report("allocated", grown / (2 * kQps), "bytes");
    });
}

}  // namespace
}  // namespace sdr::sim

int main(int argc, char** argv) {
  using namespace sdr::sim;
  Bench bench("fabric", 1500);
  add_trimming(bench);
  add_multipath(bench);
  add_sharing(bench);
  add_cubic(bench);
  add_qps(bench);
  add_leaf_spine(bench);
  return bench.main(argc, argv);
}
