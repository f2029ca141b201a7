// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sdr-rdma/links.h"

#include <linux/rtnetlink.h>
#include <net/if.h>
#include <rdma/rdma_netlink.h>

#include "common/error.h"
#include "common/netlink.h"

namespace sdr {
namespace {

Request request(rdma_nldev_command command, int flags = 0) {
  return {RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, int{command}), flags};
}

}  // namespace

void add_link(const std::string& name, const std::string& interface) {
  Netlink(NETLINK_RDMA)
      .exchange(request(RDMA_NLDEV_CMD_NEWLINK)
                    .put(RDMA_NLDEV_ATTR_DEV_NAME, name)
                    .put(RDMA_NLDEV_ATTR_LINK_TYPE, "sdr")
                    .put(RDMA_NLDEV_ATTR_NDEV_NAME, interface),
                fmt::format("add device {} on {}", name, interface));
}

void delete_link(const std::string& name) {
  const std::string action = "remove device " + name;
  Netlink netlink(NETLINK_RDMA);
  for (const auto& payload : netlink.exchange(request(RDMA_NLDEV_CMD_GET, NLM_F_DUMP), action)) {
    const Attributes device(payload);
    if (device.text(RDMA_NLDEV_ATTR_DEV_NAME) != name) continue;
    const auto index = static_cast<std::uint32_t>(device.number(RDMA_NLDEV_ATTR_DEV_INDEX));
    netlink.exchange(request(RDMA_NLDEV_CMD_DELLINK).put(RDMA_NLDEV_ATTR_DEV_INDEX, index), action);
    return;
  }
  throw system_error(action, ENODEV);
}

std::string device_interface(const std::string& interface) {
  for (auto index = static_cast<int>(if_nametoindex(interface.c_str())); index != 0;) {
    const auto payloads =
        Netlink(NETLINK_ROUTE)
            .exchange(Request(RTM_GETLINK, 0).header(ifinfomsg{.ifi_index = index}),
                      "look at " + interface);
    const Attributes link(std::string_view(payloads.at(0)).substr(sizeof(ifinfomsg)));
    const auto info = link.nests(IFLA_LINKINFO);
    if (info.empty() || info[0].text(IFLA_INFO_KIND) != "vlan") return link.text(IFLA_IFNAME);
    index = link.has(IFLA_LINK_NETNSID) ? 0 : static_cast<int>(link.number(IFLA_LINK));
  }
  return interface;
}

}  // namespace sdr
