// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/judge/draw.h"

#include <algorithm>

namespace sdr::sim {
namespace {

constexpr double kMinRate = 10 * Mbps, kMaxRate = 10 * Gbps;
constexpr double kMinRtt = 50e-6, kMaxRtt = 0.3;
constexpr int kMinBufferPackets = 4, kMinRounds = 200, kMinPackets = 1000, kMinMessages = 20;
constexpr std::uint64_t kMinTcpWindow = 4;

class Draw {
 public:
  explicit Draw(std::uint64_t seed) : random_(~seed) {}

  Scenario scenario() {
    bottleneck();
    // A share beside CUBIC means something only where TCP could fill the link, without timeouts.
    const int cubics = random_.pick({1, 10});
    const std::uint64_t room =
        (made_.path.bdp_bytes() + made_.path.buffer_bytes) / made_.frame_bytes();
    if (random_.chance(0.15) && room >= (cubics + 1) * kMinTcpWindow &&
        made_.discipline != Discipline::policer) {
      made_.cubics = cubics;
    } else {
      impairments();
      change();
      senders();
      work();
    }
    times();
    return made_;
  }

 private:
  Time part_of(Time whole, double low, double high) {
    return from_seconds(seconds(whole) * random_.log_uniform(low, high));
  }

  void bottleneck() {
    using enum Discipline;
    PathOptions& path = made_.path;
    path.rate = random_.log_uniform(kMinRate, kMaxRate);
    path.rtt = part_of(1s, kMinRtt, kMaxRtt);
    made_.host.mtu = random_.pick({1500, 9000});
    made_.host.clock_drift = random_.chance(0.5) ? 200e-6 * (random_.uniform() - 0.5) : 0;
    path.buffer_bytes = std::max<std::uint64_t>(
        std::llround(static_cast<double>(path.bdp_bytes()) * random_.log_uniform(0.1, 8)),
        std::uint64_t{kMinBufferPackets} * made_.frame_bytes());
    made_.discipline =
        random_.pick({drop_tail, drop_tail, drop_tail, codel, red, ecn, policer, trimming});
    // A trimming port keeps an eighth of its buffer for headers.
    if (made_.discipline == trimming) path.buffer_bytes += path.buffer_bytes / 7;
    made_.access_rate = path.rate * random_.log_uniform(4, 100);
    least_rate_ = path.rate;
  }

  void impairments() {
    Impairments& impair = made_.path.impair;
    if (random_.chance(0.5)) {
      impair.loss = random_.log_uniform(1e-4, 0.1);
      impair.burst = random_.chance(0.3) ? random_.log_uniform(2, 8) : 1;
      made_.clean_way_back = random_.chance(0.3);
    }
    if (random_.chance(0.2)) {
      impair.jitter = part_of(made_.path.rtt, 0.005, 0.15);
      if (random_.chance(0.5)) impair.jitter_period = part_of(made_.path.rtt, 0.25, 4);
    }
    if (random_.chance(0.12)) made_.outage = part_of(made_.path.rtt, 0.01, 2);
  }

  void change() {
    if (!random_.chance(0.24)) return;
    Change change{.rate = made_.path.rate, .rtt = made_.path.rtt};
    const double factor = random_.log_uniform(0.25, 4);
    if (random_.chance(0.5))
      change.rate = std::clamp(change.rate * factor, kMinRate, kMaxRate);
    else
      change.rtt = from_seconds(std::clamp(seconds(change.rtt) * factor, kMinRtt, kMaxRtt));
    made_.changes = {change};
    least_rate_ = std::min(least_rate_, change.rate);
  }

  void senders() {
    made_.senders.resize(static_cast<std::size_t>(random_.log_uniform(1, 257)));
    if (made_.senders.size() == 1 || !random_.chance(0.3)) return;
    const double most = std::min(8.0, kMaxRtt / seconds(made_.longest_rtt()));
    for (std::size_t i = 1; i < made_.senders.size(); ++i)
      made_.senders[i].extra_rtt = part_of(made_.path.rtt, 1, most) - made_.path.rtt;
  }

  // Of one sender's frames at its share of the link.
  Time time_for(double bytes) const {
    const auto senders = static_cast<double>(made_.senders.size() + made_.cubics);
    return from_seconds(senders * bytes * 8 / least_rate_ / (1 - made_.path.impair.loss));
  }

  void work() {
    using enum Work;
    made_.work = random_.pick({bulk, bulk, bulk, bulk, paced, replies, collective});
    if (made_.work == bulk) return;
    // A message from each sender takes the link for a twentieth of a round trip to four.
    const double frames =
        seconds(part_of(made_.path.rtt, 0.05, 4)) / seconds(time_for(made_.frame_bytes()));
    const double bytes = std::max(frames, 1.0) * made_.frame_bytes();
    const Time busy = time_for(bytes) + (made_.work == collective ? made_.longest_rtt() : Time{});
    made_.message_bytes = std::llround(0.8 * bytes);
    made_.period = part_of(busy, made_.work == collective ? 2 : 1, 10);
  }

  void times() {
    const Time rtt = made_.longest_rtt() + from_seconds(made_.frame_bytes() * 8 / least_rate_);
    const double packets = std::ceil(1.0 * made_.message_bytes / made_.frame_bytes());
    const Time sending =
        made_.work == Work::bulk
            ? time_for(1.0 * kMinPackets * made_.frame_bytes())
            : made_.period * std::max<int>(std::ceil(kMinPackets / packets), kMinMessages);
    // Beside CUBIC the buffer is full, and shares take some of its cycles to settle.
    const Time full = time_for(1.0 * made_.path.buffer_bytes) / (made_.cubics + 1);
    const Time span = std::max(kMinRounds * (made_.cubics ? rtt + full : rtt), sending);

    // Those that come later do so in the first quarter, and have as long as the others.
    const bool apart = made_.work != Work::collective && random_.chance(0.5);
    made_.span = apart ? span * 4 / 3 : span;
    for (std::size_t i = 1; apart && i < made_.senders.size(); ++i)
      made_.senders[i].start = Time{random_.below(span.count() / 3)};
    if (made_.cubics && apart)
      (random_.chance(0.5) ? made_.cubic_start : made_.senders[0].start) = span / 3;
    if (made_.work == Work::collective) made_.span += made_.period - made_.span % made_.period;
    for (Change& change : made_.changes) change.at = made_.span / 2;
    made_.outage_period = part_of(made_.span, 0.1, 0.5);
  }

  Random random_;
  Scenario made_;
  double least_rate_ = 0;
};

}  // namespace

Scenario draw_scenario(std::uint64_t seed) { return Draw(seed).scenario(); }

}  // namespace sdr::sim
