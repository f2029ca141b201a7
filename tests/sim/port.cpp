// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/port.h"

#include <isa-l/crc.h>
#include <malloc.h>
#include <cstdlib>
#include <stdexcept>

#include "sim/verbs.h"

namespace sdr::sim {
namespace {
UserPort* current;
}

UserPort::UserPort(const EventQueue& queue, std::uint64_t seed, bool with_checksums)
    : events(queue), random(seed), failures(~seed), checksums(with_checksums) {
  if (current) throw std::logic_error("only one simulator may exist at a time");
  current = this;
}

UserPort::~UserPort() { current = nullptr; }

bool UserPort::allocation_fails() {
  const bool fails = allocations++ == fail_at || failures.chance(failure_chance);
  failed += fails;
  return fails;
}

}  // namespace sdr::sim

using sdr::sim::current;

void* sdr_alloc(size_t bytes) {
  void* block = current->allocation_fails() ? nullptr : std::malloc(bytes);
  if (block) {
    ++current->live_blocks;
    current->live_bytes += malloc_usable_size(block);
  }
  return block;
}

void sdr_free(void* ptr) {
  if (!ptr) return;
  --current->live_blocks;
  current->live_bytes -= malloc_usable_size(ptr);
  if (auto charge = current->charges.extract(ptr))
    charge.mapped().first->charged_bytes -= charge.mapped().second;
  std::free(ptr);
}

void* sdr_drv_account_alloc(sdr_account* core, size_t bytes) {
  auto* account = reinterpret_cast<sdr::sim::Account*>(core);
  void* block = sdr_alloc(bytes);
  if (block && account->limit_bytes != U64_MAX) {
    current->charges[block] = {account, bytes};
    account->charged_bytes += bytes;
  }
  return block;
}

u64 sdr_now_ns() { return current->clock.read(current->events.now()); }

u64 sdr_wall_ns() {
  return (std::chrono::years(55) + current->events.now() + current->clock_skew).count();
}

u64 sdr_random() {
  const u64 bits = current->random.next();
  if (!current->numbers_near) return bits;
  // The core takes first numbers from the low half. Those stay distinct, as nonces must.
  current->numbers_near -= 1 + bits % 16;
  return (bits & ~u64{U32_MAX}) | static_cast<u32>(current->numbers_near);
}

u32 sdr_crc32c(u32 crc, const void* data, u32 len) {
  if (current && !current->checksums) return crc;
#ifdef SDR_SIM_CHECKED
  // ISA-L's assembly is not instrumented, so show ASan both ends of the range.
  if (len > 0) {
    const auto* bytes = static_cast<const volatile u8*>(data);
    [[maybe_unused]] const u8 ends = bytes[0] ^ bytes[len - 1];
  }
#endif
  return crc32_iscsi(static_cast<u8*>(const_cast<void*>(data)), static_cast<int>(len), crc);
}
