// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <map>

#include "common/command_line.h"
#include "common/error.h"
#include "common/text.h"
#include "rdma_perf/options.h"

namespace sdr::perf {
namespace {

using namespace std::chrono_literals;

const std::map<std::string, int (*)(const Options&, bool)> kTests = {
    {"allreduce", run_allreduce}, {"ec_stats", run_ec_stats}, {"latency", run_latency}};

constexpr std::uint64_t kMaxCount = 100'000'000;

Duration parse_period(const std::string& text) {
  const Duration period = parse_duration(text, 1s);
  if (period < 1ms || period > 24h) throw Error("'{}' is not from 1 ms to a day", text);
  return period;
}

void describe(Command& command, Options& o) {
  command.option({"-T,--test", "TEST", "ec_stats, allreduce or latency",
                  [&](const std::string& text) {
                    if (!kTests.contains(text)) throw Error("there is no test '{}'", text);
                    o.test = text;
                  },
                  true});
  command.option({"-d,--device", "NAME", "Use only this RDMA device", store(o.device)});
  command.option({"-n,--count", "N", "Operations or messages to time, or lines of ec_stats",
                  [&](const std::string& text) { o.count = parse_count(text, 1, kMaxCount); }});
  command.option({"-w,--warmup", "N", "Operations or messages to run first, untimed",
                  [&](const std::string& text) { o.warmup = parse_count(text, 0, kMaxCount); }});
  command.option({"-s,--size", "SIZE", "Of the vector (4M) or of a message (64K)",
                  [&](const std::string& text) { o.size_bytes = parse_message_size(text); }});
  command.flag("--tcp", "Use TCP in place of verbs", o.tcp);
  command.option({"-C,--congestion", "NAME", "Use TCP with this congestion control",
                  [&](const std::string& text) {
                    o.tcp = true;
                    o.congestion = text;
                  }});
  command.option({"-p,--port", "PORT", "TCP port for the set-up (18600); a rank adds its number",
                  [&](const std::string& text) { o.port = parse_count(text, 1, 65535); }});
  command.option({"--timeout", "TIME", "The longest wait for another end (60s)",
                  [&](const std::string& text) { o.timeout = parse_period(text); }});
  command.option({"--hosts", "A,B,...", "allreduce: the address of each rank",
                  [&](const std::string& text) { o.hosts = split(text, ","); }});
  command.option({"--rank", "N", "allreduce: this host's place in --hosts, from 0",
                  [&](const std::string& text) { o.rank = parse_count(text, 0, 65535); }});
  command.option({"-r,--rate", "RATE", "latency: the load to offer (10M)",
                  [&](const std::string& text) { o.rate_bps = parse_path_rate(text); }});
  command.option({"--grace", "TIME", "latency: the wait for the last message after it is due (10s)",
                  [&](const std::string& text) { o.grace = parse_period(text); }});
  command.option({"-i,--interval", "TIME", "ec_stats: the time between lines (1s)",
                  [&](const std::string& text) { o.interval = parse_period(text); }});
  command.option(
      {"receiver", "HOST", "latency: send to this host; without it, receive", store(o.server)});
  command.action([&](bool json) { return kTests.at(o.test)(o, json); });
}

}  // namespace
}  // namespace sdr::perf

int main(int argc, char** argv) {
  sdr::perf::Options options;
  return sdr::Command::main(argc, argv, "rdma_perf",
                            "Measures coding, AllReduce time and one-way latency.",
                            [&](sdr::Command& command) { sdr::perf::describe(command, options); });
}
