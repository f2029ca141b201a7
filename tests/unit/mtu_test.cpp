// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <gtest/gtest.h>

extern "C" {
#include "transport/flow/mtu.h"
#include "transport/source.h"
}

namespace {

constexpr u32 kJumbo = 8952;
constexpr u32 kFloor = 512;
constexpr u64 kRoundNs = 10 * NSEC_PER_MSEC;

class Mtu : public testing::Test {
 protected:
  Mtu() { sdr_mtu_init(&mtu_, kJumbo); }

  // A busy flow, on a path that carries no more than `path_bytes`.
  void run(u32 path_bytes, int rounds) {
    for (; rounds > 0; rounds--) {
      now_ns_ += kRoundNs;
      if (mtu_.packet_bytes > path_bytes)
        sdr_mtu_lost(&mtu_, 0, mtu_.packet_bytes, 0);
      else
        sdr_mtu_arrived(&mtu_, 0, mtu_.packet_bytes);
      if (now_ns_ < sdr_mtu_deadline_ns(&mtu_, true)) continue;
      if (const u32 len = sdr_mtu_plan_probe(&mtu_, now_ns_)) {
        probes_++;
        sdr_mtu_probed(&mtu_, len, len > path_bytes ? SDR_PROBE_LOST : SDR_PROBE_ARRIVED, now_ns_);
      }
    }
  }

  // The largest cut that leaves room for parity.
  bool fits(u32 bytes) const {
    const u32 spare = bytes - SDR_PREFIX_BYTES - mtu_.packet_bytes;
    return spare < SDR_CUT_BYTES &&
           (mtu_.packet_bytes - SDR_HDR_BYTES - SDR_UNIT_HDR_BYTES) % SDR_CUT_BYTES == 0;
  }

  sdr_mtu mtu_{};
  u64 now_ns_ = 0;
  int probes_ = 0;
};

TEST_F(Mtu, AClearPathTakesOneProbe) {
  EXPECT_LE(mtu_.packet_bytes, 1200U);
  run(kJumbo, 10000);
  EXPECT_TRUE(fits(kJumbo));
  EXPECT_EQ(probes_, 1);
}

TEST_F(Mtu, AnyHopIsFoundAtTheStartOrLater) {
  for (u32 bytes = kFloor; bytes <= kJumbo; bytes += 7) {
    for (const int clear_rounds : {0, 5}) {
      sdr_mtu_init(&mtu_, kJumbo);
      run(kJumbo, clear_rounds);
      run(bytes, 60);
      // What carries every data packet is left alone, though parity may not fit.
      ASSERT_TRUE(fits(bytes) || fits(bytes + SDR_PREFIX_BYTES)) << bytes << " " << clear_rounds;
    }
  }
}

TEST_F(Mtu, PacketsGrowWithinSixteenSecondsOfTheHopsEnd) {
  run(1472, 10000);
  EXPECT_TRUE(fits(1472));
  run(kJumbo, 1610);
  EXPECT_TRUE(fits(kJumbo));
}

TEST_F(Mtu, BurstsOfLossDoNotPutTheGrowthOff) {
  run(1472, 10000);
  for (int second = 0; second < 17; second++) {
    for (int i = 0; i < 3; i++) sdr_mtu_lost(&mtu_, second % 2, mtu_.packet_bytes, 0);
    run(kJumbo, 100);
  }
  EXPECT_TRUE(fits(kJumbo));
}

TEST_F(Mtu, ALowerLimitOrHintCountsAtOnce) {
  run(kJumbo, 2);
  sdr_mtu_set_limits(&mtu_, 4000, 4000, now_ns_);
  EXPECT_TRUE(fits(4000));
  sdr_mtu_set_limits(&mtu_, 4000, 1472, now_ns_);
  EXPECT_TRUE(fits(1472));
  run(kJumbo, 200);
  EXPECT_TRUE(fits(4000)) << "a probe disproves the hint";
}

TEST_F(Mtu, APeerCannotTakePacketsOutOfBounds) {
  for (const u32 claimed : {0, 1, U16_MAX}) {
    sdr_mtu_init(&mtu_, claimed);
    run(U16_MAX, 10);
    EXPECT_TRUE(fits(claimed > kFloor ? SDR_MAX_PACKET : kFloor));
  }
}

TEST_F(Mtu, LossesAreNoHopIfAProbeArrives) {
  run(kJumbo, 2);
  for (int i = 0; i < 1000; i++) sdr_mtu_lost(&mtu_, 0, mtu_.packet_bytes, 0);
  run(kJumbo, 100);
  EXPECT_TRUE(fits(kJumbo));
}

TEST_F(Mtu, AnOutageIsNoHop) {
  run(kJumbo, 2);
  for (int i = 0; i < 1000; i++) {
    sdr_mtu_lost(&mtu_, 0, mtu_.packet_bytes, i);
    if (const u32 len = sdr_mtu_plan_probe(&mtu_, now_ns_)) {
      ASSERT_FALSE(sdr_mtu_probed(&mtu_, len, SDR_PROBE_UNANSWERED, now_ns_));
    }
  }
  EXPECT_TRUE(fits(kJumbo));
}

TEST_F(Mtu, APathBelowTheFloorIsImpassableUntilItWidens) {
  run(300, 200);
  EXPECT_TRUE(fits(kFloor));
  EXPECT_TRUE(mtu_.impassable);
  run(kJumbo, 4000);
  EXPECT_FALSE(mtu_.impassable);
  EXPECT_TRUE(fits(kJumbo));
}

}  // namespace
