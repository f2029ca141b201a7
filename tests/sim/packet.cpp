// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/packet.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>
#include <vector>

namespace sdr::sim {
namespace {

// Freed buffers wait here, by size, except under ASan, which must see each one die.
#ifdef SDR_SIM_CHECKED
constexpr std::uint32_t kGrain = 1, kPooledSizes = 0;
#else
constexpr std::uint32_t kGrain = 256, kPooledSizes = 64;
#endif

struct Pool {
  std::array<std::vector<Buffer*>, kPooledSizes> by_size;
  std::int64_t live = 0;

  std::vector<Buffer*>* shelf(std::uint32_t capacity) {
    return capacity / kGrain < by_size.size() ? &by_size[capacity / kGrain] : nullptr;
  }
  ~Pool() {
    for (const auto& buffers : by_size) std::ranges::for_each(buffers, std::free);
  }
} pool;

}  // namespace

Buffer* Buffer::create(std::uint32_t capacity) {
  capacity = (capacity + kGrain - 1) / kGrain * kGrain;
  void* memory = nullptr;
  if (auto* shelf = pool.shelf(capacity); shelf && !shelf->empty()) {
    memory = shelf->back();
    shelf->pop_back();
  } else if (!(memory = std::malloc(sizeof(Buffer) + capacity))) {
    throw std::bad_alloc();
  }
  ++pool.live;
  return new (memory) Buffer{1, capacity};
}

void Buffer::recycle() {
  --pool.live;
  if (auto* shelf = pool.shelf(capacity))
    shelf->push_back(this);
  else
    std::free(this);
}

std::int64_t Buffer::live_count() { return pool.live; }

BufferRef::BufferRef(std::span<const std::uint8_t> bytes) : buffer_(Buffer::create(bytes.size())) {
  std::ranges::copy(bytes, buffer_->data());
}

void Packet::trim(std::uint32_t to_frame_bytes) {
  if (frame_bytes <= to_frame_bytes) return;
  const std::uint32_t cut = std::min(frame_bytes - to_frame_bytes, length);
  length -= cut;
  frame_bytes -= cut;
  kind = Kind::trimmed;
}

std::span<std::uint8_t> Packet::unshare() {
  buffer = BufferRef(payload());
  return {buffer.get()->data(), length};
}

}  // namespace sdr::sim
