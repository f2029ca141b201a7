// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sdr-rdma/links.h"

#include <linux/rtnetlink.h>
#include <net/if.h>
#include <rdma/rdma_netlink.h>
#include <unistd.h>

#include "common/error.h"
#include "common/module.h"

namespace sdr {
namespace {

Request request(rdma_nldev_command command, int flags = 0) {
  return {RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, int{command}), flags};
}

// The kernel's list may skip a device when another goes meanwhile.
std::uint32_t index_of(const std::string& name, const std::string& action) {
  for (int tries = 0; tries < 5; ++tries) {
    for (const auto& payload :
         Netlink(NETLINK_RDMA).exchange(request(RDMA_NLDEV_CMD_GET, NLM_F_DUMP), action)) {
      const Attributes device(payload);
      if (device.text(RDMA_NLDEV_ATTR_DEV_NAME) == name) {
        return static_cast<std::uint32_t>(device.number(RDMA_NLDEV_ATTR_DEV_INDEX));
      }
    }
  }
  throw system_error(action, ENODEV);
}

const char* cause_of_refusal(int error) {
  switch (error) {
    case ENOTUNIQ:
      return "another RDMA device has that name, perhaps in another network namespace";
    case EEXIST:
      return "that interface already has a device";
    case EKEYREJECTED:
      return "that name has a key of its own, which needs CAP_SYS_ADMIN on the host";
    case EOPNOTSUPP:
      return "that is not an Ethernet interface";
    case EADDRINUSE:
      return "another program has its UDP port; 'ss -ulnp' names it";
    case EPERM:
      return "that needs root, with CAP_NET_ADMIN on the host and not in a user namespace";
    default:
      return nullptr;
  }
}

}  // namespace

void add_link(const std::string& name, const std::string& interface, const std::string& type) {
  const std::string action = fmt::format("add device {} on {}", name, interface);
  try {
    Netlink(NETLINK_RDMA)
        .exchange(request(RDMA_NLDEV_CMD_NEWLINK)
                      .put(RDMA_NLDEV_ATTR_DEV_NAME, name)
                      .put(RDMA_NLDEV_ATTR_LINK_TYPE, type)
                      .put(RDMA_NLDEV_ATTR_NDEV_NAME, interface),
                  action);
  } catch (const SystemError& error) {
    const char* cause = cause_of_refusal(error.code());
    if (!cause || geteuid() != 0) throw;
    throw SystemError(error.code(), fmt::format("cannot {}: {}", action, cause));
  }
}

void delete_link(const std::string& name) {
  const std::string action = "remove device " + name;
  Netlink(NETLINK_RDMA)
      .exchange(
          request(RDMA_NLDEV_CMD_DELLINK).put(RDMA_NLDEV_ATTR_DEV_INDEX, index_of(name, action)),
          action);
}

std::optional<std::string> link_interface(const std::string& name) {
  const std::string action = "look at " + name;
  const Attributes port(Netlink(NETLINK_RDMA)
                            .exchange(request(RDMA_NLDEV_CMD_PORT_GET, NLM_F_DUMP)
                                          .put(RDMA_NLDEV_ATTR_DEV_INDEX, index_of(name, action)),
                                      action)
                            .at(0));
  if (!port.has(RDMA_NLDEV_ATTR_NDEV_NAME)) return std::nullopt;
  return port.text(RDMA_NLDEV_ATTR_NDEV_NAME);
}

std::optional<std::string> device_on(const std::string& interface) {
  const std::string wanted = device_interface(interface);
  for (const auto& device : dump(SDR_CMD_GET_DEVICE)) {
    if (device.text(SDR_A_IFNAME) == wanted) return device.text(SDR_A_DEVICE_NAME);
  }
  return std::nullopt;
}

std::optional<std::string> cm_device(const Address& address) {
  const std::string_view bytes(reinterpret_cast<const char*>(&address.ip()), sizeof(in6_addr));
  try {
    return ask_module(SDR_CMD_GET_CM_DEVICE, 0, "ask rdma_cm for its device",
                      [&](Request& request) { request.put_bytes(SDR_A_LOCAL, bytes); })
        .at(0)
        .text(SDR_A_DEVICE_NAME);
  } catch (const SystemError& error) {
    if (error.code() != ENODEV && error.code() != EADDRNOTAVAIL) throw;
    return std::nullopt;
  }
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
