// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rdma_perf/samples.h"

#include <algorithm>
#include <cmath>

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

void add_percentiles(Record& record, std::vector<Duration> times) {
  std::sort(times.begin(), times.end());
  double sum_ns = 0;
  for (const auto time : times) sum_ns += static_cast<double>(time.count());
  const auto per_mille = [&](std::size_t share) {
    return times[(times.size() * share + 999) / 1000 - 1];
  };
  record.count("samples", times.size())
      .duration("min", times.front())
      .duration("mean", Duration(std::llround(sum_ns / static_cast<double>(times.size()))))
      .duration("p50", per_mille(500))
      .duration("p90", per_mille(900))
      .duration("p99", per_mille(990))
      .duration("p999", per_mille(999))
      .duration("max", times.back());
}

}  // namespace sdr::perf
