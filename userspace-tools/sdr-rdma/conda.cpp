// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr-rdma conda: names the host's provider in an environment's driver file. A copy of the provider
// would go stale when the module is upgraded.
#include "sdr-rdma/conda.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "common/encoding.h"
#include "common/error.h"
#include "common/file.h"
#include "common/record.h"
#include "common/text.h"
#include "sdr-rdma/commands.h"
#include "sdr/library.h"

namespace sdr {
namespace {

// libibverbs appends "-rdmavABI.so" to an absolute name.
constexpr std::string_view kProvider = SDR_PROVIDER_DIR "/libsdr";

std::string driver_line() { return fmt::format("driver {}", kProvider); }

void write_driver_file(const std::string& path) {
  // A link in that place must not lead the write elsewhere.
  if (unlink(path.c_str()) != 0 && errno != ENOENT) throw system_error("replace " + path);
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (!file || dprintf(file.get(), "%s\n", driver_line().c_str()) < 0) {
    throw system_error("write " + path);
  }
}

int install(const std::string& prefix, bool json) {
  if (prefix.empty()) throw UsageError("no conda environment is active; give its folder");
  if (!exists(prefix)) throw system_error("find " + prefix);
  const auto library = CondaLibrary::in(prefix);
  if (!library) {
    throw Error("{} has no rdma-core, so its programs use the host's libibverbs", prefix);
  }
  if (library->unknown_release) {
    throw Error("{} has rdma-core {}, which the provider does not know; run: {}", prefix,
                library->unknown_release, library->replace_command());
  }
  if (!exists(fmt::format("{}-rdmav{}.so", kProvider, std::rbegin(abi::kLayouts)->private_abi))) {
    throw Error("the provider is not in " SDR_PROVIDER_DIR
                "; install the package sdr-rdma, or run 'make install'");
  }
  write_driver_file(library->driver_file);
  Record().name("driver_file", library->driver_file).print(json);
  return 0;
}

}  // namespace

std::optional<CondaLibrary> CondaLibrary::in(const std::string& prefix) {
  std::error_code error;
  const auto file = std::filesystem::canonical(prefix + "/lib/libibverbs.so.1", error);
  if (error) return std::nullopt;
  return CondaLibrary{prefix, prefix + "/etc/libibverbs.d/sdr.driver",
                      abi::unknown_release_in(file.c_str())};
}

bool CondaLibrary::has_provider() const {
  const char* named = std::getenv("RDMAV_DRIVERS");
  return read_attribute(driver_file) == driver_line() ||
         (named && std::ranges::count(split(named, ":;"), kProvider));
}

std::string CondaLibrary::replace_command() const {
  return fmt::format("conda install -p {} -c conda-forge \"rdma-core>={},<{}\"", shell_word(prefix),
                     abi::kOldestRelease, abi::kNewestRelease + 1);
}

void add_conda_command(Command& root) {
  const char* active = std::getenv("CONDA_PREFIX");
  const auto prefix = std::make_shared<std::string>(active ? active : "");
  root.subcommand("conda", "Let the programs of a conda environment use sdr devices")
      .option({"prefix", "PREFIX", "The environment's folder; by default the active one",
               store(*prefix)})
      .action([=](bool json) { return install(*prefix, json); });
}

}  // namespace sdr
