// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the module's policy does on a path, and what follows for messages and for AllReduce.
#pragma once

#include <cstdint>

#include "sdr-rdma/config.h"

namespace sdr {

struct Scenario {
  Duration rtt{};
  double loss = 0;
  double rate_bps = 0;
  std::uint64_t message_bytes = 1 << 20;
  std::uint32_t mtu = 9000;
  std::uint32_t ranks = 8;
};

// Losses are taken to be independent.
struct Forecast {
  Forecast(const Scenario& scenario, const Config& config);

  std::string code;
  std::string reason;
  std::uint32_t k = 0;
  std::uint32_t m = 0;
  // The chances that no resend is needed.
  double group_recovery = 1;
  double message_recovery = 1;
  double uncoded_message_recovery = 1;
  // C: one message's time without loss. The other two are mu, the mean that loss adds to it.
  Duration step{};
  Duration loss_delay{};
  Duration uncoded_loss_delay{};
};

// The messages in flight that keep a path full for `round_trips`.
std::uint64_t queue_depth(double rate_bps, Duration rtt, std::uint64_t message_bytes,
                          unsigned round_trips = 1);

// Completions are in order, so a queue that is to ride out resends needs this many.
inline constexpr unsigned kRoundTripsWithResends = 4;

}  // namespace sdr
