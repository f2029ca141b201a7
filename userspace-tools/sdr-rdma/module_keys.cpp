// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sdr-rdma/module_keys.h"

#include <algorithm>
#include <set>

#include "common/module.h"
#include "sdr-rdma/config.h"
#include "sdr-rdma/key_file.h"

namespace sdr {
namespace {

std::vector<Attributes> ask(sdr_genl_command command, const std::string& device,
                            const std::string& action, const ModuleKeys& keys = {}) {
  return ask_module(command, 0, action, [&](Request& request) {
    if (!device.empty()) request.put(SDR_A_DEVICE_NAME, device);
    if (!keys) return;
    std::string bytes;
    for (const auto& secret : *keys) bytes += secret.bytes();
    request.put_bytes(SDR_A_KEYS, bytes);
  });
}

bool may_set_keys() {
  try {
    return module_keys("").has_value();
  } catch (const SystemError& error) {
    if (error.code() != EPERM) throw;
    return false;
  }
}

// Returns what the module was given, which is nothing if there is no file.
ModuleKeys load_key_file(const std::string& device, std::vector<std::string>& faults) {
  ModuleKeys keys;
  try {
    if (const auto saved = read_key_file(key_path(device))) keys = saved->secrets;
  } catch (const Error& error) {
    keys.emplace();
    faults.push_back(
        fmt::format("{}\nUntil then, {} no encrypted traffic.", error.what(),
                    device.empty() ? "devices with the host's key carry" : device + " carries"));
  }
  if (keys) set_module_keys(device, keys);
  return keys;
}

}  // namespace

ModuleKeys module_keys(const std::string& device) {
  std::vector<Secret> secrets;
  try {
    for (const auto& reply : ask(SDR_CMD_GET_KEYS, device, "read the module's keys")) {
      for (auto bytes = reply.bytes(SDR_A_KEYS); bytes.size() >= Secret::kBytes;
           bytes.remove_prefix(Secret::kBytes)) {
        secrets.emplace_back(bytes.substr(0, Secret::kBytes));
      }
    }
  } catch (const SystemError& error) {
    if (error.code() != ENOENT) throw;
    return std::nullopt;
  }
  return secrets;
}

void set_module_keys(const std::string& device, const ModuleKeys& keys) {
  if (module_keys(device) == keys) return;
  ask(keys ? SDR_CMD_SET_KEYS : SDR_CMD_DEL_KEYS, device, "set the module's keys", keys);
}

// A container shares the module but not the host's files. So that it changes nothing, a missing
// file takes a device's key away only where the folder is there.
std::vector<std::string> load_key_files(std::vector<std::string> devices) {
  const bool has_folder = exists(kDeviceKeyFolder);
  if (!has_folder && !has_entry(kKeyPath)) return {};
  if (geteuid() != 0 || !may_set_keys()) {
    fmt::print(stderr, "sdr-rdma: the keys stay as they are; only the host's root loads them\n");
    return {};
  }
  const Descriptor lock = lock_keys();
  std::vector<std::string> faults;
  load_key_file("", faults);
  if (!has_folder) return faults;
  for (const char* folder : {kDeviceKeyFolder, "/sys/class/infiniband"}) {
    std::ranges::move(list_folder(folder), std::back_inserter(devices));
  }
  std::vector<ModuleKeys> unclaimed;
  std::vector<std::string> without_file;
  for (const auto& device : std::set(devices.begin(), devices.end())) {
    if (!is_device_name(device)) continue;
    auto keys = load_key_file(device, faults);
    if (!keys) without_file.push_back(device);
    if (keys && !exists("/sys/class/infiniband/" + device)) unclaimed.push_back(std::move(keys));
  }
  // A device that has been renamed keeps the key of its old name's file.
  for (const auto& device : without_file) {
    if (std::ranges::count(unclaimed, module_keys(device)) == 0) set_module_keys(device, {});
  }
  return faults;
}

}  // namespace sdr
