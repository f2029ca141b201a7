// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Finds the packets of sdr_rdma in a pcap file of Ethernet frames.
#pragma once

#include "opener/bytes.h"

namespace opener {

constexpr std::uint16_t kUdpPort = 4792;
constexpr std::size_t kHeaderBytes = 48;

struct Packet {
  Bytes sender, receiver;  // GIDs
  Bytes bytes;
};

// Those to kUdpPort, but for echoes. An ACK behind a DATA packet is a packet of its own, and so is
// each one of a GSO or GRO batch.
std::vector<Packet> read_capture(const std::string& path);

}  // namespace opener
