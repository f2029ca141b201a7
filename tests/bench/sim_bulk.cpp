// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Bulk transfers over long, lossy paths, in the simulator: one QP with a deep send queue and
// default settings. Loss is in both directions, after the bottleneck.
#include <fmt/format.h>
#include <algorithm>

#include "bench/sim_bench.h"
#include "sim/formulas.h"

namespace sdr::sim {
namespace {

constexpr std::uint64_t kMessageBytes = 1 * MiB;
// Completions are in order, so the queue must outlast several resends of one packet.
constexpr std::uint64_t kQueueBdps = 8;
constexpr int kWarmUpRtts = 25, kTimedRtts = 20;

struct Row {
  double rate;
  Time rtt;
  double loss;
  std::uint32_t mtu = 1500;
  sdr_op op = SDR_OP_WRITE;
  bool relaxed = false;
};

std::string describe(const Row& row) {
  const char* work = row.op == SDR_OP_SEND   ? "SEND"
                     : row.op == SDR_OP_READ ? "READ"
                     : row.relaxed           ? "relaxed WRITE"
                                             : "WRITE";
  return fmt::format("{:g} Gb/s, {:g} ms, MTU {}, {:g}% loss, {}", row.rate / Gbps, millis(row.rtt),
                     row.mtu, row.loss * 100, work);
}

double percent(std::uint64_t part, std::uint64_t whole) {
  return 100 * static_cast<double>(part) / static_cast<double>(whole);
}

std::uint64_t depth_for(const PathOptions& path) {
  return std::max<std::uint64_t>(kQueueBdps * path.bdp_bytes() / kMessageBytes, 16);
}

void goodput(const Bench& bench, const Row& row) {
  Simulator sim(bench.options());
  const PathOptions path{.rate = row.rate, .rtt = row.rtt, .impair = {.loss = row.loss}};
  const TwoHosts net = two_hosts(sim, path, {.mtu = row.mtu});
  const QpPair qps = connect(net.a, net.b);
  Bulk bulk(qps, {.op = row.op,
                  .message_bytes = kMessageBytes,
                  .depth = depth_for(path),
                  .relaxed = row.relaxed});
  const Host& from = row.op == SDR_OP_READ ? net.b : net.a;
  const Host& to = row.op == SDR_OP_READ ? net.a : net.b;

  sim.run_for(kWarmUpRtts * row.rtt);
  const Counters before = to.counters();
  const double rate = bulk.measure_trend(kTimedRtts * row.rtt);
  const auto gained = [&](sdr_counter which) { return to.counter(which) - before[which]; };
  const std::uint64_t direct = gained(SDR_CNT_PLACED_DIRECT_BYTES);
  const std::uint64_t placed = (row.op == SDR_OP_READ ? qps.a : qps.b).placed_bytes();

  bench.report("from connecting", 800.0 * placed / seconds(sim.now()) / row.rate, "% of link");
  bench.report("goodput", 100 * rate / row.rate, "% of link");
  bench.report("headers and loss leave", 100 * header_efficiency(sim, row.mtu) * (1 - row.loss),
               "% of link");
  bench.report("placed on arrival", percent(direct, direct + gained(SDR_CNT_PLACED_HELD_BYTES)),
               "%");
  bench.report("most held", static_cast<double>(to.peak_held_bytes()) / MiB, "MiB");
  bench.report("resent",
               percent(from.counter(SDR_CNT_RETRANSMITS), from.counter(SDR_CNT_XMIT_PACKETS)), "%");
}

void groups_rebuilt(const Bench& bench, sdr_code code, double loss) {
  constexpr std::uint32_t k = 32, m = 8;
  Simulator sim(bench.options(Checks::bytes));
  const PathOptions path{.rate = 1 * Gbps, .rtt = 25ms, .impair = {.loss = loss}};
  const TwoHosts net = two_hosts(sim, path, {.mtu = 1500});
  net.a.lock_code(code, k, m);
  Bulk bulk(connect(net.a, net.b), {.depth = 4 * depth_for(path)});
  const double rate = bulk.measure(1s, 9s);

  const std::uint64_t groups = net.a.counter(SDR_CNT_EC_GROUPS);
  bench.report("groups whole", 100 - percent(net.a.counter(SDR_CNT_EC_GROUPS_FAILED), groups), "%");
  bench.report("formula", 100 * group_survival(code, k, m, loss), "%");
  bench.report("goodput", 100 * rate / path.rate, "% of link");
}

}  // namespace
}  // namespace sdr::sim

int main(int argc, char** argv) {
  using namespace sdr::sim;
  Bench bench("bulk");
  const auto add = [&](const Row& row) {
    bench.add(describe(row), [&bench, row] { goodput(bench, row); });
  };

  for (const auto& [rate, rtt] : {std::pair<double, Time>{10 * Gbps, 180ms}, {100 * Gbps, 25ms}})
    for (const std::uint32_t mtu : {1500, 9000})
      for (const double loss : {0.0, 0.01, 0.05})
        for (const bool relaxed : {true, false})
          add({.rate = rate, .rtt = rtt, .loss = loss, .mtu = mtu, .relaxed = relaxed});
  for (const sdr_op op : {SDR_OP_SEND, SDR_OP_READ})
    for (const double loss : {0.01, 0.05})
      add({.rate = 10 * Gbps, .rtt = 180ms, .loss = loss, .op = op});
  add({.rate = 10 * Gbps, .rtt = 300ms, .loss = 0});

  for (const sdr_code code : {SDR_CODE_XOR, SDR_CODE_MDS})
    for (const double loss : {0.01, 0.05})
      bench.add(fmt::format("1 Gb/s, 25 ms, {:g}% loss, locked to {} (32,8)", loss * 100,
                            code == SDR_CODE_XOR ? "xor" : "mds"),
                [&bench, code, loss] { groups_rebuilt(bench, code, loss); });
  return bench.main(argc, argv);
}
