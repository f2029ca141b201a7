// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the automatic policy does for latency and goodput, on a 180 ms path.
#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <map>

#include "bench/sim_bench.h"

namespace sdr::sim {
namespace {

constexpr Time kRtt = 180ms;

double to_ms(Time time) { return seconds(time) * 1e3; }

std::string size_name(std::uint64_t bytes) {
  return bytes < MiB ? fmt::format("{} KiB", bytes / KiB) : fmt::format("{} MiB", bytes / MiB);
}

double parity_percent(const Counters& before, const Counters& after) {
  const auto parity = after[SDR_CNT_EC_PARITY_BYTES] - before[SDR_CNT_EC_PARITY_BYTES];
  return 100.0 * parity / (after[SDR_CNT_XMIT_BYTES] - before[SDR_CNT_XMIT_BYTES] - parity);
}

struct Stream {
  double rate;
  std::uint64_t message_bytes;
  Impairments impair;
  double percentile;
};

struct Latency {
  Time tail;
  Time tail_from_start;
  double parity_percent;
};

// Half the link, over as many QPs as it takes to keep each send queue within its limit.
Latency one_way(const Bench& bench, const Stream& stream) {
  // Jitter doubles the round trip, and so the time until the backlog of start-up is gone.
  const Time warm_up = stream.impair.jitter > 0s ? 24s : 12s;
  const Time span = stream.rate > 1 * Gbps ? 10s : 120s;
  Simulator sim(bench.options());
  auto net = two_hosts(sim, {.rate = stream.rate, .rtt = kRtt, .impair = stream.impair});
  const double in_flight = stream.rate / 2 / 8 * seconds(kRtt) / stream.message_bytes;
  const int qps = 1 + static_cast<int>(in_flight * 4 / SDR_MAX_WR);
  std::list<Paced> sources;
  Samples all, warm;
  for (int i = 0; i < qps; ++i) {
    sources
        .emplace_back(connect(net.a, net.b), PacedOptions{.message_bytes = stream.message_bytes,
                                                          .rate = stream.rate / 2 / qps})
        .on_message = [&](Time posted, Time received, std::uint64_t) {
      if (posted >= warm_up + span) return;
      all.add(received - posted);
      if (posted >= warm_up) warm.add(received - posted);
    };
  }
  sim.run_for(warm_up);
  const Counters before = net.a.counters();
  sim.run_for(span + 6 * kRtt);
  return {warm.percentile(stream.percentile), all.percentile(stream.percentile),
          parity_percent(before, net.a.counters())};
}

void add_latency(Bench& bench, const std::string& path, const Stream& clean, double burst) {
  bench.add(fmt::format("p{} of {} at half of {} Gb/s{}", clean.percentile,
                        size_name(clean.message_bytes), clean.rate / Gbps, path),
            [&bench, clean, burst] {
              const Latency base = one_way(bench, clean);
              bench.report("no loss, from connecting", to_ms(base.tail_from_start), "ms");
              bench.report("no loss", to_ms(base.tail), "ms");
              for (const int percent : {1, 5}) {
                Stream lossy = clean;
                lossy.impair.loss = percent / 100.0;
                lossy.impair.burst = burst;
                const Latency got = one_way(bench, lossy);
                bench.report(fmt::format("{}% loss, from connecting", percent),
                             to_ms(got.tail_from_start), "ms");
                bench.report(fmt::format("{}% loss", percent),
                             seconds(got.tail) / seconds(base.tail), "times");
                bench.report(fmt::format("parity at {}%", percent), got.parity_percent, "%");
              }
            });
}

Time mean_step(const Bench& bench, int ranks, double loss) {
  Simulator sim(bench.options());
  auto net = star(sim, ranks, {.rate = 1 * Gbps, .rtt = kRtt, .impair = {.loss = loss}});
  RingAllReduce ring(net.hosts, {.step_bytes = 1 * MiB});
  while (sim.now() < 10s) ring.run();
  Samples steps;
  for (std::size_t n = 0; n < 120; n += ring.steps()) steps.add(ring.run() / ring.steps());
  return steps.mean();
}

void add_allreduce(Bench& bench, int ranks) {
  bench.add(fmt::format("AllReduce step on {} ranks", ranks), [&bench, ranks] {
    const Time clean = mean_step(bench, ranks, 0);
    bench.report("C", to_ms(clean), "ms");
    for (const int percent : {1, 5}) {
      const Time lossy = mean_step(bench, ranks, percent / 100.0);
      bench.report(fmt::format("mu at {}%", percent), seconds(lossy - clean) / seconds(clean), "C");
    }
  });
}

void add_shallow_queue(Bench& bench, double rate, int bdps, int percent) {
  bench.add(
      fmt::format("queue of {} BDP at {} Gb/s, {}% loss", bdps, rate / Gbps, percent), [=, &bench] {
        const PathOptions path{.rate = rate, .rtt = kRtt, .impair = {.loss = percent / 100.0}};
        const std::uint64_t message_bytes = rate > 1 * Gbps ? 1 * MiB : 64 * KiB;
        const std::map<std::string, int> policies{
            {"auto", -1}, {"mds", SDR_CODE_MDS}, {"none", SDR_CODE_NONE}};
        for (const auto& [name, code] : policies) {
          Simulator sim(bench.options());
          auto net = two_hosts(sim, path);
          if (code >= 0)
            for (Host* host : {&net.a, &net.b}) host->lock_code(static_cast<sdr_code>(code));
          Bulk bulk(connect(net.a, net.b), {.message_bytes = message_bytes,
                                            .depth = bdps * path.bdp_bytes() / message_bytes});
          bench.report(name, 100 * bulk.measure(8s, rate > 1 * Gbps ? 12s : 120s) / rate,
                       "% of link");
        }
      });
}

void add_outage(Bench& bench, double rate, int percent) {
  bench.add(
      fmt::format("outage of 100 ms at {} Gb/s, {}% loss", rate / Gbps, percent), [=, &bench] {
        constexpr Time kStart = 12s, kEnd = kStart + 100ms;
        Simulator sim(bench.options());
        auto net = two_hosts(sim, {.rate = rate, .rtt = kRtt, .impair = {.loss = percent / 100.0}});
        Paced paced(connect(net.a, net.b), {.rate = rate / 2});
        Time last{};
        paced.on_message = [&](Time posted, Time received, std::uint64_t) {
          if (posted <= kEnd) last = std::max(last, received);
        };
        for (const Time when : {kStart, kEnd})
          sim.at(when, [&, down = when == kStart] {
            net.path.forward->impair.down = net.path.reverse->impair.down = down;
          });
        sim.run_for(kEnd + 3s);
        bench.report("complete after", seconds(last - kEnd), "s");
      });
}

void add_loss_steps(Bench& bench) {
  bench.add("loss steps at half of 1 Gb/s", [&bench] {
    Simulator sim(bench.options());
    auto net = two_hosts(sim, {.rate = 1 * Gbps, .rtt = kRtt});
    Paced paced(connect(net.a, net.b), {.rate = 500 * Mbps});
    std::vector<Time> changes;
    net.a.on_policy = [&](sdr_code, sdr_code, std::uint32_t, const char*) {
      changes.push_back(sim.now());
    };
    int step = 0;
    for (const double loss : {0.0, 0.0001, 0.08, 0.0}) {
      const std::string name = fmt::format("step {} ({}%)", ++step, loss * 100);
      const Time start = sim.now();
      changes.clear();
      net.path.impair({.loss = loss});
      sim.run_for(60s);
      bench.report(name + ": code", net.a.flows().at(0).code, "0 none, 1 XOR, 2 MDS");
      bench.report(name + ": changes", changes.size(), "a minute");
      if (!changes.empty()) bench.report(name + ": followed", seconds(changes[0] - start), "s");
    }
  });
}

void add_steady_loss(Bench& bench) {
  bench.add("changes of code under steady loss", [&bench] {
    for (const double loss : {0.00001, 0.0001, 0.0002, 0.0004, 0.001, 0.01, 0.05}) {
      Simulator sim(bench.options());
      auto net = two_hosts(sim, {.rate = 1 * Gbps, .rtt = kRtt, .impair = {.loss = loss}});
      Paced paced(connect(net.a, net.b), {.rate = 500 * Mbps});
      sim.run_for(20s);
      const auto before = net.a.counter(SDR_CNT_EC_SWITCHES);
      sim.run_for(180s);
      bench.report(fmt::format("{:g}%", loss * 100),
                   (net.a.counter(SDR_CNT_EC_SWITCHES) - before) / 3.0, "a minute");
    }
  });
}

void add_batching(Bench& bench, bool batching) {
  bench.add(
      fmt::format("small messages under XOR, batching {}", batching ? "on" : "off"), [=, &bench] {
        Simulator sim(bench.options());
        auto net = two_hosts(sim, {.rate = 1 * Gbps, .rtt = kRtt, .impair = {.loss = 0.0001}});
        net.a.lock_code(SDR_CODE_XOR);
        net.a.config.ec.batching = batching;
        Bulk bulk(connect(net.a, net.b),
                  {.message_bytes = 4 * KiB, .depth = SDR_MAX_WR, .next_size = [&sim] {
                     return sim.random().between(256, 4 * KiB);
                   }});
        sim.run_for(10s);
        const Counters before = net.a.counters();
        const double goodput = bulk.measure(0s, batching ? 600s : 60s);
        const auto since = [&](sdr_counter which) {
          return static_cast<double>(net.a.counter(which) - before[which]);
        };
        const double data = since(SDR_CNT_EC_DATA_BYTES);
        bench.report("goodput", goodput / Mbps, "Mb/s");
        bench.report("data", 100 * data / (data + since(SDR_CNT_EC_PARITY_BYTES)), "%");
        bench.report("groups", since(SDR_CNT_EC_GROUPS), "groups");
        bench.report("failed", since(SDR_CNT_EC_GROUPS_FAILED), "groups");
      });
}

}  // namespace
}  // namespace sdr::sim

int main(int argc, char** argv) {
  using namespace sdr::sim;
  Bench bench("policy", 1500);
  for (const std::uint64_t bytes : {1 * KiB, 64 * KiB, 1 * MiB}) {
    add_latency(bench, "", {100 * Mbps, bytes, {}, 99}, 1);
    add_latency(bench, "", {10 * Gbps, bytes, {}, 99.9}, 1);
    add_latency(bench, ", bursts", {10 * Gbps, bytes, {}, 99}, 4);
    add_latency(bench, ", jitter", {10 * Gbps, bytes, {.jitter = kRtt * 15 / 100}, 99}, 1);
  }
  for (const int ranks : {4, 16, 100}) add_allreduce(bench, ranks);
  for (const double rate : {100 * Mbps, 10 * Gbps}) {
    for (const int percent : {1, 5})
      for (const int bdps : {1, 2, 3, 4}) add_shallow_queue(bench, rate, bdps, percent);
    for (const int percent : {0, 1}) add_outage(bench, rate, percent);
  }
  add_loss_steps(bench);
  add_steady_loss(bench);
  for (const bool batching : {true, false}) add_batching(bench, batching);
  return bench.main(argc, argv);
}
