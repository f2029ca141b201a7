// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/campaign/keys.h"

namespace sdr::sim {

KeyWeather::KeyWeather(Simulator& sim, std::vector<Host*> hosts, Time rtt)
    : sim_(sim),
      random_(sim.options().seed << 32),
      hosts_(std::move(hosts)),
      rtt_(rtt),
      rotation_chance_(random_.pick({0.0, 0.3, 1.0})) {
  sim_.make_cipher_busy(random_.pick({0.0, 0.0, 0.01}));
  if (sim.options().encryption && random_.chance(0.3))
    for (Host* host : hosts_) tap(*host);
}

// The packets come again soon, or long after, when either end may have restarted.
void KeyWeather::tap(Host& host) {
  host.on_arrival = [this, &host](const Packet& packet) {
    if (!random_.chance(0.02)) return;
    const Time wait = from_seconds(random_.log_uniform(seconds(rtt_) / 10, 30));
    sim_.after(wait, [&host, packet] { host.receive(packet); });
  };
}

// Add, use and retire, each on one host after another.
void KeyWeather::rotate() {
  Host& host = *hosts_[rotation_steps_ % hosts_.size()];
  const std::size_t pass = rotation_steps_++ / hosts_.size();
  if (pass == 0) host.set_secrets({0, 1});
  if (pass == 1) host.set_secrets({1, 0});
  if (pass == 2) host.set_secrets({1});
}

void KeyWeather::act() {
  if (random_.chance(rotation_chance_)) rotate();
}

}  // namespace sdr::sim
