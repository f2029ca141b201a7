// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Narrow hops. The simulated network carries no IP fragments.
#include "sim/cases/pair.h"

namespace sdr::sim {
namespace {

constexpr std::uint32_t kIpUdpBytes = 28;
// A cut, and the prefix by which parity is longer than data.
constexpr std::uint32_t kMostUnused = 128 + SDR_PREFIX_BYTES;

auto fills(std::uint32_t mtu) {
  return testing::AllOf(testing::Le(mtu - kIpUdpBytes),
                        testing::Gt(mtu - kIpUdpBytes - kMostUnused));
}

TEST(NarrowHop, IsFoundAtTheStartOrInMidTransferAndThenForgotten) {
  for (const auto& [ends, hop] : {std::pair{1500U, 1420U}, {9000U, 1500U}, {9000U, 576U}}) {
    for (const std::uint64_t before : {0, 300000}) {
      SCOPED_TRACE(testing::Message() << ends << " across " << hop << " after " << before);
      Pair p({.path = {.rate = 100 * Mbps}, .host = {.mtu = ends}});
      p.post(SDR_OP_WRITE, 0, Pair::kMemory);
      p.sim.run_until([&] { return p.b.placed_bytes() >= before; });
      p.net.path.impair({.mtu = hop});
      p.sim.drain(3s);
      EXPECT_TRUE(p.arrived(0, Pair::kMemory));
      p.sim.run_for(1s);
      EXPECT_THAT(p.a.flow_info().max_packet, fills(hop));

      p.net.path.impair({});
      p.sim.run_for(16s);
      p.post(SDR_OP_WRITE, 0, Pair::kMemory);
      p.sim.drain();
      EXPECT_THAT(p.a.flow_info().max_packet, fills(ends));
    }
  }
}

TEST(NarrowHop, SmallerRouteIsFollowed) {
  Pair p({.path = {.rate = 100 * Mbps}});
  p.post(SDR_OP_WRITE, 0, Pair::kMemory);
  p.sim.run_until([&] { return p.b.placed_bytes() > 100000; });
  p.net.path.impair({.mtu = 1500});
  p.net.a.options.mtu = 1500;
  p.sim.drain(1s);
  EXPECT_TRUE(p.arrived(0, Pair::kMemory));
  EXPECT_THAT(p.a.flow_info().max_packet, fills(1500));
}

TEST(NarrowHop, LonePacketOfAnySizeGetsPast) {
  for (const std::uint64_t size : {1250, 1500, 3000, 8000}) {
    Pair p;
    p.net.a.lock_code(SDR_CODE_NONE);
    p.warm_up();
    p.net.path.impair({.mtu = 1280});
    p.post(SDR_OP_WRITE, 0, size);
    p.sim.drain(3s);
    EXPECT_TRUE(p.arrived(0, size));
  }
}

TEST(NarrowHop, SlicesAreSlicedAgainInRoughWeather) {
  Pair p({.path = {.rate = 100 * Mbps, .impair = kRough}});
  p.post(SDR_OP_WRITE, 0, Pair::kMemory);
  p.sim.run_until([&] { return p.b.placed_bytes() > 200000; });
  p.net.path.forward->impair.mtu = 1500;
  p.net.path.forward->impair.filter = [&](const Packet& packet) {
    if (packet.type() == SDR_PKT_SLICE) p.net.path.forward->impair.mtu = 700;
    return false;
  };
  p.sim.drain(30s);
  EXPECT_EQ(p.net.path.forward->impair.mtu, 700);
  EXPECT_TRUE(p.arrived(0, Pair::kMemory));
}

TEST(NarrowHop, OnOneOfSeveralPaths) {
  Simulator sim;
  const PathOptions wide{.rate = 100 * Mbps, .rtt = 20ms};
  const ParallelPaths net = parallel_paths(sim, {wide, wide, wide, wide}, {});
  net.paths[2].impair({.mtu = 1500});
  const Bulk bulk(connect(net.a, net.b), {.depth = 8, .messages = 16});
  sim.drain(5s);
  EXPECT_EQ(bulk.completed_bytes(), 16 * MiB);
}

TEST(NarrowHop, OnOneRouteOfASwitchThatSpraysPackets) {
  Simulator sim({.checks = Checks::order});
  const PathOptions wide{.rate = 20 * Mbps, .rtt = 20ms};
  const ParallelPaths net = parallel_paths(sim, {wide, wide}, {.mtu = 1500});
  net.a.spray = true;
  net.paths[1].impair({.mtu = 1280});
  const Bulk bulk(connect(net.a, net.b), {.depth = 8, .messages = 16});
  sim.drain(120s);
  EXPECT_EQ(bulk.completed_bytes(), 16 * MiB);
}

TEST(NarrowHop, ThatCarriesNoDataIsAnError) {
  Pair p({.path = {.impair = {.mtu = 300}}});
  p.post(SDR_OP_WRITE, 0, 100000);
  p.sim.drain(60s);
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_RETRY_EXC_ERR));
}

TEST(NarrowHop, IsNotInferredFromLossOrAnOutage) {
  Pair p(
      {.path = {.rate = 200 * Mbps, .impair = {.loss = 0.05}}, .sim = {.checks = Checks::order}});
  const Bulk bulk(p.qps, {.depth = 8});
  p.sim.at(5s, [&] { p.net.path.forward->impair.down = true; });
  p.sim.at(10s, [&] { p.net.path.forward->impair.down = false; });
  p.sim.run_for(20s);
  EXPECT_EQ(p.net.a.counter(SDR_CNT_MTU_REDUCTIONS), 0);
  EXPECT_THAT(p.a.flow_info().max_packet, fills(9000));
}

}  // namespace
}  // namespace sdr::sim
