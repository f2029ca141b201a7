// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Text as editors on any system save it.
#pragma once

#include <string>

namespace sdr {

// Takes UTF-8, or UTF-16 after a byte-order mark. Returns UTF-8 with plain line ends, spaces and
// quotes.
std::string plain_text(const std::string& bytes);

}  // namespace sdr
