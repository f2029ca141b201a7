// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/engine.h"

#include <algorithm>

namespace sdr::sim {

void Engine::start(const void* owner, Time due, std::function<void()> work) {
  jobs_.emplace(due, Job{owner, std::move(work)});
  timer_.set(jobs_.begin()->first);
}

void Engine::finish(Jobs::iterator job) {
  const auto taken = jobs_.extract(job);
  if (jobs_.empty())
    timer_.cancel();
  else
    timer_.set(jobs_.begin()->first);
  taken.mapped().work();
}

void Engine::finish_jobs_of(const void* owner) {
  const auto is_owned = [owner](const auto& entry) { return entry.second.owner == owner; };
  for (Jobs::iterator job; (job = std::ranges::find_if(jobs_, is_owned)) != jobs_.end();)
    finish(job);
}

}  // namespace sdr::sim
