// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the scenarios of sdr_verify share. Each posts from host a to host b, and throws at the
// first thing that a reliable connection does not allow.
#pragma once

#include <random>

#include "verbs/lib/verbs.h"

namespace verbs::verify {

constexpr std::size_t kDepth = 32;
constexpr std::size_t kMaxMessage = 64 * kKiB;
constexpr std::size_t kMaxSges = 4;
constexpr std::size_t kMaxInline = 64;

class Stage {
 public:
  Stage(const Host& host_a, const Host& host_b, std::uint64_t seed, std::size_t message_count,
        bool relaxed_ordering);

  // A number from `least` to `most`, both included.
  std::size_t pick(std::size_t least, std::size_t most);
  bool one_in(std::size_t n) { return pick(1, n) == 1; }
  // Tiny, one-packet and many-packet lengths are equally likely. Never 0.
  std::size_t pick_length();
  // Cuts `length` into parts, which may be empty, and asks `place` for the SGE of each.
  Sges split(std::size_t length, const std::function<ibv_sge(std::size_t)>& place);
  // Random bytes of host a, in several SGEs.
  Sges pick_data(std::size_t length);
  unsigned target_access() const;

  const Host& a;
  const Host& b;
  const std::size_t messages;
  const bool relaxed;

 private:
  std::mt19937_64 random_;
  Buffer pool_;
};

void require(bool holds, std::string_view what);
void require_equal(std::span<const std::uint8_t> found, std::span<const std::uint8_t> wanted,
                   std::string_view what);
void require_success(const ibv_wc& wc);

// Calls `step`, which returns how much it did, until `done`. A long standstill is a failure.
void drive(const std::function<bool()>& done, const std::function<std::size_t()>& step);

void mixed_requests(Stage& stage);
void data_then_flag(Stage& stage);
void data_then_atomic(Stage& stage);
void data_then_immediate(Stage& stage);
void last_byte(Stage& stage);
void overlapping_writes(Stage& stage);
void overlapping_reads(Stage& stage);
void changing_memory(Stage& stage);
void shared_counter(Stage& stage);
void aligned_units(Stage& stage);
void aliased_reads(Stage& stage);

}  // namespace verbs::verify
