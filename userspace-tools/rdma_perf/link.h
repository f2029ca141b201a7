// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Carries messages one way between two ends, over an RC queue pair or a TCP connection. A link
// never spins: it sleeps on completion events or on its socket.
#pragma once

#include <poll.h>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>

#include "rdma_perf/stream.h"

namespace sdr::perf {

using Words = std::span<std::uint64_t>;
using Clock = std::chrono::steady_clock;

class Link {
 public:
  virtual ~Link() = default;

  // A message belongs to the link until completed() has passed it. They complete in order.
  virtual void post_send(Words message) = 0;
  virtual void post_receive(Words message) = 0;
  // Does what can be done at once, and returns what to wait for.
  virtual pollfd progress() = 0;

  std::uint64_t completed() const { return completed_; }
  // How many messages may be outstanding.
  std::size_t depth() const { return depth_; }

 protected:
  explicit Link(std::size_t depth) : depth_(depth) {}

  std::uint64_t completed_ = 0;
  std::size_t depth_;
};

// One end of a test's connection. `memory` holds every message, and outlives the link.
struct Connection {
  static Connection dial(const Address& peer, const Options& options, const std::string& test,
                         Words memory, std::size_t depth);
  static Connection accept(Listener& listener, const Options& options, const std::string& test,
                           Words memory, std::size_t depth);

  Stream control;
  std::unique_ptr<Link> link;
};

std::unique_ptr<Link> make_tcp_link(Stream stream, std::size_t depth);
// Uses the device and GID that have the address of `control`.
std::unique_ptr<Link> make_verbs_link(Stream& control, const std::string& device, Words memory,
                                      std::size_t depth);

// Drives the links until `done`, and returns false if the deadline comes first.
bool drive(std::initializer_list<Connection*> connections, Clock::time_point deadline,
           const std::function<bool()>& done);

// "verbs", "tcp" or "tcp bbr".
std::string transport_name(const Options& options);

}  // namespace sdr::perf
