// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/events.h"

namespace sdr::sim {

void Timer::set(Time when) {
  when_ = std::max(when, queue_.now_);
  if (!armed()) {
    slot_ = queue_.heap_.size();
    queue_.heap_.emplace_back();
  }
  queue_.settle(slot_, {when_, queue_.serial_++, this});
}

void Timer::cancel() {
  if (armed()) queue_.remove(slot_);
}

// Moves the hole at `slot` to where `entry` belongs.
void EventQueue::settle(std::size_t slot, Entry entry) {
  Entry* const heap = heap_.data();
  const std::size_t size = heap_.size();
  const auto fill_from = [&](std::size_t other) {
    heap[slot] = heap[other];
    heap[slot].timer->slot_ = slot;
    slot = other;
  };

  while (slot > 0 && entry.before(heap[(slot - 1) / 2])) fill_from((slot - 1) / 2);
  for (std::size_t child; (child = 2 * slot + 1) < size;) {
    child += child + 1 < size && heap[child + 1].before(heap[child]);
    if (!heap[child].before(entry)) break;
    fill_from(child);
  }
  heap[slot] = entry;
  entry.timer->slot_ = slot;
}

void EventQueue::remove(std::size_t slot) {
  heap_[slot].timer->slot_ = Timer::kIdle;
  const Entry last = heap_.back();
  heap_.pop_back();
  if (slot < heap_.size()) settle(slot, last);
}

bool EventQueue::step(Time limit) {
  if (heap_.empty() || heap_.front().when > limit) return false;
  Timer* timer = heap_.front().timer;
  now_ = timer->when_;
  remove(0);
  timer->fire_();
  return true;
}

}  // namespace sdr::sim
