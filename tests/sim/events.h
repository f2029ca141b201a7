// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Virtual time. A port or a flow keeps only its next event here, so the heap stays small however
// many packets are in flight.
#pragma once

#include <functional>
#include <vector>

#include "sim/units.h"

namespace sdr::sim {

class EventQueue;

// What a host reads for the time.
struct Clock {
  std::uint64_t offset_ns = 0;
  double drift = 0;  // The share by which it runs fast.

  std::uint64_t read(Time now) const {
    return offset_ns + now.count() + static_cast<std::int64_t>(seconds(now) * drift * 1e9);
  }
  // When it reads at least that.
  Time when(std::uint64_t reading_ns) const {
    const Time plain{reading_ns - offset_ns};
    return drift == 0 ? plain : plain - from_seconds(seconds(plain) * drift / (1 + drift)) + 2ns;
  }
};

// Calls its function once each time it is set. It may not be destroyed from that function.
class Timer {
 public:
  Timer(EventQueue& queue, std::function<void()> fire) : queue_(queue), fire_(std::move(fire)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  // Replaces any earlier setting. A time in the past means now, after the events already due.
  void set(Time when);
  void cancel();
  bool armed() const { return slot_ != kIdle; }
  Time when() const { return when_; }

 private:
  friend class EventQueue;
  static constexpr std::size_t kIdle = ~std::size_t{0};

  EventQueue& queue_;
  std::function<void()> fire_;
  Time when_{};
  std::size_t slot_ = kIdle;
};

class EventQueue {
 public:
  Time now() const { return now_; }
  bool empty() const { return heap_.empty(); }
  // Fires the first event, if it is due by `limit`.
  bool step(Time limit);
  // No event may be due before `when`.
  void skip_to(Time when) { now_ = std::max(now_, when); }

 private:
  friend class Timer;
  struct Entry {
    Time when;
    std::uint64_t serial;
    Timer* timer;

    bool before(const Entry& other) const {
      return when != other.when ? when < other.when : serial < other.serial;
    }
  };

  void settle(std::size_t slot, Entry entry);
  void remove(std::size_t slot);

  std::vector<Entry> heap_;
  Time now_{};
  std::uint64_t serial_ = 0;
};

}  // namespace sdr::sim
