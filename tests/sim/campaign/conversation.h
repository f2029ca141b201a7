// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A random program on two QPs, which outlasts their errors and resets.
//
// The model of RC judges every byte and the order of everything. This class adds what only the
// application knows: which status each request must end with.
#pragma once

#include <array>

#include "sim/campaign/weather.h"

namespace sdr::sim {

struct Tally {
  std::uint64_t requests = 0;
  std::uint64_t succeeded = 0;  // Signalled ones.
  std::uint64_t refused = 0;    // Bad on purpose, and ended with the right status.
  std::uint64_t gave_up = 0;    // On a live peer, in harsh weather.
  std::uint64_t connections = 0;
};

// What a host's QPs may share: a receive queue, and an owner with little memory.
struct Shared {
  Account* account;
  Srq* srq;
  Region* memory;
};

class Conversation {
 public:
  static constexpr std::uint64_t kLargestMessage = 512 * KiB;

  Conversation(Simulator& sim, Random& random, Weather& weather, Tally& tally,
               std::array<Host*, 2> hosts, const std::vector<Shared>& shared);
  Conversation(const Conversation&) = delete;

  void post_burst();
  // Resets, fails, pauses or reconnects something.
  void disturb();
  // The host has reset its QPs.
  void host_restarted(const Host& host);
  // Starts afresh, if an end is in error or gone.
  void mend();
  bool busy() const { return pending_actions_ > 0; }
  // Once the network is quiet.
  void check_outcome();

 private:
  struct End {
    Qp* qp;
    Region* strict;
    Region* relaxed;
    Region* local;
    Region* alias;         // Of local.
    Region* window;        // The peer may invalidate it.
    Region* local_window;  // This end registers and invalidates it.
    const Shared* shared = nullptr;

    // Of this life, and in program order:
    bool connected = false;
    bool peer_window_valid = true;
    bool local_window_valid = true;
    std::uint64_t receives_due = 0;
    std::uint64_t receives_done = 0;
    std::deque<RecvRequest> late_receives;
    std::vector<std::uint64_t> takers;   // Ids of its requests that take a receive.
    Time stalled_until{};                // It posts no receive before then.
    bool hangs_up = false;               // On its next receive, as rdma_disconnect() does.
    std::uint64_t delivered_before = 0;  // The peer hung up with earlier ids delivered.
  };

  // The one request of a life that is meant to fail.
  struct Mistake {
    const End* by;
    std::uint64_t id;
    sdr_status status;
    bool seen = false;
  };

  End& peer_of(const End& end) { return ends_[&end == &ends_[0]]; }
  End& any_end() { return ends_[random_.below(2)]; }
  void later(Time delay, std::function<void()> action);
  Time moment();
  void reconnect();
  void reset(End& end);
  void reset_alone(End& end);
  void fail_unheard(End& end);
  void fail_before_parity(End& end);
  void connect(End& end);
  std::uint32_t draw_size();
  sdr_sge draw_range(const Region& region, std::uint32_t size);
  std::vector<sdr_sge> scatter(const Region& region, std::uint32_t size);
  SendRequest draw_request(End& end);
  void draw_transfer(End& end, SendRequest& request);
  sdr_status spoil(End& end, SendRequest& request);
  void supply_receive(End& end, std::uint32_t size);
  void post(End& end);
  void sent(End& end, const Completion& completion);
  void received(End& end, const Completion& completion);
  void complain(const End& end, const std::string& what);

  Simulator& sim_;
  Random& random_;
  Weather& weather_;
  Tally& tally_;
  bool reliable_;
  bool prompt_;  // Receives are posted first, so RNR retries may be 0.
  std::uint32_t largest_;
  std::array<End, 2> ends_{};

  std::uint64_t life_ = 0;
  std::uint64_t next_id_ = 0;
  std::uint64_t pending_actions_ = 0;
  bool disturbed_ = false;  // Any status may follow.
  std::optional<Mistake> mistake_;
};

}  // namespace sdr::sim
