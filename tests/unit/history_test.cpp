// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <random>

#include "unit/port.h"

extern "C" {
#include "transport/send/history.h"
}

namespace sdr::unit {
namespace {

constexpr u64 kFirst = (3ULL << 32) - 2ULL * SDR_BLOCK_TXNS;

class History : public CoreTest {
 protected:
  History() { sdr_history_init(&history_, kFirst); }
  ~History() override {
    do sdr_quantum_begin();
    while (!sdr_history_fini(&history_));
  }

  // Packet n leaves at time n.
  void send(u32 packets) {
    for (u32 i = 0; i < packets; i++) {
      if (i % SDR_BATCH_PACKETS == 0) {
        ASSERT_TRUE(sdr_history_reserve(&history_));
      }
      const sdr_sent start{.buf = {&byte_, nullptr}, .sent_ns = history_.next_txn - kFirst};
      sdr_history_append(&history_, &start);
    }
  }

  void settle(u32 blocks) {
    for (u32 i = 0; i < blocks; i++, history_.judged_txn += SDR_BLOCK_TXNS) {
      sdr_history_block(&history_, history_.judged_txn)->flying = 0;
    }
  }

  sdr_history history_{};
  u8 byte_ = 0;
};

TEST_F(History, FlyingFindsExactlyWhatWasSent) {
  std::mt19937 random(1);
  for (int batch = 0; batch < 100; batch++) {
    send(1 + random() % SDR_BATCH_PACKETS);
    for (int i = 0; i < 50; i++) {
      const u64 txn = kFirst - 200 + random() % (history_.next_txn - kFirst + 400);
      sdr_sent* sent = sdr_history_flying(&history_, txn);
      ASSERT_EQ(sent != nullptr, txn >= kFirst && txn < history_.next_txn);
      ASSERT_EQ(sent ? sdr_sent_txn(sent) : txn, txn);
    }
  }
}

TEST_F(History, ReserveCanBeTriedAgain) {
  port.allocations_left = 0;
  EXPECT_FALSE(sdr_history_reserve(&history_));
  port.allocations_left = -1;
  send(1);
  EXPECT_NE(sdr_history_flying(&history_, kFirst), nullptr);
}

TEST_F(History, TrimForgetsOnlyOldSettledBlocks) {
  send(4 * SDR_BLOCK_TXNS);
  settle(2);
  EXPECT_EQ(sdr_history_trim(&history_, SDR_BLOCK_TXNS), 2U * SDR_BLOCK_TXNS - 1);
  EXPECT_EQ(sdr_history_block(&history_, kFirst), nullptr);
  EXPECT_NE(sdr_history_block(&history_, kFirst + SDR_BLOCK_TXNS), nullptr);

  EXPECT_EQ(sdr_history_trim(&history_, U64_MAX), SDR_NEVER);
  EXPECT_EQ(sdr_history_block(&history_, kFirst + SDR_BLOCK_TXNS), nullptr);
  EXPECT_NE(sdr_history_flying(&history_, history_.judged_txn), nullptr);
  EXPECT_EQ(port.released_buffers, 0);
}

TEST_F(History, TrimKeepsABlockWithAQueuedResend) {
  send(SDR_BLOCK_TXNS);
  settle(1);
  sdr_history_block(&history_, kFirst)->queued = 1;
  sdr_history_trim(&history_, U64_MAX);
  EXPECT_NE(sdr_history_block(&history_, kFirst), nullptr);
}

TEST_F(History, FiniReleasesFlyingAndQueuedPackets) {
  send(SDR_BLOCK_TXNS + 10);
  settle(1);
  sdr_history_block(&history_, kFirst)->queued = 0b101;
  sdr_history_fini(&history_);
  EXPECT_EQ(port.released_buffers, 12);
}

}  // namespace
}  // namespace sdr::unit
