// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The contents of test messages.
#pragma once

#include <cstdint>
#include <span>

namespace sdr::perf {

// An arithmetic progression, modulo 2^64, that differs in every word from seed to seed. It is cheap
// enough not to disturb a test, and the sum of several is another.
struct Pattern {
  static Pattern from_seed(std::uint64_t seed);

  void fill(std::span<std::uint64_t> words) const;
  // The index of the first wrong word, or the number of words.
  std::size_t mismatch(std::span<const std::uint64_t> words) const;

  std::uint64_t first = 0;
  std::uint64_t step = 0;
};

}  // namespace sdr::perf
