// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Makes packets that pass the CRCs, so that tests reach the checks behind them.
#pragma once

#include <optional>
#include <vector>

#include "sim/host.h"

namespace sdr::sim {

// One transport packet, taken apart.
struct Forged {
  // The first packet in a datagram, if it is whole.
  static std::optional<Forged> from(std::span<const std::uint8_t> datagram);
  // With the body's length and both CRCs made right.
  std::vector<std::uint8_t> seal() const;

  sdr_hdr header{};
  std::vector<std::uint8_t> body;
};

// Hands a UDP payload straight to a host's device.
void inject(Host& to, const Host& from, std::span<const std::uint8_t> datagram);

}  // namespace sdr::sim
