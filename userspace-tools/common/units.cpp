// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "common/units.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <initializer_list>

#include "common/error.h"
#include "common/text.h"

namespace sdr {
namespace {

struct Unit {
  std::string_view names;
  double factor;
};

// Keeps every quantity within a signed 64-bit integer.
constexpr double kLargest = 1e18;

// With a `bare` of 0, a number needs a unit.
double parse_quantity(std::string_view text, double bare, std::initializer_list<Unit> units,
                      std::string_view expected) {
  const std::string spelling = lower(trim(text));
  const char* end = spelling.data() + spelling.size();
  double number = 0;
  const auto [rest, error] = std::from_chars(spelling.data(), end, number);
  const auto suffix = trim(std::string_view(rest, end - rest));
  double factor = suffix.empty() ? bare : 0;
  for (const auto& unit : units) {
    for (const auto& name : split(unit.names, " ")) {
      if (name == suffix) factor = unit.factor;
    }
  }
  if (error != std::errc() || factor == 0 || !(number >= 0 && number * factor <= kLargest)) {
    throw Error("'{}' is not {}{}", text, expected,
                suffix.starts_with(',') ? "; write numbers without commas" : "");
  }
  return number * factor;
}

// Three significant digits or more, with no exponent and no trailing zeros.
std::string format_number(double value) {
  const int magnitude = value > 0 ? static_cast<int>(std::floor(std::log10(value))) : 0;
  return without_trailing_zeros(fmt::format("{:.{}f}", value, std::clamp(2 - magnitude, 1, 12)));
}

std::string format_scaled(double value, double step, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; std::abs(value) >= step && unit + 1 != units.end(); ++unit) value /= step;
  return format_number(value) + ' ' + *unit;
}

}  // namespace

bool parse_bool(std::string_view text) {
  const std::string word = lower(trim(text));
  if (word == "true" || word == "yes" || word == "on" || word == "y" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "n" || word == "0") return false;
  throw Error("'{}' is neither true nor false", text);
}

std::uint64_t parse_count(std::string_view text, std::uint64_t min, std::uint64_t max) {
  const std::string spelling = lower(trim(text));
  const bool hex = spelling.starts_with("0x");
  const char* end = spelling.data() + spelling.size();
  std::uint64_t count = 0;
  const auto result = std::from_chars(spelling.data() + (hex ? 2 : 0), end, count, hex ? 16 : 10);
  if (result.ec != std::errc() || result.ptr != end || count < min || count > max) {
    throw Error("'{}' is not a whole number from {} to {}", text, min, max);
  }
  return count;
}

double parse_fraction(std::string_view text) {
  const double fraction = parse_quantity(text, 1, {{"%", 0.01}}, "a share such as 0.05 or 5%");
  if (fraction > 1) throw Error("'{}' is more than 100%; a percentage needs its % sign", text);
  return fraction;
}

double parse_percent(std::string_view text) {
  return parse_quantity(text, 1, {{"%", 1}}, "a percentage such as 25%");
}

std::uint64_t parse_bytes(std::string_view text, std::uint64_t bare_bytes) {
  const double bytes = parse_quantity(
      text, bare_bytes,
      {{"b byte bytes", 1}, {"k kb kib", 1 << 10}, {"m mb mib", 1 << 20}, {"g gb gib", 1 << 30}},
      "a size such as 2048, 64K or 1MiB");
  if (bytes != std::floor(bytes)) throw Error("'{}' is not a whole number of bytes", text);
  return static_cast<std::uint64_t>(bytes);
}

double parse_rate(std::string_view text, double bare_bps) {
  // Letter case is all that tells this from bits.
  if (text.find("B/s") != text.npos || text.find("Bps") != text.npos) {
    throw Error("'{}' counts bytes; give the rate in bits, such as 100Mbit", text);
  }
  return parse_quantity(text, bare_bps,
                        {{"bit bit/s bps b/s", 1},
                         {"k kbit kbit/s kbps kb/s", 1e3},
                         {"m mbit mbit/s mbps mb/s", 1e6},
                         {"g gbit gbit/s gbps gb/s", 1e9}},
                        "a rate such as 100Mbit or 10G");
}

double parse_path_rate(std::string_view text) {
  const double bps = parse_rate(text);
  if (bps < 1e3 || bps > 1e13) throw Error("'{}' is not from 1kbit to 10000Gbit", text);
  return bps;
}

std::uint64_t parse_message_size(std::string_view text) {
  const auto bytes = parse_bytes(text);
  if (bytes == 0 || bytes > 1 << 30) throw Error("'{}' is not from 1 byte to 1GiB", text);
  return bytes;
}

Duration parse_duration(std::string_view text, Duration bare) {
  // The micro sign and the Greek mu look the same.
  const double ns = parse_quantity(
      text, bare.count(),
      {{"ns", 1}, {"us usec \u00b5s \u03bcs", 1e3}, {"ms msec", 1e6}, {"s sec", 1e9}},
      "a time such as 100us, 180ms or 2s");
  return Duration(std::llround(ns));
}

std::string format_bytes(double bytes) {
  return format_scaled(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
}

std::string format_rate(double bps) {
  return format_scaled(bps, 1000, {"b/s", "kb/s", "Mb/s", "Gb/s"});
}

std::string format_duration(Duration duration) {
  return format_scaled(static_cast<double>(duration.count()), 1000, {"ns", "us", "ms", "s"});
}

std::string format_fraction(double fraction) {
  // Near certainty, the digits that matter are the last ones.
  if (fraction > 0.99 && fraction < 1) return fmt::format("{:.9g}%", 100 * fraction);
  return format_number(100 * fraction) + '%';
}

}  // namespace sdr
