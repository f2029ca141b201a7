// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "common/encoding.h"

#include <iconv.h>

#include <string_view>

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

}  // namespace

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

}  // namespace sdr
