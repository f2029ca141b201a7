// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What may pass a lost packet, and what must wait for it.
#include "sim/cases/pair.h"

namespace sdr::sim {
namespace {

// Loses the first packet, and stops while its resend is still to come.
struct Hole : Pair {
  explicit Hole(const QpOptions& qp = {}) : Pair({.qp = qp}) {
    net.a.lock_code(SDR_CODE_NONE);
    net.a.config.cc = SDR_CC_FIXED;
    net.a.config.max_rate_mbps = 1000;
    warm_up();
    lose_data(0);
  }
  void post_lost(const SendRequest& lost) {
    a.post_send(lost);
    sim.run_for(1ms);
  }
  void run_until_the_rest_arrived() { sim.run_for(15ms); }
};

TEST(Order, WriteWaitsForEarlierMessages) {
  Hole p;
  p.post_lost(p.request(SDR_OP_WRITE, 0, 100));
  p.post(SDR_OP_WRITE, 100, 30000);
  p.run_until_the_rest_arrived();
  EXPECT_TRUE(is_blank(p.remote));
  EXPECT_GT(p.net.b.held_bytes(), 30000);
  p.sim.drain();
  EXPECT_TRUE(p.arrived(0, 30100));
  EXPECT_EQ(p.net.b.counter(SDR_CNT_PLACED_HELD_BYTES), 30000);
  EXPECT_EQ(p.net.b.held_bytes(), 0);
}

TEST(Order, RelaxedWriteIsPlacedOnArrival) {
  Hole p;
  p.remote.options.relaxed = true;
  p.post_lost(p.request(SDR_OP_WRITE, 0, 100));
  p.post(SDR_OP_WRITE, 100, 30000);
  p.run_until_the_rest_arrived();
  EXPECT_TRUE(p.arrived(100, 30000));
  EXPECT_FALSE(p.arrived(0, 100));
  EXPECT_THAT(p.a.sent, IsEmpty());
  p.sim.drain();
}

TEST(Order, RelaxedWriteWaitsForAnAtomic) {
  Hole p;
  p.remote.options.relaxed = true;
  p.post_lost(p.request(SDR_OP_FETCH_ADD, 0, 8));
  p.post(SDR_OP_WRITE, 100, 100);
  p.run_until_the_rest_arrived();
  EXPECT_TRUE(is_blank(p.remote));
  p.sim.drain();
  EXPECT_TRUE(p.arrived(100, 100));
}

TEST(Order, RelaxedWriteNeverPassesAnInvalidation) {
  Hole p;
  p.remote.options.relaxed = true;
  p.b.post_recv({});
  p.post_lost({.flags = SDR_WR_SIGNALED | SDR_WR_INVALIDATE, .imm = p.remote.key});
  p.post(SDR_OP_WRITE, 100, 100);
  p.sim.drain();
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_OK, SDR_REM_ACCESS_ERR));
  EXPECT_TRUE(is_blank(p.remote));
}

// The response to a READ of half the memory takes 0.4 s.
struct SlowRead : Pair {
  explicit SlowRead(bool relaxed) : Pair({.path = {.rate = 10 * Mbps, .rtt = 20ms}}) {
    remote.options.relaxed = relaxed;
    warm_up();
    post(SDR_OP_READ, kMemory / 2, kMemory / 2);
  }
};

TEST(Order, SendPassesAReadOnlyOfARelaxedRegion) {
  for (const bool relaxed : {false, true}) {
    SlowRead p(relaxed);
    p.post_recv(0, 100);
    p.post(SDR_OP_SEND, 0, 100);
    p.sim.run_for(100ms);
    EXPECT_EQ(p.b.received.size(), relaxed);
    EXPECT_THAT(p.a.sent, IsEmpty());
    p.sim.drain();
    EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_OK, SDR_OK));
    EXPECT_TRUE(p.arrived(p.kMemory / 2, p.kMemory / 2));
    EXPECT_EQ(p.net.b.held_bytes(), 0);
  }
}

TEST(Order, FencedSendWaitsForARelaxedRead) {
  SlowRead p(true);
  p.post_recv(0, 100);
  p.a.post_send({.flags = SDR_WR_SIGNALED | SDR_WR_FENCE});
  p.sim.run_until([&] { return !p.b.received.empty(); });
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_OK));
  p.sim.drain();
}

