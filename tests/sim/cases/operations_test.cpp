// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Each operation, on a path that loses, reorders, duplicates, damages and trims.
#include "sim/cases/pair.h"

namespace sdr::sim {
namespace {

const PairOptions kRoughPath{.path = {.impair = kRough}};

TEST(Operations, TransfersOfEverySizeArrive) {
  for (const sdr_op op : {SDR_OP_SEND, SDR_OP_WRITE, SDR_OP_READ}) {
    for (const std::uint32_t mtu : {1280, 9000}) {
      Pair p({.path = {.impair = kRough}, .host = {.mtu = mtu}, .sim = {.ipv6 = mtu == 1280}});
      if (op == SDR_OP_READ) std::swap(p.local.bytes, p.remote.bytes);
      std::uint64_t end = 0;
      for (const std::uint64_t size : {0, 1, 63, 64, 65, 1100, 8191, 8192, 8833, 300000}) {
        p.post_recv(end, size);
        p.post(op, end, size);
        end += size;
      }
      p.sim.drain();
      EXPECT_EQ(statuses(p.a.sent), std::vector(10, SDR_OK));
      EXPECT_EQ(p.b.received.size(), op == SDR_OP_SEND ? 10 : 0);
      EXPECT_TRUE(p.arrived(0, end));
      EXPECT_FALSE(p.arrived(end, 64));
    }
  }
}

TEST(Operations, ImmediateDataAndFlagsReachTheReceiver) {
  Pair p(kRoughPath);
  for (const sdr_op op : {SDR_OP_SEND, SDR_OP_WRITE}) {
    SendRequest request = p.request(op, 0, 20000);
    request.flags |= SDR_WR_IMM | SDR_WR_SOLICITED;
    request.imm = 0xabc0 + op;
    p.post_recv(0, op == SDR_OP_SEND ? 20000 : 0);
    p.a.post_send(request);
    p.sim.drain();

    const Completion& done = p.b.received.back();
    EXPECT_EQ(done.op, op);
    EXPECT_EQ(done.imm, 0xabc0 + op);
    EXPECT_EQ(done.flags, SDR_WR_IMM | SDR_WR_SOLICITED);
    EXPECT_EQ(done.length, 20000);
  }
}

TEST(Operations, ScatterListsAreFollowedAtBothEnds) {
  Pair p(kRoughPath);
  SendRequest send;
  RecvRequest receive;
  // The same pieces in the same, descending order at both ends.
  for (std::uint64_t i = SDR_MAX_SGE; i-- > 0;) {
    send.local.push_back(p.local.sge(i * 3001, 3001));
    receive.local.push_back(p.remote.sge(i * 3001, 3001));
  }
  p.b.post_recv(receive);
  p.a.post_send(send);
  p.sim.drain();
  EXPECT_TRUE(p.arrived(0, std::uint64_t{SDR_MAX_SGE} * 3001));
}

TEST(Operations, InlineDataIsTakenWhenPosted) {
  Pair p(kRoughPath);
  SendRequest request = p.request(SDR_OP_WRITE, 0, 400);
  request.inlined = true;
  p.a.post_send(request);
  p.local.bytes[7] ^= 1;
  p.sim.drain();
  p.local.bytes[7] ^= 1;
  EXPECT_TRUE(p.arrived(0, 400));
}

TEST(Operations, UnsignalledRequestsCompleteInSilence) {
  Pair p(kRoughPath);
  for (std::uint64_t i = 0; i < 100; ++i) {
    SendRequest request = p.request(SDR_OP_WRITE, i * 1000, 1000);
    request.flags = i == 99 ? SDR_WR_SIGNALED : 0;
    p.a.post_send(request);
  }
  p.sim.drain();
  ASSERT_EQ(p.a.sent.size(), 1);
  EXPECT_EQ(p.a.sent[0].id, 99);
  EXPECT_TRUE(p.arrived(0, 100000));
}

TEST(Operations, EachAtomicRunsOnceAndInOrder) {
  Pair p(kRoughPath);
  constexpr std::uint64_t kCount = 500;
  for (std::uint64_t i = 0; i < kCount; ++i) {
    p.a.post_send({.op = i % 2 ? SDR_OP_FETCH_ADD : SDR_OP_CMP_SWAP,
                   .local = {p.local.sge(i * 8, 8)},
                   .remote = p.remote.sge(0, 8),
                   .operand = i % 2 ? 1 : i,
                   .swap = i + 1});
    p.sim.run_for(200us);
  }
  p.a.post_send({.op = SDR_OP_ATOMIC_WRITE, .remote = p.remote.sge(8, 8), .operand = 77});
  p.a.post_send({.op = SDR_OP_FLUSH, .remote = p.remote.sge(0, 16), .imm = SDR_FLUSH_GLOBAL});
  p.sim.drain();
  EXPECT_THAT(statuses(p.a.sent), Each(SDR_OK));
  EXPECT_EQ(word_at(p.remote, 0), kCount);
  EXPECT_EQ(word_at(p.remote, 8), 77);
  for (std::uint64_t i = 0; i < kCount; ++i) ASSERT_EQ(word_at(p.local, i * 8), i);
}

TEST(Operations, UnreliableQpSkipsWhatItCannotTake) {
  Pair p({.qp = {.reliable = false}});
  p.post(SDR_OP_SEND, 0, 30000);
  SendRequest bad = p.request(SDR_OP_WRITE, 0, 100);
  ++bad.remote.key;
  p.a.post_send(bad);
  p.sim.run_for(1s);
  EXPECT_TRUE(is_blank(p.remote));

  p.post_recv(50000, 30000);
  p.post(SDR_OP_SEND, 50000, 30000);
  p.sim.run_for(1s);
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_OK, SDR_OK, SDR_OK));
  EXPECT_THAT(statuses(p.b.received), ElementsAre(SDR_OK));
  EXPECT_TRUE(p.arrived(50000, 30000));
}

