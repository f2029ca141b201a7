// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Two hosts with traffic of every kind, and a fuzzer's hand on the wire between them.
//
// An input is not a packet but a row of edits to the packets that really pass. So flow ids, nonces
// and numbers start out right, and most packets are sealed again after their edits.
#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include "sim/forge.h"
#include "sim/sim.h"

namespace sdr::sim {

class LiveFlow {
 public:
  // Changes a packet. It may also add others with send().
  using Edit = void (*)(LiveFlow& flow, Forged& packet);

  LiveFlow(const std::uint8_t* data, std::size_t size, bool always_coded);
  // Aborts on a leak, a broken budget or driver rule, or a change to memory that no key reaches.
  void run(Edit edit);
  // Delivers a datagram beside the packet being edited.
  void send(std::vector<std::uint8_t> datagram);
  // Adds to, or replaces, a field of a few bytes.
  void edit_bytes(std::span<std::uint8_t> bytes);

  FuzzedDataProvider input;

 private:
  void start_traffic(Host& host, Qp& qp, const Host& peer);
  bool intercept(Packet& packet, Edit edit);

  Simulator sim_;
  TwoHosts net_;
  const Packet* passing_ = nullptr;
  std::vector<const Region*> guarded_;
};

}  // namespace sdr::sim
