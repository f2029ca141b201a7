// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A trimming switch port, on the decisions of sch_dcp.
#pragma once

#include "sim/core.h"
#include "sim/network.h"

extern "C" {
#include "switch/dcp.h"
}

namespace sdr::sim {

class TrimmingQueue : public Queue {
 public:
  // Throws std::invalid_argument for options that the qdisc would refuse.
  explicit TrimmingQueue(const sdr_dcp_options& options, std::uint64_t seed = 1);
  // Shares out a buffer: an eighth for control packets, the rest for data. It does not mark.
  static sdr_dcp_options for_buffer(std::uint64_t bytes);

  void enqueue(Packet packet, Time now) override;
  Packet dequeue(Time now) override;
  std::uint64_t bytes() const override {
    return std::uint64_t{port_.data_bytes} + port_.control_bytes;
  }

 private:
  sdr_dcp_class classify(const Packet& packet) const;

  sdr_dcp_port port_;
  Random random_;
  std::deque<Packet> data_;
  std::deque<Packet> control_;
};

}  // namespace sdr::sim
