// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr-rdma doctor: runs the checks and prints what they find.
#include <algorithm>
#include <memory>

#include "common/encoding.h"
#include "common/error.h"
#include "common/record.h"
#include "common/text.h"
#include "sdr-rdma/checks.h"
#include "sdr-rdma/commands.h"

namespace sdr {
namespace {

struct Options {
  PeerQuery peer;
  std::string config;
};

std::string level_name(const Finding& finding) {
  return name_of(finding.level, {"ok", "warning", "problem"});
}

void print_text(const Findings& findings) {
  for (const auto& finding : findings) {
    fmt::print("{:<8} {:<13} {}\n", level_name(finding), finding.check, printable(finding.detail));
    if (!finding.advice.empty()) fmt::print("{:22} {}\n", "", printable(finding.advice));
  }
}

void print_json(const Findings& findings) {
  std::vector<Record> records;
  for (const auto& finding : findings) {
    records.emplace_back().text("level", level_name(finding)).text("check", finding.check);
    records.back().name("detail", finding.detail).name("advice", finding.advice);
  }
  Record().list("findings", std::move(records)).print(true);
}

int doctor(const Options& options, bool json) {
  if (options.peer.host.empty() && options.peer.gid_index)
    throw UsageError("--gid-index needs a peer");
  Findings findings;
  check_host(options.config, findings);
  if (!options.peer.host.empty()) check_peer(options.peer, findings);
  json ? print_json(findings) : print_text(findings);
  return std::ranges::any_of(findings, is_problem);
}

}  // namespace

void add_doctor_command(Command& root) {
  const auto options = std::make_shared<Options>();
  PeerQuery& peer = options->peer;
  root.subcommand("doctor", "Find out why RDMA fails or is slow, here and on the way to PEER")
      .option({"peer", "PEER", "The other host's name or address", store(peer.host)})
      .option({"-x,--gid-index", "N", "The GID index that the application uses",
               [&peer](const std::string& text) { peer.gid_index = parse_count(text, 0, 65535); }})
      .option({"--depth", "N", "The messages that the application keeps in flight (128)",
               [&peer](const std::string& text) { peer.depth = parse_count(text, 1, 1 << 24); }})
      .option({"--size", "SIZE", "The size of those messages (64K)",
               [&peer](const std::string& text) { peer.message_bytes = parse_message_size(text); }})
      .option({"--rate", "RATE", "The path's rate; by default the interface's",
               [&peer](const std::string& text) { peer.rate_bps = parse_path_rate(text); }})
      .option(config_option(options->config))
      .action([=](bool json) { return doctor(*options, json); });
}

}  // namespace sdr
