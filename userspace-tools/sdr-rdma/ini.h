// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// INI syntax, as editors on any system save it.
#pragma once

#include <string>
#include <vector>

namespace sdr {

struct IniEntry {
  int line;
  std::string section;
  std::string key;
  std::string value;
  // If it is set, the line is malformed and the three above are empty.
  std::string error;
};

// In the order of the file. Takes UTF-8, or UTF-16 after a byte-order mark, with any line ends.
// "#" and ";" start a comment anywhere. Quotes around a value are removed.
std::vector<IniEntry> parse_ini(const std::string& bytes);

}  // namespace sdr
