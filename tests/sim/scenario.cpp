// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/scenario.h"

#include <fmt/format.h>
#include <algorithm>

namespace sdr::sim {

Time Scenario::longest_rtt() const {
  Time rtt = path.rtt;
  for (const Change& change : changes) rtt = std::max(rtt, change.rtt);
  return rtt + std::ranges::max(senders, {}, &Sender::extra_rtt).extra_rtt;
}

std::string Scenario::describe() const {
  static constexpr std::array kDisciplines = {"drop-tail", "CoDel",   "RED",
                                              "ECN",       "policer", "trimming"};
  static constexpr std::array kWorks = {"bulk", "paced", "replies", "collective"};
  const auto frames = [&](std::uint64_t bytes) { return 1.0 * bytes / frame_bytes(); };
  const Impairments& impair = path.impair;
  std::string text = fmt::format(
      "{:.0f} Mb/s, {:.3g} ms, MTU {}, BDP {:.1f} and buffer {:.0f} packets, {}, {} {}",
      path.rate / Mbps, millis(path.rtt), host.mtu, frames(path.bdp_bytes()),
      frames(path.port().queue.limit_bytes), kDisciplines.at(static_cast<int>(discipline)),
      senders.size(), kWorks.at(static_cast<int>(work)));

  if (work != Work::bulk)
    text += fmt::format(" of {} bytes at {:.0f}%", message_bytes,
                        800.0 * senders.size() * message_bytes / seconds(period) / path.rate);
  if (senders.back().start > Time{}) text += ", apart";
  if (senders.back().extra_rtt > Time{})
    text += fmt::format(", up to {:.3g} ms", millis(longest_rtt()));
  if (cubics) text += fmt::format(", {} CUBIC from {:.3g} s", cubics, seconds(cubic_start));
  if (impair.loss > 0)
    text += fmt::format(", {:.2g}% loss{}", 100 * impair.loss, clean_way_back ? " one way" : "");
  if (impair.burst > 1) text += fmt::format(" in bursts of {:.1f}", impair.burst);
  if (impair.jitter > Time{})
    text += fmt::format(", {}jitter {:.2g} ms", impair.jitter_period > Time{} ? "slow " : "",
                        millis(impair.jitter));
  if (outage > Time{}) text += fmt::format(", outages of {:.2g} ms", millis(outage));
  if (host.clock_drift != 0) text += fmt::format(", {:+.0f} ppm", host.clock_drift * 1e6);
  for (const Change& change : changes)
    text += fmt::format(", then {:.0f} Mb/s and {:.3g} ms", change.rate / Mbps, millis(change.rtt));
  return text;
}

}  // namespace sdr::sim
