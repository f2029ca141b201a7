// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "unit/port.h"

extern "C" {
#include "seal/senders.h"
}

namespace sdr::unit {
namespace {

constexpr u64 kSecond = NSEC_PER_SEC, kSkew = 120 * kSecond, kStart = 1'000'000 * kSecond;

class Senders : public CoreTest {
 protected:
  Senders() {
    port.wall_ns = kStart;
    sdr_senders_init(&senders);
  }
  ~Senders() override {
    do sdr_quantum_begin();
    while (!sdr_senders_fini(&senders));
  }
  static void wait(u64 ns) {
    port.now_ns += ns;
    port.wall_ns += ns;
  }
  sdr_drop admit(u64 id, u64 stamp, bool management = false) {
    return sdr_senders_admit(&senders, id, stamp, kSkew, management);
  }

  sdr_senders senders{};
};

TEST_F(Senders, EachStampIsAdmittedOnceInAnyOrder) {
  for (u64 i = 0; i < 100; ++i) EXPECT_EQ(admit(1, kStart + i * 37 % 100), SDR_DROP_NONE);
  for (u64 i = 0; i < 100; ++i) EXPECT_EQ(admit(1, kStart + i), SDR_DROP_DUPLICATE);
  EXPECT_EQ(admit(2, kStart), SDR_DROP_NONE);
}

TEST_F(Senders, WhatLeavesTheWindowStaysRefused) {
  for (u64 i = 0; i < 1000; ++i) ASSERT_EQ(admit(1, kStart + i), SDR_DROP_NONE);
  for (u64 i = 0; i < 1000; ++i) EXPECT_NE(admit(1, kStart + i), SDR_DROP_NONE);
}

TEST_F(Senders, SkewIsBoundedBothWaysAndCostsNoMemory) {
  wait(2 * kSkew);
  EXPECT_EQ(admit(1, port.wall_ns - kSkew - 1), SDR_DROP_CLOCK_SKEW);
  EXPECT_EQ(admit(1, port.wall_ns + kSkew + 1), SDR_DROP_CLOCK_SKEW);
  EXPECT_EQ(port.live_blocks, 0);
  EXPECT_EQ(admit(1, port.wall_ns - kSkew), SDR_DROP_NONE);
  EXPECT_EQ(admit(2, port.wall_ns + kSkew), SDR_DROP_NONE);
}

TEST_F(Senders, OnlyManagementMayBeFromLongBeforeTheStart) {
  wait(5 * kSecond);
  EXPECT_EQ(admit(1, kStart - 11 * kSecond), SDR_DROP_REPLAY);
  EXPECT_EQ(admit(1, kStart - 9 * kSecond), SDR_DROP_NONE);
  EXPECT_EQ(admit(2, kStart - 100 * kSecond, true), SDR_DROP_NONE);
}

TEST_F(Senders, TheStartFollowsAClockThatIsSet) {
  port.wall_ns -= 3600 * kSecond;
  EXPECT_EQ(admit(1, port.wall_ns), SDR_DROP_NONE);
  EXPECT_EQ(admit(1, port.wall_ns - 11 * kSecond), SDR_DROP_REPLAY);
}

TEST_F(Senders, MemoryIsBoundedAndTheForgottenCannotBeReplayed) {
  for (u64 id = 1; id <= 5000; ++id) ASSERT_EQ(admit(id, kStart + id), SDR_DROP_NONE);
  EXPECT_EQ(port.live_blocks, 4096);
  for (u64 id = 1; id <= 5000; ++id) ASSERT_NE(admit(id, kStart + id), SDR_DROP_NONE) << id;
  EXPECT_EQ(admit(1, kStart + 6000), SDR_DROP_NONE);
  EXPECT_EQ(admit(1, kStart + 1), SDR_DROP_REPLAY);
}

TEST_F(Senders, WithoutMemoryNothingIsAdmitted) {
  port.allocations_left = 0;
  EXPECT_EQ(admit(1, kStart), SDR_DROP_NO_MEMORY);
  port.allocations_left = -1;
  EXPECT_EQ(admit(1, kStart), SDR_DROP_NONE);
}

}  // namespace
}  // namespace sdr::unit
