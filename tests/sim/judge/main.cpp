// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The judge of congestion control: each seed is a random network, scored against what it allows.
#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include "sim/judge/draw.h"
#include "sim/judge/verdict.h"

namespace sdr::sim {
namespace {

constexpr std::size_t kTracedFlows = 3;

// In percent.
struct Floors {
  double median_goodput = 0;
  double p5_goodput = 0;
  double median_drops = 100;
  double passed = 0;
  double fair = 0;

  bool met_by(const Summary& summary) const {
    return 100 * quantile(summary.goodputs, 0.5) >= median_goodput &&
           100 * quantile(summary.goodputs, 0.05) >= p5_goodput &&
           100 * quantile(summary.drops, 0.5) <= median_drops && 100 * summary.passed >= passed &&
           100 * summary.fair >= fair;
  }
};

void print_step(Trial& trial) {
  const Port& port = *trial.net().bottleneck.forward;
  fmt::print("{:10.3f} ms: sent {}, refused {}, queue {} bytes", millis(trial.sim().now()),
             port.stats.packets, port.queue().stats.dropped + port.queue().stats.trimmed,
             port.queue().bytes());
  const std::vector<Host*>& senders = trial.net().senders;
  for (Host* host : std::span(senders).first(std::min(senders.size(), kTracedFlows)))
    for (const sdr_flow_info& flow : host->flows())
      fmt::print(" | {:.3f} Mb/s, {} of {} bytes, {:.3f} ms", flow.rate_bps / Mbps,
                 flow.inflight_bytes, flow.window_bytes, millis(Time(flow.rtt_ns)));
  fmt::print("\n");
}

double packets_in(const Scenario& scenario) {
  const double bytes_a_second =
      scenario.work == Work::bulk
          ? scenario.path.rate / 8
          : 1.0 * scenario.senders.size() * scenario.message_bytes / seconds(scenario.period);
  return seconds(scenario.span) * bytes_a_second / scenario.frame_bytes();
}

Verdict judge(std::uint64_t seed, const Scenario& scenario, bool trace) {
  Trial trial({.seed = seed, .checks = Checks::none}, scenario);
  if (trace) trial.on_step = [&] { print_step(trial); };
  try {
    return {seed, scenario, trial.run()};
  } catch (const Violation& violation) {
    fmt::print(stderr, "{}\n", violation.what());
    return {seed, scenario, {.drops = 1, .shares = {0}}};
  }
}

void print(const Verdict& verdict) {
  fmt::print("{}; {}\n", verdict.describe(), draw_scenario(verdict.seed).describe());
  std::fflush(stdout);
}

}  // namespace
}  // namespace sdr::sim

int main(int argc, char** argv) {
  using namespace sdr::sim;
  std::uint64_t first = 1, seeds = 1, worst = 10;
  double max_packets = INFINITY;
  bool each = false, trace = false, json = false;
  std::string only;
  Floors floors;
  CLI::App app("Scores congestion control on random networks, in the simulator.");
  app.option_defaults()->always_capture_default();
  app.add_option("--seed", first, "The first seed");
  app.add_option("--seeds", seeds, "How many seeds to run");
  app.add_option("--max-packets", max_packets, "Skip the networks that carry more");
  app.add_option("--only", only, "Skip the networks whose description lacks this text");
  app.add_option("--worst", worst, "Print so many of the worst networks");
  app.add_flag("--each", each, "Print every network as it ends");
  app.add_flag("--trace", trace, "Print the bottleneck and the first flows as they run");
  app.add_flag("--json", json, "Print only the main figures, as a benchmark does");
  app.add_option("--median-goodput", floors.median_goodput, "Fail under this, in percent");
  app.add_option("--p5-goodput", floors.p5_goodput, "Fail under this, in percent");
  app.add_option("--median-drops", floors.median_drops, "Fail over this, in percent");
  app.add_option("--passed", floors.passed, "Fail if a lesser percentage of networks passes");
  app.add_option("--fair", floors.fair, "Fail if a lesser percentage is fair");
  CLI11_PARSE(app, argc, argv);

  std::vector<Verdict> verdicts;
  for (std::uint64_t seed = first; seed - first < seeds; ++seed) {
    const Scenario scenario = draw_scenario(seed);
    if (packets_in(scenario) > max_packets || scenario.describe().find(only) == std::string::npos)
      continue;
    verdicts.push_back(judge(seed, scenario, trace));
    if (each) print(verdicts.back());
  }
  if (verdicts.empty()) {
    fmt::print(stderr, "no network was run\n");
    return 2;
  }

  const Summary summary(verdicts);
  if (json) {
    summary.print_json();
  } else {
    std::ranges::stable_sort(verdicts, std::greater<>(), &Verdict::badness);
    std::ranges::for_each(std::span(verdicts).first(std::min(worst, verdicts.size())), print);
    summary.print();
  }
  if (floors.met_by(summary)) return 0;
  fmt::print(stderr, "a floor was missed; replay with --seed N --trace\n");
  return 1;
}
