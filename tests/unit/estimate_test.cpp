// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <gtest/gtest.h>

#include <random>

extern "C" {
#include "ec/estimate.h"
}

namespace {

class Estimate : public testing::Test {
 protected:
  // Losses start with chance @start and come @burst in a row. Reads every 50 ms, as a flow does.
  sdr_loss run(u32 seconds, u32 packets_per_s, double start, u32 burst = 1) {
    std::bernoulli_distribution starts(start);
    sdr_loss loss{};
    for (u32 n = 1; n <= seconds * packets_per_s; n++) {
      now_ns_ += NSEC_PER_SEC / packets_per_s;
      const bool lost = starts(random_);
      sdr_estimate_add(&estimate_, lost ? burst : 1, lost, now_ns_);
      if (n % (packets_per_s / 20) == 0) sdr_estimate_read(&estimate_, now_ns_, &loss);
    }
    return loss;
  }

  std::mt19937 random_{1};
  sdr_estimate estimate_{};
  u64 now_ns_ = 0;
};

TEST_F(Estimate, ACleanPathLosesNothing) { EXPECT_EQ(run(2, 1000, 0).ppm, 0U); }

TEST_F(Estimate, SteadyLossIsMeasured) {
  const sdr_loss loss = run(2, 20'000, 0.05);
  EXPECT_NEAR(loss.ppm, 50'000, 10'000);
  EXPECT_GT(loss.high_ppm, loss.ppm);
  EXPECT_NEAR(loss.burst_x16, 16 / 0.95, 2);
}

TEST_F(Estimate, SparseTrafficStretchesTheWindow) {
  run(200, 40, 0.01);
  for (int i = 0; i < 20; i++) EXPECT_NEAR(run(1, 40, 0.01).ppm, 12'000, 8000);
}

TEST_F(Estimate, BurstsAreMeasured) { EXPECT_NEAR(run(2, 20'000, 0.01, 4).burst_x16, 4 * 16, 4); }

TEST_F(Estimate, ARiseIsFollowedWithinASecond) {
  run(10, 7000, 0.0001);
  EXPECT_NEAR(run(1, 7000, 0.08).ppm, 80'000, 20'000);
}

TEST_F(Estimate, LossThatHasEndedIsForgotten) {
  run(2, 7000, 0.08);
  EXPECT_EQ(run(10, 7000, 0).ppm, 0U);
}

TEST_F(Estimate, IdlenessIsNoProofOfACleanPath) {
  sdr_loss loss{};
  run(2, 7000, 0.05);
  sdr_estimate_read(&estimate_, now_ns_ + 10 * NSEC_PER_SEC, &loss);
  EXPECT_NEAR(loss.ppm, 50'000, 15'000);
}

TEST_F(Estimate, AnOutageCountsForLittle) {
  sdr_loss loss{};
  run(1, 20'000, 0.01);
  sdr_estimate_add(&estimate_, 100'000, true, now_ns_);
  sdr_estimate_add(&estimate_, 1, false, now_ns_);
  sdr_estimate_read(&estimate_, now_ns_, &loss);
  EXPECT_LT(loss.ppm, 25'000U);
}

}  // namespace
