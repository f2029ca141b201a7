// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The checks of sdr-rdma doctor.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/netlink.h"
#include "common/units.h"
#include "sdr-rdma/probe.h"

namespace sdr {

struct Finding {
  // A problem stops RDMA from working. A warning costs speed, or may not apply.
  enum Level { kOk, kWarning, kProblem };

  Level level;
  std::string check;
  std::string detail;
  std::string advice;
};

using Findings = std::vector<Finding>;

struct PeerQuery {
  std::string host;
  std::optional<unsigned> gid_index;
  // By default, the speed of the interface.
  std::optional<double> rate_bps;
  // perftest's defaults.
  std::uint64_t depth = 128;
  std::uint64_t message_bytes = 64 << 10;
};

// How a remedy names the peer.
struct PeerName {
  // For ssh. Behind NAT, its outside address.
  std::string login;
  std::string gid;
};

void check_host(const std::string& config_path, Findings& findings);
void check_peer(const PeerQuery& query, Findings& findings);

// Parts of those two. The first is for a host without a device.
void check_key_file(Findings& findings);
void check_provider(const std::string& device, Findings& findings);
void check_sealing(const Attributes& device, Findings& findings);
void check_peer_sealing(const Attributes& device, const Probe::Reply& reply, const PeerName& peer,
                        Findings& findings);

}  // namespace sdr
