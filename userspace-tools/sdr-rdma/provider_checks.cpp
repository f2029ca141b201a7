// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Whether libibverbs finds a device, and why not.
#include <dlfcn.h>

#include <algorithm>

#include "common/file.h"
#include "common/text.h"
#include "common/verbs.h"
#include "sdr-rdma/checks.h"

namespace sdr {
namespace {

// libibverbs has the number of its private ABI in the name of one symbol.
std::string library_abi() {
  for (int abi = 20; abi < 200; ++abi) {
    const std::string symbol = fmt::format("verbs_register_driver_{}", abi);
    if (dlsym(RTLD_DEFAULT, symbol.c_str())) return std::to_string(abi);
  }
  return "unknown";
}

// The ABIs for which our provider is installed.
std::vector<std::string> provider_abis() {
  constexpr std::string_view kPrefix = "libsdr-rdmav";
  std::vector<std::string> abis;
  Dl_info library{};
  if (!dladdr(dlsym(RTLD_DEFAULT, "ibv_get_device_list"), &library)) return abis;
  const std::string path = library.dli_fname;
  const std::string folder = path.substr(0, path.rfind('/'));
  for (const auto& place : {folder, folder + "/libibverbs"}) {
    for (const auto& name : list_folder(place)) {
      if (!name.starts_with(kPrefix) || !name.ends_with(".so")) continue;
      abis.push_back(name.substr(kPrefix.size(), name.size() - kPrefix.size() - 3));
    }
  }
  return abis;
}

Finding explain_missing_provider(const std::string& device) {
  const auto problem = [](const std::string& detail, const std::string& advice) {
    return Finding{Finding::kProblem, "provider", detail, advice};
  };
  if (!exists("/sys/class/infiniband_verbs")) {
    return problem("the ib_uverbs module is not loaded", "Run 'modprobe -a ib_uverbs rdma_ucm'.");
  }
  const auto installed = provider_abis();
  const auto wanted = library_abi();
  if (installed.empty()) {
    return problem(fmt::format("the provider libsdr-rdmav{}.so is not installed", wanted),
                   "Install the package sdr-rdma, or run 'make install'.");
  }
  if (std::find(installed.begin(), installed.end(), wanted) == installed.end()) {
    return problem(fmt::format("the provider is built for ABI {}, and libibverbs has ABI {}",
                               join(installed, " and "), wanted),
                   "Build the provider against this version of rdma-core, and install it again.");
  }
  if (!exists("/etc/libibverbs.d/sdr.driver")) {
    return problem("/etc/libibverbs.d/sdr.driver is missing",
                   "Create it, with the line 'driver sdr'.");
  }
  return problem("libibverbs does not list " + device,
                 "Install the module and the provider from the same release, and check that "
                 "/dev/infiniband is there. 'VERBS_LOG_LEVEL=4 ibv_devices' may say more.");
}

Finding check_system_provider(const std::string& name) {
  const VerbsDevices listed;
  for (auto* device : listed.all()) {
    if (name != device->name) continue;
    try {
      own(ibv_open_device(device), ibv_close_device, "open " + name);
      return {Finding::kOk, "provider", "libibverbs opens " + name};
    } catch (const Error& error) {
      return {Finding::kProblem, "provider", error.what(),
              fmt::format("Let this user read and write /dev/infiniband/{}, as the udev rules of "
                          "the package rdma-core do.",
                          device->dev_name)};
    }
  }
  return explain_missing_provider(name);
}

}  // namespace

void check_provider(const std::string& device, Findings& findings) {
  findings.push_back(check_system_provider(device));
}

}  // namespace sdr
