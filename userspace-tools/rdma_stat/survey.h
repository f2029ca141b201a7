// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The ports and flows of every network namespace that the caller may see, watched for a moment.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "rdma_stat/activity.h"

namespace sdr::monitor {

struct Flow {
  Attributes state;
  Activity activity;
};

struct Port {
  // Empty for the caller's own.
  std::string netns;
  Attributes device;
  // In the order of their keys, and the newest first among equals.
  std::vector<Flow> flows;
};

// The device, the peer's address, the local one, and the two traffic classes. A flow that has ended
// lingers for a while beside its successor, which has the same key.
using FlowKey = std::tuple<std::string, std::string, std::string, std::uint64_t, std::uint64_t>;
FlowKey key_of(const Attributes& flow_or_qp);

// The names that "ip netns" has for network namespaces.
class NamespaceNames {
 public:
  NamespaceNames();

  // Empty for an object of the caller's own, and net:[INODE] if its namespace has no name.
  std::string of(const Attributes& object) const;

 private:
  std::map<std::uint64_t, std::string> by_inode_;
};

// The caller's own come first. `device` picks one port. It returns at once if there is no flow.
std::vector<Port> survey(const std::string& device, Duration interval);

}  // namespace sdr::monitor
