// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the model remembers of a message's bytes: their values, and which of them are in place.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace sdr::sim {

// A set of byte offsets. Its size follows the number of holes, not of bytes.
class Intervals {
 public:
  // False, with no change, if any of them is in the set already.
  bool add(std::uint32_t offset, std::uint32_t length);
  bool covers(std::uint32_t offset, std::uint32_t length) const;
  std::uint32_t bytes() const { return bytes_; }

 private:
  struct Run {
    std::uint32_t begin;
    std::uint32_t end;
  };

  std::vector<Run> runs_;  // In order, and never adjacent.
  std::uint32_t bytes_ = 0;
};

// An endless pseudo-random text, which repeats with a prime period.
void fill_pattern(std::span<std::uint8_t> bytes, std::uint64_t position);

// The bytes of a message, as they were read from memory.
class Contents {
 public:
  // With this, they take no memory: they are the pattern from `position` on.
  void use_pattern(std::uint64_t position) { pattern_ = position + 1; }
  // Notes bytes that were just read, or replaces them with the pattern.
  void capture(std::uint32_t offset, std::span<std::uint8_t> bytes);
  bool matches(std::uint32_t offset, std::span<const std::uint8_t> bytes) const;
  std::span<const std::uint8_t> stored() const { return stored_; }

 private:
  std::uint64_t pattern_ = 0;
  std::vector<std::uint8_t> stored_;
};

}  // namespace sdr::sim
