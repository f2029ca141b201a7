// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <utility>

#include "unit/port.h"

extern "C" {
#include "ec/stripe.h"
}

namespace sdr::unit {
namespace {

class Stripe : public CoreTest {
 protected:
  using Place = std::pair<u32, u32>;  // Group and index.

  Stripe() {
    plan_.interleave = 1;
    plan_.max_k = 8;
    plan_.max_batch_k = 4;
    plan_.batch_k = 2;
    plan_.idle_ns = 10;
    plan_.wait_ns = 100;
    plan_.life_ns = 1000;
  }

  ~Stripe() override { sdr_stripe_reset(&stripe_); }

  Place add(u64 now_ns = 0, bool large = true, bool ends_message = false, u32 len = 1) {
    const sdr_shard shard{nullptr, len};
    u32 group = 0;
    u8 index = 0;
    EXPECT_TRUE(sdr_stripe_add(&stripe_, &plan_, &shard, nullptr, now_ns, &group, &index));
    sdr_stripe_note(&stripe_, &plan_, large, ends_message, now_ns);
    return {group, index};
  }

  u64 deadline() const { return sdr_stripe_deadline_ns(&stripe_); }

  sdr_stripe stripe_{};
  sdr_plan plan_{};
};

TEST_F(Stripe, AddTakesTheGroupsInTurnUntilAllAreFull) {
  plan_.interleave = 3;
  for (u32 n = 0; n < 3 * 8; n++) {
    ASSERT_NE(deadline(), 0U);
    ASSERT_EQ(add(0, true, false, 100 - n), Place(n % 3, n / 3));
  }
  EXPECT_EQ(deadline(), 0U);
  EXPECT_EQ(stripe_.groups[2]->len, 98U);
}

TEST_F(Stripe, AnOpenStripeKeepsItsShapeWhenThePlanChanges) {
  add();
  plan_.interleave = 2;
  plan_.max_k = 100;
  for (u32 n = 1; n < 8; n++) ASSERT_EQ(add(), Place(0, n));
  EXPECT_EQ(deadline(), 0U);
}

TEST_F(Stripe, ResetSkipsOnlyTheGroupsThatWereUsed) {
  plan_.interleave = 4;
  add();
  add();
  sdr_stripe_reset(&stripe_);
  EXPECT_EQ(deadline(), U64_MAX);
  EXPECT_EQ(add(), Place(2, 0));
}

TEST_F(Stripe, TheEndOfAMessageShortensTheWait) {
  add(5);
  EXPECT_EQ(deadline(), 5 + plan_.life_ns);
  add(50, true, true);
  add(60, true, true);
  EXPECT_EQ(deadline(), 50 + plan_.wait_ns);
}

TEST_F(Stripe, TheIdleWaitEndsWithTheNextPacket) {
  add();
  sdr_stripe_idle(&stripe_, &plan_, 20);
  sdr_stripe_idle(&stripe_, &plan_, 25);
  EXPECT_EQ(deadline(), 20 + plan_.idle_ns);
  add(28);
  EXPECT_EQ(deadline(), plan_.life_ns);
}

TEST_F(Stripe, SmallMessagesCloseWithTheirWindow) {
  for (u32 n = 0; n < plan_.max_batch_k; n++) {
    ASSERT_NE(deadline(), 0U);
    add(0, false);
  }
  EXPECT_EQ(deadline(), 0U);
}

TEST_F(Stripe, AddWithoutMemoryChangesNothing) {
  const sdr_shard shard{nullptr, 1};
  u32 group = 0;
  u8 index = 0;
  plan_.interleave = 2;
  for (u32 n = 0; n < 2; n++) {
    port.allocations_left = 0;
    EXPECT_FALSE(sdr_stripe_add(&stripe_, &plan_, &shard, nullptr, 0, &group, &index));
    port.allocations_left = -1;
    EXPECT_EQ(add(), Place(n, 0));
  }
}

}  // namespace
}  // namespace sdr::unit
