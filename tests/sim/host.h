// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A machine with one device: the core's host, its settings and its counters.
#pragma once

#include <array>
#include <optional>

#include "sim/network.h"
#include "sim/verbs.h"

namespace sdr::sim {

class Simulator;

struct HostOptions {
  std::uint64_t memory_bytes = 32 * GiB;  // Sets the default budgets.
  std::uint32_t mtu = 9000;
  bool single_path = false;          // The route cannot be steered by source port.
  Time rx_coalesce{};                // Arrivals wait up to this long, to be taken as one batch.
  std::uint32_t fragment_bytes = 0;  // If not 0, the NIC leaves packets in pieces of this size.
  Time timer_latency{};              // Timers fire late by up to this much.
  Time engine_latency{};             // If not 0, a DMA engine takes most jobs, and up to this long.
  double engine_failures = 0;        // The share of its sums that come out wrong.
  bool push_back = false;            // Its flows wait while much is queued at its first port.
  double clock_drift = 0;            // The share by which its clock runs fast. Read once.
  Time clock_skew{};                 // Of its wall clock.
};

using Counters = std::array<std::uint64_t, SDR_NR_COUNTERS>;

// The name in sysfs.
const char* counter_name(sdr_counter counter);

class Host : public Node {
 public:
  Host(Simulator& sim, std::uint16_t number, const HostOptions& options);
  ~Host() override;

  Region& add_region(std::uint64_t size, const RegionOptions& options = {});
  // The same memory under another key and address.
  Region& add_alias(Region& base);
  Region* find_region(std::uint32_t key);
  Qp& add_qp(const QpOptions& options = {});
  std::deque<Qp>& qps() { return qps_; }
  Srq& add_srq(std::uint32_t pd = 0) { return srqs_.emplace_back(pd); }
  Account& add_account(std::uint64_t limit_bytes);
  // Sends a UD datagram.
  void send_datagram(const Host& to, const sdr_datagram& header,
                     std::span<const std::uint8_t> payload);
  // Each number stands for a secret, and the host sends with the first. All hosts start with {0}.
  void set_secrets(std::initializer_list<std::uint8_t> numbers);
  const sdr_keyring& keyring() const { return keyring_; }
  // Resets every QP and forgets every flow, without a word to any peer.
  void restart();

  // Locks the coding policy. With k and m 0, the policy picks the shape.
  void lock_code(sdr_code code, std::uint32_t k = 0, std::uint32_t m = 0);
  std::uint64_t counter(sdr_counter which) const { return counters_[which]; }
  std::uint64_t drops(sdr_drop reason) const { return counters_[sdr_drop_counter(reason)]; }
  const Counters& counters() const { return counters_; }
  std::vector<sdr_flow_info> flows();
  std::uint64_t held_bytes() const { return totals_.held_bytes.counter; }
  std::uint64_t reserved_bytes() const { return totals_.budget.reserved_bytes.counter; }
  std::uint64_t peak_held_bytes() const { return peak_held_bytes_; }
  // Whether any flow waits for a timer or for deferred work.
  bool timer_armed() const;
  // While the core takes packets: when the oldest of them was sent.
  std::optional<Time> arrivals_sent() const { return arrivals_sent_; }
  // The core has turned from the packet to sending, as a hello or a change of flow lets it.
  void note_sending() { arrivals_sent_.reset(); }

  Simulator& sim() const { return sim_; }
  std::uint16_t number() const { return number_; }
  const sdr_addr& addr() const { return addr_; }
  // Hands a packet to the device, as the network does.
  void receive(Packet packet) override;

  // Both may change at any time.
  sdr_config config{};
  HostOptions options;

  // The core's tracepoints. They run inside the core, so they may only take notes.
  std::function<void(std::uint64_t txn, std::uint32_t path)> on_loss;
  std::function<void(std::uint32_t dsn, sdr_repair how)> on_repair;
  std::function<void(sdr_code from, sdr_code to, std::uint32_t loss_ppm, const char* why)>
      on_policy;
  std::function<void(const Packet&)> on_arrival;  // Unlike the others, it outlasts finish().
  std::function<void(const sdr_datagram&, std::span<const std::uint8_t>)> on_datagram;

 private:
  friend class Simulator;
  friend class QpDriver;
  friend struct HostDriver;

  struct Core {
    sdr_host host;
    Host* owner;
  };

  void start();
  void take_arrivals();
  void take_burst(std::span<Packet> packets);
  void check_budgets();
  void transmit(Packet packet);
  void drop_callbacks();
  void shut_down();

  Simulator& sim_;
  std::uint16_t number_;
  sdr_addr addr_{};
  Clock clock_;
  Core core_{};
  sdr_keyring keyring_{};
  Counters counters_{};
  sdr_totals totals_{};
  std::uint64_t peak_held_bytes_ = 0;
  Port* loopback_ = nullptr;
  bool muted_ = false;

  std::deque<Account> accounts_{1};
  std::deque<Region> regions_;
  std::deque<Srq> srqs_;
  std::deque<Qp> qps_;
  std::vector<std::unique_ptr<sdr_link>> links_;

  std::vector<Packet> arrivals_;
  std::vector<sdr_frag> frags_;
  Time oldest_arrival_{};
  Timer rx_timer_;
  std::optional<Time> arrivals_sent_;
};

}  // namespace sdr::sim
