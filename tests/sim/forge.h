// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Opens packets and seals them again, as a holder of the key can, to reach the checks behind tags.
#pragma once

#include <optional>
#include <vector>

#include "sim/host.h"

namespace sdr::sim {

// One transport packet, taken apart.
struct Forged {
  // The packet at this offset in a datagram, if it is whole and genuine.
  static std::optional<Forged> from(const Packet& datagram, std::size_t offset = 0);
  // With the body's length and both tags made right.
  std::vector<std::uint8_t> seal() const;
  // Makes it no replay: gives it a number that its sender has not used, and will not.
  Forged& renumber();

  sdr_hdr header{};
  std::vector<std::uint8_t> body;
  sdr_wire_body_tag echo{};  // Of a RESTART.
  sdr_wire_label parties{};
  sdr_secret secret{};
  __be32 clear_id = 0;
};

// Hands a UDP payload straight to a host's device.
void inject(Host& to, const Host& from, std::span<const std::uint8_t> datagram);

}  // namespace sdr::sim
