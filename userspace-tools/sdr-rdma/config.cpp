// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sdr-rdma/config.h"

#include <net/if.h>

#include <algorithm>
#include <map>

#include "common/error.h"
#include "common/file.h"
#include "common/text.h"
#include "sdr-rdma/ini.h"
#include "sdr-rdma/keys.h"

namespace sdr {
namespace {

constexpr std::size_t kMaxErrors = 20;

std::string canonical(const std::string& name) {
  std::string result = lower(name);
  std::replace(result.begin(), result.end(), '-', '_');
  return result;
}

const Key& find_key(const IniEntry& entry) {
  const std::string section = canonical(entry.section);
  const std::string name = canonical(entry.key);
  std::vector<std::string> neighbours;
  for (const auto& key : all_keys()) {
    if (name == key.name || name == key.parameter) {
      if (section == key.section) return key;
      throw Error("this key belongs in [{}]{}", key.section,
                  section.empty() ? "" : ", not in [" + entry.section + "]");
    }
    if (section == key.section) neighbours.emplace_back(key.name);
  }
  if (section.empty()) throw Error("unknown key, before any section");
  if (neighbours.empty()) throw Error("unknown section [{}]", entry.section);
  throw Error("unknown key; [{}] has {}", section, join(neighbours, ", "));
}

class Reader {
 public:
  void add(const IniEntry& entry, const std::string& origin) {
    if (canonical(entry.section) == "devices") return add_device(entry, origin);
    const Key& key = find_key(entry);
    if (entry.value.empty()) throw Error("the value is missing");
    const std::string value = key.convert(entry.value);
    const auto [at, is_new] =
        settings_.emplace(&key, Config::Setting{origin, std::string(key.parameter), value});
    if (is_new) return;
    // A long map takes several lines.
    if (key.name != "peer_map" || value == "none" || at->second.value == "none") {
      throw Error("already set at {}", at->second.origin);
    }
    at->second.value += ',' + value;
  }

  Config finish() {
    for (const auto& [key, setting] : settings_) config_.settings.push_back(setting);
    // The fixed controller needs a rate: it must be left before the rate goes.
    std::stable_partition(config_.settings.begin(), config_.settings.end(), [](const auto& each) {
      return each.parameter != "max_rate" || each.value != "0";
    });
    return config_;
  }

 private:
  void add_device(const IniEntry& entry, const std::string& origin) {
    check_device_name(entry.key);
    if (entry.value.empty() || entry.value.size() >= IFNAMSIZ ||
        entry.value.find_first_of(" \t/:") != entry.value.npos) {
      throw Error("'{}' is not the name of an interface", entry.value);
    }
    for (const auto& other : config_.devices) {
      if (other.name == entry.key) throw Error("already set at {}", other.origin);
      if (other.interface == entry.value) {
        throw Error("{} already has a device, at {}", entry.value, other.origin);
      }
    }
    config_.devices.push_back({origin, entry.key, entry.value});
  }

  // Keys are in one array, so this keeps their order.
  std::map<const Key*, Config::Setting> settings_;
  Config config_;
};

// What is wrong with a setting, given the others.
const char* conflict(const Config& config, const Config::Setting& setting) {
  if (setting.parameter == "policy_mode" && config.value("initial_mode")) {
    return "initial_mode sets this too; keep one of them";
  }
  if (setting.parameter == "current_policy" && config.value("policy_mode") != "manual") {
    return "needs policy_mode = manual; or use initial_mode alone";
  }
  if (setting.parameter == "congestion_control" && setting.value == "fixed" &&
      config.value("max_rate").value_or("0") == "0") {
    return "'fixed' needs a max_rate";
  }
  return nullptr;
}

}  // namespace

bool is_device_name(const std::string& name) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) || c == '_' || c == '-' || c == '.';
  };
  return !name.empty() && name.size() <= 63 && name[0] != '.' &&
         std::all_of(name.begin(), name.end(), is_plain);
}

void check_device_name(const std::string& name) {
  if (!is_device_name(name)) {
    throw Error("'{}' is not a device name: use up to 63 letters, digits, '_', '-' and '.'", name);
  }
}

Config Config::parse(const std::string& bytes, const std::string& path) {
  Reader reader;
  std::vector<std::string> errors;
  for (const auto& entry : parse_ini(bytes)) {
    if (errors.size() == kMaxErrors) break;
    if (!entry.error.empty()) {
      errors.push_back(fmt::format("{}:{}: {}", path, entry.line, entry.error));
      continue;
    }
    const std::string origin = fmt::format("{}:{}: {}", path, entry.line, entry.key);
    try {
      reader.add(entry, origin);
    } catch (const Error& error) {
      errors.push_back(origin + ": " + error.what());
    }
  }
  Config config = reader.finish();
  // A refused value would make the others look wrong.
  if (errors.empty()) {
    for (const auto& setting : config.settings) {
      if (const char* why = conflict(config, setting))
        errors.push_back(setting.origin + ": " + why);
    }
  }
  if (!errors.empty()) throw Error("{}\nNothing was applied.", join(errors, "\n"));
  return config;
}

Config Config::load(const std::string& path) {
  if (!path.empty()) return parse(read_file(path), path);
  return exists(kConfigPath) ? load(kConfigPath) : Config();
}

std::optional<std::string> Config::value(const std::string& parameter) const {
  for (const auto& setting : settings) {
    if (setting.parameter == parameter) return setting.value;
  }
  return std::nullopt;
}

Record Config::describe() const {
  std::vector<Record> parameters;
  for (const auto& setting : settings) {
    parameters.emplace_back(Record::Layout::kRow);
    parameters.back().text("parameter", setting.parameter).text("value", setting.value);
  }
  std::vector<Record> links;
  for (const auto& device : devices) {
    links.emplace_back(Record::Layout::kRow);
    links.back().name("device", device.name).name("interface", device.interface);
  }
  return Record().list("parameters", std::move(parameters)).list("devices", std::move(links));
}

}  // namespace sdr
