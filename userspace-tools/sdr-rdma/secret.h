// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One key of a group of hosts. Documentation/wire-format.md derives its fingerprint and its id.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "uapi/sdr_netlink.h"

namespace sdr {

// Each in hexadecimal. The first is that of the key that is sent with.
using Fingerprints = std::vector<std::string>;

class Secret {
 public:
  static constexpr std::size_t kBytes = SDR_GENL_KEY_BYTES;

  // Takes exactly kBytes.
  explicit Secret(std::string_view bytes);
  Secret(const Secret&) = default;
  Secret& operator=(const Secret&) = default;
  ~Secret();

  // A random key, with another id than any of these.
  static Secret draw(const std::vector<Secret>& others = {});

  std::string_view bytes() const { return {bytes_.data(), kBytes}; }
  std::string fingerprint() const;
  // What packets name it by.
  unsigned id() const;
  bool operator==(const Secret&) const = default;

 private:
  std::array<char, kBytes> bytes_{};
};

bool is_hex(std::string_view text);

Fingerprints fingerprints_of(const std::vector<Secret>& secrets);
// From bytes in a row, as netlink and the echo carry them.
Fingerprints unpack_fingerprints(std::string_view bytes);

}  // namespace sdr
