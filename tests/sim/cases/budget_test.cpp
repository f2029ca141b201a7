// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Held memory stays within its budgets, and running out of budget stalls only what it must.
#include "sim/cases/pair.h"

namespace sdr::sim {
namespace {

constexpr std::uint32_t kBudgetMib = 2;
// A QP that lacks a receive keeps the credit of an idle one, which is a little more than this.
constexpr std::uint64_t kIdleCredit = kBudgetMib * MiB / 20;

struct Tight : Pair {
  explicit Tight(double loss = 0)
      : Pair({.path = {.impair = {.loss = loss}}, .sim = {.checks = Checks::order}}) {
    net.a.config.flow_budget_mib = net.b.config.flow_budget_mib = kBudgetMib;
  }
};

TEST(Budget, BoundsSendsThatHaveNoReceive) {
  Tight p;
  for (int i = 0; i < 20; ++i) p.post(SDR_OP_SEND, 0, 1 * MiB);
  p.sim.run_for(20s);
  EXPECT_GT(p.net.b.held_bytes(), kIdleCredit);
  EXPECT_LE(p.net.b.peak_held_bytes(), 2 * kIdleCredit);
  EXPECT_EQ(p.net.a.counter(SDR_CNT_RETRANSMITS), 0);

  for (int i = 0; i < 20; ++i) p.post_recv(0, 1 * MiB);
  p.sim.drain();
  EXPECT_EQ(statuses(p.a.sent), std::vector(20, SDR_OK));
}

TEST(Budget, BoundsTinyMessages) {
  Tight p;
  for (int i = 0; i < 30000; ++i) p.post(SDR_OP_SEND, 0, 1);
  p.sim.run_for(5s);
  EXPECT_GT(p.net.b.held_bytes(), kIdleCredit);
  EXPECT_LE(p.net.b.peak_held_bytes(), 2 * kIdleCredit);
}

TEST(Budget, BoundsOrderedWritesUnderLoss) {
  Tight p(0.1);
  Bulk bulk(p.qps, {.message_bytes = 64 * KiB, .depth = 500, .messages = 500});
  p.sim.drain();
  EXPECT_GT(p.net.b.peak_held_bytes(), kBudgetMib * MiB / 4);
  EXPECT_EQ(p.net.b.drops(SDR_DROP_OVER_BUDGET), 0);
}

TEST(Budget, StalledQpsStarveNoOther) {
  Tight p(0.01);
  for (int i = 0; i < 20; ++i) {
    const QpPair stalled = connect(p.net.a, p.net.b);
    for (int j = 0; j < 4; ++j) stalled.a.post_send(p.request(SDR_OP_SEND, 0, 1 * MiB));
  }
  p.sim.run_for(5s);
  Bulk bulk(p.qps, {.message_bytes = 64 * KiB, .depth = 16, .messages = 32});
  // The least that a QP is promised is one packet a round trip.
  p.sim.run_until([&] { return bulk.done(); }, 32 * 8 * 30ms);
  EXPECT_EQ(bulk.completed_bytes(), 2 * MiB);
}

TEST(Budget, OnePeerStarvesNoOtherAndTheTotalHolds) {
  Simulator sim({.checks = Checks::order});
  const Dumbbell net = dumbbell(sim, 5, 1, {});
  Host& server = *net.receivers[0];
  server.config.flow_budget_mib = 2;
  server.config.total_budget_mib = 4;
  for (std::size_t i = 1; i < net.senders.size(); ++i) {
    const Region& memory = net.senders[i]->add_region(8 * MiB, {.hollow = true});
    connect(*net.senders[i], server).a.post_send({.local = {memory.sge(0, memory.size)}});
  }
  sim.run_for(5s);
  Bulk bulk(connect(*net.senders[0], server), {.depth = 2, .messages = 4});
  sim.run_until([&] { return bulk.done(); }, 10s);
  EXPECT_GT(server.peak_held_bytes(), 4 * kIdleCredit);
  EXPECT_LE(server.peak_held_bytes(), 4 * MiB);
}

TEST(Budget, OwnerThatPostsNoReceivesPaysAloneAndItsPeersOnlyWait) {
  for (const std::size_t flows : {4, 16}) {
    Simulator sim({.checks = Checks::order});
    const Dumbbell net = dumbbell(sim, flows + 1, 1, {.rate = 1 * Gbps, .rtt = 20ms}, 0,
                                  {.memory_bytes = 512 * MiB});
    Host& server = *net.receivers[0];
    Account& owner = server.add_account(8 * MiB);
    Bulk bystander(connect(*net.senders[flows], server), {.message_bytes = 64 * KiB, .depth = 256});
    sim.run_for(1s);
    const double alone = bystander.measure_trend(1s);

    const std::uint32_t bytes = 128 * MiB / flows;
    std::vector<QpPair> hogs;
    for (Host* sender : std::span(net.senders).first(flows)) {
      const QpPair qps{sender->add_qp(), server.add_qp({.account = &owner})};
      ASSERT_TRUE(qps.a.connect(server, qps.b.qpn()) && qps.b.connect(*sender, qps.a.qpn()));
      qps.a.post_send({.local = {sender->add_region(bytes, {.hollow = true}).sge(0, bytes)}});
      hogs.push_back(qps);
    }
    sim.run_for(1s);
    EXPECT_GT(bystander.measure_trend(1s), 0.9 * alone);
    EXPECT_THAT(owner.charged_bytes, testing::AllOf(testing::Gt(1 * MiB), testing::Le(8 * MiB)));
    bystander.stop();

    for (const QpPair& qps : hogs)
      qps.b.post_recv({.local = {server.add_region(bytes, {.hollow = true}).sge(0, bytes)}});
    sim.drain(30s);
    for (const QpPair& qps : hogs) EXPECT_THAT(statuses(qps.a.sent), ElementsAre(SDR_OK));
    EXPECT_EQ(server.drops(SDR_DROP_OVER_BUDGET), 0);
  }
}

TEST(Budget, HonestPeerIsNotFailedWhenTheBudgetFalls) {
  Pair p({.sim = {.checks = Checks::order}});
  p.warm_up();
  p.net.b.config.flow_budget_mib = 16;
  for (int i = 0; i < 15; ++i) p.post(SDR_OP_SEND, 0, 1 * MiB);
  p.sim.run_for(5s);
  p.net.b.config.flow_budget_mib = 1;
  for (int i = 0; i < 15; ++i) p.post_recv(0, 1 * MiB);
  p.sim.drain();
  EXPECT_EQ(statuses(p.a.sent), std::vector(15, SDR_OK));
}

TEST(Budget, IdleQpGivesBackItsCredit) {
  Pair p({.path = {.rtt = 100ms}, .sim = {.checks = Checks::order}});
  p.net.b.config.flow_budget_mib = 64;
  Bulk bulk(p.qps, {.depth = 64, .messages = 100});
  p.sim.drain();
  EXPECT_GT(p.net.b.reserved_bytes(), 32 * MiB);
  p.sim.run_for(5s);
  EXPECT_LT(p.net.b.reserved_bytes(), 8 * MiB);
}

TEST(Budget, EndsThatReadFromEachOtherFinish) {
  Tight p(0.05);
  // The WRITEs wait behind the READs, and fill both budgets.
  for (int i = 0; i < 10; ++i) {
    for (const sdr_op op : {SDR_OP_READ, SDR_OP_WRITE}) {
      p.post(op, 0, 1 * MiB);
      p.b.post_send(
          {.op = op, .local = {p.remote.sge(0, 1 * MiB)}, .remote = p.local.sge(0, 1 * MiB)});
    }
  }
  p.sim.drain(60s);
  EXPECT_EQ(statuses(p.a.sent), std::vector(20, SDR_OK));
  EXPECT_EQ(statuses(p.b.sent), std::vector(20, SDR_OK));
}

TEST(Budget, BoundsOverlappingReads) {
  Tight p(0.1);
  for (int i = 0; i < 100; ++i) p.post(SDR_OP_READ, 0, 256 * KiB);
  p.sim.drain();
  EXPECT_EQ(statuses(p.a.sent), std::vector(100, SDR_OK));
  EXPECT_LE(p.net.a.peak_held_bytes(), kBudgetMib * MiB);
}

TEST(Budget, BoundsWhatIsInFlight) {
  Simulator sim({.checks = Checks::order});
  const TwoHosts net = two_hosts(sim, {.rate = 10 * Gbps, .rtt = 50ms});
  net.a.config.total_budget_mib = 4;
  const QpPair qps = connect(net.a, net.b);
  const Bulk bulk(qps, {.depth = 256});
  std::uint64_t most = 0;
  sim.try_run_until(
      [&] {
        most = std::max<std::uint64_t>(most, qps.a.flow_info().inflight_bytes);
        return false;
      },
      2s);
  EXPECT_GT(most, 3 * MiB);
  EXPECT_LT(most, 5 * MiB);
}

TEST(Budget, MemoryFollowsWhatIsInFlight) {
  Pair p({.path = {.impair = {.loss = 0.02}}, .sim = {.checks = Checks::order}});
  p.warm_up();
  const std::uint64_t idle = p.sim.allocated_bytes();
  Bulk bulk(p.qps, {.depth = 16, .messages = 32});
  p.sim.drain();
  p.sim.run_for(10s);
  EXPECT_LE(p.sim.allocated_bytes(), idle + 64 * KiB);
}

}  // namespace
}  // namespace sdr::sim
