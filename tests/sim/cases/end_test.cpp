// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What may and may not happen after a QP has failed, been reset or been destroyed.
#include "sim/cases/pair.h"

namespace sdr::sim {
namespace {

enum class Death { times_out, fails, is_reset };

// An idle pair of QPs keeps the flow alive.
struct Ending : Pair {
  explicit Ending(const QpOptions& qp = {}) : Pair({.qp = qp}), other(connect(net.a, net.b)) {
    warm_up();
  }
  void die(Death death) {
    if (death == Death::times_out) sim.drain();
    if (death == Death::fails) a.fail();
    if (death == Death::is_reset) a.reset();
  }

  QpPair other;
};

TEST(End, NoResendOrParityLandsOnceThePathHeals) {
  for (const sdr_code code : {SDR_CODE_NONE, SDR_CODE_MDS}) {
    for (const sdr_op op : {SDR_OP_WRITE, SDR_OP_SEND, SDR_OP_FETCH_ADD}) {
      for (const Death death : {Death::times_out, Death::fails, Death::is_reset}) {
        for (const Time outage : {0s, 200s}) {
          Ending p;
          p.net.a.lock_code(code, 8, 4);
          p.post_recv(0, 20000);
          p.net.path.impair({.down = true});
          SendRequest request = p.request(op, 0, op == SDR_OP_FETCH_ADD ? 8 : 20000);
          request.operand = 1;
          p.a.post_send(request);
          p.sim.run_for(1us);
          p.die(death);
          p.sim.run_for(outage);
          p.net.path.impair({});
          p.other.a.post_send(p.request(SDR_OP_WRITE, 0, 0));
          p.sim.run_for(300s);
          EXPECT_TRUE(is_blank(p.remote));
          EXPECT_THAT(statuses(p.other.a.sent), ElementsAre(SDR_OK));
        }
      }
    }
  }
}

TEST(End, NothingOvertakesALostNotice) {
  Ending p;
  p.net.path.impair({.down = true});
  p.post(SDR_OP_WRITE, 0, 20000);
  p.sim.run_for(1ms);
  p.a.reset();
  p.net.path.impair(
      {.filter = [](const Packet& packet) { return packet.type() == SDR_PKT_NOTICE; }});
  p.other.a.post_send(p.request(SDR_OP_WRITE, 0, 0));
  p.sim.drain(1s);
  p.sim.run_for(10s);
  EXPECT_TRUE(is_blank(p.remote));
}

TEST(End, QpsThatSharedItsPacketsLoseNothing) {
  Ending p;
  p.net.path.impair({.down = true});
  for (std::uint64_t i = 0; i < 50; ++i) {
    p.post(SDR_OP_WRITE, i * 100, 100);
    p.other.a.post_send(p.request(SDR_OP_WRITE, 5000 + i * 100, 100));
  }
  p.sim.run_for(1s);
  p.a.reset();
  p.net.path.impair(kRough);
  p.sim.drain();
  EXPECT_EQ(statuses(p.other.a.sent), std::vector(50, SDR_OK));
  EXPECT_TRUE(p.arrived(5000, 5000));
  EXPECT_EQ(p.b.placed_bytes(), 0);
}

TEST(End, PeerDiscardsWhatItHolds) {
  for (const Death death : {Death::fails, Death::is_reset}) {
    Ending p;
    p.post(SDR_OP_SEND, 0, 100000);
    p.sim.run_for(1s);
    ASSERT_GT(p.net.b.held_bytes(), 100000);
    p.die(death);
    p.sim.run_for(11ms);
    EXPECT_EQ(p.net.b.held_bytes(), 0);
    p.post_recv(0, 100000);
    p.sim.run_for(10s);
    EXPECT_TRUE(is_blank(p.remote));
    EXPECT_THAT(p.b.received, IsEmpty());
  }
}

TEST(End, WhatIsHeldForASilentPeerWaitsForWordOfIt) {
  for (const bool survives : {true, false}) {
    Ending p;
    p.post(SDR_OP_SEND, 0, 100000);
    p.sim.run_for(1s);
    p.net.path.impair({.down = true});
    p.sim.run_for(survives ? 10s : 40s);
    p.post_recv(0, 100000);
    p.sim.run_for(1s);
    EXPECT_TRUE(is_blank(p.remote));
    p.net.path.impair({});
    p.sim.run_for(10s);
    EXPECT_THAT(statuses(p.a.sent), ElementsAre(survives ? SDR_OK : SDR_RETRY_EXC_ERR));
    EXPECT_TRUE(survives ? p.arrived(0, 100000) : is_blank(p.remote));
    EXPECT_EQ(p.net.b.held_bytes(), 0);
  }
}

TEST(End, HostThatRestartedLeavesNothingHeld) {
  Ending p;
  p.post(SDR_OP_SEND, 0, 100000);
  p.sim.run_for(1s);
  p.net.a.restart();
  p.sim.run_for(2s);
  EXPECT_EQ(p.net.b.held_bytes(), 0);
}

// As rdma_disconnect() does, with a farewell that takes the network's one-way delay.
TEST(End, ReportLeavesBeforeAReceiverHangsUp) {
  Pair p({.path = {.rtt = 100us}});
  p.warm_up();
  int left = 8;
  for (int i = 0; i < left; ++i) {
    p.post_recv(0, 64);
    p.a.post_recv({.local = {p.local.sge(64, 64)}});
  }
  p.a.on_recv = [&](const Completion& done) {
    if (done.status == SDR_OK) p.post(SDR_OP_SEND, 0, 64);
  };
  p.b.on_recv = [&](const Completion&) {
    if (--left > 0) return p.b.post_send({.local = {p.remote.sge(64, 64)}});
    p.b.fail();
    p.sim.after(52us, [&] { p.a.fail(); });
  };
  p.post(SDR_OP_SEND, 0, 64);
  p.sim.run_until([&] { return p.a.failed(); });
  EXPECT_EQ(statuses(p.a.sent), std::vector(8, SDR_OK));
}

// The connection manager sends its farewell three times, and the peer then flushes its requests.
TEST(End, DeliveredSendSucceedsAfterAsManyLossesAsTheFarewellSurvives) {
  Pair p({.path = {.rtt = 20ms}});
  p.warm_up();
  p.post_recv(0, 64);
  p.net.path.reverse->impair.filter = [notices = 0](const Packet& packet) mutable {
    return packet.type() != SDR_PKT_NOTICE || ++notices <= 2;
  };
  p.b.on_recv = [&](const Completion&) {
    p.b.fail();
    p.sim.after(11ms, [&] { p.a.fail(); });
  };
  p.post(SDR_OP_SEND, 0, 64);
  p.sim.run_until([&] { return p.a.failed(); });
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_OK));
}

