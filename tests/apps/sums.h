// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The vectors of a checked AllReduce. Each term depends on its rank, round and place, so a sum
// that takes in a stale, misplaced, doubled or missing piece is wrong.
#pragma once

#include <charconv>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace apps {

inline std::uint64_t term(int rank, int round, std::uint64_t index) {
  const auto place = (static_cast<std::uint64_t>(round) << 40) + index + 1;
  const std::uint64_t mixed = (place * 256 + rank) * 0x9e3779b97f4a7c15;
  return mixed ^ (mixed >> 29);
}

inline void fill_terms(std::span<std::uint64_t> values, int rank, int round) {
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = term(rank, round, i);
}

inline void check_sums(std::span<const std::uint64_t> values, int ranks, int round) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::uint64_t sum = 0;
    for (int rank = 0; rank < ranks; ++rank) sum += term(rank, round, i);
    if (values[i] != sum) {
      throw std::runtime_error("wrong sum at element " + std::to_string(i) + " in round " +
                               std::to_string(round));
    }
  }
}

inline int number(std::string_view word, int least) {
  int value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  if (error != std::errc{} || end != word.end() || value < least) {
    throw std::invalid_argument("'" + std::string(word) + "' is not a number of at least " +
                                std::to_string(least));
  }
  return value;
}

}  // namespace apps
