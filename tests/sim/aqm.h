// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Queues that drop before they are full.
#pragma once

#include "sim/queue.h"
#include "sim/random.h"

namespace sdr::sim {

// RFC 8289, with its default target and interval.
class CoDel : public DropTail {
 public:
  explicit CoDel(std::uint64_t limit_bytes) : DropTail({.limit_bytes = limit_bytes}) {}
  Packet dequeue(Time now) override;

 private:
  bool stands(const Packet& packet, Time now);
  Time after(Time drop) const;

  std::optional<Time> above_since_;
  Time next_drop_{};
  std::uint32_t count_ = 0;
  std::uint32_t first_count_ = 0;
  bool dropping_ = false;
};

// Gentle RED. Its chance of a drop rises to a tenth while the mean queue goes from a sixth to half
// of the limit, and from there to one.
class Red : public DropTail {
 public:
  Red(std::uint64_t limit_bytes, double rate, std::uint64_t seed);
  void enqueue(Packet packet, Time now) override;

 private:
  double limit_bytes_;
  double memory_s_;
  Random random_;
  double mean_bytes_ = 0;
  Time updated_{};
};

}  // namespace sdr::sim
