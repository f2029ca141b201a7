// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sdr-rdma/forecast.h"

#include <algorithm>
#include <cmath>

#include "common/module.h"
#include "sdr-rdma/core.h"

namespace sdr {
namespace {

Duration from_seconds(double seconds) { return Duration(std::llround(seconds * 1e9)); }
double to_seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

sdr_ec_config policy_settings(const Config& config) {
  sdr_ec_config settings;
  sdr_ec_config_defaults(&settings);
  // "off" and "auto" read as 0, which is what they mean to the policy.
  const auto read = [&](const char* parameter, u32& field, double scale = 1) {
    if (const auto text = config.value(parameter)) {
      field = std::lround(std::strtod(text->c_str(), nullptr) * scale);
    }
  };
  read("switch_threshold", settings.switch_threshold_ppm, 1e6);
  read("target", settings.target_ppm, 1e6);
  read("max_overhead", settings.max_overhead_pct);
  read("ec_k", settings.k);
  read("ec_m", settings.m);
  read("min_pkt_size", settings.min_pkt_bytes);
  read("max_latency", settings.max_latency_us);
  if (const auto enable = config.value("batching_enable")) settings.batching = *enable == "Y";
  const auto mode =
      config.value("initial_mode").value_or(config.value("current_policy").value_or(""));
  settings.manual = config.value("policy_mode") == "manual";
  for (const auto code : {SDR_CODE_NONE, SDR_CODE_XOR, SDR_CODE_MDS}) {
    if (mode != code_name(code)) continue;
    settings.manual = true;
    settings.code = code;
  }
  return settings;
}

// The mean number of rounds of plain resends until all of `packets` have arrived.
double resend_rounds(double loss, double packets) {
  double rounds = 0;
  for (double all_lost = loss; all_lost * packets > 1e-12; all_lost *= loss) {
    rounds += 1 - std::pow(1 - all_lost, packets);
  }
  return rounds;
}

}  // namespace

Forecast::Forecast(const Scenario& scenario, const Config& config) {
  sdr_mtu mtu;
  sdr_mtu_init(&mtu, scenario.mtu - kIpv4UdpBytes);
  const u32 payload_bytes = mtu.ceiling_bytes - SDR_HDR_BYTES - SDR_UNIT_HDR_BYTES;
  const u32 loss_ppm = std::ceil(scenario.loss * 1e6 - 1e-6);
  const double bytes_per_second = scenario.rate_bps / 8;
  // The receiver's budget is taken to be ample, and the link to have room for parity.
  const sdr_facts facts{.loss = {.ppm = loss_ppm, .high_ppm = loss_ppm, .burst_x16 = 16},
                        .rtt_ns = static_cast<u64>(scenario.rtt.count()),
                        .rate_pps = static_cast<u64>(std::ceil(bytes_per_second / payload_bytes)),
                        .peer_free_bytes = 1 << 30,
                        .packet_bytes = payload_bytes,
                        .small_messages = scenario.message_bytes < SDR_SMALL_MESSAGE};
  const sdr_ec_config settings = policy_settings(config);
  sdr_plan plan;
  sdr_plan_choose(&settings, &facts, &plan);
  code = code_name(plan.code);
  reason = plan.reason;

  const std::uint64_t packets = (scenario.message_bytes - 1) / payload_bytes + 1;
  uncoded_message_recovery = std::pow(1 - scenario.loss, packets);
  message_recovery = uncoded_message_recovery;
  double parity_packets = 0;
  if (plan.code != SDR_CODE_NONE) {
    const auto recovery = [&](u32 data, u32 parity) {
      return 1 - sdr_odds_group_fails_ppb(plan.code, data, parity, loss_ppm) / double{SDR_PPB};
    };
    k = plan.k;
    m = plan.m;
    group_recovery = recovery(k, m);
    // A message on its own: full groups, then a short one.
    const std::uint64_t groups = packets / k;
    message_recovery = std::pow(group_recovery, groups);
    parity_packets = static_cast<double>(groups * m);
    if (const u32 rest = packets % k) {
      const u32 parity = sdr_plan_parity(&plan.sizing, rest);
      message_recovery *= recovery(rest, parity);
      parity_packets += parity;
    }
  }

  const double rtt = to_seconds(scenario.rtt);
  const double shard_bytes = std::min<double>(payload_bytes, scenario.message_bytes);
  step = from_seconds(rtt / 2 + scenario.message_bytes / bytes_per_second);
  if (scenario.loss == 0) return;
  // A message that parity does not save takes as many rounds as any message that lost a packet.
  const double resend_time = rtt * resend_rounds(scenario.loss, packets);
  const double share_resent = (1 - message_recovery) / (1 - uncoded_message_recovery);
  uncoded_loss_delay = from_seconds(resend_time);
  loss_delay =
      from_seconds(parity_packets * shard_bytes / bytes_per_second + share_resent * resend_time);
}

std::uint64_t queue_depth(double rate_bps, Duration rtt, std::uint64_t message_bytes,
                          unsigned round_trips) {
  // One more, which is on the wire while the oldest is acknowledged.
  return std::ceil(round_trips * rate_bps / 8 * to_seconds(rtt) / message_bytes) + 1;
}

}  // namespace sdr
