// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sdr-rdma/apply.h"

#include <net/if.h>
#include <syslog.h>

#include <algorithm>
#include <functional>

#include "common/encoding.h"
#include "common/error.h"
#include "common/file.h"
#include "common/module.h"
#include "common/text.h"
#include "sdr-rdma/links.h"
#include "sdr-rdma/modprobe.h"
#include "sdr-rdma/module_keys.h"

namespace sdr {
namespace {

// The one parameter that cannot change while the module is loaded.
constexpr char kPort[] = "udp_port";

struct Change {
  std::string origin;
  std::function<void()> make;
  std::function<void()> undo;
};

// The parameter whose value says all that there is to say about this one.
std::string state_of(const std::string& parameter) {
  return parameter == "policy_mode" || parameter == "current_policy" ? "initial_mode" : parameter;
}

void set(const std::string& parameter, const std::string& value) {
  if (const int error = write_attribute(parameter_path(parameter), value)) {
    if (error == EBUSY && parameter == "encryption") {
      throw Error(
          "cannot turn encryption {} while a QP is connected; 'rdma resource show qp' lists "
          "them, in each network namespace",
          value);
    }
    throw system_error(fmt::format("set {} to '{}'", parameter, value), error);
  }
}

void plan_setting(const Config::Setting& setting, std::vector<Change>& changes) {
  const std::string saved = state_of(setting.parameter);
  const auto old = read_attribute(parameter_path(saved));
  if (!old) throw Error("{}: the loaded module has no parameter {}", setting.origin, saved);
  if (setting.parameter != kPort) {
    changes.push_back({setting.origin, [&] { set(setting.parameter, setting.value); },
                       [=] { set(saved, *old); }});
  } else if (*old != setting.value) {
    throw Error(
        "{}: the module was loaded with port {}; run 'modprobe -r sdr_rdma', then "
        "'sdr-rdma up'",
        setting.origin, *old);
  }
}

void plan_device(const Config::Device& device, std::vector<Change>& changes) {
  const std::string wanted = device_interface(device.interface);
  for (const auto& existing : dump(SDR_CMD_GET_DEVICE)) {
    const std::string name = existing.text(SDR_A_DEVICE_NAME);
    const std::string interface = existing.text(SDR_A_IFNAME);
    if (name == device.name && interface == wanted) return;
    if (name == device.name || interface == wanted) {
      throw Error("{}: device {} is already on {}; remove it with 'sdr-rdma down {}'",
                  device.origin, name, interface, shell_word(name));
    }
  }
  if (if_nametoindex(device.interface.c_str()) == 0) {
    throw Error("{}: there is no interface named '{}'", device.origin, device.interface);
  }
  if (exists("/sys/class/infiniband/" + device.name)) {
    throw SystemError(
        ENOTUNIQ, fmt::format("{}: another RDMA device is named {}", device.origin, device.name));
  }
  changes.push_back({device.origin, [&] { add_link(device.name, device.interface); },
                     [&] { delete_link(device.name); }});
}

// Going backwards passes only through states that the module has accepted.
std::string roll_back(const std::vector<Change>& changes, std::size_t made) {
  std::string failures;
  while (made-- > 0) {
    try {
      changes[made].undo();
    } catch (const Error& error) {
      failures += fmt::format("\n{} stays applied: {}", changes[made].origin, error.what());
    }
  }
  return failures;
}

// `undone` ends the error's text once all changes have been taken back.
void apply_or_undo(const Config& config, const std::string& undone) {
  require_module();
  std::vector<Change> changes;
  for (const auto& setting : config.settings) plan_setting(setting, changes);
  for (const auto& device : config.devices) plan_device(device, changes);
  for (std::size_t i = 0; i < changes.size(); ++i) {
    try {
      changes[i].make();
    } catch (const Error& error) {
      const std::string failures = roll_back(changes, i);
      const auto* refusal = dynamic_cast<const SystemError*>(&error);
      throw SystemError(refusal ? refusal->code() : 0,
                        fmt::format("{}: {}{}", changes[i].origin, error.what(),
                                    failures.empty() ? "\n" + undone : failures));
    }
  }
}

// When the kernel asks for the module, nobody reads standard error.
bool reporting_faults(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    fmt::print(stderr, "sdr-rdma: {}\n", error.what());
    for (const auto& line : split(error.what(), "\n"))
      syslog(LOG_DAEMON | LOG_ERR, "%s", line.c_str());
    return false;
  }
}

}  // namespace

void apply(const Config& config) { apply_or_undo(config, "Nothing was applied."); }

bool apply_keys(const Config& config) {
  require_module();
  std::vector<std::string> devices;
  for (const auto& device : config.devices) devices.push_back(device.name);
  return reporting_faults([&] {
    const auto faults = load_key_files(devices);
    if (!faults.empty()) throw Error("{}", join(faults, "\n"));
  });
}

Applied load_module(const std::string& config_path, const std::string& options) {
  if (geteuid() != 0) throw system_error("load the sdr_rdma module", EPERM);
  Config config;
  const bool is_read = reporting_faults([&] { config = Config::load(config_path); });
  std::vector<std::string> arguments{"--ignore-install", "sdr_rdma"};
  for (const auto& option : split(options, " ")) {
    arguments.push_back(option);
    // The kernel takes either spelling.
    std::string name = option.substr(0, option.find('='));
    std::replace(name.begin(), name.end(), '-', '_');
    const std::string state = state_of(name);
    std::erase_if(config.settings, [&](auto& each) { return state_of(each.parameter) == state; });
  }
  if (const auto port = config.value(kPort))
    arguments.push_back(fmt::format("{}={}", kPort, *port));
  if (!modprobe(arguments)) {
    throw Error(
        "cannot load the sdr_rdma module; 'dkms status' shows whether it is built for this "
        "kernel, and 'dmesg' why the kernel refused it");
  }
  const bool has_keys = apply_keys(config);
  // Early in a boot an interface may be missing, which must not cost the parameters.
  const bool is_applied =
      is_read && reporting_faults([&] {
        apply({.settings = config.settings});
        apply_or_undo({.devices = config.devices}, "Only the parameters were applied.");
      });
  return {.keys = has_keys, .config = is_applied};
}

}  // namespace sdr
