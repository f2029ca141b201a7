// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/cubic.h"

#include <algorithm>
#include <cmath>

namespace sdr::sim {
namespace {

constexpr double kBeta = 0.7, kScale = 0.4;
constexpr Time kMinTimeout = 200ms;
constexpr std::uint16_t kNoHost = 0xffff;

}  // namespace

Cubic::Cubic(Simulator& sim, Port& port, std::uint32_t mtu, Time back)
    : way_back(back), sim_(sim), port_(port), frame_bytes_(mtu + kEthernetBytes) {
  port_.to().on_stray = [this](const Packet& packet) { flows_[packet.entropy].arrived(packet); };
}

void Cubic::add_flow() { flows_.emplace_back(*this, flows_.size()); }

Cubic::Flow::Flow(Cubic& owner, std::uint16_t index)
    : owner_(owner),
      index_(index),
      ack_timer_(owner.sim_.events(), [this] { acknowledge(); }),
      silence_timer_(owner.sim_.events(), [this] { time_out(); }) {
  send();
}

void Cubic::Flow::arrived(const Packet& packet) {
  // Without this noise, each packet would reach a full queue just as another leaves it.
  const double frame_s = packet.frame_bytes * 8 / owner_.port_.rate;
  const Time due =
      owner_.sim_.now() + owner_.way_back + from_seconds(frame_s * owner_.sim_.random().uniform());
  owner_.delivered_bytes += packet.frame_bytes;
  acks_.push_back({due, packet.sent, packet.serial, packet.congestion_mark});
  if (!ack_timer_.armed()) ack_timer_.set(due);
}

void Cubic::Flow::acknowledge() {
  const Ack ack = acks_.front();
  acks_.pop_front();
  if (!acks_.empty()) ack_timer_.set(acks_.front().due);
  rtt_ = owner_.sim_.now() - ack.sent;
  if (ack.number < expected_) return;
  if (ack.number >= recover_ && (ack.number > expected_ || ack.marked))
    cut();
  else if (ack.number >= recover_)
    grow();
  expected_ = ack.number + 1;
  send();
}

void Cubic::Flow::grow() {
  if (window_ < threshold_) {
    ++window_;
    return;
  }
  const double from_peak = seconds(owner_.sim_.now() + rtt_ - epoch_) -
                           std::cbrt(std::max(peak_ - threshold_, 0.0) / kScale);
  const double target = std::max(peak_, threshold_) + kScale * std::pow(from_peak, 3);
  reno_window_ += 3 * (1 - kBeta) / (1 + kBeta) / window_;
  window_ = std::max(reno_window_, window_ + std::clamp(target / window_ - 1, 0.0, 0.5));
}

void Cubic::Flow::cut() {
  peak_ = window_ < peak_ ? window_ * (1 + kBeta) / 2 : window_;
  window_ = threshold_ = reno_window_ = std::max(window_ * kBeta, 2.0);
  recover_ = next_;
  epoch_ = owner_.sim_.now();
}

void Cubic::Flow::time_out() {
  cut();
  window_ = 1;
  expected_ = next_;
  send();
}

// Its packets have no payload, and carry their number as a serial.
void Cubic::Flow::send() {
  const Time now = owner_.sim_.now();
  while (next_ - expected_ + 1 <= window_)
    owner_.port_.send({.frame_bytes = owner_.frame_bytes_,
                       .serial = next_++,
                       .destination = kNoHost,
                       .entropy = index_,
                       .ecn_capable = true,
                       .sent = now});
  silence_timer_.set(now + kMinTimeout + 2 * rtt_);
}

}  // namespace sdr::sim
