// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Pairing, silent peers, resets, restarts and the life of flows.
#include "sim/cases/pair.h"

extern "C" {
#include "rdma/segment.h"
}

namespace sdr::sim {
namespace {

void reconnect(Pair& p) {
  p.a.reset();
  p.b.reset();
  ASSERT_TRUE(p.a.connect(p.net.b, p.b.qpn()));
  ASSERT_TRUE(p.b.connect(p.net.a, p.a.qpn()));
}

// Returns how long the request took to fail.
Time time_to_give_up(Pair& p, sdr_op op) {
  const Time start = p.sim.now();
  p.post(op, 0, 100000);
  p.post(op, 0, 8);
  p.sim.drain();
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_RETRY_EXC_ERR, SDR_FLUSH_ERR));
  EXPECT_EQ(p.net.a.counter(SDR_CNT_RETRY_EXCEEDED), 1);
  return p.sim.now() - start;
}

auto about(Time deadline) {
  return testing::AllOf(testing::Ge(deadline), testing::Le(2 * deadline + 100ms));
}

TEST(SilentPeer, DeadPath) {
  for (const sdr_op op : {SDR_OP_WRITE, SDR_OP_READ}) {
    Pair p;
    p.warm_up();
    p.net.path.impair({.down = true});
    EXPECT_THAT(time_to_give_up(p, op), testing::AllOf(testing::Ge(30s), testing::Le(31s)));
  }
}

TEST(SilentPeer, WaitIsASetting) {
  for (const auto& [setting, wait] : {std::pair{0, 4s}, {10, 10s}, {200, 200s}}) {
    Pair p;
    p.net.a.config.peer_timeout_s = setting;
    p.warm_up();
    p.net.path.impair({.down = true});
    EXPECT_THAT(time_to_give_up(p, SDR_OP_WRITE),
                testing::AllOf(testing::Ge(wait), testing::Le(wait + 1s)));
  }
}

TEST(SilentPeer, NeverPaired) {
  Pair p({.path = {.impair = {.down = true}}});
  EXPECT_THAT(time_to_give_up(p, SDR_OP_WRITE), about(4s));
}

TEST(GonePeer, IsReportedWithinTwoRoundTrips) {
  const std::function<void(Pair&)> ends[] = {[](Pair& p) { p.b.reset(); },
                                             [](Pair& p) { p.b.fail(); },
                                             [](Pair& p) { p.net.b.restart(); }};
  for (const auto& end : ends) {
    // After a minute, a QP that was reset has no flow either.
    for (const Time pause : {0s, 60s}) {
      Pair p;
      p.warm_up();
      end(p);
      p.sim.run_for(pause);
      EXPECT_LE(time_to_give_up(p, SDR_OP_WRITE), 2 * 20ms);
      EXPECT_TRUE(is_blank(p.remote));
    }
  }
}

TEST(GonePeer, IsReportedOnceAnOutageEnds) {
  Pair p;
  p.warm_up();
  p.net.path.impair({.down = true});
  p.b.reset();
  p.sim.after(10s, [&] { p.net.path.impair({}); });
  EXPECT_LT(time_to_give_up(p, SDR_OP_WRITE), 12s);
}

TEST(SilentPeer, DeadlineFollowsALongTimeout) {
  QpOptions qp;
  qp.attr.timeout = 22;
  qp.attr.retry_cnt = 2;
  Pair p({.qp = qp});
  p.warm_up();
  p.net.path.impair({.down = true});
  EXPECT_THAT(time_to_give_up(p, SDR_OP_WRITE), about(3 * Time{4096LL << 22}));
}

TEST(SilentPeer, DeadlineFollowsALongRoundTrip) {
  Pair p({.path = {.rtt = 600ms}});
  p.net.a.config.peer_timeout_s = 0;
  p.warm_up();
  p.net.path.impair({.down = true});
  EXPECT_THAT(time_to_give_up(p, SDR_OP_WRITE), about(16 * 600ms));
}

TEST(SilentPeer, IsNoticedWhenEveryPacketWasAcknowledged) {
  Pair p;
  p.post(SDR_OP_SEND, 0, 8);
  p.sim.run_for(20s);
  p.net.b.restart();
  p.sim.drain(9s);
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_RETRY_EXC_ERR));
}

