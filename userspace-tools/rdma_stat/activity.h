// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a flow did between two readings of its totals, and what kept it from doing more.
#pragma once

#include <array>
#include <string_view>

#include "common/netlink.h"
#include "common/units.h"

namespace sdr::monitor {

// The later ones are more in need of attention.
enum class Limit {
  kIdle,
  kApplication,
  kPeer,
  kPacing,
  kWindow,
  kCpu,
  kBudget,
  kMemory,
  kPairing,
  kSilence,
};

struct LimitText {
  const char* word;
  const char* meaning;
  // The nearest of the six limits that the details and sdrdv know.
  const char* coarse;
};

inline constexpr auto kLimits = std::to_array<LimitText>({
    {"idle", "no traffic", "application"},
    {"application", "no more to send", "application"},
    {"peer", "this end mostly receives", "application"},
    {"pacing", "full path, or max_rate", "pacing"},
    {"window", "full path, or starting", "window"},
    {"cpu", "this host is busy", "pacing"},
    {"budget", "the peer has no room", "budget"},
    {"memory", "allocations fail, or no key", "memory"},
    {"pairing", "no answer yet", "pairing"},
    {"silence", "the peer stopped answering", "window"},
});

inline const LimitText& text_of(Limit limit) { return kLimits.at(static_cast<std::size_t>(limit)); }

// Each a second. Those of several flows add up.
struct Activity {
  double sent_bytes = 0;
  double received_bytes = 0;
  double parity_bytes = 0;
  double sent_packets = 0;
  double lost_packets = 0;
  double resent_packets = 0;
  double rebuilt_packets = 0;
  Limit limit = Limit::kIdle;

  Activity& operator+=(const Activity& other);
};

// Whether any QP of a flow is so.
struct QpStates {
  bool connected = false;
  bool blocked = false;
};

// `before` has no attributes if the flow began within the `interval`.
Activity measure(const Attributes& before, const Attributes& after, Duration interval,
                 QpStates qps);

}  // namespace sdr::monitor
