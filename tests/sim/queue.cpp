// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/queue.h"

#include <algorithm>

namespace sdr::sim {

DropTail::DropTail(const DropTailOptions& options)
    : options_(options), tokens_(static_cast<double>(options.police_burst_bytes)) {}

bool DropTail::conforms(const Packet& packet, Time now) {
  if (options_.police_rate == 0) return true;
  tokens_ = std::min(tokens_ + seconds(now - refilled_) * options_.police_rate / 8,
                     static_cast<double>(options_.police_burst_bytes));
  refilled_ = now;
  if (tokens_ < packet.frame_bytes) return false;
  tokens_ -= packet.frame_bytes;
  return true;
}

void DropTail::enqueue(Packet packet, Time now) {
  const bool full = bytes_ > 0 && bytes_ + packet.frame_bytes > options_.limit_bytes;
  if (full || !conforms(packet, now)) {
    stats.count_drop(packet);
    return;
  }
  if (options_.ecn_bytes && bytes_ > options_.ecn_bytes && packet.ecn_capable) {
    packet.congestion_mark = true;
    ++stats.marked;
  }
  packet.enqueued = now;
  bytes_ += packet.frame_bytes;
  packets_.push_back(std::move(packet));
}

Packet DropTail::dequeue(Time) {
  Packet packet = std::move(packets_.front());
  packets_.pop_front();
  bytes_ -= packet.frame_bytes;
  return packet;
}

}  // namespace sdr::sim
