// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr_witness: keeps traffic running while a script takes its second device away, again and again.
//
// For each line "PORT_A PORT_B" of its input it prints "running", and then "flushed" once that
// device has gone, the event has come and every request has completed. It holds its objects until
// the next line, so a removal that waits for a process never ends.
#include <iostream>

#include "verbs/lib/traffic.h"

int main() try {
  using namespace verbs;
  std::optional<Host> a, b;
  std::optional<Traffic> traffic;
  for (std::string port_a, port_b; std::cin >> port_a >> port_b;) {
    traffic.reset();
    traffic.emplace(a.emplace(port_a), b.emplace(port_b));
    traffic->run_briefly();
    std::cout << "running" << std::endl;
    wait_until("the device's removal", [&] {
      traffic->step();
      const auto event = b->try_event();
      return event && event->event_type == IBV_EVENT_DEVICE_FATAL;
    });
    traffic->drain(1);
    std::cout << "flushed" << std::endl;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "sdr_witness: " << error.what() << '\n';
  return 1;
}
