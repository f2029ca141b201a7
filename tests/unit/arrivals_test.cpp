// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <cstring>
#include <map>
#include <random>
#include <set>

#include "unit/port.h"

extern "C" {
#include "transport/receive/arrivals.h"
}

namespace sdr::unit {
namespace {

// Its wire numbers wrap after 100 packets.
constexpr u64 kFirst = (3ULL << 32) - 100;

struct Ack {
  sdr_wire_ack head;
  std::vector<sdr_wire_echo> echoes;
  std::vector<sdr_wire_block> blocks;
};

class Arrivals : public CoreTest {
 protected:
  Arrivals() { sdr_arrivals_init(&arr_, kFirst, &gaps_); }
  ~Arrivals() override { sdr_arrivals_fini(&arr_); }

  sdr_drop claim(u32 nth) { return sdr_arrivals_claim(&arr_, static_cast<u32>(kFirst + nth)); }

  bool note(u32 txn, u8 path = 0, bool rebuilt = false, u64 now_ns = 0, u8 flags = 0) {
    const sdr_hdr hdr{.txn = txn, .flags = flags, .path = path};
    return sdr_arrivals_note(&arr_, &hdr, 1, rebuilt, now_ns);
  }

  Ack ack(u64 now_ns = 0) {
    std::vector<u8> body(sdr_arrivals_ack_bytes(&arr_));
    EXPECT_LE(SDR_HDR_BYTES + body.size(), SDR_MAX_ACK);
    sdr_arrivals_put_ack(&arr_, body.data(), 0, 0, now_ns);
    Ack ack{};
    std::memcpy(&ack.head, body.data(), sizeof(ack.head));
    const auto* echoes = reinterpret_cast<const sdr_wire_echo*>(body.data() + sizeof(ack.head));
    const auto* blocks = reinterpret_cast<const sdr_wire_block*>(echoes + ack.head.nr_echoes);
    ack.echoes.assign(echoes, echoes + ack.head.nr_echoes);
    ack.blocks.assign(blocks, blocks + ack.head.nr_blocks);
    return ack;
  }

  atomic64_t gaps_{};
  sdr_arrivals arr_{};
};

TEST_F(Arrivals, ClaimTakesEachNumberOnceAndKeepsOnlyGaps) {
  std::mt19937 random(1);
  std::set<u32> seen;
  for (u32 missing = 0; missing < 500;) {
    const u32 nth = random() % 500;
    ASSERT_EQ(claim(nth), seen.insert(nth).second ? SDR_DROP_NONE : SDR_DROP_DUPLICATE);
    while (seen.contains(missing)) missing++;
    ASSERT_EQ(be32toh(ack().head.next_dsn), static_cast<u32>(kFirst + missing));
  }
  EXPECT_EQ(port.live_blocks, 0);
}

TEST_F(Arrivals, ClaimRefusesNumbersFarAway) {
  EXPECT_EQ(claim(1U << 30), SDR_DROP_OUT_OF_WINDOW);
  EXPECT_EQ(claim(U32_MAX), SDR_DROP_DUPLICATE);
  EXPECT_EQ(port.live_blocks, 0);
}

TEST_F(Arrivals, ACheckClaimsNothing) {
  ASSERT_EQ(claim(2), SDR_DROP_NONE);
  EXPECT_EQ(sdr_arrivals_check(&arr_, static_cast<u32>(kFirst + 2)), SDR_DROP_DUPLICATE);
  for (const u32 nth : {0, 1, 3}) {
    EXPECT_EQ(sdr_arrivals_first_missing(&arr_), kFirst + nth);
    EXPECT_EQ(sdr_arrivals_check(&arr_, static_cast<u32>(kFirst + nth)), SDR_DROP_NONE);
    EXPECT_EQ(claim(nth), SDR_DROP_NONE);
  }
}

TEST_F(Arrivals, ClaimWithoutMemoryLeavesTheNumberFree) {
  ASSERT_EQ(claim(5), SDR_DROP_NONE);
  port.allocations_left = 0;
  EXPECT_EQ(claim(2), SDR_DROP_NO_MEMORY);
  EXPECT_EQ(claim(7), SDR_DROP_NO_MEMORY);
  for (const u32 nth : {0, 4, 1, 2, 3, 6, 7}) EXPECT_EQ(claim(nth), SDR_DROP_NONE) << nth;
}

TEST_F(Arrivals, AckRepeatsABlockAndThenForgetsIt) {
  note(130);
  note(131, 0, true);
  int repeats = 0;
  for (Ack next = ack(); !next.blocks.empty(); next = ack()) {
    EXPECT_EQ(be32toh(next.blocks[0].first_txn), 128U);
    EXPECT_EQ(be64toh(next.blocks[0].arrived), 4U);
    EXPECT_EQ(be64toh(next.blocks[0].rebuilt), 8U);
    ASSERT_LT(++repeats, 256);
  }
  EXPECT_GT(repeats, 1);
}

TEST_F(Arrivals, AckEchoesTheStartOfEachPathsLatestBatchOnce) {
  note(1, 2, false, 100);
  note(2, 2, false, 300, SDR_HDR_FIRST);
  note(5, 2, false, 350);
  note(3, 7, false, 400);
  note(4, 9, true, 400);
  const Ack first = ack(1000);
  ASSERT_EQ(first.echoes.size(), 2U);
  EXPECT_EQ(be32toh(first.echoes[0].txn), 2U);
  EXPECT_EQ(be32toh(first.echoes[0].age_ns), 700U);
  EXPECT_EQ(be32toh(first.echoes[1].txn), 3U);
  EXPECT_TRUE(ack().echoes.empty());
}

TEST_F(Arrivals, NothingIsForgottenWhileAcksAreSentOnlyWhenTheRingIsFull) {
  std::mt19937 random(3);
  std::map<u32, u64> arrived;
  std::map<u32, u64> reported;
  const auto read_ack = [&] {
    for (const auto& block : ack().blocks)
      reported[be32toh(block.first_txn)] |= be64toh(block.arrived);
  };
  for (int i = 0; i < 3000; i++) {
    if (sdr_arrivals_is_full(&arr_)) read_ack();
    const sdr_hdr hdr{.txn = static_cast<u32>(20 * i + random() % 10'000)};
    const u32 count = 1 + random() % 64;
    for (u32 txn = hdr.txn; txn < hdr.txn + count; txn++) arrived[txn & ~63U] |= 1ULL << txn % 64;
    sdr_arrivals_note(&arr_, &hdr, count, false, 0);
  }
  read_ack();
  EXPECT_EQ(reported, arrived);
}

TEST_F(Arrivals, AcksSentWhenDueNameExactlyWhatArrived) {
  std::mt19937 random(2);
  std::map<u32, u64> arrived;
  std::map<u32, u64> reported;
  const auto read_ack = [&] {
    for (const auto& block : ack().blocks) {
      reported[be32toh(block.first_txn)] |= be64toh(block.arrived);
    }
  };
  u32 front = U32_MAX - 50'000;
  for (int i = 0; i < 5000; i++, front += random() % 50) {
    const u32 txn = front - random() % 600;
    arrived[txn & ~63U] |= 1ULL << txn % 64;
    if (note(txn, random() % SDR_MAX_PATHS)) read_ack();
  }
  read_ack();
  EXPECT_EQ(reported, arrived);
}

}  // namespace
}  // namespace sdr::unit
