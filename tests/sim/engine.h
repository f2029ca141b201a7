// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A DMA engine: its jobs take effect late, and in any order.
#pragma once

#include <map>

#include "sim/events.h"

namespace sdr::sim {

class Engine {
 public:
  explicit Engine(EventQueue& events) : timer_(events, [this] { finish(jobs_.begin()); }) {}

  void start(const void* owner, Time due, std::function<void()> work);
  // As a driver that waits for them would see it. The owner must start no more.
  void finish_jobs_of(const void* owner);

 private:
  struct Job {
    const void* owner;
    std::function<void()> work;
  };
  using Jobs = std::multimap<Time, Job>;

  void finish(Jobs::iterator job);

  Jobs jobs_;
  Timer timer_;
};

}  // namespace sdr::sim
