// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Any bytes as a key file: a fault that quotes none of them, or keys that survive being written.
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "common/error.h"
#include "sdr-rdma/token.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(data, data + size);
  sdr::resembles_token(bytes);
  sdr::Keyring keyring;
  try {
    keyring = sdr::parse_token(bytes);
  } catch (const sdr::Error& error) {
    constexpr std::size_t kRun = 8;
    const std::string_view text = error.what();
    for (std::size_t at = 0; at + kRun <= text.size(); ++at)
      if (sdr::is_hex(text.substr(at, kRun))) std::abort();
    return 0;
  }
  if (keyring.secrets.size() != (keyring.stage == sdr::Keyring::kOnly ? 1U : 2U)) std::abort();
  if (sdr::parse_token(sdr::format_token(keyring)) != keyring) std::abort();
  return 0;
}
