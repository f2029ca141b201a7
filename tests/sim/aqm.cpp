// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/aqm.h"

namespace sdr::sim {
namespace {

constexpr Time kTarget = 5ms, kInterval = 100ms;
// The mean covers the time in which so many full buffers drain.
constexpr double kRedMemoryBuffers = 4;

}  // namespace

bool CoDel::stands(const Packet& packet, Time now) {
  if (now - packet.enqueued < kTarget || bytes() <= packet.frame_bytes) {
    above_since_.reset();
    return false;
  }
  if (!above_since_) above_since_ = now;
  return now - *above_since_ >= kInterval;
}

Time CoDel::after(Time drop) const {
  return drop + from_seconds(seconds(kInterval) / std::sqrt(count_));
}

Packet CoDel::dequeue(Time now) {
  for (;;) {
    Packet packet = DropTail::dequeue(now);
    if (!stands(packet, now)) {
      dropping_ = false;
      return packet;
    }
    if (dropping_ && now < next_drop_) return packet;
    if (dropping_) {
      ++count_;
      next_drop_ = after(next_drop_);
    } else {
      const std::uint32_t last = count_ - first_count_;
      count_ = first_count_ = last > 1 && now - next_drop_ < 16 * kInterval ? last : 1;
      next_drop_ = after(now);
      dropping_ = true;
    }
    stats.count_drop(packet);
  }
}

Red::Red(std::uint64_t limit_bytes, double rate, std::uint64_t seed)
    : DropTail({.limit_bytes = limit_bytes}),
      limit_bytes_(static_cast<double>(limit_bytes)),
      memory_s_(kRedMemoryBuffers * limit_bytes_ * 8 / rate),
      random_(seed) {}

void Red::enqueue(Packet packet, Time now) {
  const double weight = -std::expm1(-seconds(now - std::exchange(updated_, now)) / memory_s_);
  mean_bytes_ += weight * (static_cast<double>(bytes()) - mean_bytes_);
  const double fill = mean_bytes_ / limit_bytes_;
  if (random_.chance(fill < 0.5 ? 0.3 * (fill - 1.0 / 6) : 0.1 + 1.8 * (fill - 0.5)))
    stats.count_drop(packet);
  else
    DropTail::enqueue(std::move(packet), now);
}

}  // namespace sdr::sim
