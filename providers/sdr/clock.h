// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The device's clock, which stamps completions, is CLOCK_MONOTONIC in nanoseconds.
#pragma once

#include <cstdint>
#include <ctime>

namespace sdr {

inline std::uint64_t clock_ns(clockid_t clock) noexcept {
  timespec now;
  clock_gettime(clock, &now);
  return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000 + now.tv_nsec;
}

inline std::uint64_t device_clock_ns() noexcept { return clock_ns(CLOCK_MONOTONIC); }

inline std::uint64_t to_wall_clock_ns(std::uint64_t device_ns) noexcept {
  const std::uint64_t age_ns = device_clock_ns() - device_ns;
  return clock_ns(CLOCK_REALTIME) - age_ns;
}

}  // namespace sdr
