// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "common/module.h"

#include <arpa/inet.h>
#include <linux/genetlink.h>

#include <algorithm>

#include "common/encoding.h"
#include "common/error.h"
#include "common/file.h"
#include "common/text.h"

namespace sdr {
namespace {

std::string port_path(const std::string& device, const std::string& file) {
  return fmt::format("/sys/class/infiniband/{}/ports/1/{}", device, file);
}

}  // namespace

bool module_is_loaded() { return exists("/sys/module/sdr_rdma"); }

void require_module() {
  if (!module_is_loaded()) {
    throw Error("the sdr_rdma module is not loaded; run 'sdr-rdma up INTERFACE' as root");
  }
}

std::string parameter_path(const std::string& name) {
  return "/sys/module/sdr_rdma/parameters/" + name;
}

std::vector<Attributes> ask_module(sdr_genl_command command, int flags, const std::string& action,
                                   const std::function<void(Request&)>& fill) {
  require_module();
  Netlink netlink(NETLINK_GENERIC);
  const int family = netlink.resolve(SDR_GENL_NAME);
  if (family < 0) throw Error("the kernel has no netlink family " SDR_GENL_NAME);
  Request request(family, flags);
  request.header(genlmsghdr{static_cast<std::uint8_t>(command), SDR_GENL_VERSION});
  if (fill) fill(request);
  std::vector<Attributes> objects;
  for (const auto& payload : netlink.exchange(request, action)) {
    objects.emplace_back(std::string_view(payload).substr(GENL_HDRLEN));
  }
  return objects;
}

std::vector<Attributes> dump(sdr_genl_command command, const std::string& device,
                             Namespaces namespaces) {
  auto objects = ask_module(command, NLM_F_DUMP, "query sdr_rdma", [&](Request& request) {
    if (namespaces == Namespaces::kAllVisible) request.put_bytes(SDR_A_ALL_NETNS, "");
  });
  if (device.empty()) return objects;
  std::erase_if(objects, [&](const auto& each) { return each.text(SDR_A_DEVICE_NAME) != device; });
  if (objects.empty() &&
      (command == SDR_CMD_GET_DEVICE || dump(SDR_CMD_GET_DEVICE, device, namespaces).empty())) {
    throw Error("there is no sdr_rdma device named '{}' in this network namespace",
                printable(device));
  }
  return objects;
}

Counters counters_of(const Attributes& device) {
  Counters counters;
  for (const auto& counter : device.nests(SDR_A_COUNTER)) {
    counters[counter.text(SDR_A_COUNTER_NAME)] = counter.number(SDR_A_COUNTER_VALUE);
  }
  return counters;
}

std::string code_name(std::uint64_t code) { return name_of(code, {"none", "xor", "mds"}); }

std::string port_state(const Attributes& device) {
  return name_of(device.number(SDR_A_PORT_STATE), {"nop", "down", "init", "armed", "active"});
}

std::vector<Gid> gids_of(const std::string& device) {
  std::vector<Gid> gids;
  for (const auto& index : list_folder(port_path(device, "gids"))) {
    if (read_attribute(port_path(device, "gid_attrs/types/" + index)) != "RoCE v2") continue;
    const auto text = read_attribute(port_path(device, "gids/" + index)).value_or("");
    if (in6_addr ip; inet_pton(AF_INET6, text.c_str(), &ip) == 1) {
      gids.push_back({static_cast<unsigned>(std::stoul(index)), Address(ip)});
    }
  }
  return gids;
}

std::optional<Gid> best_gid(const std::vector<Gid>& gids) {
  std::optional<Gid> best;
  for (const auto& gid : gids) {
    if (gid.address.is_ipv4()) return gid;
    if (!best && !gid.address.is_link_local()) best = gid;
  }
  return best;
}

}  // namespace sdr
