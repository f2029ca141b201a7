// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A keyring as one line of text, which commands exchange and a key file holds. In version 1:
//
//   sdrkey1:STAGE:KEY:FINGERPRINT[:KEY:FINGERPRINT]
//
// The stage says how many keys follow, and each fingerprint is its key's checksum.
#pragma once

#include <string>

#include "sdr-rdma/keyring.h"

namespace sdr {

// Room for any spacing, and for a later version to be recognised as one.
inline constexpr std::size_t kMaxTokenBytes = 4096;

std::string format_token(const Keyring& keyring);

// Passes over spaces, line ends and letter case. An Error gives the cause as a sentence about "it",
// and never quotes the text.
Keyring parse_token(const std::string& bytes);

// Whether a word may hold a key, and so must not be shown.
bool resembles_token(const std::string& word);

}  // namespace sdr
