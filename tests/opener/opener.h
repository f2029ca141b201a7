// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Opens sealed packets, as "Sealing" in Documentation/wire-format.md describes. It does not judge
// whether a packet is new, and neither joins slices nor decodes parity.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "opener/capture.h"

namespace opener {

enum Type : std::uint8_t {
  kData = 1,
  kParity,
  kProbe,
  kAck,
  kHo,
  kHello,
  kDatagram,
  kSlice,
  kNotice,
  kNoticeAck,
  kRestart,
};

struct Opened {
  bool trimmed = false;  // Then only the header has been checked.
  Bytes body;
};

class Opener {
 public:
  explicit Opener(Bytes secret);

  const Bytes& fingerprint() const { return fingerprint_; }
  // A flow's packets open once a hello from each of its ends has been opened.
  std::optional<Opened> open(const Packet& packet);

 private:
  enum Space : std::uint8_t { kTransmission = 1, kDataNumber, kControl, kLoose };
  enum Use : std::uint8_t { kHeaderKey, kBodyKey };

  struct Direction {
    std::uint64_t sender_id = 0, receiver_id = 0;
    std::uint8_t lane = 0;
    auto operator<=>(const Direction&) const = default;
  };

  struct Number {
    Direction direction;
    Space space;
    std::uint64_t value;
  };

  std::optional<Opened> open_loose(const Packet& packet);
  std::optional<Opened> open_in_flow(const Packet& packet, const Direction& direction);
  Number widen(const Direction& direction, Space space, std::uint32_t low) const;
  void remember(const Number& number);
  Bytes key(const Packet& packet, const Number& number, Use use) const;
  bool header_is_right(const Packet& packet, const Number& number) const;
  std::optional<Opened> open_body(const Packet& packet, const Number& number) const;

  Bytes secret_, fingerprint_;
  // The flow ids that one GID has told another.
  std::map<std::pair<Bytes, Bytes>, std::set<std::uint64_t>> flow_ids_;
  std::map<std::pair<Direction, Space>, std::uint64_t> latest_;
};

}  // namespace opener
