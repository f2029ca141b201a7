// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What happens to sealing during a run: a rotation, a busy cipher, and someone who replays packets.
#pragma once

#include "sim/sim.h"

namespace sdr::sim {

class KeyWeather {
 public:
  KeyWeather(Simulator& sim, std::vector<Host*> hosts, Time rtt);
  void act();

 private:
  void rotate();
  void tap(Host& host);

  Simulator& sim_;
  Random random_;
  std::vector<Host*> hosts_;
  Time rtt_;
  double rotation_chance_;
  std::size_t rotation_steps_ = 0;
};

}  // namespace sdr::sim
