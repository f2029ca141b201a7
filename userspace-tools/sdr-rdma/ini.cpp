// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sdr-rdma/ini.h"

#include <ini.h>

#include <algorithm>
#include <cstring>

#include "common/encoding.h"
#include "common/error.h"
#include "common/text.h"

namespace sdr {
namespace {

std::string unquote(std::string_view text) {
  if (text.size() >= 2 && text.front() == text.back() && std::strchr("\"'", text.front())) {
    text = text.substr(1, text.size() - 2);
  }
  return std::string(trim(text));
}

// Hands inih one bare line at a time. That keeps its limit on length away from comments, keeps it
// from joining indented lines, and tells which line an entry came from.
class Parser {
 public:
  explicit Parser(const std::string& bytes) : text_(plain_text(bytes)), rest_(text_) {}

  std::vector<IniEntry> run() {
    ini_parse_stream(read_line, this, on_entry, this);
    return std::move(entries_);
  }

 private:
  static char* read_line(char* buffer, int size, void* user) {
    auto& self = *static_cast<Parser*>(user);
    if (self.rest_.empty()) return nullptr;
    auto line = self.rest_.substr(0, self.rest_.find('\n'));
    self.rest_.remove_prefix(std::min(line.size() + 1, self.rest_.size()));
    ++self.line_;
    const bool binary = line.find('\0') != line.npos;
    line = trim(line.substr(0, line.find_first_of("#;")));
    const auto error = binary ? "this is not text" : check_syntax(line, size - 2);
    if (!error.empty()) {
      self.entries_.push_back({.line = self.line_, .error = error});
      line = {};
    }
    buffer[line.copy(buffer, line.size())] = '\0';
    return buffer;
  }

  // inih reports only its first error, and passes over text that follows a section's name.
  static std::string check_syntax(std::string_view line, std::size_t max_size) {
    if (line.size() > max_size) return fmt::format("the line has over {} characters", max_size);
    const bool valid = line.starts_with('[')
                           ? line.find(']') == line.size() - 1
                           : line.empty() || line.find_first_of("=:") != line.npos;
    return valid ? "" : fmt::format("'{}' is neither [section] nor key = value", line);
  }

  static int on_entry(void* user, const char* section, const char* key, const char* value) {
    auto& self = *static_cast<Parser*>(user);
    self.entries_.push_back({self.line_, std::string(trim(section)), unquote(key), unquote(value)});
    return 1;
  }

  const std::string text_;
  std::string_view rest_;
  int line_ = 0;
  std::vector<IniEntry> entries_;
};

}  // namespace

std::vector<IniEntry> parse_ini(const std::string& bytes) { return Parser(bytes).run(); }

}  // namespace sdr