TEST(SilentPeer, OutageIsNoError) {
  for (const Time outage : {2s, 6s, 28s}) {
    Pair p;
    p.post(SDR_OP_WRITE, 0, Pair::kMemory);
    p.sim.at(45ms, [&] { p.net.path.impair({.down = true}); });
    p.sim.at(outage, [&] { p.net.path.impair({}); });
    p.sim.drain(outage + 2s);
    EXPECT_GT(p.sim.now(), outage);
    EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_OK));
  }
}

TEST(SilentPeer, LeavesNoTimerRunning) {
  for (const PathOptions& path : {PairOptions{}.path, PathOptions{.rate = 10 * Mbps, .rtt = 3s}}) {
    Pair p({.path = path});
    p.warm_up();
    p.net.path.impair({.down = true});
    time_to_give_up(p, SDR_OP_WRITE);
    p.sim.run_for(100s);
    EXPECT_FALSE(p.net.a.timer_armed()) << seconds(path.rtt);
  }
}

TEST(SilentPeer, TimeoutOfZeroOutlastsAnyOutage) {
  QpOptions qp;
  qp.attr.timeout = 0;
  Pair p({.qp = qp});
  p.warm_up();
  p.net.path.impair({.down = true});
  p.post(SDR_OP_WRITE, 0, 500000);
  p.sim.run_for(300s);
  p.net.path.impair({});
  p.sim.drain(3s);
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_OK));
}

TEST(Pairing, WaitsForAPeerThatIsNotReady) {
  Pair p;
  p.b.reset();
  p.post(SDR_OP_WRITE, 0, 1000);
  p.sim.run_for(3s);
  ASSERT_TRUE(p.b.connect(p.net.a, p.a.qpn()));
  p.sim.drain(100ms);
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_OK));
  EXPECT_THAT(p.b.events, ElementsAre(SDR_EVENT_FIRST_REQUEST));
}

TEST(Pairing, OutlastsAnOutageThatBeginsWhenOneEndIsPaired) {
  Pair p;
  p.b.reset();
  p.sim.run_for(15ms);
  p.a.reset();
  ASSERT_TRUE(p.b.connect(p.net.a, p.a.qpn()));
  p.net.path.reverse->impair.down = true;
  p.sim.run_for(10s);
  p.net.path.reverse->impair.down = false;
  ASSERT_TRUE(p.a.connect(p.net.b, p.b.qpn()));
  p.sim.after(15ms, [&] { p.net.path.forward->impair.down = true; });
  p.sim.after(15s, [&] { p.net.path.forward->impair.down = false; });
  p.post(SDR_OP_WRITE, 0, 8);
  p.sim.run_for(10s);
  ASSERT_TRUE(p.a.core().pairing.paired && !p.b.core().pairing.paired);
  p.sim.drain();
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_OK));
}

TEST(Pairing, CostsOneRoundTrip) {
  Pair p;
  p.post(SDR_OP_WRITE, 0, 8);
  p.sim.drain();
  EXPECT_LT(p.sim.now(), 2 * 20ms + 2ms);
}

TEST(Pairing, EndsThatCannotAgreeFallSilent) {
  Pair p;
  p.net.path.impair({.filter = [&p](const Packet& packet) {
    std::optional<Forged> forged = Forged::from(packet);
    forged->body[offsetof(sdr_wire_hello, tclass)] = 1;
    p.sim.after(10ms, [&p, to = packet.destination, bytes = forged->seal()] {
      inject(p.sim.hosts()[to], p.sim.hosts()[1 - to], bytes);
    });
    return true;
  }});
  p.sim.run_for(10s);
  const std::uint64_t sent = p.net.a.counter(SDR_CNT_XMIT_PACKETS);
  p.sim.run_for(10s);
  EXPECT_EQ(p.net.a.counter(SDR_CNT_XMIT_PACKETS), sent);
  EXPECT_LT(sent, 100);
}

TEST(Pairing, PacketsOfAnEarlierConnectionChangeNothing) {
  Pair p;
  p.warm_up();
  p.net.path.forward->impair = {.reorder = 1, .reorder_delay = 2s};
  p.post(SDR_OP_WRITE, 0, 20000);
  p.sim.run_for(5ms);
  p.net.path.forward->impair = {};
  reconnect(p);
  p.sim.run_for(5s);
  EXPECT_TRUE(is_blank(p.remote));
  EXPECT_GT(p.net.b.drops(SDR_DROP_STALE_NONCE), 0);

  p.post(SDR_OP_WRITE, 0, 20000);
  p.sim.drain();
  EXPECT_TRUE(p.arrived(0, 20000));
}

