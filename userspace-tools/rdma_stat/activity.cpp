// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The module times how long each limit holds each lane. The busiest lane speaks for the flow: one
// that was held for most of the interval is limited by what held it longest. Otherwise the flow had
// nothing to send for much of the time, unless a QP waits for the peer's budget.
#include "rdma_stat/activity.h"

#include <algorithm>
#include <cstring>

#include "uapi/sdr_netlink.h"

namespace sdr::monitor {
namespace {

// The share of time at which the policy for erasure coding also calls a flow saturated.
constexpr double kSaturated = 0.7;
// So many probe timeouts in a row are no longer chance.
constexpr unsigned kSilentBackoff = 3;
// A receiver still sends reports, and a READ's requests.
constexpr double kMostlyReceives = 4;

// The shares of the interval for which each limit held a lane.
struct Shares {
  double pacing = 0;
  double window = 0;
  double cpu = 0;
  double budget = 0;
  double memory = 0;

  double sending() const { return pacing + window + cpu; }
  double held() const { return sending() + budget + memory; }
};

std::uint64_t limited_ns(const Attributes& lane, sdr_genl_limit limit) {
  std::uint64_t ns = 0;
  const auto clocks = lane.bytes(SDR_A_LIMITED_NS);
  if (clocks.size() >= (limit + 1) * sizeof(ns)) {
    std::memcpy(&ns, clocks.data() + limit * sizeof(ns), sizeof(ns));
  }
  return ns;
}

Shares busiest_lane(const Attributes& before, const Attributes& after, double span_ns) {
  const auto now = after.nests(SDR_A_LANE);
  auto then = before.nests(SDR_A_LANE);
  if (!before.has(SDR_A_NOW_NS)) then.assign(now.size(), before);
  Shares busiest;
  for (std::size_t i = 0; i < std::min(now.size(), then.size()); ++i) {
    const auto share = [&](sdr_genl_limit limit) {
      return static_cast<std::int64_t>(limited_ns(now[i], limit) - limited_ns(then[i], limit)) /
             span_ns;
    };
    const Shares lane{share(SDR_GENL_LIMIT_PACING), share(SDR_GENL_LIMIT_WINDOW),
                      share(SDR_GENL_LIMIT_CPU), share(SDR_GENL_LIMIT_BUDGET),
                      share(SDR_GENL_LIMIT_MEMORY)};
    if (lane.held() > busiest.held()) busiest = lane;
  }
  return busiest;
}

Limit find_limit(const Attributes& flow, const Activity& activity, Shares shares, QpStates qps) {
  const bool moved = activity.sent_bytes > 0 || activity.received_bytes > 0;
  if (!qps.connected && !moved) return Limit::kIdle;
  if (!flow.number(SDR_A_ESTABLISHED_NS)) return Limit::kPairing;
  if (flow.number(SDR_A_BACKOFF) >= kSilentBackoff) return Limit::kSilence;

  // A lane learns that the budget no longer holds it only when it next sends.
  if (activity.sent_bytes == 0) shares.budget = 0;
  if (shares.sending() >= kSaturated) {
    if (shares.cpu > shares.pacing + shares.window) return Limit::kCpu;
    return shares.window > shares.pacing ? Limit::kWindow : Limit::kPacing;
  }
  if (shares.held() >= kSaturated) {
    return shares.memory > shares.budget ? Limit::kMemory : Limit::kBudget;
  }
  if (qps.blocked) return Limit::kBudget;
  if (!moved && !flow.number(SDR_A_INFLIGHT_BYTES)) return Limit::kIdle;
  return activity.received_bytes > kMostlyReceives * activity.sent_bytes ? Limit::kPeer
                                                                         : Limit::kApplication;
}

}  // namespace

Activity& Activity::operator+=(const Activity& other) {
  sent_bytes += other.sent_bytes;
  received_bytes += other.received_bytes;
  parity_bytes += other.parity_bytes;
  sent_packets += other.sent_packets;
  lost_packets += other.lost_packets;
  resent_packets += other.resent_packets;
  rebuilt_packets += other.rebuilt_packets;
  limit = std::max(limit, other.limit);
  return *this;
}

Activity measure(const Attributes& before, const Attributes& after, Duration interval,
                 QpStates qps) {
  const auto now_ns = after.number(SDR_A_NOW_NS);
  const double span_ns =
      before.has(SDR_A_NOW_NS)
          ? now_ns - before.number(SDR_A_NOW_NS)
          : std::max<std::uint64_t>(now_ns - after.number(SDR_A_ESTABLISHED_NS), interval.count());
  const auto rate = [&](int total) {
    return 1e9 * (after.number(total) - before.number(total)) / span_ns;
  };
  Activity activity{
      .sent_bytes = rate(SDR_A_SENT_BYTES),
      .received_bytes = rate(SDR_A_RECEIVED_BYTES),
      .parity_bytes = rate(SDR_A_PARITY_BYTES),
      .sent_packets = rate(SDR_A_SENT_PACKETS),
      .lost_packets = rate(SDR_A_LOST_PACKETS),
      .resent_packets = rate(SDR_A_RESENT_PACKETS),
      .rebuilt_packets = rate(SDR_A_REBUILT_PACKETS),
  };
  activity.limit = find_limit(after, activity, busiest_lane(before, after, span_ns), qps);
  return activity;
}

}  // namespace sdr::monitor
