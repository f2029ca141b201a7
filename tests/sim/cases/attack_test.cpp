// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Someone on the path, who sees every packet and has no key.
#include <numeric>
#include <set>

#include "sim/cases/pair.h"

namespace sdr::sim {
namespace {

using Bytes = std::vector<std::uint8_t>;

struct Recorded {
  Bytes bytes;
  Host* from;
  Host* to;
};

// Traffic of every kind between a and b. Host c has their key, and a flow of its own with each.
class Attacks : public testing::Test {
 protected:
  Attacks() {
    for (Host* host : net.hosts) {
      host->on_datagram = [this](const sdr_datagram&, auto) { ++datagrams; };
      host->on_arrival = [this, host](const Packet& packet) { see(*host, packet); };
    }
    fill_pattern(local.bytes, 0);
    connect(a, c, {});
    connect(b, c, {});
  }
  ~Attacks() override {
    for (Host* host : net.hosts) host->on_arrival = nullptr;
  }

  void see(Host& host, const Packet& packet) {
    if (std::exchange(injecting, true)) return;
    const Recorded seen{
        {packet.payload().begin(), packet.payload().end()}, &sim.hosts()[packet.source], &host};
    if (before_each) before_each(seen);
    // By then the host has done the work that the packet made it defer.
    if (after_each)
      sim.after(1us, [this, seen, then = after_each] { quietly([&] { then(seen); }); });
    recording.push_back(seen);
    injecting = false;
  }
  void quietly(const std::function<void()>& action) {
    injecting = true;
    action();
    injecting = false;
  }

  void write(Qp& qp, std::uint64_t offset, std::uint64_t length) {
    qp.post_send({.op = SDR_OP_WRITE,
                  .local = {local.sge(offset, length)},
                  .remote = remote.sge(offset, length)});
    sim.drain();
    EXPECT_EQ(qp.sent.back().status, SDR_OK);
    EXPECT_EQ(std::memcmp(&local.bytes[offset], &remote.bytes[offset], length), 0);
  }

  void converse() {
    Port& uplink = *a.ports().front();
    a.lock_code(SDR_CODE_MDS, 4, 2);
    uplink.impair.filter = [data = 0](Packet& packet) mutable {
      data += packet.type() == SDR_PKT_DATA;
      if (data == 6 && packet.type() == SDR_PKT_DATA) packet.trim(128);
      return data == 2 && packet.type() == SDR_PKT_DATA;
    };
    write(qps.a, 0, 12000);
    uplink.impair = {.mtu = 900};
    write(qps.a, 12000, 12000);
    uplink.impair = {};
    a.send_datagram(b, {}, Bytes(100, 7));
    const QpPair brief = connect(a, b, {});
    sim.run_for(100ms);
    brief.a.reset();
    sim.run_for(100ms);

    const QpPair doomed = connect(a, c, {});
    sim.run_for(100ms);
    c.restart();
    doomed.a.post_send({.op = SDR_OP_WRITE});
    sim.drain(1s);
    EXPECT_THAT(statuses(qps.a.sent), ElementsAre(SDR_OK, SDR_OK));
    EXPECT_GT(b.counter(SDR_CNT_EC_RECOVERED), 0);
    EXPECT_EQ(datagrams, 1);

    std::set<int> types;
    for (const Recorded& packet : recording) types.insert(packet.bytes[1]);
    EXPECT_EQ(types.size(), SDR_PKT_RESTART) << testing::PrintToString(types);
  }

  // What a packet could achieve besides being counted and answered.
  std::vector<std::uint64_t> state(Host& host) {
    std::vector<std::uint64_t> state(&host.counters()[SDR_CNT_LOST_PACKETS],
                                     &host.counters()[SDR_CNT_FIRST_DROP]);
    state.insert(state.end(), {sim.allocated_bytes(), datagrams});
    for (const sdr_flow_info& flow : host.flows())
      state.insert(state.end(), {flow.id, flow.inflight_bytes, flow.rtt_ns, flow.qps});
    for (Qp& qp : host.qps())
      state.insert(state.end(), {qp.sent.size(), qp.received.size(), qp.core().state,
                                 qp.core().pairing.peer, qp.core().pairing.peer_nonce});
    return state;
  }
  static std::uint64_t drops(const Host& host) {
    return std::accumulate(&host.counters()[SDR_CNT_FIRST_DROP], host.counters().end(), 0ULL);
  }