TEST(Pairing, NewQpsWorkAfterThePeerRestarts) {
  Pair p;
  p.warm_up();
  p.net.b.restart();
  const QpPair fresh = connect(p.net.a, p.net.b);
  fresh.a.post_send(p.request(SDR_OP_WRITE, 0, 1000));
  p.post(SDR_OP_WRITE, 1000, 1000);
  p.sim.drain();
  EXPECT_THAT(statuses(fresh.a.sent), ElementsAre(SDR_OK));
  EXPECT_LT(fresh.a.sent[0].time, 2500ms);
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_RETRY_EXC_ERR));
  EXPECT_EQ(word_at(p.remote, 1000), 0);
}

TEST(Pairing, ManyQpsAgreeOnOneFlowAfterThePeerRestarts) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    Pair p({.sim = {.seed = seed}});
    p.warm_up();
    p.net.b.restart();
    p.net.path.impair({.reorder = 0.5, .reorder_delay = 50ms});
    std::vector<QpPair> fresh;
    for (int i = 0; i < 8; ++i) {
      fresh.push_back(connect(p.net.a, p.net.b));
      fresh.back().a.post_send(p.request(SDR_OP_WRITE, 0, 8));
      p.sim.run_for(3ms);
    }
    p.sim.drain();
    for (const QpPair& qps : fresh) EXPECT_THAT(statuses(qps.a.sent), ElementsAre(SDR_OK));
    EXPECT_EQ(p.net.b.flows().size(), 1) << "seed " << seed;
  }
}

TEST(Flows, QpsShareOneForEachTrafficClass) {
  Pair p;
  connect(p.net.a, p.net.b);
  EXPECT_EQ(p.net.a.flows().size(), 1);
  EXPECT_EQ(p.a.flow_info().qps, 2);
  const QpPair other = connect(p.net.a, p.net.b, {.tclass = 32});
  other.a.post_send(p.request(SDR_OP_WRITE, 0, 8));
  p.sim.drain();
  EXPECT_EQ(p.net.a.flows().size(), 2);
  EXPECT_TRUE(p.arrived(0, 8));
}

TEST(Flows, IdleOneRunsNoTimerAndLingers) {
  Pair p;
  p.post(SDR_OP_WRITE, 0, 100000);
  p.sim.drain();
  p.sim.run_for(10s);
  EXPECT_FALSE(p.net.a.timer_armed() || p.net.b.timer_armed());
  p.a.reset();
  p.sim.run_for(29s);
  EXPECT_EQ(p.net.a.flows().size(), 1);
  p.sim.run_for(2s);
  EXPECT_THAT(p.net.a.flows(), IsEmpty());

  // The peer's flow is still bound to the one that closed.
  reconnect(p);
  p.post(SDR_OP_WRITE, 100000, 8);
  p.sim.drain(1s);
  EXPECT_TRUE(p.arrived(0, 100008));
}

// Otherwise a sender with a shorter estimate of the round trip could resend for ever.
TEST(Flows, DuplicateIsAcknowledgedAtOnce) {
  Pair p({.path = {.rtt = 100ms}});
  std::optional<Forged> data;
  p.net.path.forward->impair.filter = [&data](Packet& packet) {
    const auto seen = Forged::from(packet);
    if (seen && seen->header.type == SDR_PKT_DATA) data = seen;
    return false;
  };
  p.post(SDR_OP_WRITE, 0, 100);
  p.sim.drain();
  p.sim.run_for(5s);

  ASSERT_TRUE(data);
  data->header.flags &= ~SDR_HDR_ACK_NOW;
  const std::uint64_t sent = p.net.b.counter(SDR_CNT_XMIT_PACKETS);
  inject(p.net.b, p.net.a, data->renumber().seal());
  p.sim.run_for(100us);
  EXPECT_EQ(p.net.b.drops(SDR_DROP_DUPLICATE), 1);
  EXPECT_EQ(p.net.b.counter(SDR_CNT_XMIT_PACKETS), sent + 1);
  p.net.path.forward->impair.filter = nullptr;
}

