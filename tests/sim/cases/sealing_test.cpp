// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Secrets, modes and clocks that differ or change.
#include "sim/cases/pair.h"

namespace sdr::sim {
namespace {

void rotate(Pair& p, std::uint8_t from, std::uint8_t to, Time gap) {
  for (int pass = 0; pass < 3; ++pass)
    for (Host* host : {&p.net.a, &p.net.b}) {
      if (pass == 0) host->set_secrets({from, to});
      if (pass == 1) host->set_secrets({to, from});
      if (pass == 2) host->set_secrets({to});
      p.sim.run_for(gap);
    }
}

bool shows_users_bytes(bool encryption) {
  Pair p({.sim = {.encryption = encryption}});
  p.net.a.lock_code(SDR_CODE_XOR, 1, 1);
  const std::uint64_t address = htobe64(p.remote.addr);
  bool shown = false;
  p.net.path.impair({.filter = [&](const Packet& packet) {
    const auto has = [&](const void* bytes) {
      return memmem(packet.payload().data(), packet.length, bytes, 8) != nullptr;
    };
    shown |= has(&address) || has(p.local.bytes.data());
    return false;
  }});
  p.post(SDR_OP_WRITE, 0, 100);
  p.post(SDR_OP_READ, 0, 100);
  p.net.a.send_datagram(p.net.b, {}, std::span(p.local.bytes).first(100));
  p.sim.drain();
  p.net.path.impair({});
  return shown;
}

TEST(Sealing, HidesBytesAndAddresses) {
  EXPECT_FALSE(shows_users_bytes(true));
  EXPECT_TRUE(shows_users_bytes(false));
}

TEST(Sealing, AddsNoRoundTrip) {
  const auto first_write = [](bool encryption) {
    Pair p({.sim = {.encryption = encryption}});
    p.post(SDR_OP_WRITE, 0, 100);
    p.sim.drain();
    return p.sim.now();
  };
  const Time sealed = first_write(true);
  EXPECT_EQ(sealed, first_write(false));
  EXPECT_LT(sealed, 45ms);
}

TEST(Sealing, ChangesNoTimingOnALossyPath) {
  const auto transfer = [](bool encryption) {
    Pair p({.path = {.impair = {.loss = 0.05, .reorder = 0.1, .reorder_delay = 5ms, .trim = 0.02}},
            .sim = {.encryption = encryption}});
    p.post(SDR_OP_WRITE, 0, Pair::kMemory);
    p.sim.drain();
    return std::pair{p.sim.now(), p.net.a.counters()};
  };
  EXPECT_EQ(transfer(true), transfer(false));
}

void expect_no_connection(Pair& p, sdr_drop reason) {
  const std::uint64_t before = p.sim.allocated_bytes();
  p.net.a.send_datagram(p.net.b, {}, {});
  p.sim.run_for(1s);
  EXPECT_LE(p.sim.allocated_bytes(), before);
  p.post(SDR_OP_WRITE, 0, 100);
  p.sim.drain();
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_RETRY_EXC_ERR));
  EXPECT_TRUE(is_blank(p.remote));
  EXPECT_GT(p.net.b.drops(reason), 0);
  EXPECT_EQ(p.net.b.drops(reason), p.net.b.counter(SDR_CNT_RCV_PACKETS));
}

TEST(Sealing, AnotherSecretHasItsOwnCounter) {
  Pair p;
  p.net.b.set_secrets({1});
  expect_no_connection(p, SDR_DROP_WRONG_KEY);
}

TEST(Sealing, AHostWithoutASecretSendsNothing) {
  Pair p;
  const std::uint64_t sent = p.net.b.counter(SDR_CNT_XMIT_PACKETS);
  p.net.b.set_secrets({});
  expect_no_connection(p, SDR_DROP_WRONG_KEY);
  EXPECT_EQ(p.net.b.counter(SDR_CNT_XMIT_PACKETS), sent);
}

TEST(Sealing, TheModeIsNeverNegotiated) {
  for (const bool encryption : {false, true}) {
    Pair p({.sim = {.encryption = encryption}});
    p.b.reset();
    p.net.b.config.encryption = !encryption;
    ASSERT_TRUE(p.b.connect(p.net.a, p.a.qpn()));
    expect_no_connection(p, SDR_DROP_WRONG_MODE);
  }
}

TEST(Sealing, AFlowThatLingersFromTheOtherModeIsSilentAndNotUsed) {
  Pair p({.sim = {.encryption = false}});
  p.warm_up();
  p.net.path.forward->impair.down = true;
  p.post(SDR_OP_WRITE, 0, 1000);
  p.sim.run_for(100ms);
  for (Qp* qp : {&p.a, &p.b}) qp->reset();
  // What the host has already queued for its link leaves.
  p.sim.run_for(10us);
  for (Host* host : {&p.net.a, &p.net.b}) host->config.encryption = true;
  p.net.path.forward->impair = {.filter = [](const Packet& packet) {
    EXPECT_NE(packet.payload()[offsetof(sdr_wire_hdr, prefix.key_id)], 0);
    return false;
  }};
  ASSERT_TRUE(p.a.connect(p.net.b, p.b.qpn()) && p.b.connect(p.net.a, p.a.qpn()));
  p.post(SDR_OP_WRITE, 0, 1000);
  p.sim.drain();
  p.sim.run_for(5s);
  EXPECT_TRUE(p.arrived(0, 1000));
}

