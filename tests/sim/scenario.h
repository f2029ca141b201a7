// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A network with one bottleneck, and the work on it.
#pragma once

#include <string>

#include "sim/topology.h"

namespace sdr::sim {

enum class Discipline {
  drop_tail,
  codel,
  red,
  ecn,      // Marks above a quarter of the buffer.
  policer,  // On a link of the access rate. The buffer is its bucket.
  trimming
};

enum class Work {
  bulk,
  paced,       // Messages at random times.
  replies,     // Each answers a request that comes at a random time.
  collective,  // One from every sender each period, once all those before have completed.
};

struct Sender {
  Time start{};
  Time extra_rtt{};
};

// The bottleneck has these from then on.
struct Change {
  Time at;
  double rate;
  Time rtt;
};

struct Scenario {
  PathOptions path;
  Discipline discipline = Discipline::drop_tail;
  bool clean_way_back = false;
  double access_rate = 0;  // 0 is unlimited.
  HostOptions host;
  std::vector<Change> changes;
  Time outage{};  // In both directions, at a random time in each period.
  Time outage_period{};

  std::vector<Sender> senders{1};
  Work work = Work::bulk;
  std::uint64_t message_bytes = 0;  // These two are not for bulk.
  Time period{};                    // The mean time between a sender's messages.
  int cubics = 0;
  Time cubic_start{};
  Time span{};

  std::uint32_t frame_bytes() const { return host.mtu + kEthernetBytes; }
  Time longest_rtt() const;
  std::string describe() const;
};

}  // namespace sdr::sim
