// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The fixed-point odds, against the formulas in floating point and against a simulated path.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <vector>

extern "C" {
#include "ec/odds.h"
}

namespace {

constexpr std::array kDataCounts{1U, 2U, 8U, 20U, 32U, 128U, 199U, 200U};
constexpr std::array kLossesPpm{0U,       1U,       100U,     10'000U,  50'000U,
                                150'000U, 330'000U, 900'000U, 999'999U, 1'000'000U};
constexpr double kRoundingPpb = 0.501;

double at_most(u32 losses, u32 packets, double p) {
  double sum = 0;
  double ways = 1;
  for (u32 i = 0; i <= losses; i++) {
    sum += ways * std::pow(p, i) * std::pow(1 - p, packets - i);
    ways = ways * (packets - i) / (i + 1);
  }
  return sum;
}

double fails_ppb(sdr_code code, u32 k, u32 m, u32 loss_ppm) {
  const double p = loss_ppm / 1e6;
  double survives = 1;
  if (code == SDR_CODE_NONE || m == 0) {
    survives = at_most(0, k, p);
  } else if (code == SDR_CODE_MDS) {
    survives = at_most(m, k + m, p);
  } else {
    std::vector<u32> sizes(m, 1);
    for (u32 i = 0; i < k; i++) sizes[i % m]++;
    for (const u32 size : sizes) survives *= at_most(1, size, p);
  }
  return (1 - survives) * SDR_PPB;
}

// The share of groups that fail, back to back on a path whose bursts are drawn whole.
double simulated_failures(u32 k, u32 m, double loss, double burst, u32 groups) {
  std::mt19937_64 random(k + m);
  std::geometric_distribution<u64> burst_beyond_first(1 / burst);
  std::geometric_distribution<u64> gap_beyond_first(loss / (burst * (1 - loss)));
  std::vector<u32> losses(groups);
  const u64 packets = u64{groups} * (k + m);
  for (u64 packet = 0; packet < packets;) {
    packet += 1 + gap_beyond_first(random);
    const u64 end = std::min(packets, packet + 1 + burst_beyond_first(random));
    for (; packet < end; packet++) losses[packet / (k + m)]++;
  }
  return double(std::count_if(losses.begin(), losses.end(), [m](u32 n) { return n > m; })) / groups;
}

TEST(OddsGroupFails, MatchesKnownValues) {
  EXPECT_NEAR(sdr_odds_group_fails_ppb(SDR_CODE_MDS, 8, 4, 330'000), (1 - 0.641) * SDR_PPB, 5e5);
  EXPECT_NEAR(sdr_odds_group_fails_ppb(SDR_CODE_MDS, 32, 8, 50'000), 0.00013 * SDR_PPB, 5e3);
  EXPECT_NEAR(sdr_odds_group_fails_ppb(SDR_CODE_XOR, 32, 8, 50'000), 0.17 * SDR_PPB, 5e6);
}

TEST(OddsGroupFails, IsTheFormulaRoundedToNearest) {
  for (const auto code : {SDR_CODE_NONE, SDR_CODE_XOR, SDR_CODE_MDS}) {
    for (const u32 k : kDataCounts) {
      for (u32 m = 0; m <= SDR_EC_MAX_M; m++) {
        for (const u32 loss : kLossesPpm) {
          ASSERT_NEAR(sdr_odds_group_fails_ppb(code, k, m, loss), fails_ppb(code, k, m, loss),
                      kRoundingPpb)
              << "code " << code << " (" << k << "," << m << ") at " << loss << " ppm";
        }
      }
    }
  }
}

TEST(OddsGroupFails, ClampsItsArguments) {
  for (const auto code : {SDR_CODE_NONE, SDR_CODE_XOR, SDR_CODE_MDS}) {
    EXPECT_EQ(sdr_odds_group_fails_ppb(code, U32_MAX, U32_MAX, 100'000),
              sdr_odds_group_fails_ppb(code, SDR_EC_MAX_K, SDR_EC_MAX_M, 100'000));
    EXPECT_EQ(sdr_odds_group_fails_ppb(code, 8, 4, U32_MAX), SDR_PPB);
    EXPECT_EQ(sdr_odds_group_fails_ppb(code, 0, 4, 100'000), 0);
  }
}

TEST(OddsMdsParity, IsTheLeastThatMeetsTheTarget) {
  for (const u32 k : kDataCounts) {
    for (const u32 loss : kLossesPpm) {
      for (const u32 target : {0U, 1U, 1000U, 1'000'000U, SDR_PPB / 2, SDR_PPB}) {
        u32 m = 0;
        while (m <= SDR_EC_MAX_M && std::round(fails_ppb(SDR_CODE_MDS, k, m, loss)) > target) m++;
        EXPECT_EQ(sdr_odds_mds_parity(k, loss, 16, target), m) << k << " at " << loss << " ppm";
        EXPECT_EQ(sdr_odds_mds_parity(k, loss, 0, target), m);
      }
    }
  }
}

// A target a little above the simulated failure rate of (k, m) must give m, one below it m + 1.
TEST(OddsMdsParity, AgreesWithSimulatedBursts) {
  struct Case {
    u32 k, m, loss_ppm, burst_x16;
  };
  constexpr u32 kGroups = 200'000;
  for (const auto& [k, m, loss_ppm, burst_x16] :
       {Case{8, 4, 50'000, 64}, Case{32, 8, 50'000, 64}, Case{32, 4, 10'000, 32},
        Case{128, 16, 50'000, 40}, Case{20, 0, 10'000, 160}, Case{4, 6, 330'000, 48}}) {
    const double rate = simulated_failures(k, m, loss_ppm / 1e6, burst_x16 / 16.0, kGroups);
    const double margin = 5 * std::sqrt(rate / kGroups);
    SCOPED_TRACE(testing::Message() << "(" << k << "," << m << ") fails " << rate);
    EXPECT_EQ(sdr_odds_mds_parity(k, loss_ppm, burst_x16, u32((rate + margin) * SDR_PPB)), m);
    EXPECT_EQ(sdr_odds_mds_parity(k, loss_ppm, burst_x16, u32((rate - margin) * SDR_PPB)), m + 1);
  }
}

TEST(OddsMdsParity, TakesShortBurstsForIndependentLoss) {
  EXPECT_EQ(sdr_odds_mds_parity(8, 330'000, 17, 1000), sdr_odds_mds_parity(8, 330'000, 16, 1000));
}

TEST(OddsMdsParity, SurvivesExtremes) {
  EXPECT_EQ(sdr_odds_mds_parity(U32_MAX, 0, U32_MAX, 0), 0);
  EXPECT_EQ(sdr_odds_mds_parity(8, 10'000, U32_MAX, 1000), SDR_EC_MAX_M + 1);
  EXPECT_EQ(sdr_odds_mds_parity(8, 999'999, U32_MAX, 1000), SDR_EC_MAX_M + 1);
  EXPECT_EQ(sdr_odds_mds_parity(U32_MAX, U32_MAX, U32_MAX, 1000), SDR_EC_MAX_M + 1);
}

}  // namespace
