// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// This network namespace's addresses and routes, and the way to peers behind NAT.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/address.h"

namespace sdr {

struct Interface {
  std::string name;
  // As dummy interfaces and lo are: it has no neighbours.
  bool is_dummy;
};

std::optional<Interface> interface_of(const Address& address);

struct Route {
  // Empty within this host.
  std::string interface;
  std::optional<Address> gateway;
};

std::optional<Route> route_to(const Address& address);

// An entry of the module's peer_map.
struct MappedPeer {
  Address gid;
  Address outside;
};

std::vector<MappedPeer> mapped_peers();

}  // namespace sdr