TEST(Operations, SharedQueueGivesEntriesOnlyToOldestMessages) {
  Simulator sim;
  const TwoHosts net = two_hosts(sim, {.impair = kRough});
  Srq& srq = net.b.add_srq();
  const Region &from = net.a.add_region(64 * KiB), &to = net.b.add_region(64 * KiB);
  const RecvRequest receive{.local = {to.sge(0, to.size)}};
  int received = 0;
  for (int i = 0; i < 4; ++i) {
    const QpPair qps = connect(net.a, net.b, {.srq = &srq});
    qps.b.on_recv = [&](const Completion& done) {
      received += done.status == SDR_OK;
      srq.post_recv(receive);
    };
    for (int j = 0; j < 20; ++j) qps.a.post_send({.local = {from.sge(0, 30000)}});
  }
  // One entry serves them all: a later message that took it would stall its QP for ever.
  srq.post_recv(receive);
  sim.drain();
  EXPECT_EQ(received, 80);
}

TEST(Operations, QpsOfOneHostTalk) {
  Simulator sim;
  Host& host = sim.add_host();
  Bulk bulk(connect(host, host), {.message_bytes = 100000, .depth = 4, .messages = 20});
  sim.run_until([&] { return bulk.done(); }, 1s);
  EXPECT_EQ(bulk.completed_bytes(), 2000000);
}

TEST(Operations, DatagramsBypassFlows) {
  Simulator sim;
  const TwoHosts net = two_hosts(sim, {});
  const std::vector<std::uint8_t> payload{1, 2, 3};
  int seen = 0;
  net.b.on_datagram = [&](const sdr_datagram& header, std::span<const std::uint8_t> bytes) {
    seen += header.dest_qpn == 5 && header.src_qpn == 6 && header.qkey == 7 && header.imm == 8 &&
            header.flags == SDR_WR_IMM && std::ranges::equal(bytes, payload);
  };
  net.a.send_datagram(
      net.b, {.dest_qpn = 5, .src_qpn = 6, .qkey = 7, .imm = 8, .flags = SDR_WR_IMM}, payload);
  sim.run_for(1s);
  EXPECT_EQ(seen, 1);
  EXPECT_THAT(net.a.flows(), IsEmpty());
  EXPECT_THAT(net.b.flows(), IsEmpty());
  EXPECT_LE(sim.allocated_bytes(), 1 * KiB) << "the sender's replay window";
}

TEST(Operations, StoppedQueueDrainsAndResumes) {
  Pair p;
  p.warm_up();
  p.post(SDR_OP_WRITE, 0, 1000);
  p.sim.run_for(1ms);
  sdr_qp_attr attr = p.a.options().attr;
  attr.sending = false;
  p.a.configure(attr);
  p.post(SDR_OP_WRITE, 1000, 1000);
  p.sim.run_for(10s);
  EXPECT_EQ(p.a.sent.size(), 1);
  EXPECT_THAT(p.a.events, ElementsAre(SDR_EVENT_DRAINED));

  attr.sending = true;
  p.a.configure(attr);
  p.sim.drain();
  EXPECT_TRUE(p.arrived(0, 2000));
}

}  // namespace
}  // namespace sdr::sim
