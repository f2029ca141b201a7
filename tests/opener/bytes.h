// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Strings of bytes, and the big-endian integers in them.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace opener {

using Bytes = std::vector<std::uint8_t>;
using View = std::span<const std::uint8_t>;

inline View part(View bytes, std::size_t offset, std::size_t size) {
  if (offset + size > bytes.size()) throw std::runtime_error("a field lies past the end");
  return bytes.subspan(offset, size);
}

inline std::uint64_t integer(View bytes, std::size_t offset, std::size_t size) {
  std::uint64_t value = 0;
  for (const std::uint8_t byte : part(bytes, offset, size)) value = value << 8 | byte;
  return value;
}

inline void append(Bytes& bytes, View more) {
  for (const std::uint8_t byte : more) bytes.push_back(byte);
}

inline void append(Bytes& bytes, std::uint64_t value) {
  for (int shift = 56; shift >= 0; shift -= 8) bytes.push_back(value >> shift);
}

inline Bytes copy(View bytes) { return {bytes.begin(), bytes.end()}; }

inline Bytes from_hex(const std::string& hex) {
  if (hex.size() % 2 || hex.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) {
    throw std::runtime_error("expected pairs of hexadecimal digits");
  }
  Bytes bytes;
  for (std::size_t i = 0; i < hex.size(); i += 2) {
    bytes.push_back(std::stoi(hex.substr(i, 2), nullptr, 16));
  }
  return bytes;
}

}  // namespace opener
