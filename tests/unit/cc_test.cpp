// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The controller and its estimator, fed by a peer that lies.
#include <gtest/gtest.h>

#include <random>

extern "C" {
#include "transport/cc/cc.h"
}

namespace {

constexpr u32 kPacket = 1400;
constexpr u64 kRtt = 20 * NSEC_PER_MSEC;

class Controller : public testing::TestWithParam<int> {
 protected:
  Controller() {
    sdr_config_defaults(&config_, u64{1} << 32);
    sdr_estimator_init(&est_, kRtt, now_ns_);
    sdr_cc_init(&cc_, &config_, &est_, kPacket);
  }

  // Any value of so many bits, with each order of magnitude as likely as the next.
  u64 any(u32 bits) { return random_() >> (63 - random_() % bits); }

  void ack(u64 out_ns, u64 back_ns, u64 rtt_ns, u32 packets, u32 marked) {
    sent_bytes_ += u64{packets} * kPacket;
    const sdr_sample sample{.sent_ns = now_ns_ - std::min(rtt_ns, now_ns_ - 1),
                            .rtt_ns = rtt_ns,
                            .transit_ns = out_ns,
                            .sent_bytes = sent_bytes_,
                            .len = kPacket,
                            .path = static_cast<u32>(random_() % SDR_MAX_PATHS),
                            .data = true};
    sdr_estimator_add_ack(&est_, back_ns, now_ns_);
    sdr_estimator_add_sample(&est_, &sample);
    est_.interval.limited = true;
    const sdr_delivery delivery{.now_ns = now_ns_,
                                .inflight_bytes = cc_.window_bytes,
                                .wait_ns = rtt_ns,
                                .acked_bytes = packets * kPacket,
                                .acked_packets = packets,
                                .marked_packets = marked};
    sdr_cc_update(&cc_, &delivery);
  }

  void judge(u32 packets, bool lost) {
    const sdr_run run{now_ns_ - kRtt, packets, lost};
    sdr_cc_judge(&cc_, &run, now_ns_);
  }

  void lie() {
    now_ns_ += any(32);
    ack(random_() % 2 ? any(64) : -any(64), random_() % 2 ? any(64) : -any(64), any(40), any(16),
        random_() % 4 ? 0 : any(20));
    judge(1 + any(6), random_() % 2);
    if (random_() % 64) return;
    config_.cc = random_() % (SDR_CC_FIXED + 1);
    config_.max_rate_mbps = random_() % 2 ? 0 : any(32);
    config_.initial_rate_mbps = any(32);
    config_.max_random_loss_ppm = any(32);
    sdr_cc_timeout(&cc_, now_ns_);
  }

  std::mt19937_64 random_{static_cast<u64>(GetParam())};
  u64 now_ns_ = NSEC_PER_SEC;
  u64 sent_bytes_ = 0;
  sdr_config config_{};
  sdr_estimator est_{};
  sdr_cc cc_{};
};

// Dense traffic that keeps its order never again meets the least delays of a sparse start.
TEST(Estimator, JitterIsNotTakenForClockDrift) {
  std::mt19937 random(1);
  sdr_estimator est;
  u64 now_ns = NSEC_PER_SEC;
  sdr_estimator_init(&est, 100 * NSEC_PER_MSEC, now_ns);
  const auto queue_after = [&](int acks, u64 out_ms, u64 back_ms, u64 spread_ms) {
    for (; acks > 0; --acks) {
      const u64 out_ns = (out_ms + random() % spread_ms) * NSEC_PER_MSEC;
      const u64 back_ns = (back_ms + random() % spread_ms) * NSEC_PER_MSEC;
      now_ns += 5 * NSEC_PER_MSEC;
      const sdr_sample sample{.sent_ns = now_ns - out_ns - back_ns,
                              .rtt_ns = out_ns + back_ns,
                              .transit_ns = out_ns,
                              .len = kPacket,
                              .data = true};
      sdr_interval seen;
      sdr_estimator_add_ack(&est, back_ns, now_ns);
      sdr_estimator_add_sample(&est, &sample);
      sdr_estimator_take_interval(&est, 0, now_ns, &seen);
    }
    return est.queue.mean_ns;
  };
  queue_after(10, 50, 50, 1);
  const u64 early_ns = queue_after(1000, 130, 110, 40);
  EXPECT_LT(queue_after(6000, 130, 110, 40), early_ns + 20 * NSEC_PER_MSEC);
}

TEST_P(Controller, StaysWithinBoundsAndRecovers) {
  for (int i = 0; i < 2000; ++i) {
    lie();
    ASSERT_GE(cc_.pacing_rate, 2048U);
    ASSERT_LE(cc_.pacing_rate, SDR_MAX_RATE);
    ASSERT_GE(cc_.window_bytes, 1U);
    ASSERT_LE(cc_.window_bytes, SDR_MAX_WINDOW);
    ASSERT_GE(cc_.batch_bytes, 1U);
  }

  // Then the truth, of a path with room for anything.
  sdr_config_defaults(&config_, u64{1} << 32);
  const u64 end_ns = now_ns_ + 3600 * NSEC_PER_SEC;
  for (int i = 0; now_ns_ < end_ns && (i < 1000 || cc_.pacing_rate < 10'000'000); ++i) {
    const u32 packets = 1 + std::min<u64>(cc_.pacing_rate * kRtt / NSEC_PER_SEC / kPacket / 4, 60);
    now_ns_ += u64{packets} * kPacket * NSEC_PER_SEC / cc_.pacing_rate + 1;
    ack(kRtt / 2, kRtt / 2, kRtt, packets, 0);
    judge(packets, false);
  }
  EXPECT_LT(now_ns_, end_ns);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Controller, testing::Range(1, 9));

}  // namespace
