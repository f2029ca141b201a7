// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/network.h"

#include <algorithm>

namespace sdr::sim {

std::function<bool(Packet&)> black_hole(double share, std::uint64_t seed) {
  return [=](const Packet& packet) { return Random(mix(seed) + packet.entropy).chance(share); };
}

void Node::forward(Packet packet) {
  if (packet.destination >= routes_.size() || routes_[packet.destination].empty()) {
    if (on_stray) on_stray(packet);
    return;
  }
  const auto& choices = routes_[packet.destination];
  std::uint64_t choice = 0;
  if (choices.size() > 1) {
    const std::uint64_t hosts = std::uint64_t{packet.source} << 16 | packet.destination;
    choice =
        mix(mix(hash_seed) + (spray ? ++sprayed_ : hosts << 16 | packet.entropy)) % choices.size();
  }
  choices[choice]->send(std::move(packet));
}

Port::Port(EventQueue& events, Node& to, const PortOptions& options, std::uint64_t seed)
    : rate(options.rate),
      delay(options.delay),
      impair(options.impair),
      events_(events),
      to_(to),
      random_(seed),
      queue_(std::make_unique<DropTail>(options.queue)),
      transmit_timer_(events, [this] { transmit(); }),
      arrival_timer_(events, [this] { arrive(); }),
      jitter_seed_(random_.next()) {}

void Port::account_queue() {
  const Time now = events_.now();
  if (now == accounted_) return;
  const std::uint64_t bytes = queue_->bytes();
  stats.queue_byte_seconds += static_cast<double>(bytes) * seconds(now - accounted_);
  stats.peak_queue_bytes = std::max(stats.peak_queue_bytes, bytes);
  accounted_ = now;
}

void Port::send(Packet packet) {
  account_queue();
  stats.offered_bytes += packet.can_trim() ? packet.frame_bytes : 0;
  queue_->enqueue(std::move(packet), events_.now());
  if (!transmit_timer_.armed()) transmit();
}

void Port::discard() {
  while (queue_->bytes() > 0) queue_->dequeue(events_.now());
  in_order_.clear();
  out_of_order_ = {};
  transmit_timer_.cancel();
  arrival_timer_.cancel();
}

void Port::transmit() {
  const Time now = events_.now();
  account_queue();
  while (queue_->bytes() > 0) {
    if (busy_until_ > now) {
      transmit_timer_.set(busy_until_);
      return;
    }
    Packet packet = queue_->dequeue(now);
    const double ns = rate > 0 ? packet.frame_bytes * 8e9 / rate + busy_fraction_ns_ : 0;
    const auto whole_ns = static_cast<std::int64_t>(ns);
    busy_fraction_ns_ = ns - static_cast<double>(whole_ns);
    busy_until_ = now + Time{whole_ns};
    ++stats.packets;
    stats.bytes += packet.frame_bytes;

    if (loses(packet)) {
      ++stats.lost;
      continue;
    }
    if (packet.can_trim() && random_.chance(impair.trim)) {
      packet.trim(impair.trim_bytes);
      stats.trimmed += packet.kind == Kind::trimmed;
    }
    if (random_.chance(impair.duplicate)) launch(packet, busy_until_);
    launch(std::move(packet), busy_until_);
  }
}

bool Port::loses(Packet& packet) {
  if (impair.filter && impair.filter(packet)) return true;
  if (impair.down || (impair.mtu && packet.frame_bytes > impair.mtu + kEthernetBytes)) return true;
  if (impair.burst <= 1 || impair.loss <= 0 || impair.loss >= 1) return random_.chance(impair.loss);
  // Two states, of which the bad one loses everything and holds a share `loss` of all packets.
  const double leave = 1 / impair.burst;
  in_burst_ =
      in_burst_ ? !random_.chance(leave) : random_.chance(leave * impair.loss / (1 - impair.loss));
  return in_burst_;
}

Time Port::draw_jitter(Time sent) {
  double draw = 0;
  if (impair.jitter_period == Time{}) {
    draw = random_.normal();
  } else {
    const auto knot = static_cast<std::uint64_t>(sent / impair.jitter_period);
    const double along = seconds(sent % impair.jitter_period) / seconds(impair.jitter_period);
    // A blend of two normal draws, scaled back to the same deviation.
    draw = ((1 - along) * Random(jitter_seed_ + knot).normal() +
            along * Random(jitter_seed_ + knot + 1).normal()) /
           std::hypot(1 - along, along);
  }
  return from_seconds(draw * seconds(impair.jitter));
}

void Port::launch(Packet packet, Time sent) {
  if (packet.length > 0 && random_.chance(impair.corrupt)) {
    const std::uint64_t bit = random_.below(std::uint64_t{packet.length} * 8);
    packet.unshare()[bit / 8] ^= 1 << bit % 8;
  }

  Time arrival = sent + delay;
  if (impair.jitter > Time{}) arrival = std::max(sent, arrival + draw_jitter(sent));
  if (impair.slot > Time{} && arrival % impair.slot > impair.slot_open)
    arrival += impair.slot - arrival % impair.slot;
  arrival = last_arrival_ = std::max(arrival, last_arrival_);
  if (random_.chance(impair.overtake)) {
    arrival = sent;
    out_of_order_.push({arrival, std::move(packet)});
  } else if (random_.chance(impair.reorder)) {
    arrival += Time{random_.between(0, impair.reorder_delay.count())};
    out_of_order_.push({arrival, std::move(packet)});
  } else {
    in_order_.push_back({arrival, std::move(packet)});
  }
  if (!arrival_timer_.armed() || arrival < arrival_timer_.when()) arrival_timer_.set(arrival);
}

void Port::arrive() {
  const auto next_in_order = [&] {
    return in_order_.empty() ? Time::max() : in_order_.front().arrival;
  };
  const auto next_other = [&] {
    return out_of_order_.empty() ? Time::max() : out_of_order_.top().arrival;
  };

  Packet packet;
  if (next_in_order() <= next_other()) {
    packet = std::move(in_order_.front().packet);
    in_order_.pop_front();
  } else {
    packet = out_of_order_.top().packet;
    out_of_order_.pop();
  }
  if (const Time next = std::min(next_in_order(), next_other()); next != Time::max())
    arrival_timer_.set(next);
  to_.receive(std::move(packet));
}

}  // namespace sdr::sim
