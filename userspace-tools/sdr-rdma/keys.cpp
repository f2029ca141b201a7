// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sdr-rdma/keys.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "common/error.h"
#include "common/text.h"
#include "common/units.h"
#include "sdr-rdma/core.h"

namespace sdr {
namespace {

using namespace std::chrono_literals;

std::string one_of(const std::string& text, const std::vector<std::string>& words) {
  if (std::find(words.begin(), words.end(), lower(text)) != words.end()) return lower(text);
  throw Error("'{}' is not one of {}", text, join(words, ", "));
}

std::string whole(const std::string& text, double value, double min, double max, const char* unit) {
  if (std::abs(value - std::round(value)) > 1e-9 || value < min || value > max) {
    throw Error("'{}' is not a whole number of {} from {:.0f} to {:.0f}", text, unit, min, max);
  }
  return std::to_string(std::llround(value));
}

// The module keeps parts per million.
std::string decimal(const std::string& text, double min, double max) {
  const double ppm = parse_fraction(text) * 1e6;
  const double rounded = std::round(ppm) / 1e6;
  if (std::abs(ppm - std::round(ppm)) > 1e-6) throw Error("'{}' is finer than 0.0001%", text);
  if (rounded < min || rounded > max) throw Error("'{}' is not from {} to {}", text, min, max);
  return without_trailing_zeros(fmt::format("{:.6f}", rounded));
}

bool is_off(const std::string& text) {
  const std::string word = lower(text);
  return word == "off" || word == "no" || word == "false" || word == "none";
}

template <std::uint64_t kMin, std::uint64_t kMax>
std::string count(const std::string& text) {
  return std::to_string(parse_count(text, kMin, kMax));
}

template <std::uint64_t kMax>
std::string count_or_auto(const std::string& text) {
  return lower(text) == "auto" ? "0" : count<0, kMax>(text);
}

template <std::uint64_t kMin, std::uint64_t kMax>
std::string bytes(const std::string& text) {
  return whole(text, parse_bytes(text), kMin, kMax, "bytes");
}

std::string boolean(const std::string& text) { return parse_bool(text) ? "Y" : "N"; }

std::string on_or_off(const std::string& text) { return parse_bool(text) ? "on" : "off"; }

std::string initial_mode(const std::string& text) {
  return one_of(text, {"auto", "none", "xor", "mds"});
}

std::string policy_mode(const std::string& text) { return one_of(text, {"auto", "manual"}); }

std::string code(const std::string& text) { return one_of(text, {"none", "xor", "mds"}); }

std::string controller(const std::string& text) {
  return one_of(text, {"auto", "model", "delay", "fixed"});
}

std::string threshold(const std::string& text) { return decimal(text, 0, 1); }

std::string random_loss(const std::string& text) { return decimal(text, 0, 0.5); }

std::string target(const std::string& text) {
  return is_off(text) ? "off" : decimal(text, 0.5, 0.999999);
}

std::string overhead(const std::string& text) {
  return whole(text, parse_percent(text), 1, 100 * SDR_EC_MAX_M, "per cent");
}

std::string latency(const std::string& text) {
  if (lower(text) == "auto") return "auto";
  return whole(text, parse_duration(text, 1us) / 1.0us, 1, 1e6, "microseconds");
}

std::string rate(const std::string& text) {
  return is_off(text) ? "0" : whole(text, parse_rate(text, 1e6) / 1e6, 0, 1.6e6, "Mbit/s");
}

std::string mebibytes(const std::string& text) {
  return whole(text, parse_bytes(text, 1 << 20) / double{1 << 20}, 1, 1 << 20, "MiB");
}

template <unsigned kMin>
std::string seconds(const std::string& text) {
  return whole(text, parse_duration(text, 1s) / 1.0s, kMin, 86400, "seconds");
}

std::string driver_list(const std::string& text) {
  const std::string list = join(split(text, ","), ",");
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) || (c && std::strchr("_-.,", c));
  };
  if (list.empty() || list.size() > 63 || !std::ranges::all_of(list, allowed)) {
    throw Error("'{}' is not a list of drivers such as ioatdma,idxd, within 63 characters", text);
  }
  return lower(list) == "none" ? "none" : list;
}

