// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The random world of one seed: hosts, their settings, the network, and all that goes wrong there.
#pragma once

#include "sim/sim.h"

namespace sdr::sim {

class Weather {
 public:
  Weather(Simulator& sim, Random& random);

  // Changes one thing: an impairment, an MTU, a setting or the supply of memory.
  void change();
  // Takes one port down for a while, or all.
  void cut(Time span, bool everywhere);
  // From now on the network is good enough that every request must succeed.
  void calm();
  // Whether a live peer may rightly have seemed silent, at some time since `since`.
  bool was_harsh(Time since) const { return harsh_until_ >= since; }
  // The same for a peer that has never answered, which is not waited for.
  bool was_down(Time since) const { return outage_end_ >= since; }

  Time rtt() const { return rtt_; }
  double rate() const { return rate_; }
  const std::vector<Host*>& hosts() const { return hosts_; }

 private:
  void build_network();
  PathOptions draw_path();
  Impairments draw_impairments();
  void change_lanes(Host& host);
  void change_settings(Host& host);
  void begin_outage();
  std::uint32_t draw_mtu() { return random_.pick({1280, 1400, 1500, 4096, 9000}); }
  Port& any_port() { return *ports_[random_.below(ports_.size())]; }
  Host& any_host() { return *hosts_[random_.below(hosts_.size())]; }
  void note(const Impairments& impair);

  Simulator& sim_;
  Random& random_;
  Random host_random_;  // For lanes and fragments.
  Time rtt_;
  double rate_;
  double worst_loss_;
  std::vector<Host*> hosts_;
  std::vector<Port*> ports_;
  Time harsh_until_ = Time::min();
  Time outage_begin_{};  // Of the latest row of outages.
  Time outage_end_ = Time::min();
};

}  // namespace sdr::sim
