// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rdma_stat/survey.h"

#include <infiniband/verbs.h>
#include <sys/stat.h>

#include <algorithm>
#include <thread>

#include "common/error.h"
#include "common/file.h"
#include "common/module.h"

namespace sdr::monitor {
namespace {

using Flows = std::map<std::pair<FlowKey, std::uint64_t>, Attributes>;

// Newest first: a flow that is still pairing has no time yet, and its 0 stays 0.
Flows read_flows(const std::string& device) {
  Flows flows;
  for (const auto& flow : dump(SDR_CMD_GET_FLOW, device, Namespaces::kAllVisible)) {
    flows.emplace(std::pair(key_of(flow), -flow.number(SDR_A_ESTABLISHED_NS)), flow);
  }
  return flows;
}

std::map<FlowKey, QpStates> read_qps(const std::string& device) {
  std::map<FlowKey, QpStates> states;
  for (const auto& qp : dump(SDR_CMD_GET_QP, device, Namespaces::kAllVisible)) {
    const auto state = qp.number(SDR_A_QP_STATE);
    if (state < IBV_QPS_RTR || state > IBV_QPS_SQD) continue;
    auto& flow = states[key_of(qp)];
    flow.connected = true;
    flow.blocked |= qp.has(SDR_A_QP_BLOCKED);
  }
  return states;
}

// By the names of their devices, which are unique on a host.
std::map<std::string, std::vector<Flow>> watch_flows(const std::string& device, Duration interval) {
  const auto before = read_flows(device);
  if (before.empty()) return {};
  std::this_thread::sleep_for(interval);
  const auto after = read_flows(device);
  auto qps = read_qps(device);
  const Attributes absent("");
  std::map<std::string, std::vector<Flow>> flows;
  for (const auto& [id, flow] : after) {
    const auto earlier = before.find(id);
    // The QPs belong to the newest flow that has their key.
    const auto activity = measure(earlier == before.end() ? absent : earlier->second, flow,
                                  interval, std::exchange(qps[id.first], {}));
    flows[flow.text(SDR_A_DEVICE_NAME)].push_back({flow, activity});
  }
  return flows;
}

}  // namespace

FlowKey key_of(const Attributes& flow_or_qp) {
  return {flow_or_qp.text(SDR_A_DEVICE_NAME), std::string(flow_or_qp.bytes(SDR_A_PEER)),
          std::string(flow_or_qp.bytes(SDR_A_LOCAL)), flow_or_qp.number(SDR_A_TCLASS),
          flow_or_qp.number(SDR_A_PEER_TCLASS)};
}

NamespaceNames::NamespaceNames() {
  struct stat own {};
  stat("/proc/self/ns/net", &own);
  for (const auto& name : list_folder("/run/netns")) {
    // A file with nothing mounted on it has an inode of another file system.
    struct stat status {};
    if (stat(("/run/netns/" + name).c_str(), &status) == 0 && status.st_dev == own.st_dev) {
      by_inode_.emplace(status.st_ino, name);
    }
  }
}

std::string NamespaceNames::of(const Attributes& object) const {
  if (!object.has(SDR_A_NETNS_INODE)) return "";
  const auto inode = object.number(SDR_A_NETNS_INODE);
  const auto named = by_inode_.find(inode);
  return named == by_inode_.end() ? fmt::format("net:[{}]", inode) : named->second;
}

std::vector<Port> survey(const std::string& device, Duration interval) {
  auto flows = watch_flows(device, interval);
  const NamespaceNames names;
  std::vector<Port> ports;
  for (const auto& each : dump(SDR_CMD_GET_DEVICE, device, Namespaces::kAllVisible)) {
    // A name may pass to a new device during the dump, and then comes twice.
    const auto name = each.text(SDR_A_DEVICE_NAME);
    std::erase_if(ports,
                  [&](const Port& port) { return port.device.text(SDR_A_DEVICE_NAME) == name; });
    ports.push_back({names.of(each), each, flows[name]});
  }
  std::ranges::stable_sort(ports, {}, &Port::netns);
  return ports;
}

}  // namespace sdr::monitor
