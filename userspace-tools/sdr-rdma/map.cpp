// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr-rdma map: adds one peer to the loaded module's peer_map.
#include <memory>

#include "common/error.h"
#include "common/file.h"
#include "common/module.h"
#include "common/record.h"
#include "common/text.h"
#include "sdr-rdma/commands.h"
#include "sdr-rdma/config.h"
#include "sdr-rdma/routes.h"

namespace sdr {
namespace {

int map(const MappedPeer& added, bool json) {
  require_module();
  if (added.gid.family() != added.outside.family()) {
    throw UsageError("one address is IPv4 and the other IPv6");
  }
  auto peers = mapped_peers();
  std::erase_if(peers, [&](const MappedPeer& peer) { return peer.gid.same_ip(added.gid); });
  std::vector<std::string> pairs;
  for (const auto& peer : peers) {
    if (peer.outside.same_ip(added.outside)) {
      throw Error("{} is already the outside address of {}, and cannot serve two peers",
                  peer.outside.text(), peer.gid.text());
    }
    pairs.push_back(peer.gid.text() + "=" + peer.outside.text());
  }
  pairs.push_back(added.gid.text() + "=" + added.outside.text());
  const int error = write_attribute(parameter_path("peer_map"), join(pairs, ","));
  if (error == E2BIG) throw Error("peer_map is full, with {} peers", peers.size());
  if (error) throw system_error("add " + pairs.back() + " to peer_map", error);
  Record().words("peer_map", pairs).print(json);
  if (!json) {
    fmt::print("Name this peer as {}. To keep it, put 'peer_map = {}' in [network] of {}.\n",
               added.gid.text(), pairs.back(), kConfigPath);
  }
  return 0;
}

Command::Parser store_address(Address& address) {
  return [&address](const std::string& text) { address = Address::resolve(text, 0); };
}

}  // namespace

void add_map_command(Command& root) {
  const auto peer = std::make_shared<MappedPeer>();
  root.subcommand("map", "Tell the module where a peer behind NAT is reached")
      .option({"gid", "GID", "The address that the peer has", store_address(peer->gid), true})
      .option({"outside", "ADDRESS", "Its address as seen from here", store_address(peer->outside),
               true})
      .action([=](bool json) { return map(*peer, json); });
}

}  // namespace sdr
