// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr-rdma switch: the options of the dcp qdisc, which tc does not know.
#include <linux/gen_stats.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <net/if.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <optional>

#include "common/error.h"
#include "common/netlink.h"
#include "common/record.h"
#include "sdr-rdma/commands.h"
#include "uapi/sdr_dcp.h"

namespace sdr {
namespace {

enum class Unit { kBytes, kCount, kBool, kShare };

struct Setting {
  int attribute;
  const char* name;
  Unit unit;
  const char* help;
};

constexpr Setting kSettings[] = {
    {TCA_DCP_LIMIT, "limit", Unit::kBytes, "The data queue, which other traffic shares"},
    {TCA_DCP_TRIM_THRESHOLD, "trim_threshold", Unit::kBytes, "Trim what would fill it past this"},
    {TCA_DCP_ECN_THRESHOLD, "ecn_threshold", Unit::kBytes, "Mark past this; 0 never marks"},
    {TCA_DCP_CONTROL_LIMIT, "control_limit", Unit::kBytes, "The queue of headers and ACKs"},
    {TCA_DCP_TRIM_BYTES, "trim_size", Unit::kBytes, "What is left of a trimmed frame"},
    {TCA_DCP_WEIGHT, "weight", Unit::kCount, "Control bytes for each data byte, while both wait"},
    {TCA_DCP_DSCP_DATA, "dscp_data", Unit::kCount, "The DSCP of packets that may be trimmed"},
    {TCA_DCP_DSCP_TRIMMED, "dscp_trimmed", Unit::kCount, "The DSCP given to trimmed packets"},
    {TCA_DCP_DSCP_CONTROL, "dscp_control", Unit::kCount, "The DSCP of control packets"},
    {TCA_DCP_UDP_PORT, "udp_port", Unit::kCount, "The hosts' UDP port"},
    {TCA_DCP_REPAIR, "repair", Unit::kBool, "Correct the lengths and checksums of trimmed packets"},
    {TCA_DCP_RANDOM_PPM, "random_trim", Unit::kShare, "For tests: trim this share in any case"},
};

struct Options {
  std::string interface;
  std::optional<std::uint32_t> parent;
  std::map<int, std::uint32_t> values;
  bool remove = false;
};

struct Qdisc {
  tcmsg header;
  Attributes attributes;
};

// The kernel checks the ranges, and explains.
std::uint32_t parse_value(Unit unit, const std::string& text) {
  if (unit == Unit::kBool) return parse_bool(text);
  if (unit == Unit::kShare) return std::lround(parse_fraction(text) * SDR_DCP_PPM);
  const auto value = unit == Unit::kBytes ? parse_bytes(text) : parse_count(text, 0, UINT32_MAX);
  if (value > UINT32_MAX) throw Error("'{}' is too large", text);
  return value;
}

std::uint32_t parse_parent(const std::string& text) {
  if (text == "root") return TC_H_ROOT;
  const auto colon = text.find(':');
  try {
    if (colon != text.npos) {
      return parse_count("0x" + text.substr(0, colon), 1, 0xfffe) << 16 |
             parse_count("0x0" + text.substr(colon + 1), 0, 0xffff);
    }
  } catch (const Error&) {
    // The message below says more.
  }
  throw Error("'{}' is neither root nor a class such as 1:1", text);
}

std::string format_parent(std::uint32_t parent) {
  return parent == TC_H_ROOT ? "root" : fmt::format("{:x}:{:x}", parent >> 16, parent & 0xffff);
}

std::optional<Qdisc> find_qdisc(Netlink& netlink, int ifindex, const Options& options) {
  std::optional<Qdisc> found;
  const auto payloads =
      netlink.exchange(Request(RTM_GETQDISC, NLM_F_DUMP).header(tcmsg{}), "list the qdiscs");
  for (const std::string_view payload : payloads) {
    Qdisc qdisc{{}, Attributes(payload.substr(NLMSG_ALIGN(sizeof(tcmsg))))};
    std::memcpy(&qdisc.header, payload.data(), sizeof(tcmsg));
    if (qdisc.header.tcm_ifindex != ifindex || qdisc.attributes.text(TCA_KIND) != SDR_DCP_KIND ||
        (options.parent && qdisc.header.tcm_parent != *options.parent)) {
      continue;
    }
    if (found) throw Error("{} has several dcp qdiscs; choose with --parent", options.interface);
    found = std::move(qdisc);
  }
  return found;
}

Record describe(const std::string& interface, const Qdisc& qdisc) {
  Record record;
  record.name("interface", interface).text("parent", format_parent(qdisc.header.tcm_parent));
  const Attributes values(qdisc.attributes.bytes(TCA_OPTIONS));
  for (const auto& setting : kSettings) {
    const auto value = values.number(setting.attribute);
    if (setting.unit == Unit::kBytes) record.bytes(setting.name, value);
    if (setting.unit == Unit::kCount) record.count(setting.name, value);
    if (setting.unit == Unit::kBool) record.flag(setting.name, value);
    if (setting.unit == Unit::kShare) record.fraction(setting.name, value / double{SDR_DCP_PPM});
  }
  tc_dcp_xstats statistics{};
  Attributes(qdisc.attributes.bytes(TCA_STATS2))
      .bytes(TCA_STATS_APP)
      .copy(reinterpret_cast<char*>(&statistics), sizeof(statistics));
  return record.count("trimmed", statistics.trimmed)
      .count("marked", statistics.marked)
      .count("data_dropped", statistics.data_dropped)
      .count("control_dropped", statistics.control_dropped)
      .count("control_sent", statistics.control_sent)
      .bytes("data_waiting", statistics.data_bytes)
      .bytes("control_waiting", statistics.control_bytes);
}

int run(const Options& options, bool json) {
  const std::string& interface = options.interface;
  const auto ifindex = static_cast<int>(if_nametoindex(interface.c_str()));
  if (ifindex == 0) throw Error("there is no interface named '{}'", interface);
  Netlink netlink(NETLINK_ROUTE);
  auto qdisc = find_qdisc(netlink, ifindex, options);
  const tcmsg header{
      .tcm_ifindex = ifindex,
      .tcm_handle = qdisc ? qdisc->header.tcm_handle : 0,
      .tcm_parent = qdisc ? qdisc->header.tcm_parent : options.parent.value_or(TC_H_ROOT)};
  const auto place = fmt::format("dcp at {} of {}", format_parent(header.tcm_parent), interface);
  if (options.remove) {
    if (!qdisc) throw Error("there is no {}", place);
    netlink.exchange(Request(RTM_DELQDISC, 0).header(header), "remove " + place);
    Record().words("removed", {place}).print(json);
    return 0;
  }
  if (!qdisc || !options.values.empty()) {
    // Exclusive, so that another qdisc in that place is never thrown out.
    netlink.exchange(
        Request(RTM_NEWQDISC, qdisc ? 0 : NLM_F_CREATE | NLM_F_EXCL)
            .header(header)
            .put(TCA_KIND, SDR_DCP_KIND)
            .put_nest(TCA_OPTIONS, options.values),
        qdisc ? "change " + place : "add " + place + " (needs sch_dcp, and a free place)");
    qdisc = find_qdisc(netlink, ifindex, options);
  }
  if (!qdisc) throw Error("{} has gone", place);
  describe(interface, *qdisc).print(json);
  return 0;
}

}  // namespace

void add_switch_command(Command& root) {
  const auto options = std::make_shared<Options>();
  auto command = root.subcommand("switch", "Make INTERFACE a trimming port, or show or change one");
  command
      .option({"interface", "INTERFACE", "A port of a router or bridge", store(options->interface),
               true})
      .option({"--parent", "CLASS", "Where the qdisc is, as for tc: root (the default) or 1:1",
               [=](const std::string& text) { options->parent = parse_parent(text); }})
      .flag("--remove", "Remove the qdisc", options->remove)
      .action([=](bool json) { return run(*options, json); });
  for (const auto& setting : kSettings) {
    constexpr const char* kArguments[] = {"SIZE", "N", "BOOL", "SHARE"};
    std::string name = std::string("--") + setting.name;
    std::replace(name.begin(), name.end(), '_', '-');
    command.option({name, kArguments[static_cast<int>(setting.unit)], setting.help,
                    [=](const std::string& text) {
                      options->values[setting.attribute] = parse_value(setting.unit, text);
                    }});
  }
}

}  // namespace sdr
