// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <gtest/gtest.h>

extern "C" {
#include "transport/mtu.h"
#include "transport/source.h"
}

namespace {

constexpr u32 kJumbo = 8952;
constexpr u64 kRoundNs = 10 * NSEC_PER_MSEC;

class Mtu : public testing::Test {
 protected:
  Mtu() { sdr_mtu_init(&mtu_, kJumbo, kJumbo); }

  bool lose_a_round() {
    now_ns_ += kRoundNs;
    const bool shrinks = sdr_mtu_lost(&mtu_, mtu_.packet_bytes, now_ns_ - kRoundNs / 2, now_ns_);
    sdr_mtu_update(&mtu_, now_ns_);
    return shrinks;
  }

  sdr_mtu mtu_{};
  u64 now_ns_ = 0;
};

TEST_F(Mtu, PacketsAreTheLargestCutThatLeavesRoomForParity) {
  for (u32 bytes = SDR_MIN_PACKET; bytes <= SDR_MAX_PACKET; bytes++) {
    sdr_mtu_init(&mtu_, bytes, SDR_MAX_PACKET);
    ASSERT_LE(mtu_.packet_bytes + SDR_PREFIX_BYTES, bytes);
    ASSERT_GT(mtu_.packet_bytes + SDR_PREFIX_BYTES + SDR_CUT_BYTES, bytes);
    ASSERT_EQ((mtu_.packet_bytes - SDR_HDR_BYTES - SDR_UNIT_HDR_BYTES) % SDR_CUT_BYTES, 0U);
  }
}

TEST_F(Mtu, UpdateFollowsTheSmallerOfRouteAndPeer) {
  EXPECT_FALSE(sdr_mtu_update(&mtu_, 0));
  mtu_.peer_bytes = 4000;
  EXPECT_TRUE(sdr_mtu_update(&mtu_, 0));
  EXPECT_EQ(mtu_.limit_bytes, 4000U);
  mtu_.route_bytes = 1472;
  EXPECT_TRUE(sdr_mtu_update(&mtu_, 0));
  EXPECT_EQ(mtu_.limit_bytes, 1472U);
}

TEST_F(Mtu, APeerCannotTakePacketsOutOfBounds) {
  for (const u32 claimed : {0, 1, U16_MAX}) {
    sdr_mtu_init(&mtu_, U16_MAX, claimed);
    EXPECT_GT(mtu_.packet_bytes + SDR_PREFIX_BYTES + SDR_CUT_BYTES, SDR_MIN_PACKET);
    EXPECT_LE(mtu_.packet_bytes + SDR_PREFIX_BYTES, SDR_MAX_PACKET);
  }
}

TEST_F(Mtu, OneBurstOfLossesIsNoHole) {
  for (int i = 0; i < 1000; i++) ASSERT_FALSE(sdr_mtu_lost(&mtu_, mtu_.packet_bytes, 1, kRoundNs));
}

TEST_F(Mtu, LossesAmongArrivalsAreNoHole) {
  for (int i = 0; i < 1000; i++) {
    ASSERT_FALSE(lose_a_round());
    sdr_mtu_arrived(&mtu_, mtu_.packet_bytes);
  }
}

TEST_F(Mtu, ASilentHopIsFoundAndLaterForgotten) {
  for (int round = 0; round < 100 && mtu_.limit_bytes > 1472; round++) lose_a_round();
  EXPECT_LE(mtu_.limit_bytes, 1472U);
  EXPECT_GT(mtu_.limit_bytes, 1400U);
  EXPECT_TRUE(sdr_mtu_update(&mtu_, now_ns_ + 3600 * NSEC_PER_SEC));
  EXPECT_EQ(mtu_.limit_bytes, kJumbo);
}

TEST_F(Mtu, ShrinkingStopsAtTheLeastPacket) {
  for (int round = 0; round < 200; round++) lose_a_round();
  EXPECT_EQ(mtu_.limit_bytes, SDR_MIN_PACKET);
}

}  // namespace
