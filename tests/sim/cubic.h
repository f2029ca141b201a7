// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Senders with the window of TCP CUBIC (RFC 9438), as cross traffic on one port.
#pragma once

#include "sim/simulator.h"

namespace sdr::sim {

// The port must lead to a switch. ACKs are never lost, and a sender learns of a drop from the next
// ACK or from a timeout. An ECN mark counts as a drop.
class Cubic {
 public:
  Cubic(Simulator& sim, Port& port, std::uint32_t mtu, Time way_back);
  Cubic(const Cubic&) = delete;
  ~Cubic() { port_.to().on_stray = nullptr; }

  void add_flow();

  std::uint64_t delivered_bytes = 0;  // Of frames.
  Time way_back;

 private:
  class Flow {
   public:
    Flow(Cubic& owner, std::uint16_t index);
    void arrived(const Packet& packet);

   private:
    struct Ack {
      Time due;
      Time sent;
      std::uint32_t number;
      bool marked;
    };

    void acknowledge();
    void grow();
    void cut();
    void time_out();
    void send();

    Cubic& owner_;
    std::uint16_t index_;
    Timer ack_timer_;
    Timer silence_timer_;
    std::deque<Ack> acks_;
    std::uint32_t next_ = 0;
    std::uint32_t expected_ = 0;
    std::uint32_t recover_ = 0;
    double window_ = 10;
    double threshold_ = 1e18;
    double reno_window_ = 0;
    double peak_ = 0;
    Time epoch_{};
    Time rtt_ = 400ms;
  };

  Simulator& sim_;
  Port& port_;
  std::uint32_t frame_bytes_;
  std::deque<Flow> flows_;
};

}  // namespace sdr::sim
