// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rdma_perf/pattern.h"

namespace sdr::perf {
namespace {

// Multiplies by 2^64 over the golden ratio and folds, twice.
std::uint64_t scramble(std::uint64_t value) {
  for (int round = 0; round < 2; ++round) {
    value = (value + 1) * 0x9e3779b97f4a7c15;
    value ^= value >> 29;
  }
  return value;
}

}  // namespace

Pattern Pattern::from_seed(std::uint64_t seed) {
  return {scramble(2 * seed), scramble(2 * seed + 1) | 1};
}

void Pattern::fill(std::span<std::uint64_t> words) const {
  const auto increment = step;
  auto value = first;
  for (auto& word : words) {
    word = value;
    value += increment;
  }
}

std::size_t Pattern::mismatch(std::span<const std::uint64_t> words) const {
  // Without an early exit, the usual case is vectorised.
  std::uint64_t difference = 0;
  auto value = first;
  for (const auto word : words) {
    difference |= word ^ value;
    value += step;
  }
  if (difference == 0) return words.size();
  std::size_t index = 0;
  while (words[index] == first + index * step) ++index;
  return index;
}

}  // namespace sdr::perf
