// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Bad packets are dropped and counted, and the flow goes on.
#include "sim/cases/pair.h"

namespace sdr::sim {
namespace {

// With encryption and without.
class Malformed : public testing::TestWithParam<bool>, protected Pair {
 protected:
  // Keeps a DATA packet that never arrived, and an ACK and a hello that did.
  Malformed() : Pair({.sim = {.encryption = GetParam()}}) {
    net.a.lock_code(SDR_CODE_NONE);
    net.path.reverse->impair.filter = [this](const Packet& packet) {
      // An ACK may ride behind another packet.
      for (std::size_t offset = 0; const auto next = Forged::from(packet, offset);) {
        if (next->header.type == SDR_PKT_ACK) ack = *next;
        if (next->header.type == SDR_PKT_HELLO) hello = *next;
        offset += SDR_HDR_BYTES + next->body.size();
      }
      return false;
    };
    warm_up();
    net.path.forward->impair.filter = [this](const Packet& packet) {
      data = *Forged::from(packet);
      return true;
    };
    post(SDR_OP_WRITE, 0, 1000);
    sim.run_for(1ms);
    net.path.forward->impair.filter = net.path.reverse->impair.filter = nullptr;
  }

  void TearDown() override {
    EXPECT_TRUE(is_blank(remote));
    sim.drain();
    EXPECT_THAT(statuses(a.sent), ElementsAre(SDR_OK));
    EXPECT_TRUE(arrived(0, 1000));
  }

  void expect_drop(sdr_drop reason, const std::vector<std::uint8_t>& bytes, Host& to, Host& from) {
    const std::uint64_t before = to.drops(reason), sent = to.counter(SDR_CNT_XMIT_PACKETS);
    inject(to, from, bytes);
    EXPECT_EQ(to.drops(reason), before + 1) << counter_name(sdr_drop_counter(reason));
    EXPECT_EQ(to.counter(SDR_CNT_XMIT_PACKETS), sent);
  }
  void expect_drop(sdr_drop reason, const std::vector<std::uint8_t>& bytes) {
    expect_drop(reason, bytes, net.b, net.a);
  }
  std::vector<std::uint8_t> changed(const std::function<void(Forged&)>& change) const {
    Forged copy = data;
    change(copy.renumber());
    return copy.seal();
  }

