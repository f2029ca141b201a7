// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sdr-rdma/forecast.h"

#include <gtest/gtest.h>

#include <cmath>

namespace sdr {
namespace {

using namespace std::chrono_literals;

Forecast forecast(double loss, const std::string& policy = "", std::uint64_t bytes = 1 << 20) {
  return {{.rtt = 180ms, .loss = loss, .rate_bps = 10e9, .message_bytes = bytes},
          Config::parse("[ec_policy]\n" + policy, "f")};
}

TEST(Forecast, NoLossNeedsNoCode) {
  const auto result = forecast(0);
  EXPECT_EQ(result.code, "none");
  EXPECT_EQ(result.step, 90ms + 838861ns);
  EXPECT_EQ(result.loss_delay, 0s);
}

TEST(Forecast, MatchesThePublishedOdds) {
  EXPECT_NEAR(forecast(0.33, "initial_mode=mds\nk=8\nm=4").group_recovery, 0.641, 0.001);
  EXPECT_NEAR(forecast(0.05, "initial_mode=mds\nk=32\nm=8").group_recovery, 1 - 0.00013, 0.00001);
  EXPECT_NEAR(forecast(0.05, "initial_mode=xor\nk=32\nm=8").group_recovery, 0.83, 0.005);
}

TEST(Forecast, FollowsTheConfiguration) {
  EXPECT_EQ(forecast(0.01).code, "mds");
  EXPECT_EQ(forecast(0.01, "target = off").code, "xor");
  EXPECT_EQ(forecast(0.01, "target = off\nswitch_threshold = 1%").code, "mds");
  EXPECT_EQ(forecast(0.01, "policy_mode = manual\ncurrent_policy = xor").code, "xor");
}

// One packet is resent p / (1 - p) times on average.
TEST(Forecast, ResendsCostRoundTrips) {
  const auto result = forecast(0.2, "initial_mode = none", 100);
  EXPECT_NEAR(result.loss_delay / 1.0ms, 180 * 0.25, 1e-3);
  EXPECT_EQ(result.loss_delay, result.uncoded_loss_delay);
}

// 119 packets of 8,832 bytes: three groups of 32 and one of 23, each with 8 of parity.
TEST(Forecast, ParityCostsItsTimeOnTheWire) {
  const auto result = forecast(0.001, "initial_mode=mds\nk=32\nm=8");
  EXPECT_NEAR(result.loss_delay / 1.0ns, 4 * 8 * 8832 * 0.8, 10);
  EXPECT_DOUBLE_EQ(result.uncoded_message_recovery, std::pow(0.999, 119));
}

TEST(Forecast, QueueDepthCoversTheBandwidthDelayProduct) {
  EXPECT_EQ(queue_depth(10e9, 180ms, 1 << 20), 216U);
  EXPECT_EQ(queue_depth(100e6, 180ms, 64 << 10, 4), 139U);
}

}  // namespace
}  // namespace sdr
