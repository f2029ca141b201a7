// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Quantities as people write them. Letter case and a space before the unit do not matter. A parser
// throws an Error that quotes the text and says what was expected.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace sdr {

using Duration = std::chrono::nanoseconds;

// yes, on, true, 1 and their opposites.
bool parse_bool(std::string_view text);

// Decimal, or hexadecimal after "0x".
std::uint64_t parse_count(std::string_view text, std::uint64_t min, std::uint64_t max);

// "0.05" or "5%", from 0 to 1.
double parse_fraction(std::string_view text);

// "25" or "25%", both 25.
double parse_percent(std::string_view text);

// K, M and G are powers of 1024. A bare number counts `bare_bytes`.
std::uint64_t parse_bytes(std::string_view text, std::uint64_t bare_bytes = 1);

// Bits a second; K, M and G are powers of 1000. A bare number counts `bare_bps`.
double parse_rate(std::string_view text, double bare_bps = 1);

// The same two, within what a path or a message can be.
double parse_path_rate(std::string_view text);
std::uint64_t parse_message_size(std::string_view text);

// A bare number counts `bare`, and is refused without it.
Duration parse_duration(std::string_view text, Duration bare = Duration::zero());

std::string format_bytes(double bytes);
std::string format_rate(double bps);
std::string format_duration(Duration duration);
std::string format_fraction(double fraction);

}  // namespace sdr