TEST(Sealing, ABusyCipherLosesNoDatagramThatArrives) {
  Pair p({.path = {.impair = kRough}});
  p.sim.make_cipher_busy(0.2);
  p.post(SDR_OP_WRITE, 0, Pair::kMemory);
  p.sim.drain();
  EXPECT_TRUE(p.arrived(0, Pair::kMemory));

  int delivered = 0;
  p.net.b.on_datagram = [&](const sdr_datagram&, auto) { ++delivered; };
  p.net.path.impair({});
  p.sim.make_cipher_busy(0);
  for (int i = 0; i < 20; ++i) p.net.a.send_datagram(p.net.b, {}, {});
  p.sim.make_cipher_busy(0.5);
  p.sim.run_for(1s);
  EXPECT_EQ(delivered, 20);
}

TEST(Sealing, DataOnAFarSlowerPathThanTheWindowCoversIsStillTaken) {
  Pair p;
  p.net.a.lock_code(SDR_CODE_NONE);
  p.warm_up();
  Forged data;
  p.net.path.forward->impair.filter = [&](const Packet& packet) {
    data = *Forged::from(packet);
    return true;
  };
  p.post(SDR_OP_WRITE, 0, 100);
  p.sim.run_for(1ms);
  data.header.txn -= 40000;
  inject(p.net.b, p.net.a, data.seal());
  EXPECT_TRUE(p.arrived(0, 100));
  inject(p.net.b, p.net.a, data.seal());
  EXPECT_EQ(p.net.b.drops(SDR_DROP_REPLAY), 1);
  p.net.path.forward->impair.filter = nullptr;
}

TEST(Rotation, LosesNoQpOnARoughPath) {
  for (const Time gap : {0ms, 3ms, 50ms}) {
    Pair p({.path = {.rate = 20 * Mbps, .rtt = 20ms, .impair = kRough},
            .host = {.mtu = 1500},
            .sim = {.audit_nonces = true}});
    p.post(SDR_OP_WRITE, 0, Pair::kMemory);
    p.sim.run_for(200ms);
    rotate(p, 0, 1, gap);
    EXPECT_THAT(p.a.sent, IsEmpty());
    p.sim.drain();
    EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_OK));
    EXPECT_TRUE(p.arrived(0, Pair::kMemory));
  }
}

class DuringAnOutage : public testing::Test, protected Pair {
 protected:
  // The WRITE is sealed, but does not arrive.
  DuringAnOutage() {
    warm_up();
    net.path.forward->impair.filter = [this](const Packet& packet) {
      if (packet.type() == SDR_PKT_DATA && !data) data = Forged::from(packet);
      return true;
    };
    post(SDR_OP_WRITE, 0, 1000);
    rotate(*this, 0, 1, 100ms);
  }

  std::optional<Forged> data;
};

TEST_F(DuringAnOutage, TheOldSecretOpensNothingNewAndTheDataArrives) {
  inject(net.b, net.a, data->seal());
  inject(net.b, net.a, data->renumber().seal());
  EXPECT_EQ(net.b.drops(SDR_DROP_WRONG_KEY), 2);
  EXPECT_TRUE(is_blank(remote));

  net.path.impair({.filter = [this](const Packet& packet) {
    EXPECT_EQ(packet.payload()[offsetof(sdr_wire_hdr, prefix.key_id)],
              net.a.keyring().secrets[0].id);
    return false;
  }});
  sim.drain();
  EXPECT_THAT(statuses(a.sent), ElementsAre(SDR_OK));
  EXPECT_TRUE(arrived(0, 1000));
}

TEST_F(DuringAnOutage, ASecondRotationFailsTheRequestAndDoesNotHangIt) {
  rotate(*this, 1, 2, 100ms);
  net.path.forward->impair.filter = nullptr;
  sim.drain();
  EXPECT_THAT(statuses(a.sent), ElementsAre(SDR_RETRY_EXC_ERR));
}

TEST(Rotation, ASecretThatIsReplacedByOneWithItsIdEndsTheFlow) {
  Pair p;
  p.warm_up();
  p.lose_data(0);
  p.post(SDR_OP_WRITE, 0, 1000);
  p.sim.run_for(1ms);
  const std::uint8_t id = p.net.a.keyring().secrets[0].id;
  std::uint8_t twin = 0;
  do p.net.a.set_secrets({++twin});
  while (p.net.a.keyring().secrets[0].id != id);
  ASSERT_NE(twin, 0);
  p.net.b.set_secrets({twin});
  p.sim.drain();
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_RETRY_EXC_ERR));
}

TEST(Clocks, MatterOnlyToDatagrams) {
  Pair p;
  int delivered = 0;
  p.net.b.on_datagram = [&](const sdr_datagram&, auto) { ++delivered; };
  const auto arrives = [&](Time skew, std::uint32_t qpn) {
    p.net.a.options.clock_skew = skew;
    p.net.a.send_datagram(p.net.b, {.src_qpn = qpn}, {});
    p.sim.run_for(20ms);
    return std::exchange(delivered, 0) == 1;
  };
  EXPECT_TRUE(arrives(-100s, 1));
  EXPECT_TRUE(arrives(-9s, 20));
  EXPECT_TRUE(arrives(100s, 20));
  EXPECT_FALSE(arrives(1h, 1));
  EXPECT_FALSE(arrives(-1h, 1));
  EXPECT_EQ(p.net.b.drops(SDR_DROP_CLOCK_SKEW), 2);

  const QpPair late = connect(p.net.a, p.net.b, {});
  late.a.post_send(p.request(SDR_OP_WRITE, 0, 100));
  p.sim.drain();
  EXPECT_TRUE(p.arrived(0, 100));
  EXPECT_TRUE(arrives(0s, 20)) << "once the clock is right again";
}

}  // namespace
}  // namespace sdr::sim
