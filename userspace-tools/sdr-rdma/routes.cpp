// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sdr-rdma/routes.h"

#include <ifaddrs.h>
#include <linux/rtnetlink.h>
#include <net/if.h>

#include <array>
#include <cstring>
#include <memory>
#include <span>

#include "common/error.h"
#include "common/file.h"
#include "common/module.h"
#include "common/netlink.h"
#include "common/text.h"

namespace sdr {

std::optional<Interface> interface_of(const Address& address) {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) throw system_error("list this host's addresses");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> list(first, freeifaddrs);
  for (const ifaddrs* each = first; each; each = each->ifa_next) {
    const sockaddr* own = each->ifa_addr;
    if (own && own->sa_family == address.family() && Address::from(*own).same_ip(address)) {
      // An IPv4 address may have a label after a colon.
      return Interface{split(each->ifa_name, ":").at(0),
                       (each->ifa_flags & (IFF_NOARP | IFF_LOOPBACK)) != 0};
    }
  }
  return std::nullopt;
}

std::optional<Route> route_to(const Address& address) {
  const std::size_t start = address.is_ipv4() ? 12 : 0;
  in6_addr ip = address.ip();
  const std::span bytes = std::span(ip.s6_addr).subspan(start);
  std::string payload;
  try {
    payload = Netlink(NETLINK_ROUTE)
                  .exchange(Request(RTM_GETROUTE, 0)
                                .header(rtmsg{static_cast<unsigned char>(address.family())})
                                .put_bytes(RTA_DST,
                                           {reinterpret_cast<char*>(bytes.data()), bytes.size()}),
                            "find a route")
                  .at(0);
  } catch (const SystemError&) {
    return std::nullopt;
  }
  if (payload.at(offsetof(rtmsg, rtm_type)) == RTN_LOCAL) return Route{};
  const Attributes found(std::string_view(payload).substr(sizeof(rtmsg)));
  std::array<char, IF_NAMESIZE> name{};
  if (!if_indextoname(found.number(RTA_OIF), name.data())) return std::nullopt;
  Route route{name.data()};
  if (const auto gateway = found.bytes(RTA_GATEWAY); gateway.size() == bytes.size()) {
    std::memcpy(bytes.data(), gateway.data(), bytes.size());
    route.gateway = Address(ip);
  }
  return route;
}

std::vector<MappedPeer> mapped_peers() {
  std::vector<MappedPeer> peers;
  for (const auto& pair : split(read_attribute(parameter_path("peer_map")).value_or(""), ",")) {
    if (const auto ends = split(pair, "="); ends.size() == 2) {
      peers.push_back({Address::resolve(ends[0], 0), Address::resolve(ends[1], 0)});
    }
  }
  return peers;
}

}  // namespace sdr
