// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the loaded module says about itself and its devices.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/netlink.h"
#include "uapi/sdr_netlink.h"

namespace sdr {

bool module_is_loaded();
// Throws an Error that says how to load it.
void require_module();
std::string parameter_path(const std::string& name);

// The answers to one request, to which `fill` adds attributes. An Error names the `action`.
std::vector<Attributes> ask_module(sdr_genl_command command, int flags, const std::string& action,
                                   const std::function<void(Request&)>& fill = {});

// The module shows other network namespaces only to root in the initial one.
enum class Namespaces { kOwn, kAllVisible };
// `device` picks one device, which must exist.
std::vector<Attributes> dump(sdr_genl_command command, const std::string& device = "",
                             Namespaces namespaces = Namespaces::kOwn);

using Counters = std::map<std::string, std::uint64_t>;
Counters counters_of(const Attributes& device);

// "none", "xor" or "mds".
std::string code_name(std::uint64_t code);

// "active", "down" and so on.
std::string port_state(const Attributes& device);

struct Gid {
  unsigned index;
  Address address;
};

// The device's RoCE v2 GIDs.
std::vector<Gid> gids_of(const std::string& device);
// The one to use: routable, and IPv4 if there is a choice.
std::optional<Gid> best_gid(const std::vector<Gid>& gids);

}  // namespace sdr
