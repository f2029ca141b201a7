// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The state behind the core's user-space port: memory, the clock, randomness and the CRC.
#pragma once

#include <unordered_map>

#include "sim/events.h"
#include "sim/random.h"

namespace sdr::sim {

struct Account;

struct UserPort {
  static constexpr std::uint64_t kNever = ~std::uint64_t{0};

  // Becomes the one that the core uses, until it is destroyed.
  UserPort(const EventQueue& queue, std::uint64_t seed, bool with_checksums);
  UserPort(const UserPort&) = delete;
  ~UserPort();

  bool allocation_fails();

  const EventQueue& events;
  Clock clock;  // Of the host whose code runs.
  Time clock_skew{};
  Random random;
  Random failures;
  bool checksums;
  std::uint64_t numbers_near = 0;
  double failure_chance = 0;
  std::uint64_t allocations = 0;
  std::uint64_t fail_at = kNever;
  std::uint64_t failed = 0;
  std::int64_t live_blocks = 0;
  std::uint64_t live_bytes = 0;
  std::unordered_map<void*, std::pair<Account*, std::size_t>> charges;
};

}  // namespace sdr::sim