TEST(Order, InvalidationWaitsOnlyForReadsOfItsKey) {
  SlowRead p(true);
  const Region& other = p.net.b.add_region(100);
  for (const std::uint32_t key : {other.key, p.remote.key}) {
    p.b.post_recv({});
    p.a.post_send({.flags = SDR_WR_SIGNALED | SDR_WR_INVALIDATE, .imm = key});
  }
  p.sim.run_for(100ms);
  EXPECT_FALSE(other.valid);
  EXPECT_TRUE(p.remote.valid);
  p.sim.drain();
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_OK, SDR_OK, SDR_OK));
  EXPECT_FALSE(p.remote.valid);
}

TEST(Order, ErrorWaitsForARelaxedRead) {
  SlowRead p(true);
  p.post(SDR_OP_WRITE, 0, 100);
  SendRequest bad = p.request(SDR_OP_WRITE, 100, 100);
  bad.remote.key += 1000;
  p.a.post_send(bad);
  p.sim.drain();
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_OK, SDR_OK, SDR_REM_ACCESS_ERR));
}

TEST(Order, PassedReadFailsInItsOwnPlace) {
  SlowRead p(true);
  p.post(SDR_OP_WRITE, 0, 100);
  p.sim.run_for(100ms);
  p.remote.valid = false;
  p.sim.drain();
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_REM_ACCESS_ERR, SDR_FLUSH_ERR));
}

TEST(Order, BodyOfTheOldestWriteIsPlacedButNotItsEnd) {
  Hole p;
  p.post(SDR_OP_WRITE, 0, 50000);
  p.run_until_the_rest_arrived();
  EXPECT_TRUE(p.arrived(10000, 30000));
  EXPECT_EQ(word_at(p.remote, 50000 - 8), 0);
  p.sim.drain();
  EXPECT_TRUE(p.arrived(0, 50000));
}

TEST(Order, SendIsPlacedOnArrivalAndReorderingCausesNoRnr) {
  QpOptions qp;
  qp.attr.rnr_retry = 0;
  Hole p(qp);
  p.post_recv(0, 100);
  p.post_recv(100, 30000);
  p.post_lost(p.request(SDR_OP_SEND, 0, 100));
  p.post(SDR_OP_SEND, 100, 30000);
  p.post(SDR_OP_SEND, 30100, 100);
  p.run_until_the_rest_arrived();
  EXPECT_TRUE(p.arrived(100, 30000));
  EXPECT_THAT(p.b.received, IsEmpty());
  // The third has no receive yet, but is not the oldest.
  p.post_recv(30100, 100);
  p.sim.drain();
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_OK, SDR_OK, SDR_OK));
  EXPECT_EQ(p.net.b.counter(SDR_CNT_RNR_WAITS), 0);
}

TEST(Order, ReadSeesEarlierWritesAndNotLaterOnes) {
  Hole p;
  p.post_lost(p.request(SDR_OP_WRITE, 0, 50000));
  p.a.post_send(
      {.op = SDR_OP_READ, .local = {p.local.sge(100000, 50000)}, .remote = p.remote.sge(0, 50000)});
  p.a.post_send({.op = SDR_OP_WRITE,
                 .local = {p.local.sge(200000, 50000)},
                 .remote = p.remote.sge(0, 50000)});
  p.sim.drain();
  EXPECT_EQ(std::memcmp(&p.local.bytes[0], &p.local.bytes[100000], 50000), 0);
  EXPECT_EQ(std::memcmp(&p.remote.bytes[0], &p.local.bytes[200000], 50000), 0);
}

TEST(Order, ReadsIntoTheSameMemoryLandInOrder) {
  Pair p({.path = {.impair = kRough}});
  fill_pattern(p.remote.bytes, 12345);
  for (std::uint64_t i = 0; i < 40; ++i)
    p.a.post_send({.op = SDR_OP_READ,
                   .local = {p.local.sge(0, 20000)},
                   .remote = p.remote.sge(i * 20000, 20000)});
  p.sim.drain();
  EXPECT_EQ(std::memcmp(&p.local.bytes[0], &p.remote.bytes[39 * 20000UL], 20000), 0);
}

TEST(Order, ReadsIntoTwoMappingsOfTheSameMemoryLandInOrder) {
  Pair p({.path = {.impair = kRough}});
  const Region& alias = p.net.a.add_alias(p.local);
  fill_pattern(p.remote.bytes, 12345);
  for (std::uint64_t i = 0; i < 40; ++i)
    p.a.post_send({.op = SDR_OP_READ,
                   .local = {(i % 2 ? alias : p.local).sge(i / 2 * 20000, 20000)},
                   .remote = p.remote.sge(i * 20000, 20000)});
  p.sim.drain();
  for (std::uint64_t i = 1; i < 40; i += 2)
    EXPECT_EQ(std::memcmp(&p.local.bytes[i / 2 * 20000], &p.remote.bytes[i * 20000], 20000), 0);
}

