// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "unit/port.h"

extern "C" {
#include "transport/flow/spread.h"
}

namespace sdr::unit {
namespace {

constexpr u64 kPeriodNs = 10'000'000;
constexpr u64 kCpuBytes = 10'000'000;  // What one lane can send in a period.

class Spread : public testing::Test {
 protected:
  // The path takes so many times what one CPU sends. Returns the lanes that are then open.
  u32 run(double cpus_worth, int periods = 10, u32 cpus = SDR_MAX_LANES) {
    for (; periods > 0; periods--) {
      const double busy = std::min<double>(spread_.nr_open, cpus);
      for (u32 i = 0; i < spread_.nr_open; i++) {
        spread_.bytes[i] =
            static_cast<u64>(std::min(cpus_worth, busy) * kCpuBytes / spread_.nr_open);
        spread_.behind_ns[i] = cpus_worth > busy ? kPeriodNs : 0;
      }
      const u32 count = sdr_spread_review(&spread_, least_, most_, 0, now_ns_ += kPeriodNs);
      if (count != spread_.nr_open) sdr_spread_open(&spread_, count);
    }
    return spread_.nr_open;
  }

  sdr_spread spread_{.nr_open = 1};
  u64 now_ns_ = 0;
  u32 least_ = 1;
  u32 most_ = SDR_MAX_LANES;
};

TEST_F(Spread, AFlowThatThePathLimitsKeepsOneLane) { EXPECT_EQ(run(0.9), 1U); }

TEST_F(Spread, LanesOpenUntilNoneIsBehindAndCloseWithTheLoad) {
  EXPECT_EQ(run(3.5), 4U);
  EXPECT_EQ(run(1.2), 2U);
  EXPECT_EQ(run(0.1), 1U);
}

TEST_F(Spread, ALaneThatGainsNothingIsTheLastToOpen) { EXPECT_EQ(run(100, 100, 2), 3U); }

TEST_F(Spread, TheLimitsHold) {
  most_ = 3;
  EXPECT_EQ(run(100), 3U);
  most_ = 2;
  EXPECT_EQ(run(100, 1), 2U);
  least_ = 4;
  EXPECT_EQ(run(0.1, 1), 4U);
  least_ = 1;
  EXPECT_EQ(run(0.1, 1), 1U);
}

TEST_F(Spread, SourcesTakeHomesInTurnAndLeaveTheRestVacant) {
  sdr_spread_open(&spread_, 3);
  EXPECT_EQ(sdr_spread_assign(&spread_), 0U);
  EXPECT_EQ(sdr_spread_assign(&spread_), 1U);
  EXPECT_EQ(sdr_spread_take_vacant(&spread_, 0), 2);
  EXPECT_EQ(sdr_spread_take_vacant(&spread_, 0), -1);
}

}  // namespace
}  // namespace sdr::unit
