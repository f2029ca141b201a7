// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Lanes that share one flow's window.
#include "sim/cases/pair.h"

namespace sdr::sim {
namespace {

// A lane with nothing in flight gets no ACK, so only the other lanes can wake it.
TEST(Lanes, OneThatLackedMemoryResendsWhenTheWindowOpens) {
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    Pair p({.path = {.rate = 1 * Gbps, .rtt = 100us, .impair = {.loss = 0.02}},
            .sim = {.seed = seed, .checks = Checks::order}});
    p.net.a.config.min_lanes = SDR_MAX_LANES;
    Bulk bulk(p.qps, {.message_bytes = 256 * KiB, .depth = 4, .messages = 12});
    p.sim.run_for(2ms);
    p.sim.fail_allocations(0.2);
    p.sim.run_for(50ms);
    p.sim.fail_allocations(0);
    p.sim.run_for(5s);
    ASSERT_TRUE(bulk.done()) << "seed " << seed;
  }
}

}  // namespace
}  // namespace sdr::sim