  // The answer may be a restart notice, which its receiver must then ignore; or one hello.
  void expect_harmless(const Bytes& bytes, Host& from, Host& to, bool may_be_answered = false) {
    const auto before = state(to);
    const std::uint64_t dropped = drops(to), sent = to.counter(SDR_CNT_XMIT_BYTES);
    const std::uint64_t unknown = to.drops(SDR_DROP_NO_FLOW);
    inject(to, from, bytes);
    const std::uint64_t answer = to.counter(SDR_CNT_XMIT_BYTES) - sent;
    ASSERT_EQ(state(to), before) << "type " << int{bytes[1]};
    ASSERT_LE(answer, bytes.size());
    if (may_be_answered) return;
    ASSERT_GT(drops(to), dropped) << "type " << int{bytes[1]};
    ASSERT_TRUE(answer == 0 || to.drops(SDR_DROP_NO_FLOW) > unknown) << "type " << int{bytes[1]};
  }

  // Without the ACK that may follow it, which is a packet of its own.
  static Bytes first_packet(Bytes bytes) {
    const auto* wire = reinterpret_cast<const sdr_wire_hdr*>(bytes.data());
    bytes.resize(
        std::min<std::size_t>(bytes.size(), SDR_HDR_BYTES + be16toh(wire->prefix.body_len)));
    return bytes;
  }
  static bool is_whole(const Bytes& bytes) {
    return bytes.size() >= SDR_HDR_BYTES + (bytes[28] << 8 | bytes[29]);
  }

