// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Text as editors on any system save it, and names that may hold any bytes.
#pragma once

#include <string>
#include <string_view>

namespace sdr {

// Takes UTF-8, or UTF-16 after a byte-order mark. Returns UTF-8 with plain line ends, spaces and
// quotes.
std::string plain_text(const std::string& bytes);

// The name as UTF-8 that a terminal shows and does not obey. A byte that is not UTF-8, or is part
// of a control character, becomes \xNN. So does a backslash that would be read as the start of
// that, so two names never give one text. `kept` lists controls that the caller's format escapes
// itself.
std::string printable(std::string_view name, std::string_view kept = "");

// The text as one word of a command for Bash, which printable() leaves as it is.
std::string shell_word(std::string_view text);

std::string to_hex(std::string_view bytes);

}  // namespace sdr