std::string udp_port(const std::string& text) {
  const auto port = parse_count(text, 1, 65535);
  if (port == 4791) throw Error("port 4791 belongs to RoCE");
  return std::to_string(port);
}

std::string cpu_list(const std::string& text) {
  if (lower(text) == "any") return "any";
  std::vector<std::string> ranges;
  for (const auto& range : split(text, ",")) {
    const auto dash = range.find('-');
    const auto first = parse_count(range.substr(0, dash), 0, 65535);
    ranges.push_back(std::to_string(first));
    if (dash == range.npos) continue;
    ranges.back() += '-' + std::to_string(parse_count(range.substr(dash + 1), first, 65535));
  }
  if (ranges.empty()) throw Error("'{}' is not a list of CPUs such as 0-3,8", text);
  return join(ranges, ",");
}

std::string peer_map(const std::string& text) {
  if (lower(text) == "none") return "none";
  std::vector<std::string> pairs;
  for (const auto& pair : split(text, ",")) {
    const auto ends = split(pair, "=");
    const auto both_are = [&](int family) {
      in6_addr ip;
      return inet_pton(family, ends[0].c_str(), &ip) && inet_pton(family, ends[1].c_str(), &ip);
    };
    if (ends.size() != 2 || !(both_are(AF_INET) || both_are(AF_INET6))) {
      throw Error("'{}' is not GID=ADDRESS, with two IPv4 or two IPv6 addresses", pair);
    }
    pairs.push_back(join(ends, "="));
  }
  if (pairs.empty()) throw Error("'{}' is not a list of GID=ADDRESS", text);
  return join(pairs, ",");
}

constexpr Key kKeys[] = {
    {"ec_policy", "switch_threshold", "switch_threshold", threshold},
    {"ec_policy", "target", "target", target},
    {"ec_policy", "max_retry", "max_retry", count<0, 255>},
    {"ec_policy", "max_overhead", "max_overhead", overhead},
    {"ec_policy", "k", "ec_k", count_or_auto<SDR_EC_MAX_K>},
    {"ec_policy", "m", "ec_m", count_or_auto<SDR_EC_MAX_M>},
    {"ec_policy", "initial_mode", "initial_mode", initial_mode},
    {"ec_policy", "policy_mode", "policy_mode", policy_mode},
    {"ec_policy", "current_policy", "current_policy", code},
    {"adaptive_batching", "enable", "batching_enable", boolean},
    {"adaptive_batching", "min_pkt_size", "min_pkt_size", bytes<0, SDR_MAX_PACKET>},
    {"adaptive_batching", "max_latency", "max_latency", latency},
    {"transport", "max_rate", "max_rate", rate},
    {"transport", "congestion_control", "congestion_control", controller},
    {"transport", "initial_rate", "initial_rate", rate},
    {"transport", "max_random_loss", "max_random_loss", random_loss},
    {"transport", "paths", "paths", count<1, SDR_MAX_PATHS>},
    {"transport", "min_lanes", "min_lanes", count<1, SDR_MAX_LANES>},
    {"transport", "max_lanes", "max_lanes", count<1, SDR_MAX_LANES>},
    {"transport", "peer_timeout", "peer_timeout", seconds<0>},
    {"transport", "flow_budget", "flow_budget", mebibytes},
    {"transport", "total_budget", "total_budget", mebibytes},
    {"network", "udp_port", "udp_port", udp_port},
    {"network", "dscp_data", "dscp_data", count<0, 63>},
    {"network", "dscp_trimmed", "dscp_trimmed", count<0, 63>},
    {"network", "dscp_control", "dscp_control", count<0, 63>},
    {"network", "peer_map", "peer_map", peer_map},
    {"offload", "cpus", "cpus", cpu_list},
    {"offload", "dma", "dma", boolean},
    {"offload", "dma_drivers", "dma_drivers", driver_list},
    {"offload", "dma_threshold", "dma_threshold", bytes<1024, SDR_MAX_PACKET>},
    {"offload", "dmabuf", "dmabuf", boolean},
    {"security", "max_clock_skew", "max_clock_skew", seconds<1>},
    {"security", "encryption", "encryption", on_or_off},
};

}  // namespace

std::span<const Key> all_keys() { return kKeys; }

}  // namespace sdr
