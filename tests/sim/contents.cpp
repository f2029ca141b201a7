// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/contents.h"

#include <algorithm>
#include <cstring>

#include "sim/random.h"

namespace sdr::sim {
namespace {

constexpr std::size_t kPeriod = 65521;

const std::vector<std::uint8_t>& pattern() {
  static const auto table = [] {
    std::vector<std::uint8_t> bytes(kPeriod);
    std::ranges::generate(bytes, [random = Random(0)]() mutable { return random.next(); });
    return bytes;
  }();
  return table;
}

// Calls visit(offset, text, length) for each stretch, until it returns false.
template <class Visit>
bool walk_pattern(std::uint64_t position, std::size_t size, Visit visit) {
  for (std::size_t done = 0, length = 0; done < size; done += length) {
    const std::size_t start = (position + done) % kPeriod;
    length = std::min(size - done, kPeriod - start);
    if (!visit(done, &pattern()[start], length)) return false;
  }
  return true;
}

}  // namespace

bool Intervals::add(std::uint32_t offset, std::uint32_t length) {
  const std::uint32_t end = offset + length;
  const auto next = std::ranges::upper_bound(runs_, offset, {}, &Run::begin);
  Run* previous = next == runs_.begin() ? nullptr : &next[-1];
  if ((previous && previous->end > offset) || (next != runs_.end() && next->begin < end))
    return false;

  const bool joins_previous = previous && previous->end == offset;
  const bool joins_next = next != runs_.end() && next->begin == end;
  if (joins_previous && joins_next) {
    previous->end = next->end;
    runs_.erase(next);
  } else if (joins_previous) {
    previous->end = end;
  } else if (joins_next) {
    next->begin = offset;
  } else {
    runs_.insert(next, {offset, end});
  }
  bytes_ += length;
  return true;
}

bool Intervals::covers(std::uint32_t offset, std::uint32_t length) const {
  const auto next = std::ranges::upper_bound(runs_, offset, {}, &Run::begin);
  return next != runs_.begin() && next[-1].end >= offset + length;
}

void fill_pattern(std::span<std::uint8_t> bytes, std::uint64_t position) {
  walk_pattern(position, bytes.size(), [&](auto offset, const auto* text, auto length) {
    std::memcpy(&bytes[offset], text, length);
    return true;
  });
}

void Contents::capture(std::uint32_t offset, std::span<std::uint8_t> bytes) {
  if (pattern_) {
    fill_pattern(bytes, pattern_ + offset);
  } else if (!bytes.empty()) {
    stored_.resize(std::max(stored_.size(), offset + bytes.size()));
    std::memcpy(&stored_[offset], bytes.data(), bytes.size());
  }
}

bool Contents::matches(std::uint32_t offset, std::span<const std::uint8_t> bytes) const {
  if (pattern_)
    return walk_pattern(pattern_ + offset, bytes.size(), [&](auto at, const auto* text, auto size) {
      return std::memcmp(&bytes[at], text, size) == 0;
    });
  return bytes.empty() || (offset + bytes.size() <= stored_.size() &&
                           std::memcmp(&stored_[offset], bytes.data(), bytes.size()) == 0);
}

}  // namespace sdr::sim
