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

// A lane stops probing after a minute of silence, and its QP's own probes may take another lane.
TEST(Lanes, AllResumeAfterALongOutage) {
  for (const sdr_op op : {SDR_OP_WRITE, SDR_OP_READ}) {
    for (std::uint64_t seed = 1; seed <= 5; ++seed) {
      QpOptions qp;
      qp.attr.timeout = 0;
      Pair p({.qp = qp, .sim = {.seed = seed}});
      for (Host* host : {&p.net.a, &p.net.b}) host->config.min_lanes = SDR_MAX_LANES;
      p.warm_up();
      p.post(op, 0, Pair::kMemory);
      p.sim.run_for(35ms);
      p.net.path.impair({.down = true});
      p.sim.run_for(100s);
      ASSERT_THAT(p.a.sent, IsEmpty());
      p.net.path.impair({});
      p.sim.run_for(20s);
      EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_OK)) << "op " << op << ", seed " << seed;
    }
  }
}

}  // namespace
}  // namespace sdr::sim