TEST(Flows, OnlySoManyLinger) {
  Pair p({.path = {.rtt = 100us}});
  for (int tclass = 0; tclass < 1200; ++tclass) {
    Qp& a = p.net.a.add_qp({.tclass = static_cast<std::uint8_t>(tclass % 64 * 4)});
    Qp& b = p.net.b.add_qp({.tclass = static_cast<std::uint8_t>(tclass / 64 * 4)});
    ASSERT_TRUE(a.connect(p.net.b, b.qpn()) && b.connect(p.net.a, a.qpn()));
    p.sim.run_until([&] { return a.core().pairing.paired && b.core().pairing.paired; });
    a.reset();
    b.reset();
  }
  p.sim.run_for(1s);
  EXPECT_THAT(p.net.a.flows().size(), testing::AllOf(testing::Gt(900), testing::Le(1024)));
}

TEST(Turns, ReportsTravelWithPromptAnswers) {
  Pair p({.path = {.rtt = 20us}});
  p.warm_up();
  int left = 1000;
  const auto answer = [&](Qp& qp, const Region& memory) {
    qp.post_recv({.local = {memory.sge(0, 64)}});
    qp.on_recv = [&](const Completion&) {
      qp.post_recv({.local = {memory.sge(0, 64)}});
      if (--left > 0) qp.post_send({.local = {memory.sge(64, 64)}});
    };
  };
  answer(p.a, p.local);
  answer(p.b, p.remote);
  p.post(SDR_OP_SEND, 64, 64);
  p.sim.run_until([&] { return left == 0; });
  p.sim.drain(1ms);
  EXPECT_LT(p.net.a.counter(SDR_CNT_XMIT_PACKETS), 550);
}

TEST(Flows, NumbersWrap) {
  for (const std::uint64_t edge : {1ULL << 31, 1ULL << 32}) {
    Pair p({.path = {.impair = kRough}, .host = {.mtu = 1500}, .sim = {.numbers_near = edge}});
    p.net.a.lock_code(SDR_CODE_MDS, 2, 1);
    std::uint32_t lowest = ~0U, highest = 0;
    p.net.path.forward->impair.filter = [&](const Packet& packet) {
      if (const auto seen = Forged::from(packet); packet.type() == SDR_PKT_DATA) {
        lowest = std::min<std::uint32_t>(lowest, seen->header.dsn - edge + 10000);
        highest = std::max<std::uint32_t>(highest, seen->header.dsn - edge + 10000);
      }
      return false;
    };
    for (std::uint64_t i = 0; i < 1000; ++i) p.post(SDR_OP_WRITE, i * 1000, 1000);
    p.sim.drain();
    EXPECT_TRUE(p.arrived(0, 1000000));
    EXPECT_LT(lowest, 10000);
    EXPECT_GT(highest, 10000);
  }
}

TEST(Flows, SurviveEachAllocationFailingOnce) {
  for (std::uint64_t skip = 0;; ++skip) {
    Simulator sim;
    const TwoHosts net = two_hosts(sim, {.impair = {.loss = 0.2}});
    net.a.lock_code(SDR_CODE_MDS, 4, 2);
    const Region &local = net.a.add_region(20000), &remote = net.b.add_region(20000);
    Qp &a = net.a.add_qp(), &b = net.b.add_qp();
    sim.fail_one_allocation(skip);
    ASSERT_TRUE(a.connect(net.b, b.qpn()) || a.connect(net.b, b.qpn()));
    ASSERT_TRUE(b.connect(net.a, a.qpn()) || b.connect(net.a, a.qpn()));
    b.post_recv({.local = {remote.sge(0, 20000)}});
    for (const sdr_op op : {SDR_OP_WRITE, SDR_OP_READ, SDR_OP_READ, SDR_OP_SEND})
      a.post_send({.op = op, .local = {local.sge(0, 20000)}, .remote = remote.sge(0, 20000)});
    sim.drain();
    ASSERT_EQ(statuses(a.sent), std::vector(4, SDR_OK)) << "allocation " << skip;
    if (sim.failed_allocations() == 0) {
      EXPECT_GT(skip, 30);
      break;
    }
  }
}

}  // namespace
}  // namespace sdr::sim
