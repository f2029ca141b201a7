// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Times, sizes and rates.
#pragma once

#include <chrono>
#include <cstdint>

namespace sdr::sim {

using namespace std::chrono_literals;

// Virtual time since the simulator was made, or a span of it.
using Time = std::chrono::nanoseconds;

inline constexpr std::uint64_t KiB = 1024, MiB = 1024 * KiB, GiB = 1024 * MiB;
// Rates are bits a second.
inline constexpr double Mbps = 1e6, Gbps = 1e9;

constexpr double seconds(Time time) { return std::chrono::duration<double>(time).count(); }
constexpr double millis(Time time) { return seconds(time) * 1e3; }
constexpr Time from_seconds(double s) { return Time{static_cast<std::int64_t>(s * 1e9)}; }

}  // namespace sdr::sim
