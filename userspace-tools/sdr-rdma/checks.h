// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The checks of sdr-rdma doctor.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/netlink.h"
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

inline bool is_problem(const Finding& finding) { return finding.level == Finding::kProblem; }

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

// A command of ours, as one that runs it on the peer.
std::string on_peer(const PeerName& peer, const std::string& command);

void check_host(const std::string& config_path, Findings& findings);
void check_peer(const PeerQuery& query, Findings& findings);

// Parts of those two. The first is for a host without a device.
void check_key_file(Findings& findings);
void check_provider(const std::string& device, Findings& findings);
void check_sealing(const Attributes& device, Findings& findings);
void check_peer_sealing(const Attributes& device, const Probe::Reply& reply, const PeerName& peer,
                        Findings& findings);
std::optional<Finding> check_cm_node();
std::optional<Finding> check_cm_device(const Attributes& device);
// Finds a source address that is not on the interface of the route to `gid`.
std::optional<Finding> check_placement(const Address& source, const Address& gid);
Finding check_exchange(const Address& source, const Address& gid, const PeerName& peer);

}  // namespace sdr
