// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The fixture of most tests: two hosts, a connected QP on each, and memory at both ends.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <algorithm>

#include "sim/contents.h"
#include "sim/forge.h"
#include "sim/sim.h"

namespace sdr::sim {

struct PairOptions {
  PathOptions path{.rate = 1 * Gbps, .rtt = 20ms};
  HostOptions host;
  QpOptions qp;
  Options sim;
};

// Everything at once, in both directions.
inline const Impairments kRough{.loss = 0.05,
                                .reorder = 0.1,
                                .reorder_delay = 10ms,
                                .duplicate = 0.05,
                                .corrupt = 0.02,
                                .trim = 0.02};

struct Pair {
  static constexpr std::uint64_t kMemory = 1 * MiB;

  explicit Pair(const PairOptions& options = {})
      : sim(options.sim),
        net(two_hosts(sim, options.path, options.host)),
        qps(connect(net.a, net.b, options.qp)),
        a(qps.a),
        b(qps.b),
        local(net.a.add_region(kMemory)),
        remote(net.b.add_region(kMemory)) {
    fill_pattern(local.bytes, 0);
  }

  // From `local` to the same offset in `remote`, or back.
  SendRequest request(sdr_op op, std::uint64_t offset, std::uint64_t length) {
    return {.id = next_id++,
            .op = op,
            .local = {local.sge(offset, length)},
            .remote = remote.sge(offset, length)};
  }
  void post(sdr_op op, std::uint64_t offset, std::uint64_t length) {
    a.post_send(request(op, offset, length));
  }
  void post_recv(std::uint64_t offset, std::uint64_t length) {
    b.post_recv({.id = offset, .local = {remote.sge(offset, length)}});
  }
  // Pairs the QPs and lets the flow fall idle, leaving no trace in memory or the completions.
  void warm_up() {
    post(SDR_OP_WRITE, 0, 0);
    sim.drain();
    sim.run_for(2s);
    a.sent.clear();
    b.events.clear();
  }
  // Loses the DATA packet from a to b that has `skip` others before it.
  void lose_data(int skip) {
    net.path.forward->impair.filter = [skip](const Packet& packet) mutable {
      return packet.type() == SDR_PKT_DATA && skip-- == 0;
    };
  }
  bool arrived(std::uint64_t offset, std::uint64_t length) const {
    return std::memcmp(&local.bytes[offset], &remote.bytes[offset], length) == 0;
  }

  Simulator sim;
  TwoHosts net;
  QpPair qps;
  Qp& a;
  Qp& b;
  Region& local;
  Region& remote;
  std::uint64_t next_id = 0;
};

inline bool is_blank(const Region& region) {
  return region.bytes == std::vector<std::uint8_t>(region.size);
}

inline std::uint64_t word_at(const Region& region, std::uint64_t offset) {
  std::uint64_t word = 0;
  std::memcpy(&word, &region.bytes[offset], sizeof(word));
  return word;
}

inline std::vector<sdr_status> statuses(const std::vector<Completion>& completions) {
  std::vector<sdr_status> result(completions.size());
  std::ranges::transform(completions, result.begin(), &Completion::status);
  return result;
}

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;

}  // namespace sdr::sim