// The model of RC checks each store.
TEST(Order, NoAlignedUnitOfAWriteIsTorn) {
  for (const std::uint32_t mtu : {1280, 1500, 9000}) {
    Pair p({.path = {.impair = kRough}, .host = {.mtu = mtu}});
    for (const std::uint64_t offset : {0, 1, 4, 8, 64, 127}) {
      p.post(SDR_OP_WRITE, offset, 100);
      p.post(SDR_OP_WRITE, offset, 50000);
    }
    p.sim.drain();
    EXPECT_TRUE(p.arrived(0, 50127));
  }
}

TEST(Order, OnlyAFencedInvalidationWaitsForWrites) {
  for (const std::uint32_t flags : {0U, static_cast<std::uint32_t>(SDR_WR_FENCE)}) {
    Pair p;
    p.warm_up();
    p.local.options.fast = true;
    const Time start = p.sim.now();
    for (int i = 0; i < 50; ++i) {
      p.post(SDR_OP_WRITE, 0, 100);
      p.a.post_send({.op = SDR_OP_LOCAL_INV, .flags = flags, .remote = {.key = p.local.key}});
      p.a.post_send({.op = SDR_OP_LOCAL, .flags = 0, .remote = {.key = p.local.key}});
    }
    p.sim.drain();
    EXPECT_EQ(statuses(p.a.sent), std::vector(50, SDR_OK));
    EXPECT_EQ((p.sim.now() - start) / 20ms, flags ? 50 : 1);
  }
}

TEST(Order, FencedWriteCarriesWhatTheReadBrought) {
  Pair p({.path = {.impair = kRough}});
  fill_pattern(std::span(p.remote.bytes).first(50000), 999);
  p.post(SDR_OP_READ, 0, 50000);
  p.a.post_send({.op = SDR_OP_WRITE,
                 .flags = SDR_WR_FENCE,
                 .local = {p.local.sge(0, 50000)},
                 .remote = p.remote.sge(100000, 50000)});
  p.sim.drain();
  EXPECT_EQ(std::memcmp(&p.remote.bytes[0], &p.remote.bytes[100000], 50000), 0);
}

TEST(Order, LocalOperationsRunInTheirTurn) {
  Pair p({.path = {.impair = kRough}});
  p.local.options.fast = true;
  p.local.valid = false;
  const sdr_sge key{.key = p.local.key};
  p.a.post_send({.op = SDR_OP_LOCAL, .remote = key});
  p.post(SDR_OP_READ, 0, 100000);
  p.a.post_send({.op = SDR_OP_LOCAL_INV, .remote = key});
  p.post(SDR_OP_WRITE, 0, 8);
  p.sim.drain();
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_OK, SDR_OK, SDR_OK, SDR_LOC_PROT_ERR));
}

TEST(Order, MemoryThatChangesInFlightDamagesNoOtherMessage) {
  Pair p({.path = {.impair = {.loss = 0.1}}});
  p.net.a.lock_code(SDR_CODE_MDS, 8, 4);
  for (std::uint64_t i = 1; i <= 100; ++i) {
    p.post(SDR_OP_WRITE, 0, 9000);
    p.post(SDR_OP_WRITE, i * 9000, 9000);
    p.sim.run_for(2ms);
    fill_pattern(std::span(p.local.bytes).first(9000), i);
  }
  p.sim.drain();
  EXPECT_TRUE(p.arrived(9000, 900000));
  EXPECT_GT(p.net.b.counter(SDR_CNT_EC_RECOVERED), 10);
  EXPECT_EQ(p.net.b.counter(SDR_CNT_EC_DECODE_ERRORS), 0);
}

TEST(Order, LossOfOneQpDelaysNoOther) {
  Hole p;
  const QpPair other = connect(p.net.a, p.net.b);
  p.net.path.forward->impair.filter = nullptr;
  p.sim.run_for(1s);
  p.lose_data(0);
  p.post_lost(p.request(SDR_OP_WRITE, 0, 100));
  other.a.post_send(p.request(SDR_OP_WRITE, 100, 100));
  p.run_until_the_rest_arrived();
  EXPECT_TRUE(p.arrived(100, 100));
  EXPECT_FALSE(p.arrived(0, 100));
  p.sim.drain();
}

}  // namespace
}  // namespace sdr::sim
