// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// From connecting until one WRITE completes, at 180 ms, and what that start costs the path.
#include <fmt/format.h>

#include "bench/sim_bench.h"
#include "sim/fabric.h"

namespace sdr::sim {
namespace {

constexpr Time kRtt = 180ms, kAbsence = 600s;

struct Row {
  std::uint64_t bytes;
  double rate;
  double new_ms;  // The goals with no loss.
  double known_ms;
  int lossy_runs;
};

// Its QPs are reset afterwards, so its flow ends within the absence.
Time write_once(const TwoHosts& net, std::uint64_t bytes) {
  const QpPair qps = connect(net.a, net.b);
  const Time took = transfer(net.a.sim(), {qps}, bytes);
  qps.a.reset();
  qps.b.reset();
  return took;
}

double dropped_bdps(const Port& port, std::uint64_t before) {
  return static_cast<double>(port.queue().stats.refused_bytes - before) /
         (port.rate / 8 * seconds(kRtt));
}

void time_starts(const Bench& bench, const Row& row, std::uint32_t mtu, double loss) {
  Samples fresh, known;
  Options options = bench.options();
  for (int run = 0; run < (loss > 0 ? row.lossy_runs : 1); ++run, options.seed += 1000) {
    Simulator sim(options);
    const TwoHosts net =
        two_hosts(sim, {.rate = row.rate, .rtt = kRtt, .impair = {.loss = loss}}, {.mtu = mtu});
    fresh.add(write_once(net, row.bytes));
    sim.run_for(kAbsence);
    known.add(write_once(net, row.bytes));
  }
  const double percent = loss > 0 ? 99 : 50, allowed = loss > 0 ? 1.25 : 1;
  bench.report(fmt::format("new peer, p{}", percent), millis(fresh.percentile(percent)), "ms",
               {.most = allowed * row.new_ms});
  bench.report(fmt::format("known peer, p{}", percent), millis(known.percentile(percent)), "ms",
               {.most = allowed * row.known_ms});
}

void count_drops(const Bench& bench, std::uint32_t mtu, double buffer_bdps) {
  for (const double rate : {10 * Mbps, 30 * Mbps, 100 * Mbps, 300 * Mbps, 1 * Gbps}) {
    Simulator sim(bench.options());
    PathOptions path{.rate = rate, .rtt = kRtt};
    path.buffer_bytes = std::llround(buffer_bdps * path.bdp_bytes());
    const TwoHosts net = two_hosts(sim, path, {.mtu = mtu});
    write_once(net, 12 * path.bdp_bytes());
    bench.report(fmt::format("{:g} Mb/s", rate / Mbps), dropped_bdps(*net.path.forward, 0), "BDP",
                 {.most = 1});
  }
}

void retreat(const Bench& bench, std::uint32_t mtu, double buffer_bdps) {
  Simulator sim(bench.options());
  const PathOptions was{.rtt = kRtt}, now{.rate = was.rate / 10, .rtt = kRtt};
  const TwoHosts net = two_hosts(sim, was, {.mtu = mtu});
  write_once(net, 12 * was.bdp_bytes());
  sim.run_for(kAbsence);

  Port& port = *net.path.forward;
  port.rate = now.rate;
  port.set_queue(std::make_unique<DropTail>(
      DropTailOptions{static_cast<std::uint64_t>(buffer_bdps * now.bdp_bytes())}));
  const Bulk bulk(connect(net.a, net.b), backlog(was.rate, kRtt));
  sim.run_for(3 * kRtt);
  const std::uint64_t before = port.stats.offered_bytes;
  sim.run_for(2 * kRtt);
  bench.report("sent in round trips 3 and 4",
               ratio(port.stats.offered_bytes - before, 2 * now.bdp_bytes()), "times the link",
               {.most = 1.5});
  sim.run_for(10 * kRtt);
  bench.report("dropped", dropped_bdps(port, 0), "BDP", {.most = 1});
}

}  // namespace
}  // namespace sdr::sim

int main(int argc, char** argv) {
  using namespace sdr::sim;
  Bench bench("start");
  for (const std::uint32_t mtu : {1500, 9000}) {
    for (const Row& row : {Row{1 * KiB, 1 * Gbps, 400, 400, 1000},
                           {16 * KiB, 1 * Gbps, 400, 400, 1000},
                           {64 * KiB, 1 * Gbps, 400, 400, 1000},
                           {1 * MiB, 1 * Gbps, 650, 420, 500},
                           {16 * MiB, 1 * Gbps, 1100, 700, 200},
                           {256 * MiB, 10 * Gbps, 1600, 950, 20}})
      for (const double loss : {0.0, 0.01})
        bench.add(fmt::format("MTU {}, {} KiB, {:g} Gb/s, {:g}% loss", mtu, row.bytes / KiB,
                              row.rate / Gbps, 100 * loss),
                  [=, &bench] { time_starts(bench, row, mtu, loss); });
    for (const double bdps : {0.1, 1.0}) {
      bench.add(fmt::format("MTU {}, drops of a start, buffer of {:g} BDP", mtu, bdps),
                [=, &bench] { count_drops(bench, mtu, bdps); });
      bench.add(fmt::format("MTU {}, capacity fell tenfold, buffer of {:g} BDP", mtu, bdps),
                [=, &bench] { retreat(bench, mtu, bdps); });
    }
  }
  return bench.main(argc, argv);
}
