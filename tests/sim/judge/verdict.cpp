// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/judge/verdict.h"

#include <fmt/format.h>
#include <algorithm>

#include "sim/fabric.h"

namespace sdr::sim {
namespace {

constexpr double kLeastGoodput = 0.8, kMostDrops = 0.05, kLeastJain = 0.9;

// Of the link, for one flow beside so many of CUBIC.
std::pair<double, double> band(int cubics) {
  return cubics == 1 ? std::pair{0.15, 0.75} : std::pair{0.05, 0.25};
}

std::vector<double> sorted(const std::vector<Verdict>& verdicts, auto field) {
  std::vector<double> values;
  for (const Verdict& verdict : verdicts)
    if (const std::optional<double> value = verdict.*field) values.push_back(*value);
  std::ranges::sort(values);
  return values;
}

void print_row(const char* name, const std::vector<double>& values, double scale) {
  fmt::print("{:<28} {:>8}", name, values.size());
  for (const double share : {0.01, 0.05, 0.5, 0.95, 0.99})
    if (!values.empty()) fmt::print(" {:>8.2f}", scale * quantile(values, share));
  fmt::print("\n");
}

}  // namespace

Verdict::Verdict(std::uint64_t of_seed, const Scenario& scenario, const Score& score)
    : seed(of_seed),
      goodput(score.goodput),
      drops(score.drops),
      queue_rtts(score.queue_rtts),
      recovery_rtts(score.recovery_rtts) {
  if (scenario.cubics) {
    const auto [least, most] = band(scenario.cubics);
    goodput = std::min(score.shares[0] / least, 1.0);
    drops.reset();
    greed = score.shares[0] / most;
  }
  if (scenario.work == Work::bulk && scenario.senders.size() > 1 &&
      scenario.senders.back().extra_rtt == Time{})
    jain = score.jain;
  if (scenario.path.impair.loss == 0) needless_parity = score.parity;
}

bool Verdict::passed() const {
  return goodput >= kLeastGoodput && drops.value_or(0) <= kMostDrops && greed.value_or(0) <= 1;
}

double Verdict::badness() const {
  return std::max({(1 - goodput) / (1 - kLeastGoodput), drops.value_or(0) / kMostDrops,
                   greed.value_or(0), (1 - jain.value_or(1)) / (1 - kLeastJain)});
}

std::string Verdict::describe() const {
  std::string text = fmt::format("seed {}: goodput {:.1f}%, drops {:.2f}%, queue {:.2f}", seed,
                                 100 * goodput, 100 * drops.value_or(0), queue_rtts);
  if (greed) text += fmt::format(", greed {:.2f}", *greed);
  if (jain) text += fmt::format(", Jain {:.2f}", *jain);
  if (needless_parity) text += fmt::format(", parity {:.1f}%", 100 * *needless_parity);
  if (recovery_rtts) text += fmt::format(", recovery {:.0f}", *recovery_rtts);
  return text;
}

double quantile(const std::vector<double>& sorted, double share) {
  if (sorted.empty()) return 0;
  return sorted.at(std::lround(share * static_cast<double>(sorted.size() - 1)));
}

Summary::Summary(const std::vector<Verdict>& verdicts)
    : goodputs(sorted(verdicts, &Verdict::goodput)),
      drops(sorted(verdicts, &Verdict::drops)),
      queues(sorted(verdicts, &Verdict::queue_rtts)),
      jains(sorted(verdicts, &Verdict::jain)),
      parities(sorted(verdicts, &Verdict::needless_parity)),
      recoveries(sorted(verdicts, &Verdict::recovery_rtts)),
      passed(ratio(std::ranges::count_if(verdicts, &Verdict::passed), verdicts.size())),
      fair(jains.empty()
               ? 1
               : ratio(jains.end() - std::ranges::lower_bound(jains, kLeastJain), jains.size())) {}

void Summary::print() const {
  fmt::print("{:<28} {:>8} {:>8} {:>8} {:>8} {:>8} {:>8}\n", "", "networks", "p1", "p5", "median",
             "p95", "p99");
  print_row("goodput, % of the possible", goodputs, 100);
  print_row("self-inflicted drops, %", drops, 100);
  print_row("mean queue, round trips", queues, 1);
  print_row("Jain's index", jains, 1);
  print_row("needless parity, %", parities, 100);
  print_row("recovery, round trips", recoveries, 1);
  fmt::print("{:.1f}% reach {:g}% goodput with at most {:g}% drops\n", 100 * passed,
             100 * kLeastGoodput, 100 * kMostDrops);
  fmt::print("{:.1f}% of those with equal flows reach a Jain's index of {:g}\n", 100 * fair,
             kLeastJain);
}

void Summary::print_json() const {
  const auto figure = [](const char* name, double share) {
    fmt::print(R"({{"bench":"random_networks","case":"{}","peer":"sdr_rdma","value":{},)"
               R"("unit":"%","where":"simulator"}}{})",
               name, 100 * share, '\n');
  };
  figure("median goodput", quantile(goodputs, 0.5));
  figure("5th percentile of goodput", quantile(goodputs, 0.05));
  figure("median drops", quantile(drops, 0.5));
  figure("networks that pass", passed);
  figure("networks that are fair", fair);
}

}  // namespace sdr::sim
