// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A sender with the window of TCP CUBIC (RFC 9438), as cross traffic on one port.
#pragma once

#include "sim/simulator.h"

namespace sdr::sim {

// Takes over the port's filter. Its ACKs are never lost, and it learns of a drop from the next.
class Cubic {
 public:
  Cubic(Simulator& sim, Port& port, Time rtt);
  Cubic(const Cubic&) = delete;
  ~Cubic() {
    port_.impair.filter = [](const Packet& packet) { return packet.length == 0; };
  }

  std::uint64_t delivered_bytes = 0;

 private:
  void acknowledge();
  void send();

  Simulator& sim_;
  Port& port_;
  Time rtt_;
  Timer timer_;
  std::deque<std::pair<Time, std::uint32_t>> acks_;
  std::uint32_t next_ = 0;
  std::uint32_t expected_ = 0;
  std::uint32_t recover_ = 0;
  double window_ = 10;
  double reno_window_ = 0;
  double peak_ = 0;  // 0 in slow start.
  Time epoch_{};
};

}  // namespace sdr::sim
