// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Any bytes as /etc/sdr-rdma.conf: a fault that names the file, or values that are fit for sysfs.
#include "sdr-rdma/config.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "common/error.h"

namespace {

bool is_one_word(const std::string& text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c > ' ' && c < 0x7f; });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    for (const auto& setting : sdr::Config::parse({data, data + size}, "FILE").settings)
      if (!is_one_word(setting.parameter) || !is_one_word(setting.value)) std::abort();
  } catch (const sdr::Error& error) {
    if (!std::string_view(error.what()).starts_with("FILE")) std::abort();
  }
  return 0;
}
