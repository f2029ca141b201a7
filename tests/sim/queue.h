// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Queue disciplines: what a port does with packets that it cannot send at once.
#pragma once

#include <deque>
#include <optional>

#include "sim/packet.h"
#include "sim/units.h"

namespace sdr::sim {

struct QueueStats {
  std::uint64_t dropped = 0;
  std::uint64_t dropped_control = 0;  // Those of them that were not Kind::trimmable.
  std::uint64_t marked = 0;
  std::uint64_t trimmed = 0;
  std::uint64_t refused_bytes = 0;  // Of trimmable frames that were dropped or trimmed.

  void count_drop(const Packet& packet) {
    ++dropped;
    dropped_control += packet.kind != Kind::trimmable;
    refused_bytes += packet.can_trim() ? packet.frame_bytes : 0;
  }
};

// Every packet passes through, even when the port is idle.
class Queue {
 public:
  virtual ~Queue() = default;
  // Keeps, changes or drops the packet.
  virtual void enqueue(Packet packet, Time now) = 0;
  // Called only while bytes() is not 0.
  virtual Packet dequeue(Time now) = 0;
  // Frame bytes that wait.
  virtual std::uint64_t bytes() const = 0;

  QueueStats stats;
};

struct DropTailOptions {
  std::uint64_t limit_bytes = 64 * MiB;
  std::uint64_t ecn_bytes = 0;  // Marks arrivals that find more than this waiting; 0 never does.
  double police_rate = 0;       // Drops what exceeds a token bucket; 0 has none.
  std::uint64_t police_burst_bytes = 256 * KiB;
};

class DropTail : public Queue {
 public:
  explicit DropTail(const DropTailOptions& options = {});
  void enqueue(Packet packet, Time now) override;
  Packet dequeue(Time now) override;
  std::uint64_t bytes() const override { return bytes_; }
  void police(double rate) { options_.police_rate = rate; }

 private:
  bool conforms(const Packet& packet, Time now);

  DropTailOptions options_;
  std::deque<Packet> packets_;
  std::uint64_t bytes_ = 0;
  double tokens_;
  Time refilled_{};
};

}  // namespace sdr::sim
