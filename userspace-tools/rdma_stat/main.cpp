// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Shows a summary of the peers and then the details; or one line for each QP; or metrics.
#include "common/command_line.h"
#include "common/error.h"
#include "common/module.h"
#include "rdma_stat/details.h"
#include "rdma_stat/metrics.h"
#include "rdma_stat/summary.h"

namespace sdr::monitor {
namespace {

using namespace std::chrono_literals;

struct Options {
  std::string device;
  std::string output;
  Duration interval = 500ms;
  bool qps = false;
  bool counters = false;
  bool summary = false;
  bool prometheus = false;
};

Duration parse_interval(const std::string& text) {
  const Duration interval = parse_duration(text, 1s);
  if (interval < 10ms || interval > 1h) throw Error("'{}' is not from 10ms to 3600s", text);
  return interval;
}

void hint_at_no_devices() {
  fmt::print(stderr, "rdma_stat: no devices; see 'sdr-rdma up --help'\n");
}

void show_qps(const Options& options, bool json) {
  if (dump(SDR_CMD_GET_DEVICE, options.device, Namespaces::kAllVisible).empty())
    hint_at_no_devices();
  const NamespaceNames names;
  std::vector<Record> records;
  for (const auto& qp : dump(SDR_CMD_GET_QP, options.device, Namespaces::kAllVisible)) {
    records.push_back(describe_qp(qp, names.of(qp)));
  }
  Record().list("qps", std::move(records)).print(json);
}

void show_ports(const Options& options, bool json) {
  const auto ports = survey(options.device, options.interval);
  if (ports.empty()) hint_at_no_devices();
  Record all;
  if (json) all.list("summary", summary_records(ports));
  if (!options.summary) {
    std::vector<Record> devices;
    for (const auto& port : ports) devices.push_back(describe_port(port, options.counters));
    all.list("devices", std::move(devices));
  }
  if (!json && !ports.empty()) print(summary_table(ports) + (options.summary ? "" : "\n"));
  all.print(json);
}

void write_metrics(const Options& options) {
  // An error would leave the last file in place, and its figures would pass for today's.
  const bool loaded = module_is_loaded();
  const auto text =
      format_metrics(loaded || !options.device.empty() ? survey(options.device, options.interval)
                                                       : std::vector<Port>(),
                     loaded);
  options.output.empty() ? print(text) : replace_file(options.output, text);
}

int run(const Options& options, bool json) {
  if (options.qps + options.summary + options.prometheus > 1) {
    throw UsageError("give only one of --qps, --summary and --prometheus");
  }
  if (options.prometheus && json) throw UsageError("give only one of --prometheus and --json");
  if (options.summary && options.counters) throw UsageError("--summary has no --counters");
  if (!options.prometheus && !options.output.empty())
    throw UsageError("--output needs --prometheus");
  if (options.prometheus) {
    write_metrics(options);
  } else if (options.qps) {
    show_qps(options, json);
  } else {
    show_ports(options, json);
  }
  return 0;
}

void describe(Command& command, Options& options) {
  command.option({"-d,--device", "NAME", "Show only this device", store(options.device)})
      .flag("-s,--summary", "Show only the summary", options.summary)
      .flag("-q,--qps", "Show one line for each RC and UC queue pair instead", options.qps)
      .flag("-c,--counters", "Add each port's counters", options.counters)
      .option({"-i,--interval", "TIME", "How long to watch the flows; 500ms by default",
               [&](const std::string& text) { options.interval = parse_interval(text); }})
      .flag("--prometheus", "Print metrics in Prometheus' text format instead", options.prometheus)
      .option({"-o,--output", "FILE", "Replace this file with the metrics, atomically",
               store(options.output)})
      .action([&](bool json) { return run(options, json); });
}

}  // namespace
}  // namespace sdr::monitor

int main(int argc, char** argv) {
  sdr::monitor::Options options;
  return sdr::Command::main(
      argc, argv, "rdma_stat",
      "Shows how each peer of sdr_rdma fares, then its ports, flows and paths.",
      [&](sdr::Command& command) { sdr::monitor::describe(command, options); });
}
