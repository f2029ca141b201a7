// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Goodput under loss, and the three ways to repair it.
#include "sim/cases/pair.h"
#include "sim/formulas.h"

namespace sdr::sim {
namespace {

struct Floor {
  const char* name;
  sdr_op op;
  Time rtt;
  double loss;
  double share_of_link;
};

void PrintTo(const Floor& floor, std::ostream* out) { *out << floor.name; }

class Goodput : public testing::TestWithParam<Floor> {};

TEST_P(Goodput, FillsTheLink) {
  const Floor& floor = GetParam();
  Pair p({.path = {.rate = 100 * Mbps, .rtt = floor.rtt, .impair = {.loss = floor.loss}},
          .sim = {.checks = Checks::order}});
  Bulk bulk(p.qps, {.op = floor.op, .message_bytes = 64 * KiB, .depth = 512});
  p.sim.run_for(5s);
  EXPECT_GE(bulk.measure_trend(10s) / (100 * Mbps), floor.share_of_link);
}

INSTANTIATE_TEST_SUITE_P(All, Goodput,
                         testing::Values(Floor{"Write180msNoLoss", SDR_OP_WRITE, 180ms, 0, 0.95},
                                         Floor{"Write180msLoss1", SDR_OP_WRITE, 180ms, 0.01, 0.90},
                                         Floor{"Write180msLoss5", SDR_OP_WRITE, 180ms, 0.05, 0.87},
                                         Floor{"Write25msLoss1", SDR_OP_WRITE, 25ms, 0.01, 0.90},
                                         Floor{"Write25msLoss5", SDR_OP_WRITE, 25ms, 0.05, 0.87},
                                         Floor{"Send180msLoss5", SDR_OP_SEND, 180ms, 0.05, 0.87},
                                         Floor{"Read180msLoss5", SDR_OP_READ, 180ms, 0.05, 0.87}),
                         [](const auto& test) { return test.param.name; });

TEST(Recovery, RoundTripAboveTheQpTimeoutCausesNoResends) {
  Pair p({.path = {.rate = 200 * Mbps, .rtt = 300ms}, .sim = {.checks = Checks::order}});
  ASSERT_EQ(p.a.options().attr.timeout, 14);
  Bulk bulk(p.qps, {.depth = 32, .messages = 200});
  p.sim.drain();
  EXPECT_LT(p.net.a.counter(SDR_CNT_RETRANSMITS), p.net.a.counter(SDR_CNT_XMIT_PACKETS) / 1000);
  EXPECT_EQ(p.net.a.counter(SDR_CNT_TIMEOUTS), 0);
}

// How long the receiver waits for a message of three packets, in round trips.
double delivery_rounds(Pair& p) {
  const Time start = p.sim.now();
  p.post_recv(0, 20000);
  p.post(SDR_OP_SEND, 0, 20000);
  p.sim.drain();
  return seconds(p.b.received.at(0).time - start) / seconds(20ms);
}

TEST(Recovery, ChanceLossesDoNotEndStartUp) {
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    Simulator sim({.seed = seed, .checks = Checks::order});
    auto net = two_hosts(sim, {.rate = 10 * Gbps, .rtt = 180ms, .impair = {.loss = 0.01}});
    const Bulk bulk(connect(net.a, net.b), {.depth = 1024});
    EXPECT_TRUE(
        sim.try_run_until([&] { return net.a.counter(SDR_CNT_XMIT_BYTES) > 32 * MiB; }, 16 * 180ms))
        << "seed " << seed;
  }
}

TEST(Recovery, ParityCostsNoRoundTrip) {
  for (const sdr_code code : {SDR_CODE_XOR, SDR_CODE_MDS}) {
    Pair p;
    p.net.a.lock_code(code, 8, 2);
    p.net.a.config.initial_rate_mbps = 100;  // The whole message fits the first window.
    p.warm_up();
    p.lose_data(1);
    EXPECT_LT(delivery_rounds(p), 1);
    EXPECT_EQ(p.net.b.counter(SDR_CNT_EC_RECOVERED), 1);
    EXPECT_EQ(p.net.a.counter(SDR_CNT_RETRANSMITS), 0);
  }
}

TEST(Recovery, TrimCostsOneRoundTrip) {
  Pair p;
  p.net.a.lock_code(SDR_CODE_NONE);
  p.warm_up();
  p.net.path.forward->impair.filter = [first = true](Packet& packet) mutable {
    if (std::exchange(first, false)) packet.trim(128);
    return false;
  };
  EXPECT_LT(delivery_rounds(p), 1.6);
  EXPECT_EQ(p.net.b.counter(SDR_CNT_HO_RECEIVED), 1);
  EXPECT_EQ(p.net.a.counter(SDR_CNT_HO_RETRANSMITS), 1);
}

TEST(Recovery, LossOfAnyPacketNeedsNoTimeout) {
  for (int lost = 0; lost < 3; ++lost) {
    Pair p;
    p.net.a.lock_code(SDR_CODE_NONE);
    p.warm_up();
    p.lose_data(lost);
    EXPECT_LT(delivery_rounds(p), 3);
    EXPECT_EQ(p.net.a.counter(SDR_CNT_RETRANSMITS), 1);
    EXPECT_EQ(p.net.a.counter(SDR_CNT_TIMEOUTS), 0);
  }
}

TEST(Recovery, DuplicatesAreDroppedAndCounted) {
  Pair p({.path = {.impair = {.duplicate = 1}}});
  p.post(SDR_OP_WRITE, 0, 500000);
  p.sim.drain();
  EXPECT_EQ(p.b.placed_bytes(), 500000);
  EXPECT_GE(p.net.b.drops(SDR_DROP_DUPLICATE), 500000 / 9000);
}

TEST(Recovery, PolicyMayChangeUnderTrafficAndDifferBetweenEnds) {
  Pair p({.path = {.rate = 100 * Mbps, .impair = {.loss = 0.05}}});
  p.net.b.lock_code(SDR_CODE_XOR);
  Bulk bulk(p.qps, {.message_bytes = 30000, .depth = 32});
  for (int i = 0; i < 30; ++i) {
    p.net.a.lock_code(static_cast<sdr_code>(i % 3));
    p.sim.run_for(37ms);
  }
  bulk.stop();
  p.sim.drain();
  EXPECT_GE(p.net.a.counter(SDR_CNT_EC_SWITCHES), 20);
  EXPECT_GT(p.net.b.counter(SDR_CNT_EC_RECOVERED), 0);
  EXPECT_EQ(p.net.b.counter(SDR_CNT_EC_DECODE_ERRORS), 0);
}

TEST(Formulas, GiveTheKnownValues) {
  EXPECT_NEAR(group_survival(SDR_CODE_MDS, 8, 4, 0.33), 0.641, 0.001);
  EXPECT_NEAR(1 - group_survival(SDR_CODE_MDS, 32, 8, 0.05), 0.00013, 0.00001);
  EXPECT_NEAR(1 - group_survival(SDR_CODE_XOR, 32, 8, 0.05), 0.17, 0.005);
}

struct Shape {
  const char* name;
  sdr_code code;
  std::uint32_t k;
  std::uint32_t m;
  double loss;
};

void PrintTo(const Shape& shape, std::ostream* out) { *out << shape.name; }

class GroupsRebuilt : public testing::TestWithParam<Shape> {};

TEST_P(GroupsRebuilt, AgreeWithTheFormula) {
  const auto [name, code, k, m, loss] = GetParam();
  Pair p(
      {.path = {.rate = 200 * Mbps, .rtt = 20ms, .impair = {.loss = loss}}, .host = {.mtu = 1280}});
  p.net.a.lock_code(code, k, m);
  Bulk bulk(p.qps, {.depth = 8});
  p.sim.run_for(500ms);
  const Counters before = p.net.a.counters();
  const auto gained = [&](sdr_counter which) {
    return static_cast<double>(p.net.a.counter(which) - before[which]);
  };
  p.sim.run_until([&] { return gained(SDR_CNT_EC_GROUPS) >= 1500; });

  const double groups = gained(SDR_CNT_EC_GROUPS), survival = group_survival(code, k, m, loss);
  // Four standard deviations of the count, which a wrong k, m or code would exceed.
  EXPECT_NEAR(gained(SDR_CNT_EC_GROUPS_FAILED), groups * (1 - survival),
              4 * std::sqrt(groups * survival * (1 - survival)));
  EXPECT_EQ(p.net.b.counter(SDR_CNT_EC_DECODE_ERRORS), 0);
}

INSTANTIATE_TEST_SUITE_P(All, GroupsRebuilt,
                         testing::Values(Shape{"XorLoss1", SDR_CODE_XOR, 16, 1, 0.01},
                                         Shape{"XorLoss5", SDR_CODE_XOR, 16, 4, 0.05},
                                         Shape{"MdsLoss1", SDR_CODE_MDS, 16, 1, 0.01},
                                         Shape{"MdsLoss5", SDR_CODE_MDS, 16, 2, 0.05}),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace sdr::sim