// As ibv_srq_pingpong does: each side sends more than it needs, and leaves when it has enough.
TEST(End, SurplusRequestFailsOnlyAfterTheOtherQpsHaveCompleted) {
  for (const Time rtt : {Time{20us}, Time{20ms}}) {
    Pair p({.path = {.rtt = rtt}});
    const QpPair other = connect(p.net.a, p.net.b);
    p.warm_up();
    other.b.post_recv({.local = {p.remote.sge(0, 64)}});
    other.b.on_recv = [&](const Completion&) {
      p.sim.after(1us, [&] { p.b.reset(); });
      p.sim.after(200us, [&] { other.b.reset(); });
    };
    p.post(SDR_OP_SEND, 0, 64);
    other.a.post_send(p.request(SDR_OP_SEND, 0, 64));
    p.sim.run_until([&] { return !other.a.sent.empty(); });
    p.sim.run_for(1ms);
    EXPECT_THAT(statuses(other.a.sent), ElementsAre(SDR_OK));
    EXPECT_THAT(p.a.sent, IsEmpty());
    p.sim.run_for(rtt + 1ms);
    EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_RETRY_EXC_ERR));
  }
}

TEST(End, WhatUcHadCompletedStillArrivesButNotAfterAnOutage) {
  for (const Time outage : {0s, 10s}) {
    Ending p({.reliable = false});
    p.net.path.impair({.down = true});
    p.post(SDR_OP_WRITE, 0, 20000);
    p.sim.drain();
    p.a.reset();
    p.sim.run_for(outage);
    p.net.path.impair({});
    p.sim.run_for(60s);
    EXPECT_TRUE(outage > 0s ? is_blank(p.remote) : p.arrived(0, 20000));
  }
}

TEST(End, ManyQpsEndAtOnceOnALossyPath) {
  Ending p;
  std::vector<QpPair> doomed;
  for (int i = 0; i < 200; ++i) doomed.push_back(connect(p.net.a, p.net.b));
  p.sim.run_for(1s);
  p.net.path.impair({.down = true});
  for (const QpPair& qps : doomed) qps.a.post_send(p.request(SDR_OP_WRITE, 0, 100));
  p.sim.run_for(1s);
  for (const QpPair& qps : doomed) qps.a.reset();
  p.net.path.impair({.loss = 0.2});
  p.post(SDR_OP_WRITE, 1000, 100000);
  p.sim.drain(10s);
  p.sim.run_for(10s);
  EXPECT_TRUE(p.arrived(1000, 100000));
  EXPECT_EQ(word_at(p.remote, 0), 0);
}

}  // namespace
}  // namespace sdr::sim
