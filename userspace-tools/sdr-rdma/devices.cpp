// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The commands that set devices up, take them down and list them.
#include <net/if.h>

#include <algorithm>
#include <memory>
#include <random>
#include <thread>

#include "common/encoding.h"
#include "common/error.h"
#include "common/file.h"
#include "common/module.h"
#include "sdr-rdma/apply.h"
#include "sdr-rdma/checks.h"
#include "sdr-rdma/commands.h"
#include "sdr-rdma/links.h"
#include "sdr-rdma/modprobe.h"
#include "sdr-rdma/routes.h"
#include "sdr-rdma/secret.h"

namespace sdr {
namespace {

using namespace std::chrono_literals;

struct Options {
  std::string config;
  std::string target;
  std::string name;
  bool check = false;
};

Record describe_device(const Attributes& device) {
  const std::string name = device.text(SDR_A_DEVICE_NAME);
  const auto gids = gids_of(name);
  Record record;
  record.name("device", name)
      .name("interface", device.text(SDR_A_IFNAME))
      .text("state", port_state(device))
      .count("udp_port", device.number(SDR_A_UDP_PORT))
      .count("wire_version", device.number(SDR_A_WIRE_VERSION))
      .text("encryption", device.number(SDR_A_ENCRYPTION) ? "on" : "off")
      .words("fingerprints", unpack_fingerprints(device.bytes(SDR_A_FINGERPRINTS)))
      .flag("own_key", device.has(SDR_A_OWN_KEYS))
      .text("cipher", device.text(SDR_A_CIPHER));
  if (const auto best = best_gid(gids)) record.count("gid_index", best->index);
  std::vector<Record> rows;
  for (const auto& gid : gids) {
    rows.emplace_back(Record::Layout::kRow);
    rows.back().count("gid", gid.index).text("address", gid.address.text());
  }
  return record.list("gids", std::move(rows));
}

int status(const Options& options, bool json) {
  std::vector<Record> devices;
  for (const auto& device : dump(SDR_CMD_GET_DEVICE, options.name)) {
    devices.push_back(describe_device(device));
    if (device.number(SDR_A_ENCRYPTION) && device.bytes(SDR_A_FINGERPRINTS).empty()) {
      fmt::print(stderr,
                 "sdr-rdma: {} has no key, and so carries no traffic; see 'sdr-rdma doctor'\n",
                 device.text(SDR_A_DEVICE_NAME));
    }
  }
  if (devices.empty()) fmt::print(stderr, "sdr-rdma: no devices; see 'sdr-rdma up --help'\n");
  Record().list("devices", std::move(devices)).print(json);
  return 0;
}

// The name that the interface's device has, or has in the file; or none.
std::string known_name(const std::string& target, const Config& config) {
  if (const auto name = device_on(target)) return *name;
  for (const auto& device : config.devices) {
    if (device_interface(device.interface) == device_interface(target)) return device.name;
  }
  return "";
}

std::string first_free_name(const Config& config) {
  for (int number = 0;; ++number) {
    std::string name = fmt::format("sdr{}", number);
    const bool reserved = std::any_of(config.devices.begin(), config.devices.end(),
                                      [&](const auto& device) { return device.name == name; });
    if (!reserved && !exists("/sys/class/infiniband/" + name)) return name;
  }
}

// The RDMA core fills the table in the background, and has nothing to add without an address.
void wait_for_gid(const std::string& device) {
  for (int tries = 0; tries < 20 && !best_gid(gids_of(device)); ++tries) {
    std::this_thread::sleep_for(50ms);
  }
}

// A device without a key is still added, so that an import is all that it needs.
bool apply_with_keys(const Config& config, std::optional<bool> has_keys) {
  if (!has_keys) has_keys = apply_keys(config);
  apply(config);
  for (const auto& device : config.devices) wait_for_gid(device.name);
  return *has_keys;
}

// Names are unique on the whole host, and a container may not see which are taken.
bool add_device(Options& options, const Config& config, std::optional<bool> has_keys) {
  int tries = options.name.empty() ? 10 : 1;
  if (options.name.empty()) options.name = known_name(options.target, config);
  if (options.name.empty()) options.name = first_free_name(config);
  for (;; options.name = fmt::format("sdr{}", 1000 + std::random_device()() % 99000)) {
    try {
      return apply_with_keys({.devices = {{options.target, options.name, options.target}}},
                             has_keys);
    } catch (const SystemError& error) {
      if (--tries == 0 || (error.code() != ENOTUNIQ && error.code() != EKEYREJECTED)) throw;
      fmt::print(stderr, "sdr-rdma: the name {} is taken; choosing another\n", options.name);
    }
  }
}

// The target itself, unless it is no interface but one of this host's addresses.
std::string interface_named(const std::string& target) {
  if (if_nametoindex(target.c_str()) != 0 || !is_address(target)) return target;
  if (const auto interface = interface_of(Address::resolve(target, 0))) return interface->name;
  throw Error("no interface has the address {}", target);
}

void warn_of_rivals(const std::string& name) {
  for (const auto& device : dump(SDR_CMD_GET_DEVICE, name)) {
    const auto finding = check_cm_device(device);
    if (finding && finding->level != Finding::kOk) {
      fmt::print(stderr, "sdr-rdma: {}.\n{}\n", printable(finding->detail), finding->advice);
    }
  }
}

int up(Options options, bool json) {
  if (options.target.empty() && !options.name.empty()) {
    throw UsageError("--name needs an interface");
  }
  options.target = interface_named(options.target);
  const Config config = Config::load(options.config);
  std::optional<bool> loaded_keys;
  if (!module_is_loaded()) {
    const Applied loaded = load_module(options.config, "");
    if (!loaded.config) return 1;
    loaded_keys = loaded.keys;
  }
  // Applications need these two, and nothing loads them on a host without rdma-core's udev rules.
  if (geteuid() == 0 && !exists("/sys/module/rdma_ucm")) modprobe({"-a", "ib_uverbs", "rdma_ucm"});
  const bool has_keys = options.target.empty() ? apply_with_keys(config, loaded_keys)
                                               : add_device(options, config, loaded_keys);
  status(options, json);
  warn_of_rivals(options.name);
  return has_keys ? 0 : 1;
}

int down(const Options& options, bool json) {
  std::vector<std::string> removed;
  if (!options.target.empty() || module_is_loaded()) {
    for (const auto& device : dump(SDR_CMD_GET_DEVICE)) {
      const std::string name = device.text(SDR_A_DEVICE_NAME);
      if (options.target.empty() || options.target == name ||
          device_interface(options.target) == device.text(SDR_A_IFNAME)) {
        delete_link(name);
        removed.push_back(printable(name));
      }
    }
  }
  if (removed.empty() && !options.target.empty()) {
    throw Error("'{}' is neither an sdr_rdma device nor the interface of one", options.target);
  }
  Record().words("removed", removed).print(json);
  return 0;
}

int apply_file(const Options& options, bool json) {
  // Without the file there are still keys to apply, but there is nothing to check.
  const Config config =
      Config::load(options.check && options.config.empty() ? kConfigPath : options.config);
  const bool has_keys = options.check || apply_keys(config);
  if (!options.check) apply(config);
  if (options.check || json) config.describe().print(json);
  return has_keys ? 0 : 1;
}

// modprobe takes a failure to mean that the module is not there.
int load(const Options& options, bool json) {
  const Applied applied = load_module(options.config, options.target);
  if (json) Record().flag("applied", applied.keys && applied.config).print(json);
  return 0;
}

}  // namespace

void add_device_commands(Command& root) {
  const auto options = std::make_shared<Options>();
  root.subcommand("up", "Load the module and add a device on INTERFACE, or apply the whole file")
      .option({"interface", "INTERFACE", "An Ethernet interface, or one of its addresses",
               store(options->target)})
      .option({"-n,--name", "NAME", "The device's name; by default sdr0, sdr1 and so on",
               [=](const std::string& text) {
                 check_device_name(text);
                 options->name = text;
               }})
      .option(config_option(options->config))
      .action([=](bool json) { return up(*options, json); });
  root.subcommand("down", "Remove a device, or all of them")
      .option({"device", "NAME", "The device, or its interface", store(options->target)})
      .action([=](bool json) { return down(*options, json); });
  root.subcommand("status", "Show the devices, with the GID index to use")
      .option({"device", "NAME", "Show only this device", store(options->name)})
      .action([=](bool json) { return status(*options, json); });
  root.subcommand("apply", "Load the key files, and apply all of the configuration or nothing")
      .option(config_option(options->config))
      .flag("--check", "Only read the file, and show what it would set", options->check)
      .action([=](bool json) { return apply_file(*options, json); });
  root.subcommand("load", "Load the module and apply the file; modprobe runs this")
      .option({"parameters", "TEXT", "NAME=VALUE words that win over the file",
               [=](const std::string& text) { options->target = text; }})
      .option(config_option(options->config))
      .action([=](bool json) { return load(*options, json); });
}

}  // namespace sdr
