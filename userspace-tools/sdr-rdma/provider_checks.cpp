// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Whether libibverbs finds a device, and why not.
#include <algorithm>

#include "common/encoding.h"
#include "common/file.h"
#include "common/verbs.h"
#include "sdr-rdma/checks.h"
#include "sdr-rdma/conda.h"
#include "sdr/library.h"

namespace sdr {
namespace {

Finding explain_missing_provider(const std::string& device) {
  const auto problem = [](const std::string& detail, const std::string& advice) {
    return Finding{Finding::kProblem, "provider", detail, advice};
  };
  if (!exists("/sys/class/infiniband_verbs")) {
    return problem("the ib_uverbs module is not loaded", "Run 'modprobe -a ib_uverbs rdma_ucm'.");
  }
  const auto library = abi::Library::running();
  if (!library.is_known()) {
    const int release = abi::unknown_release_in(library.path);
    return problem(
        release ? fmt::format("{} is from rdma-core {}, which the provider does not know",
                              library.path, release)
                : fmt::format("{} differs from every rdma-core that the provider knows, as a "
                              "vendor's build may",
                              library.path),
        fmt::format("Use the libibverbs of rdma-core {} to {}, or a later sdr_rdma.",
                    abi::kOldestRelease, abi::kNewestRelease));
  }
  const auto provider = fmt::format("libsdr-rdmav{}.so", library.layout.private_abi);
  if (!exists(SDR_PROVIDER_DIR "/" + provider)) {
    return problem(fmt::format("the provider {} is not installed", provider),
                   "Install the package sdr-rdma, or run 'make install'.");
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

Finding check_conda(const CondaLibrary& library) {
  const auto install = "sdr-rdma conda " + shell_word(library.prefix);
  if (library.unknown_release) {
    return {Finding::kProblem, "conda",
            fmt::format("{} has rdma-core {}, which the provider does not know", library.prefix,
                        library.unknown_release),
            fmt::format("Run '{} && {}'.", library.replace_command(), install)};
  }
  const auto subject = "the libibverbs of " + library.prefix;
  if (library.has_provider()) return {Finding::kOk, "conda", subject + " has the provider"};
  return {Finding::kProblem, "conda",
          subject + " lacks the provider, so its programs see no device",
          fmt::format("Run '{}'.", install)};
}

}  // namespace

void check_provider(const std::string& device, Findings& findings) {
  findings.push_back(check_system_provider(device));
  const char* prefix = std::getenv("CONDA_PREFIX");
  if (!prefix || !*prefix || std::ranges::count(findings, "conda", &Finding::check)) return;
  if (const auto library = CondaLibrary::in(prefix)) findings.push_back(check_conda(*library));
}

}  // namespace sdr