  Forged data;
  Forged ack;
  Forged hello;
};

TEST_P(Malformed, CutHeader) {
  for (std::vector<std::uint8_t> bytes = changed([](Forged& f) { f.body.clear(); });
       !bytes.empty();) {
    bytes.pop_back();
    expect_drop(SDR_DROP_SHORT_HEADER, bytes);
  }
  EXPECT_EQ(net.b.counter(SDR_CNT_RCV_ERRORS), SDR_HDR_BYTES);
}

TEST_P(Malformed, AnyFlippedBit) {
  std::vector<std::uint8_t> bytes = data.seal();
  for (std::size_t bit = 0; bit < bytes.size() * 8; ++bit) {
    bytes[bit / 8] ^= 1 << bit % 8;
    const std::size_t at = bit / 8;
    if (at == 0)
      expect_drop(SDR_DROP_VERSION, bytes);
    else if (at >= SDR_HDR_BYTES)
      expect_drop(SDR_DROP_PAYLOAD_CRC, bytes);
    else if (at == offsetof(sdr_wire_hdr, prefix.key_id))
      expect_drop(!bytes[at]   ? SDR_DROP_HEADER_CRC
                  : GetParam() ? SDR_DROP_WRONG_KEY
                               : SDR_DROP_WRONG_MODE,
                  bytes);
    // These are looked at before a flow's key is at hand. The suite Attacks has them.
    else if (!GetParam() || !(at == 1 || at == 3 || (at >= 12 && at < 16) || at == 28))
      expect_drop(SDR_DROP_HEADER_CRC, bytes);
    bytes[bit / 8] ^= 1 << bit % 8;
  }
}

TEST_P(Malformed, HeaderFields) {
  expect_drop(SDR_DROP_MALFORMED, changed([](Forged& f) { f.header.type = 0; }));
  expect_drop(SDR_DROP_MALFORMED, changed([](Forged& f) { f.header.type = 99; }));
  expect_drop(SDR_DROP_MALFORMED, changed([](Forged& f) { f.header.path = SDR_MAX_PATHS; }));
  expect_drop(SDR_DROP_MALFORMED, changed([](Forged& f) { f.body.resize(SDR_MAX_PACKET); }));
  expect_drop(SDR_DROP_MALFORMED, changed([](Forged& f) {
                f.header.flags |= SDR_HDR_CODED;
                f.header.index = SDR_EC_MAX_K;
              }));
  expect_drop(SDR_DROP_OUT_OF_WINDOW, changed([](Forged& f) { f.header.dsn += 1U << 30; }));
}

TEST_P(Malformed, Bodies) {
  expect_drop(SDR_DROP_MALFORMED, changed([](Forged& f) { f.body.resize(500); }));
  expect_drop(SDR_DROP_MALFORMED, changed([](Forged& f) { f.body.resize(10); }));
  expect_drop(SDR_DROP_MALFORMED, changed([](Forged& f) { f.body.assign(1000, 0xff); }));
  for (const std::uint8_t type :
       {SDR_PKT_PARITY, SDR_PKT_ACK, SDR_PKT_HO, SDR_PKT_SLICE, SDR_PKT_NOTICE, SDR_PKT_NOTICE_ACK})
    expect_drop(SDR_DROP_MALFORMED, changed([type](Forged& f) {
                  f.header.type = type;
                  f.body.resize(3);
                }));
  hello.body.resize(3);
  for (const std::uint8_t type : {SDR_PKT_HELLO, SDR_PKT_DATAGRAM}) {
    hello.header.type = type;
    expect_drop(SDR_DROP_MALFORMED, hello.seal(), net.a, net.b);
  }
}

TEST_P(Malformed, UnknownFlowGetsOneShortAnswer) {
  const Counters before = net.b.counters();
  for (int i = 0; i < 100; ++i)
    inject(net.b, net.a, changed([](Forged& f) { ++f.header.flow_id; }));
  EXPECT_EQ(net.b.drops(SDR_DROP_NO_FLOW), 100);
  EXPECT_EQ(net.b.counter(SDR_CNT_XMIT_BYTES), before[SDR_CNT_XMIT_BYTES] + SDR_HDR_BYTES);
}

TEST_P(Malformed, RestartOfAnotherFlowOrFromAnotherAddress) {
  Forged restart = hello;
  restart.body.clear();
  restart.header.type = SDR_PKT_RESTART;
  restart.header.txn = data.header.txn;
  restart.header.dsn = data.header.flow_id;
  restart.echo = {.echo = {.tag = reinterpret_cast<const sdr_wire_hdr*>(data.seal().data())->tag,
                           .type = SDR_PKT_DATA}};

  Forged other = restart;
  Host& stranger = sim.add_host();
  other.parties.sender = stranger.addr();
  expect_drop(SDR_DROP_NO_FLOW, other.seal(), net.a, stranger);
  other = restart;
  ++other.header.dsn;
  expect_drop(SDR_DROP_NO_FLOW, other.seal(), net.a, net.b);
  other = restart;
  other.echo.bytes[0] ^= 1;
  expect_drop(SDR_DROP_NO_FLOW, other.seal(), net.a, net.b);
}

TEST_P(Malformed, Slices) {
  const auto slice = [this](std::uint16_t offset, std::size_t len, std::uint16_t whole_len) {
    return changed([=](Forged& f) {
      const sdr_wire_slice head{htobe16(offset), htobe16(whole_len), f.header.key_id};
      f.header.type = SDR_PKT_SLICE;
      f.body.resize(sizeof(head) + len);
      std::memcpy(f.body.data(), &head, sizeof(head));
    });
  };
  expect_drop(SDR_DROP_MALFORMED, slice(0, 0, 1000));
  expect_drop(SDR_DROP_MALFORMED, slice(1, 128, 1000));
  expect_drop(SDR_DROP_MALFORMED, slice(0, 127, 1000));
  expect_drop(SDR_DROP_MALFORMED, slice(896, 128, 1000));
  expect_drop(SDR_DROP_MALFORMED, slice(0, 128, SDR_MAX_PACKET));
  expect_drop(SDR_DROP_PAYLOAD_CRC, slice(0, 1000, 1000));
}

TEST_P(Malformed, RightPacketFromAnotherAddress) {
  expect_drop(SDR_DROP_WRONG_ADDRESS, data.seal(), net.b, sim.add_host());
}

TEST_P(Malformed, OldDataNumber) {
  const std::uint64_t before = net.b.drops(SDR_DROP_DUPLICATE);
  const std::uint64_t sent = net.b.counter(SDR_CNT_XMIT_PACKETS);
  inject(net.b, net.a, changed([](Forged& f) { --f.header.dsn; }));
  EXPECT_EQ(net.b.drops(SDR_DROP_DUPLICATE), before + 1);
  EXPECT_EQ(net.b.counter(SDR_CNT_XMIT_PACKETS), sent + 1) << "its ACK";
}

TEST_P(Malformed, AckForWhatWasNeverSent) {
  auto* body = reinterpret_cast<sdr_wire_ack*>(ack.body.data());
  body->next_dsn = htobe32(be32toh(body->next_dsn) + 1000);
  expect_drop(SDR_DROP_BAD_ACK, ack.renumber().seal(), net.a, net.b);
}

TEST_P(Malformed, ReturnedHeaderOfNoPacketInFlight) {
  ack.header.type = SDR_PKT_HO;
  ack.body.resize(sizeof(sdr_wire_ho));
  for (const int distance : {-1, 1}) {
    const sdr_wire_ho ho{htobe32(data.header.txn + distance), htobe32(data.header.dsn + distance)};
    std::memcpy(ack.body.data(), &ho, sizeof(ho));
    expect_drop(SDR_DROP_STALE_HO, ack.renumber().seal(), net.a, net.b);
  }
  EXPECT_EQ(net.a.counter(SDR_CNT_RETRANSMITS), 0);
}

INSTANTIATE_TEST_SUITE_P(Encryption, Malformed, testing::Bool());

TEST(Strangers, CostNoMemoryAndGetNoReply) {
  Simulator sim;
  const TwoHosts net = two_hosts(sim, {});
  Qp& caller = net.a.add_qp();
  const Qp& idle = net.b.add_qp();
  ASSERT_TRUE(caller.connect(net.b, idle.qpn()));
  const std::uint64_t before = sim.allocated_bytes();
  sim.run_for(3s);
  EXPECT_GT(net.b.counter(SDR_CNT_RCV_PACKETS), 0);
  EXPECT_EQ(net.b.counter(SDR_CNT_XMIT_PACKETS), 0);
  EXPECT_EQ(sim.allocated_bytes(), before);
}

TEST(BadParity, IsCountedAndRepairedByAResend) {
  Pair p;
  p.net.a.lock_code(SDR_CODE_MDS, 8, 1);
  p.warm_up();
  p.net.path.forward->impair.filter = [first = true](Packet& packet) mutable {
    if (packet.type() == SDR_PKT_PARITY) {
      Forged parity = *Forged::from(packet);
      parity.body[100] ^= 1;
      packet.buffer = BufferRef(parity.seal());
    }
    return packet.type() == SDR_PKT_DATA && std::exchange(first, false);
  };
  p.post(SDR_OP_WRITE, 0, 20000);
  p.sim.drain();
  EXPECT_TRUE(p.arrived(0, 20000));
  EXPECT_EQ(p.net.b.counter(SDR_CNT_EC_DECODE_ERRORS), 1);
  EXPECT_EQ(p.net.a.counter(SDR_CNT_RETRANSMITS), 1);
}

}  // namespace
}  // namespace sdr::sim
