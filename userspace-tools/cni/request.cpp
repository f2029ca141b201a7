// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cni/request.h"

#include <arpa/inet.h>
#include <net/if.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "cni/failure.h"
#include "common/file.h"
#include "common/text.h"

namespace sdr::cni {
namespace {

using Type = Json::value_t;

// Room for a GC with ten thousand attachments.
constexpr std::size_t kMaxBytes = 1 << 20;
// Copying and printing JSON take stack for each level.
constexpr int kMaxDepth = 64;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

constexpr char kIdentifierRule[] = "a letter or digit, then only those, '_', '.' and '-'";

bool is_identifier(std::string_view text) {
  return !text.empty() && std::isalnum(static_cast<unsigned char>(text[0])) &&
         std::ranges::all_of(text, [](unsigned char c) {
           return std::isalnum(c) || c == '_' || c == '.' || c == '-';
         });
}

bool is_interface_name(std::string_view text) {
  return !text.empty() && text.size() < IFNAMSIZ && text != "." && text != ".." &&
         text.find_first_of("/: \t\n\v\f\r") == text.npos;
}

bool is_deeper_than(const Json& value, int levels) {
  if (!value.is_structured()) return false;
  return levels == 0 || std::any_of(value.begin(), value.end(), [&](const Json& member) {
           return is_deeper_than(member, levels - 1);
         });
}

const Json& typed(const Json& value, Type type, std::string_view what) {
  if (value.type() == type) return value;
  const char* wanted = type == Type::number_unsigned ? "index" : Json(type).type_name();
  throw Failure(Code::kUndecodable, "{} must be a JSON {}, not this {}", what, wanted,
                value.type_name());
}

// Null if it is absent. Runtimes that are written in Go send an empty list as null.
const Json& member(const Json& object, const char* key, Type type) {
  static const Json kAbsent;
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? kAbsent : typed(*found, type, key);
}

std::string text_member(const Json& object, const char* key) {
  const Json& value = member(object, key, Type::string);
  return value.is_null() ? "" : value.get<std::string>();
}

// The specification wants one message to name all that are invalid.
void check_variables(Operation operation) {
  std::vector<std::string> faults;
  const auto require = [&](const char* name, bool (*is_valid)(std::string_view) = nullptr,
                           const char* rule = "") {
    const std::string value = variable(name);
    if (value.empty()) {
      faults.push_back(fmt::format("{} is missing", name));
    } else if (is_valid && !is_valid(value)) {
      faults.push_back(fmt::format("{} must be {}, not '{}'", name, rule, value));
    }
  };
  if (operation == Operation::kGc) {
    require("CNI_PATH");
  } else if (operation != Operation::kStatus) {
    require("CNI_CONTAINERID", is_identifier, kIdentifierRule);
    if (operation != Operation::kDel) require("CNI_NETNS");
    require("CNI_IFNAME", is_interface_name, "an interface's name of up to 15 bytes");
  }
  if (!faults.empty()) throw Failure(Code::kInvalidVariable, "{}", join(faults, "; "));
}

void check_valid_attachments(const Json& config) {
  for (const Json& entry : member(config, "cni.dev/valid-attachments", Type::array)) {
    typed(entry, Type::object, "each of cni.dev/valid-attachments");
    for (const char* key : {"containerID", "ifname"}) {
      if (text_member(entry, key).empty()) {
        throw Failure(Code::kInvalidConfig, "one of cni.dev/valid-attachments has no {}", key);
      }
    }
  }
}

Address parse_cidr(const std::string& cidr) {
  const std::string host = cidr.substr(0, cidr.find('/'));
  const bool is_ipv6 = host.find(':') != host.npos;
  const std::string prefix = cidr.substr(std::min(host.size() + 1, cidr.size()));
  in6_addr ip;
  if (cidr.find('\0') != cidr.npos || prefix.empty() || prefix.size() > 3 ||
      prefix.find_first_not_of("0123456789") != prefix.npos ||
      std::stoi(prefix) > (is_ipv6 ? 128 : 32) ||
      inet_pton(AF_INET6, (is_ipv6 ? host : "::ffff:" + host).c_str(), &ip) != 1) {
    throw Failure(Code::kUndecodable, "prevResult's address {} is not ADDRESS/PREFIX",
                  to_text(cidr));
  }
  return Address(ip);
}

// Some plugins do not say which interface has an address. They make only one in the container.
std::vector<Address> addresses_of(const Json& result, const std::string& interface) {
  std::vector<bool> is_ours;
  for (const Json& entry : member(result, "interfaces", Type::array)) {
    typed(entry, Type::object, "each of prevResult's interfaces");
    const bool has_name = to_text(text_member(entry, "name")) == to_text(interface);
    is_ours.push_back(!text_member(entry, "sandbox").empty() && has_name);
  }
  std::vector<Address> addresses;
  for (const Json& entry : member(result, "ips", Type::array)) {
    typed(entry, Type::object, "each of prevResult's ips");
    const Address address = parse_cidr(text_member(entry, "address"));
    // Before version 1.0, -1 stood for no interface.
    const Json index = entry.value("interface", Json());
    if (!index.is_null() && to_text(index) != "-1") {
      const auto at = typed(index, Type::number_unsigned, "interface").get<std::size_t>();
      if (at >= is_ours.size()) {
        throw Failure(Code::kInvalidConfig, "prevResult has no interface {}", at);
      }
      if (!is_ours[at]) continue;
    }
    if (!address.is_link_local()) addresses.push_back(address);
  }
  return addresses;
}

}  // namespace

std::string to_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Operation read_operation() {
  using enum Operation;
  const std::map<std::string, Operation> operations{{"ADD", kAdd},     {"DEL", kDel},
                                                    {"CHECK", kCheck}, {"STATUS", kStatus},
                                                    {"GC", kGc},       {"VERSION", kVersion}};
  const std::string name = variable("CNI_COMMAND");
  if (operations.contains(name)) return operations.at(name);
  throw Failure(Code::kInvalidVariable,
                "CNI_COMMAND must be ADD, DEL, CHECK, STATUS, GC or VERSION, not '{}'", name);
}

Json read_config(Operation operation) try {
  const std::string text = read_up_to(STDIN_FILENO, kMaxBytes + 1, "the configuration");
  if (text.size() > kMaxBytes) {
    throw Failure(Code::kUndecodable, "the configuration is larger than 1 MiB");
  }
  // The parser would take it for the end.
  if (text.find('\0') != text.npos) {
    throw Failure(Code::kUndecodable, "the configuration is not JSON: it has a zero byte");
  }
  if (operation == Operation::kVersion && trim(text).empty()) return Json::object();
  Json config = Json::parse(text);
  if (is_deeper_than(config, kMaxDepth)) {
    throw Failure(Code::kUndecodable, "the configuration is nested deeper than {}", kMaxDepth);
  }
  typed(config, Type::object, "the configuration");
  return config;
} catch (const SystemError& error) {
  throw Failure(Code::kIoFailure, "{}", error.what());
} catch (const Json::exception& error) {
  throw Failure(Code::kUndecodable, "the configuration is not JSON: {}", error.what());
}

std::string version_of(const Json& config, Operation operation) {
  std::string version = text_member(config, "cniVersion");
  if (operation == Operation::kVersion) {
    return version.empty() ? std::string(kVersions.back()) : version;
  }
  if (std::ranges::find(kVersions, version) == kVersions.end()) {
    throw Failure(Code::kIncompatibleVersion, "cniVersion must be one of {}, not {}",
                  to_text(kVersions), to_text(version));
  }
  return version;
}

Attachment read_attachment(const Json& config, Operation operation) {
  const bool is_of_network = operation == Operation::kStatus || operation == Operation::kGc;
  const char* since = is_of_network ? "1.1.0" : operation == Operation::kCheck ? "0.4.0" : "";
  if (version_of(config, operation) < since) {
    throw Failure(Code::kIncompatibleVersion, "{} needs a cniVersion of {} or later",
                  variable("CNI_COMMAND"), since);
  }
  check_variables(operation);
  const std::string network = text_member(config, "name");
  if (!is_identifier(network)) {
    throw Failure(Code::kInvalidConfig, "the network's name must be {}, not {}", kIdentifierRule,
                  to_text(network));
  }
  if (operation == Operation::kGc) check_valid_attachments(config);
  if (is_of_network) return {};

  Attachment attachment{network, variable("CNI_CONTAINERID"), variable("CNI_NETNS"),
                        variable("CNI_IFNAME")};
  // Whatever else is wrong, a pod must be able to go.
  if (operation == Operation::kDel) return attachment;
  attachment.verbs_only = member(config, "verbsOnly", Type::boolean) == true;
  const Json& result = member(config, "prevResult", Type::object);
  if (result.is_null()) {
    throw Failure(Code::kInvalidConfig,
                  "there is no prevResult; list sdr-rdma after the plugin that makes {}",
                  attachment.interface);
  }
  attachment.addresses = addresses_of(result, attachment.interface);
  return attachment;
}

}  // namespace sdr::cni