  Simulator sim{{.mtu = 1500, .audit_nonces = true}};
  Star net = star(sim, 3, {.rate = 1 * Gbps, .rtt = 10ms}, {});
  Host &a = *net.hosts[0], &b = *net.hosts[1], &c = *net.hosts[2];
  QpPair qps = connect(a, b, {});
  Region& local = a.add_region(64 * KiB);
  Region& remote = b.add_region(64 * KiB);
  std::uint64_t datagrams = 0;
  std::vector<Recorded> recording;
  std::function<void(const Recorded&)> before_each, after_each;
  bool injecting = false;
};

// Each forgery gets there first, so that the real packet's number is still new.
TEST_F(Attacks, FlipEachField) {
  before_each = [this](const Recorded& seen) {
    Bytes bytes = first_packet(seen.bytes);
    const std::size_t covered = is_whole(bytes) ? bytes.size() : SDR_HDR_BYTES;
    for (std::size_t at = 0; at < covered && !HasFailure(); at += at < 100 ? 1 : 97) {
      const std::uint8_t bit = 1 << (at + recording.size()) % 8;
      bytes[at] ^= bit;
      expect_harmless(bytes, *seen.from, *seen.to);
      bytes[at] ^= bit;
    }
  };
  converse();
}

TEST_F(Attacks, SpliceTwoPackets) {
  int splices = 0;
  before_each = [&](const Recorded& seen) {
    const Bytes bytes = first_packet(seen.bytes);
    for (const Recorded& other : recording) {
      if (other.bytes.size() < bytes.size() || other.bytes[1] != bytes[1] || !is_whole(bytes))
        continue;
      // The body; the body with its tag; both with the numbers; and all but the header's tag.
      for (const std::size_t from : {48, 32, 20, 12}) {
        Bytes spliced = bytes;
        std::copy_n(other.bytes.begin() + from, bytes.size() - from, spliced.begin() + from);
        if (spliced == bytes || HasFailure()) continue;
        expect_harmless(spliced, *seen.from, *seen.to);
        ++splices;
      }
    }
  };
  converse();
  EXPECT_GT(splices, 1000);
}

TEST_F(Attacks, ReflectAndRedirect) {
  before_each = [this](const Recorded& seen) {
    for (Host* from : net.hosts)
      for (Host* to : net.hosts) {
        if (from == seen.from && to == seen.to) continue;
        expect_harmless(seen.bytes, *from, *to);
        // And with the id of each flow that is there to take it.
        Bytes bytes = first_packet(seen.bytes);
        for (const sdr_flow_info& flow : to->flows()) {
          reinterpret_cast<sdr_wire_hdr*>(bytes.data())->flow_id = htobe32(sdr_short_id(flow.id));
          expect_harmless(bytes, *from, *to);
        }
      }
  };
  converse();
}

TEST_F(Attacks, ReplayAtOnceAndLater) {
  const auto replay = [this](const Recorded& seen) {
    const bool hello = seen.bytes[1] == SDR_PKT_HELLO;
    // Any hello tells an idle QP whose flow has died to pair again.
    if (hello && seen.from == &c) return;
    expect_harmless(seen.bytes, *seen.from, *seen.to, hello);
    if (sdr_type_is_numbered(seen.bytes[1]))
      expect_harmless({seen.bytes.begin(), seen.bytes.begin() + SDR_HDR_BYTES}, *seen.from,
                      *seen.to);
  };
  after_each = replay;
  converse();
  after_each = nullptr;
  sim.run_for(1s);
  quietly([&] { std::ranges::for_each(recording, replay); });
  write(qps.a, 30000, 1000);
}

TEST_F(Attacks, ACutCopyThatArrivesFirstKeepsNothingOut) {
  before_each = [](const Recorded& seen) {
    if (seen.bytes[1] == SDR_PKT_DATA)
      inject(*seen.to, *seen.from, std::span(seen.bytes).first(60));
  };
  a.lock_code(SDR_CODE_NONE);
  write(qps.a, 0, 5000);
  EXPECT_GT(b.counter(SDR_CNT_HO_RECEIVED), 0);
}

// The hello is withheld, and its sender's flow is then replaced.
TEST_F(Attacks, AnOldHelloRetiresNoFlow) {
  sim.run_for(1s);
  const std::vector<Recorded> old = recording;
  b.restart();
  ASSERT_TRUE(qps.b.connect(a, qps.a.qpn()));
  sim.run_for(20s);
  for (const Recorded& seen : old)
    if (seen.bytes[1] == SDR_PKT_HELLO && seen.to == &a && seen.from == &b)
      expect_harmless(seen.bytes, b, a, true);
  write(qps.a, 0, 100);
}

class AfterARestart : public Attacks, public testing::WithParamInterface<int> {};

TEST_P(AfterARestart, NothingCanBeReplayed) {
  converse();
  const std::vector<Recorded> old = recording;
  sim.run_for(11s);
  net.hosts[GetParam()]->restart();
  qps.a.reset();
  qps.b.reset();
  ASSERT_TRUE(qps.a.connect(b, qps.b.qpn()) && qps.b.connect(a, qps.a.qpn()));
  // While the same QP numbers pair again, and once they have.
  for (const Time wait : {1ms, 1000ms}) {
    sim.run_for(wait);
    for (const Recorded& seen : old)
      quietly([&] {
        if (seen.bytes[1] == SDR_PKT_HELLO)
          inject(*seen.to, *seen.from, seen.bytes);
        else
          expect_harmless(seen.bytes, *seen.from, *seen.to);
      });
  }
  write(qps.a, 30000, 1000);
  EXPECT_EQ(datagrams, 1);
}

INSTANTIATE_TEST_SUITE_P(OfEitherEnd, AfterARestart, testing::Values(0, 1));

TEST_F(Attacks, ADatagramFromJustBeforeARestartCanComeOnceMore) {
  a.send_datagram(b, {}, Bytes(100, 7));
  sim.run_for(9s);
  b.restart();
  for (int i = 0; i < 2; ++i)
    for (const Recorded& seen : std::vector(recording))
      if (seen.bytes[1] == SDR_PKT_DATAGRAM) inject(b, a, seen.bytes);
  EXPECT_EQ(datagrams, 2);
}

// The peer answers for an id that it does not have yet, so only the echo can tell.
TEST_F(Attacks, ARestartNoticeFromBeforeTheFlowIsIgnored) {
  write(qps.a, 0, 100);
  const auto first = [this](int type) {
    const auto found = std::ranges::find(recording, type, [](auto& r) { return r.bytes[1]; });
    return recording.at(found - recording.begin());
  };
  Bytes bait = first(SDR_PKT_DATA).bytes;
  bait[12] ^= 1;
  inject(b, a, bait);
  sim.run_for(100ms);
  const Recorded answer = first(SDR_PKT_RESTART);

  // Stands for the luck of having asked for the right id.
  Forged lucky = *Forged::from({.buffer = BufferRef(answer.bytes),
                                .length = SDR_HDR_BYTES,
                                .source = b.number(),
                                .destination = a.number()});
  lucky.header.dsn ^= 1 << 24;
  qps.a.post_send({.op = SDR_OP_WRITE});
  for (int ahead = 0; ahead < 20; ++ahead, ++lucky.header.txn) expect_harmless(lucky.seal(), b, a);
  write(qps.a, 0, 100);
}

TEST_F(Attacks, TheHelloOfAPeerThatHasBegunAnewIsIgnored) {
  sim.run_for(1s);
  const std::vector<Recorded> old = recording;
  qps.b.reset();
  ASSERT_TRUE(qps.b.connect(a, qps.a.qpn()));
  sim.run_for(1s);
  for (const Time wait : {0s, 20s}) {
    sim.run_for(wait);
    for (const Recorded& seen : old)
      if (seen.bytes[1] == SDR_PKT_HELLO) expect_harmless(seen.bytes, *seen.from, *seen.to, true);
  }
  write(qps.a, 0, 100);
}

}  // namespace
}  // namespace sdr::sim
