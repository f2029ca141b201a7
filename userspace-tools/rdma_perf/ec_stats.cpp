// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A live view of coding. As with vmstat, a device's first line covers its life so far, and each
// later line one interval.
#include <thread>

#include "common/error.h"
#include "common/module.h"
#include "common/record.h"
#include "rdma_perf/options.h"

namespace sdr::perf {
namespace {

Record describe(const std::string& device, std::uint64_t code, const Counters& now,
                Counters& before) {
  const auto change = [&](const char* name) -> std::uint64_t {
    const auto found = now.find(name);
    if (found == now.end()) throw Error("the module has no counter {}", name);
    // A device that was made anew starts from zero again.
    return found->second - (before[name] <= found->second ? before[name] : 0);
  };
  const auto data = change("ec_data_bytes");
  const auto parity = change("ec_parity_bytes");
  Record line(Record::Layout::kRow);
  line.name("device", device)
      .text("code", code_name(code))
      .bytes("data", data)
      .bytes("parity", parity)
      .fraction("efficiency", parity == 0 ? 1 : static_cast<double>(data) / (data + parity))
      .count("groups", change("ec_groups"))
      .count("rebuilt", change("ec_recovered"))
      .count("failed_groups", change("ec_groups_failed"))
      .count("decode_errors", change("ec_decode_errors"))
      .count("resent", change("retransmits"))
      .count("switches", change("ec_switches"));
  return line;
}

}  // namespace

int run_ec_stats(const Options& options, bool json) {
  std::map<std::string, Counters> previous;
  for (std::uint64_t round = 0; !options.count || round < *options.count; ++round) {
    if (round > 0) std::this_thread::sleep_for(options.interval);
    const auto devices = dump(SDR_CMD_GET_DEVICE, options.device);
    if (devices.empty()) throw Error("there are no devices; see 'sdr-rdma up --help'");
    std::map<std::string, std::uint64_t> strongest;
    for (const auto& flow : dump(SDR_CMD_GET_FLOW)) {
      auto& code = strongest[flow.text(SDR_A_DEVICE_NAME)];
      code = std::max(code, flow.number(SDR_A_CODE));
    }
    for (const auto& device : devices) {
      const std::string name = device.text(SDR_A_DEVICE_NAME);
      Counters now = counters_of(device);
      describe(name, strongest[name], now, previous[name]).print(json);
      previous[name] = std::move(now);
    }
  }
  return 0;
}

}  // namespace sdr::perf
