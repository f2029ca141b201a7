// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A simulated world around the module's own portable core. One exists at a time.
#pragma once

#include <stdexcept>
#include <string>

#include "sim/host.h"

namespace sdr::sim {

enum class Checks {
  bytes,  // Order, exactly-once and the value of every byte.
  order,  // Payloads are neither copied nor encrypted, so nothing may corrupt packets.
  none,   // As order, without the model of RC: for counting the core's instructions.
  safety  // Payloads move, but the peer may lie: only leaks, budgets and the driver's rules.
};

struct Options {
  std::uint64_t seed = 1;
  Checks checks = Checks::bytes;
  bool ipv6 = false;
  // If not 0, every host starts with this MTU.
  std::uint32_t mtu = 0;
  // If not 0, flows and QPs start their 32-bit numbers a little below this one.
  std::uint64_t numbers_near = 0;
  bool encryption = true;
  // Remembers each key and nonce, to check that none seals two different messages.
  bool audit_nonces = false;
};

// A broken promise, a hang or a leak. The text names the seed and the time.
class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Simulator {
 public:
  explicit Simulator(const Options& options = {});
  // Calls finish() unless something has failed already, and aborts on a violation.
  ~Simulator();
  Simulator(const Simulator&) = delete;
  Simulator& operator=(const Simulator&) = delete;

  // Packets take the routes with the fewest hops, and never pass through a host.
  Host& add_host(const HostOptions& options = {});
  Switch& add_switch();
  Port& add_port(Node& from, Node& to, const PortOptions& options);
  Cable add_cable(Node& a, Node& b, const PortOptions& options);

  Time now() const { return events_.now(); }
  void at(Time when, std::function<void()> action);
  void after(Time delay, std::function<void()> action) { at(now() + delay, std::move(action)); }

  // These throw Violation.
  void run_for(Time span);
  // It is a hang if `done` is still false after `limit` more.
  void run_until(const std::function<bool()>& done, Time limit = 600s);
  // The same, but a hang only returns false.
  bool try_run_until(const std::function<bool()>& done, Time limit);
  // Until every QP's sends have completed.
  void drain(Time limit = 600s);
  // Tears everything down, and checks for leaks. If no send is outstanding, it first mends the
  // network and checks that all timers stop and that flows close by themselves.
  void finish();

  // The chance that an allocation of the core fails, packet memory included.
  void fail_allocations(double chance);
  // Makes the allocation fail that has `skip` others before it.
  void fail_one_allocation(std::uint64_t skip);
  std::uint64_t failed_allocations() const;
  // The chance that the cipher cannot be had when the core asks for it.
  void make_cipher_busy(double chance);
  // From sdr_alloc(), by all hosts together.
  std::uint64_t allocated_bytes() const;

  const Options& options() const { return options_; }
  bool moves_payloads() const {
    return options_.checks == Checks::bytes || options_.checks == Checks::safety;
  }
  // UDP, IP and Ethernet.
  std::uint32_t header_bytes() const { return kEthernetBytes + ip_bytes() + kUdpBytes; }
  std::uint32_t ip_bytes() const { return options_.ipv6 ? 40 : 20; }
  Random& random() { return random_; }
  EventQueue& events() { return events_; }
  std::deque<Host>& hosts() { return hosts_; }
  std::deque<Port>& ports() { return ports_; }
  // Notes a fault. The first one is thrown once the core has returned.
  void violate(const std::string& what);

 private:
  friend class Host;
  friend class QpDriver;
  friend struct HostDriver;
  struct State;

  void find_routes();
  void run_actions();
  void settle();
  bool step(Time limit);
  void free_closed_links();
  void check_idle();
  void tear_down();

  Options options_;
  Random random_;
  EventQueue events_;
  std::unique_ptr<State> state_;
  std::deque<Host> hosts_;
  std::deque<Switch> switches_;
  std::deque<Port> ports_;
};

}  // namespace sdr::sim
