// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/cubic.h"

#include <algorithm>
#include <cmath>

namespace sdr::sim {
namespace {

constexpr std::uint32_t kFrameBytes = 9014;
constexpr double kBeta = 0.7, kScale = 0.4;

}  // namespace

// Its packets have no payload, and carry their number as a serial.
Cubic::Cubic(Simulator& sim, Port& port, Time rtt)
    : sim_(sim), port_(port), rtt_(rtt), timer_(sim.events(), [this] { acknowledge(); }) {
  port_.impair.filter = [this](const Packet& packet) {
    if (packet.length > 0) return false;
    acks_.emplace_back(sim_.now() + rtt_, packet.serial);
    if (!timer_.armed()) timer_.set(acks_.front().first);
    return true;
  };
  send();
}

void Cubic::acknowledge() {
  const std::uint32_t number = acks_.front().second;
  acks_.pop_front();
  if (!acks_.empty()) timer_.set(acks_.front().first);
  delivered_bytes += kFrameBytes;

  if (number != expected_ && number >= recover_) {
    peak_ = window_;
    window_ = reno_window_ = std::max(window_ * kBeta, 2.0);
    recover_ = next_;
    epoch_ = sim_.now();
  } else if (peak_ == 0) {
    ++window_;
  } else if (number >= recover_) {
    const double from_peak = seconds(sim_.now() - epoch_) - std::cbrt(peak_ * (1 - kBeta) / kScale);
    reno_window_ += 3 * (1 - kBeta) / (1 + kBeta) / window_;
    window_ = std::max(reno_window_, peak_ + kScale * std::pow(from_peak, 3));
  }
  expected_ = number + 1;
  send();
}

void Cubic::send() {
  while (next_ - expected_ < window_) port_.send({.frame_bytes = kFrameBytes, .serial = next_++});
}

}  // namespace sdr::sim
