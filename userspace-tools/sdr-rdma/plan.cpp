// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr-rdma plan: needs neither the module nor a peer.
#include <algorithm>
#include <memory>

#include "common/error.h"
#include "sdr-rdma/commands.h"
#include "sdr-rdma/forecast.h"

namespace sdr {
namespace {

using namespace std::chrono_literals;

struct Options {
  Scenario scenario;
  std::string config;
};

int plan(const Options& options, bool json) {
  const Config config = Config::load(options.config);
  Scenario s = options.scenario;
  if (const double cap_mbps = std::stod(config.value("max_rate").value_or("0")); cap_mbps > 0) {
    s.rate_bps = std::min(s.rate_bps, 1e6 * cap_mbps);
  }
  const Forecast forecast(s, config);
  const auto allreduce = [&](Duration delay) {
    const auto step = forecast.step + delay;
    const std::int64_t steps = 2 * s.ranks - 2;
    if (step > Duration::max() / steps) throw Error("the AllReduce would take centuries");
    return steps * step;
  };
  Record record;
  record.text("code", forecast.code).text("reason", forecast.reason);
  if (forecast.k > 0) {
    record.count("k", forecast.k)
        .count("m", forecast.m)
        .fraction("overhead", static_cast<double>(forecast.m) / forecast.k)
        .fraction("group_recovery", forecast.group_recovery);
  }
  record.fraction("message_recovery", forecast.message_recovery)
      .fraction("message_recovery_uncoded", forecast.uncoded_message_recovery)
      .duration("step", forecast.step)
      .duration("loss_delay", forecast.loss_delay)
      .duration("loss_delay_uncoded", forecast.uncoded_loss_delay)
      .count("ranks", s.ranks)
      .duration("allreduce_bound", allreduce(forecast.loss_delay))
      .duration("allreduce_bound_uncoded", allreduce(forecast.uncoded_loss_delay))
      .count("queue_depth", queue_depth(s.rate_bps, s.rtt, s.message_bytes))
      .count("queue_depth_with_resends",
             queue_depth(s.rate_bps, s.rtt, s.message_bytes, kRoundTripsWithResends))
      .print(json);
  return 0;
}

}  // namespace

void add_plan_command(Command& root) {
  const auto options = std::make_shared<Options>();
  Scenario& s = options->scenario;
  root.subcommand("plan", "Show what the policy would do on a path, and what to expect of it")
      .option({"--rtt", "TIME", "The round trip, such as 180ms",
               [&s](const std::string& text) {
                 s.rtt = parse_duration(text);
                 if (s.rtt < 1us || s.rtt > 60s) throw Error("'{}' is not from 1us to 60s", text);
               },
               true})
      .option({"--loss", "SHARE", "The share of packets lost, such as 1%",
               [&s](const std::string& text) {
                 s.loss = parse_fraction(text);
                 if (s.loss > 0.5 || (s.loss > 0 && s.loss < 1e-9)) {
                   throw Error("'{}' is neither 0 nor from 1e-9 to 50%", text);
                 }
               },
               true})
      .option({"--rate", "RATE", "Bits a second, such as 10G",
               [&s](const std::string& text) { s.rate_bps = parse_path_rate(text); }, true})
      .option({"--size", "SIZE", "A message, or one step of an AllReduce (1M)",
               [&s](const std::string& text) { s.message_bytes = parse_message_size(text); }})
      .option({"--ranks", "N", "The hosts in the AllReduce (8)",
               [&s](const std::string& text) { s.ranks = parse_count(text, 2, 100'000); }})
      .option({"--mtu", "BYTES", "The path's MTU (9000)",
               [&s](const std::string& text) { s.mtu = parse_count(text, 1280, 65535); }})
      .option(config_option(options->config))
      .action([=](bool json) { return plan(*options, json); });
}

}  // namespace sdr
