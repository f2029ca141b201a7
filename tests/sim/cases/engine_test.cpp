// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// DMA engines that finish late, out of order and wrongly.
#include "sim/cases/pair.h"

namespace sdr::sim {
namespace {

TEST(Engine, LateWritesKeepEveryPromise) {
  Pair p(
      {.path = {.rate = 1 * Gbps, .rtt = 20ms, .impair = kRough}, .host = {.engine_latency = 5ms}});
  constexpr std::uint64_t kBytes = 64 * KiB;
  for (std::uint64_t offset = 0; offset < Pair::kMemory; offset += 2 * kBytes) {
    p.post_recv(offset, kBytes);
    p.post(SDR_OP_SEND, offset, kBytes);
    p.post(SDR_OP_WRITE, offset + kBytes, kBytes);
    p.post(SDR_OP_READ, offset, 2 * kBytes);
  }
  p.sim.drain();
  EXPECT_THAT(statuses(p.a.sent), Each(SDR_OK));
  EXPECT_TRUE(p.arrived(0, Pair::kMemory));
}

TEST(Engine, FlushWaitsForWritesUnderWay) {
  Pair p({.host = {.engine_latency = 1s}});
  p.warm_up();
  p.post_recv(0, 256 * KiB);
  p.post(SDR_OP_SEND, 0, 256 * KiB);
  p.sim.run_until([&] { return p.b.core().writes > 3; });
  p.b.fail();
  p.sim.run_until([&] { return !p.b.received.empty(); });
  EXPECT_THAT(statuses(p.b.received), ElementsAre(SDR_FLUSH_ERR));
  EXPECT_EQ(p.b.core().writes, 0);
  p.a.reset();
}

TEST(Engine, DoesNotKeepHeldDataInMemory) {
  Pair p({.host = {.engine_latency = 1s}});
  p.warm_up();
  p.post(SDR_OP_SEND, 0, 256 * KiB);
  p.sim.run_for(1s);
  ASSERT_GT(p.net.b.held_bytes(), 256 * KiB);
  p.post_recv(0, 256 * KiB);
  p.sim.run_for(100ms);
  EXPECT_EQ(p.net.b.held_bytes(), 0);
  EXPECT_TRUE(p.arrived(0, 256 * KiB));
}

struct Sums {
  const char* name;
  Time latency;
  double failures;
  bool used;
};

class EngineSums : public testing::TestWithParam<Sums> {};

TEST_P(EngineSums, RebuildLostPackets) {
  Pair p({.path = {.rate = 1 * Gbps, .rtt = 20ms, .impair = {.loss = 0.02}}});
  p.net.a.options.engine_latency = GetParam().latency;
  p.net.a.options.engine_failures = GetParam().failures;
  p.net.a.lock_code(SDR_CODE_XOR, 4, 1);
  for (int i = 0; i < 8; ++i) p.post(SDR_OP_WRITE, 0, Pair::kMemory);
  p.sim.drain();
  EXPECT_TRUE(p.arrived(0, Pair::kMemory));
  EXPECT_GT(p.net.b.counter(SDR_CNT_EC_RECOVERED), 0);
  EXPECT_EQ(p.net.b.counter(SDR_CNT_EC_DECODE_ERRORS), 0);
  EXPECT_EQ(p.net.a.counter(SDR_CNT_DMA_XOR_BYTES) > 0, GetParam().used);
  EXPECT_EQ(p.net.a.counter(SDR_CNT_DMA_FALLBACKS) > 0, !GetParam().used);
}

INSTANTIATE_TEST_SUITE_P(, EngineSums,
                         testing::Values(Sums{"Prompt", 50us, 0, true},
                                         Sums{"Wrong", 50us, 1, false},
                                         Sums{"Stalled", 100s, 0, false}),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace sdr::sim
