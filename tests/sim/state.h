// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the parts of the simulator share, and its users do not see.
#pragma once

#include <cstdlib>
#include <map>
#include <optional>

#include "sim/engine.h"
#include "sim/port.h"
#include "sim/sealing.h"
#include "sim/simulator.h"

using FlowKey = struct sdr_flow_key;

struct sdr_link {
  sdr_link(sdr::sim::Host& owner, sdr_lane* core_lane, const FlowKey& flow_key);

  void work();
  void expire();
  bool is_overdue() const { return timer.armed() && at_once; }

  sdr::sim::Host& host;
  sdr_lane* lane;
  FlowKey key;
  sdr::sim::Timer timer;
  bool at_once = false;  // The timer was set for now, as it is when there is decoding to do.
  sdr::sim::Timer deferred;
  sdr::sim::Timer room;
  sdr::sim::BufferRef reserved;
  std::uint32_t reserved_len = 0;
  std::uint32_t barren_runs = 0;  // Deferred ones in a row, which sent nothing.
  bool closed = false;
};

namespace sdr::sim {

// Something to tell the application once the core has returned.
struct Upcall {
  enum class What { send, recv, event };

  Qp* qp;
  What what;
  Completion completion;
  sdr_qp_event event;
};

struct Simulator::State {
  State(Simulator& sim, bool checksums);

  UserPort port;
  Sealing sealing;
  std::unique_ptr<sdr_rx, decltype(&std::free)> rx;
  std::int64_t buffers_before = Buffer::live_count();

  std::multimap<Time, std::function<void()>> actions;
  Timer action_timer;
  Engine engine;
  std::vector<Upcall> upcalls;
  std::vector<QpDriver*> kicks;
  std::vector<sdr_link*> closed_links;

  std::optional<std::string> violation;
  std::uint64_t sends_outstanding = 0;
  std::uint64_t events_at_once = 0;
  bool routes_known = false;
  bool finished = false;
};

// The transport's driver, which may see the insides of hosts.
struct HostDriver {
  static Host& host_of(sdr_host* host) { return *reinterpret_cast<Host::Core*>(host)->owner; }
  static sdr_host* core_of(Host& host) { return &host.core_.host; }
  static Simulator::State& state(Host& host) { return *host.sim_.state_; }
  // Call this before any function of the core.
  static void enter(Host& host) {
    state(host).port.clock = host.clock_;
    state(host).port.clock_skew = host.options.clock_skew;
    sdr_quantum_begin();
  }
  static Host* find_host(Simulator& sim, const sdr_addr& addr);
  static QpDriver* find_qp(Host& host, std::uint32_t qpn);

  // When the host's engine would finish a job; nothing if it leaves this one to the CPU.
  static std::optional<Time> engine_due(Host& host);

  static sdr_link* open(Host& host, sdr_lane* lane, const FlowKey& key);
  static void free(sdr_link* link);
  static void set_timer(sdr_link& link, std::uint64_t deadline_ns);
  static std::uint32_t max_packet(const Host& host);
  static void send(Host& host, const FlowKey& key, Packet packet);
};

}  // namespace sdr::sim
