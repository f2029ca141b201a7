// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What can be told without a peer.
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "common/encoding.h"
#include "common/error.h"
#include "common/module.h"
#include "common/text.h"
#include "sdr-rdma/checks.h"
#include "sdr-rdma/config.h"

namespace sdr {
namespace {

// Two round trips of 10 Gb/s across a continent.
constexpr std::uint64_t kEnoughLockedBytes = 256 << 20;

Finding check_config(const std::string& path) {
  try {
    const Config config = Config::load(path);
    return {Finding::kOk, "config",
            fmt::format("parameters set: {}; devices named: {}", config.settings.size(),
                        config.devices.size())};
  } catch (const Error& error) {
    return {Finding::kProblem, "config", split(error.what(), "\n").front(),
            "Correct the file, then run 'sdr-rdma apply'."};
  }
}

Finding check_locked_memory() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3};
  __user_cap_data_struct capabilities[_LINUX_CAPABILITY_U32S_3]{};
  const bool exempt = syscall(SYS_capget, &header, capabilities) == 0 &&
                      (capabilities[0].effective & CAP_TO_MASK(CAP_IPC_LOCK));
  rlimit limit{};
  if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0) throw system_error("read the locked-memory limit");
  if (exempt || limit.rlim_cur == RLIM_INFINITY) {
    return {Finding::kOk, "memlock", "this user may lock any amount of memory"};
  }
  const auto detail = "this user may lock " + format_bytes(limit.rlim_cur) + " of memory";
  if (limit.rlim_cur >= kEnoughLockedBytes) return {Finding::kOk, "memlock", detail};
  return {Finding::kWarning, "memlock", detail + ", and cannot register more",
          "Put '* - memlock unlimited' in /etc/security/limits.conf and log in again. For a "
          "service, set LimitMEMLOCK=infinity; for a container, --ulimit memlock=-1."};
}

void check_device(const Attributes& device, Findings& findings) {
  const std::string name = device.text(SDR_A_DEVICE_NAME);
  const std::string interface = device.text(SDR_A_IFNAME);
  const std::string state = port_state(device);
  const auto detail = fmt::format("{} on {} is {}", name, interface, state);
  if (state == "active") {
    findings.push_back({Finding::kOk, "device", detail});
  } else {
    findings.push_back({Finding::kProblem, "device", detail,
                        fmt::format("Run 'ip link set dev {} up', and check its carrier.",
                                    shell_word(interface))});
  }
  if (const auto gid = best_gid(gids_of(name))) {
    findings.push_back(
        {Finding::kOk, "gid",
         fmt::format("use index {} of {} ({})", gid->index, name, gid->address.text())});
  } else {
    findings.push_back({Finding::kProblem, "gid", name + " has no GID that a router forwards",
                        fmt::format("Give {} an IPv4 or a global IPv6 address.", interface)});
  }
  if (const auto drops = counters_of(device)["drop_version"]) {
    findings.push_back(
        {Finding::kWarning, "wire_version",
         fmt::format("{} has dropped {} packets of another wire version", name, drops),
         "The kernel log names the sender. Run the same release on both ends."});
  }
}

}  // namespace

void check_host(const std::string& config_path, Findings& findings) {
  findings.push_back(check_config(config_path));
  findings.push_back(check_locked_memory());
  if (!module_is_loaded()) {
    findings.push_back({Finding::kProblem, "module", "sdr_rdma is not loaded",
                        "Run 'sdr-rdma up INTERFACE' as root. If that cannot find the module, "
                        "install this kernel's headers and run 'dkms autoinstall'."});
    check_key_file(findings);
    return;
  }
  findings.push_back({Finding::kOk, "module", "sdr_rdma is loaded"});
  const auto devices = dump(SDR_CMD_GET_DEVICE);
  if (devices.empty()) {
    findings.push_back({Finding::kProblem, "device", "this network namespace has no device",
                        "Run 'sdr-rdma up INTERFACE' as root."});
    check_key_file(findings);
    return;
  }
  for (const auto& device : devices) {
    check_device(device, findings);
    check_provider(device.text(SDR_A_DEVICE_NAME), findings);
    check_sealing(device, findings);
    if (const auto finding = check_cm_device(device)) findings.push_back(*finding);
  }
  if (const auto finding = check_cm_node()) findings.push_back(*finding);
}

}  // namespace sdr
