// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "unit/port.h"

#include <isa-l/crc.h>

#include <cstdlib>
#include <string>

extern "C" {
#include "transport/driver.h"
}

namespace sdr::unit {

Port port;

std::vector<std::uint8_t> from_hex(std::string_view hex) {
  std::vector<std::uint8_t> bytes;
  for (; !hex.empty(); hex.remove_prefix(2)) {
    bytes.push_back(std::stoi(std::string(hex.substr(0, 2)), nullptr, 16));
  }
  return bytes;
}

}  // namespace sdr::unit

using sdr::unit::port;

void* sdr_alloc(size_t bytes) {
  if (port.allocations_left == 0) return nullptr;
  if (port.allocations_left > 0) port.allocations_left--;
  port.live_blocks++;
  return std::malloc(bytes);
}

void sdr_free(void* ptr) {
  if (ptr) port.live_blocks--;
  std::free(ptr);
}

u64 sdr_now_ns() { return port.now_ns; }

u64 sdr_wall_ns() { return port.wall_ns; }

u32 sdr_crc32c(u32 crc, const void* data, u32 len) {
  return crc32_iscsi(static_cast<u8*>(const_cast<void*>(data)), static_cast<int>(len), crc);
}

void sdr_drv_buf_put(const sdr_buf* /*buf*/, u32 refs) {
  port.released_buffers += static_cast<int>(refs);
}
