// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <gtest/gtest.h>
#include <limits>
#include <vector>

extern "C" {
#include "transport/overtake.h"
}

namespace {

constexpr u64 kMs = NSEC_PER_MSEC;
constexpr u64 kWay = 50 * kMs;
constexpr u64 kRtt = 2 * kWay;

// The parameter is how far the peer's clock is ahead.
class Overtaking : public testing::TestWithParam<u64> {
 protected:
  // Each arrives `gap` after the one before, and returns its gain.
  u64 ack(u64 delay, u64 gap = kMs) {
    now_ns_ += gap;
    if (const u64 rtt = sdr_overtaking_begin_doubt(&over_)) usual_rtts_.push_back(rtt);
    return sdr_overtaking_add_ack(&over_, {now_ns_ - delay + GetParam(), delay - GetParam()}, kRtt,
                                  now_ns_);
  }
  u64 echo(u64 delay) {
    now_ns_ += kMs;
    return sdr_overtaking_add_echo(&over_, &newest_, {now_ns_ - delay, delay + GetParam()}, kRtt,
                                   now_ns_);
  }
  void run_in_order() {
    for (int i = 0; i < 1000; ++i) ASSERT_EQ(echo(kWay) + ack(kWay), 0U);
  }
  // Takes 20 round trips, and ends with an ACK that overtakes and those that it passed.
  void overtake() {
    run_in_order();
    ack(kMs);
    for (int i = 0; i < 10; ++i) ack(kWay);
  }

  sdr_overtaking over_{};
  sdr_trip newest_{};
  u64 now_ns_ = NSEC_PER_SEC;
  std::vector<u64> usual_rtts_;
};

TEST_P(Overtaking, FallsThatKeepOrderAreTrusted) {
  for (int i = 0; i < 3; ++i) {
    run_in_order();
    EXPECT_EQ(ack(kMs), 0U);
    now_ns_ += kRtt;
  }
  EXPECT_TRUE(usual_rtts_.empty());
}

TEST_P(Overtaking, PacketsThatAreHeldBackAreNoProof) {
  for (int i = 0; i < 3; ++i) {
    run_in_order();
    ack(3 * kWay);
    echo(3 * kWay);
  }
  run_in_order();
  EXPECT_TRUE(usual_rtts_.empty());
}

TEST_P(Overtaking, CasesFarApartAreNoProof) {
  overtake();
  now_ns_ += 2000 * kRtt;
  overtake();
  EXPECT_TRUE(usual_rtts_.empty());
}

TEST_P(Overtaking, PassingAQueueThatWasSeenEmptyIsNoProof) {
  overtake();
  for (int i = 0; i < 5000; ++i) ack(2 * kWay);
  ack(kWay);
  for (int i = 0; i < 10; ++i) ack(2 * kWay);
  EXPECT_TRUE(usual_rtts_.empty());
}

TEST_P(Overtaking, SecondCaseBringsDoubtOnce) {
  overtake();
  EXPECT_TRUE(usual_rtts_.empty());
  overtake();
  overtake();
  ASSERT_EQ(usual_rtts_.size(), 1U);
  EXPECT_NEAR(usual_rtts_[0], kRtt, kMs);
  EXPECT_NEAR(ack(kMs), kWay - kMs, kMs);
}

TEST_P(Overtaking, OvertakenPacketsBringDoubtOfLargeFallsOnly) {
  for (int i = 0; i < 2; ++i) {
    run_in_order();
    EXPECT_EQ(echo(kMs), 0U);
  }
  run_in_order();
  EXPECT_NEAR(echo(kMs), kWay - kMs, kMs);
  EXPECT_EQ(echo(kWay - kRtt / 10), 0U);
}

TEST_P(Overtaking, LastingFallIsBelieved) {
  overtake();
  overtake();
  for (u64 ns = 0; ns < kWay; ns += kMs / 10) ASSERT_GT(ack(kMs, kMs / 10), 0U);
  for (u64 ns = 0; ns < 2 * kRtt; ns += kMs) ack(kMs);
  EXPECT_EQ(ack(kMs), 0U);
}

TEST_P(Overtaking, JumpOfThePeersClockGainsNothing) {
  overtake();
  overtake();
  ASSERT_GT(ack(kMs), 0U);
  EXPECT_EQ(ack(kWay - 10 * NSEC_PER_SEC), 0U);
}

INSTANTIATE_TEST_SUITE_P(Offsets, Overtaking,
                         testing::Values(0, 0 - 20 * kMs,
                                         std::numeric_limits<s64>::max() - 20 * kMs));

}  // namespace
