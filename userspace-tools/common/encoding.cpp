// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "common/encoding.h"

#include <iconv.h>

#include <bit>
#include <cctype>

#include "common/error.h"

namespace sdr {
namespace {

std::string from_utf16(std::string bytes) {
  const iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (converter == reinterpret_cast<iconv_t>(-1)) throw system_error("read UTF-16");
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  text.resize(text.size() - out_left);
  // A null byte makes the line where the conversion stopped an error.
  return in_left == 0 ? text : text + '\0';
}

// With those that break a line or turn the direction of writing.
bool is_control(char32_t c) {
  return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
         (c >= 0x2066 && c <= 0x2069);
}

// The length of the first character, or 0 if it is malformed or a control.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t length = std::countl_one(lead);
  if (length == 0) return is_control(lead) ? 0 : 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  char32_t c = lead & (0x7f >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    c = c << 6 | (next & 0x3f);
  }
  constexpr char32_t kLeast[] = {0x80, 0x800, 0x10000};
  const bool is_valid = c >= kLeast[length - 2] && c <= 0x10ffff && (c < 0xd800 || c > 0xdfff);
  return is_valid && !is_control(c) ? length : 0;
}

bool starts_with_escape(std::string_view text) {
  return text.size() >= 4 && text.starts_with("\\x") && std::isxdigit(text[2] & 0xff) &&
         std::isxdigit(text[3] & 0xff);
}

}  // namespace

std::string printable(std::string_view name, std::string_view kept) {
  std::string text;
  while (!name.empty()) {
    const std::size_t length = kept.find(name[0]) != kept.npos ? 1
                               : starts_with_escape(name)      ? 0
                                                               : printable_length(name);
    text += length ? name.substr(0, length) : fmt::format("\\x{:02x}", name[0] & 0xff);
    name.remove_prefix(length ? length : 1);
  }
  return text;
}

std::string plain_text(const std::string& bytes) {
  const bool utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  std::string text = utf16 ? from_utf16(bytes) : bytes;
  // Line ends, then what word processors and web pages put in: marks, spaces and quotes.
  constexpr std::pair<std::string_view, std::string_view> kReplacements[] = {
      {"\r\n", "\n"},   {"\r", "\n"},    {"\ufeff", ""},  {"\u200b", ""},
      {"\u00a0", " "},  {"\u202f", " "}, {"\u3000", " "}, {"\u201c", "\""},
      {"\u201d", "\""}, {"\u2018", "'"}, {"\u2019", "'"}};
  for (const auto& [from, to] : kReplacements) {
    std::string result;
    std::size_t done = 0;
    for (std::size_t at; (at = text.find(from, done)) != text.npos; done = at + from.size()) {
      result.append(text, done, at - done).append(to);
    }
    text = result.append(text, done);
  }
  return text;
}

std::string shell_word(std::string_view text) {
  const bool is_printable = printable(text) == text;
  std::string word;
  for (const unsigned char c : text) {
    if (std::isalnum(c) || std::string_view("_-.:/%@").find(c) != text.npos ||
        (c >= 0x80 && is_printable)) {
      word += c;
    } else if (c == '\n') {
      word += R"($'\n')";
    } else if (std::isprint(c) && (c != '\\' || is_printable)) {
      word += {'\\', static_cast<char>(c)};
    } else {
      word += fmt::format(R"($'\{:03o}')", c);
    }
  }
  return word;
}

std::string to_hex(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) text += fmt::format("{:02x}", static_cast<std::uint8_t>(byte));
  return text;
}

}  // namespace sdr
