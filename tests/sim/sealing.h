// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The state behind the core's cryptography, which the simulator watches.
#pragma once

#include <array>
#include <map>

#include "sim/core.h"
#include "sim/random.h"

namespace sdr::sim {

class Simulator;

struct Sealing {
  using KeyAndNonce = std::array<std::uint8_t, sizeof(sdr_cipher_key::aes) + SDR_NONCE_BYTES>;
  using Tag = std::array<std::uint8_t, SDR_TAG_BYTES>;

  // Becomes the one that the core uses, until it is destroyed.
  explicit Sealing(Simulator& owner);
  Sealing(const Sealing&) = delete;
  ~Sealing();
  static Sealing& current();

  Simulator& sim;
  // Otherwise a tag depends on the key and the nonce alone, and a body stays as it is.
  bool real;
  Random random;
  double busy_chance = 0;
  // Under one key and nonce, different messages have different tags.
  std::map<KeyAndNonce, Tag> sealed;
  // What flows have derived keys from, by the short id of the receiver.
  std::map<std::uint32_t, sdr_wire_label> labels;
  std::uint32_t forgeries = 0;
};

}  // namespace sdr::sim
