// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sdr-rdma/links.h"

#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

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

bool modprobe(const std::vector<std::string>& arguments) {
  std::vector<std::string> words{"/sbin/modprobe"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  pid_t child = 0;
  if (const int error = posix_spawn(&child, argv[0], nullptr, nullptr, argv.data(), environ)) {
    throw system_error("run " + words[0], error);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

}  // namespace sdr
