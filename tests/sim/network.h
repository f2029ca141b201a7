// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Ports and switches. A packet waits in a port's queue, is sent at its rate, meets its
// impairments, and arrives after its delay.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <queue>
#include <vector>

#include "sim/events.h"
#include "sim/queue.h"
#include "sim/random.h"

namespace sdr::sim {

// Chances are for each packet. Any field may change at any time.
struct Impairments {
  double loss = 0;
  double burst = 1;  // Above 1: losses come in Gilbert bursts with this mean length.
  double reorder = 0;
  Time reorder_delay = 1ms;  // A reordered packet is late by up to this much.
  double overtake = 0;       // Skips the delay, as a packet that netem reorders does.
  // Deviation of a normal variation in delay, which keeps packets in order. With a period of 0
  // each packet draws its own, so dense traffic bunches behind the slowest; otherwise the delay
  // drifts from one draw to the next in this time.
  Time jitter{};
  Time jitter_period{};
  // If not 0, packets arrive only in the first `slot_open` of each such period, and wait for that.
  Time slot{};
  Time slot_open{};
  double duplicate = 0;
  double corrupt = 0;  // One bit of the UDP payload flips.
  double trim = 0;
  std::uint32_t trim_bytes = 128;
  bool down = false;
  std::uint32_t mtu = 0;  // Longer IP packets vanish, with no ICMP; 0 has no limit.
  // Sees each packet first, and may change it. True drops it: for black holes and aimed losses.
  std::function<bool(Packet&)> filter;
};

// A filter that drops this share of all source ports, always the same ones.
std::function<bool(Packet&)> black_hole(double share, std::uint64_t seed = 0);

struct PortOptions {
  double rate = 10 * Gbps;  // 0 is unlimited.
  Time delay{};
  DropTailOptions queue;
  Impairments impair;
};

struct PortStats {
  std::uint64_t offered_bytes = 0;  // Of trimmable frames, before the queue.
  std::uint64_t packets = 0;        // Sent, before the impairments.
  std::uint64_t bytes = 0;
  std::uint64_t lost = 0;
  std::uint64_t trimmed = 0;
  std::uint64_t peak_queue_bytes = 0;
  double queue_byte_seconds = 0;  // Divided by a time, the mean queue.
};

class Port;

class Node {
 public:
  virtual ~Node() = default;
  virtual void receive(Packet packet) = 0;
  const std::vector<Port*>& ports() const { return ports_; }

  // How it picks among equally short routes: by a hash of hosts and source port, or at random.
  std::uint64_t hash_seed = 0;
  bool spray = false;
  std::function<void(const Packet&)> on_stray;  // Takes the packets that it has no route for.

 protected:
  void forward(Packet packet);

 private:
  friend class Simulator;
  std::vector<Port*> ports_;
  std::vector<std::vector<Port*>> routes_;  // By destination host.
  std::uint64_t sprayed_ = 0;
};

class Switch : public Node {
 public:
  void receive(Packet packet) override { forward(std::move(packet)); }
};

// One direction of a cable.
class Port {
 public:
  Port(EventQueue& events, Node& to, const PortOptions& options, std::uint64_t seed);

  void send(Packet packet);
  // Loses every packet that waits or is under way.
  void discard();
  // Packets in the old queue are lost.
  void set_queue(std::unique_ptr<Queue> queue) { queue_ = std::move(queue); }
  Queue& queue() const { return *queue_; }
  Node& to() const { return to_; }

  double rate;
  Time delay;
  Impairments impair;
  PortStats stats;

 private:
  struct Flight {
    Time arrival;
    Packet packet;

    bool operator>(const Flight& other) const { return arrival > other.arrival; }
  };

  void account_queue();
  void transmit();
  bool loses(Packet& packet);
  Time draw_jitter(Time sent);
  void launch(Packet packet, Time sent);
  void arrive();

  EventQueue& events_;
  Node& to_;
  Random random_;
  std::unique_ptr<Queue> queue_;
  Timer transmit_timer_;
  Timer arrival_timer_;
  std::deque<Flight> in_order_;
  std::priority_queue<Flight, std::vector<Flight>, std::greater<>> out_of_order_;
  Time busy_until_{};
  double busy_fraction_ns_ = 0;
  Time accounted_{};
  Time last_arrival_{};
  bool in_burst_ = false;
  std::uint64_t jitter_seed_;
};

struct Cable {
  Port* forward;
  Port* reverse;

  // Sets both directions.
  void impair(const Impairments& impairments) const {
    forward->impair = reverse->impair = impairments;
  }
};

}  // namespace sdr::sim
