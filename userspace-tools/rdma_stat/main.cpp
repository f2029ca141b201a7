// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Shows ports, their peers and each peer's paths, or one line for each QP.
#include <algorithm>

#include "common/command_line.h"
#include "common/error.h"
#include "common/module.h"
#include "common/record.h"
#include "common/text.h"

namespace sdr {
namespace {

struct Options {
  std::string device;
  bool qps = false;
  bool counters = false;
};

std::vector<std::string> offload_names(std::uint64_t offloads) {
  std::vector<std::string> names;
  for (unsigned bit = 0; bit < 32; ++bit) {
    if (!(offloads >> bit & 1)) continue;
    names.push_back(name_of(bit, {"gso", "gro", "tx-checksum", "rx-checksum", "scatter-gather",
                                  "dma-copy", "dma-xor"}));
  }
  return names;
}

void add_code(Record& record, const std::string& name, const Attributes& object) {
  record.text(name, code_name(object.number(SDR_A_CODE)))
      .count("k", object.number(SDR_A_CODE_K))
      .count("m", object.number(SDR_A_CODE_M));
}

Record describe_path(const Attributes& path) {
  Record record(Record::Layout::kRow);
  record.count("path", path.number(SDR_A_PATH_PORT))
      .flag("usable", path.has(SDR_A_PATH_USABLE))
      .duration("rtt", Duration(path.number(SDR_A_RTT_NS)))
      .duration("queue", Duration(path.number(SDR_A_PATH_QUEUE_NS)))
      .count("sent_packets", path.number(SDR_A_PATH_SENT))
      .count("lost_packets", path.number(SDR_A_PATH_LOST));
  return record;
}

Record describe_peer(const Attributes& flow) {
  Record record;
  record.text("peer", flow.address(SDR_A_PEER).text())
      .text("local", flow.address(SDR_A_LOCAL).text())
      .count("traffic_class", flow.number(SDR_A_TCLASS))
      .count("qp_count", flow.number(SDR_A_QPS))
      .count("lanes", flow.number(SDR_A_LANES))
      .duration("rtt", Duration(flow.number(SDR_A_RTT_NS)))
      .duration("min_rtt", Duration(flow.number(SDR_A_MIN_RTT_NS)))
      .duration("jitter", Duration(flow.number(SDR_A_JITTER_NS)))
      .fraction("loss", flow.number(SDR_A_LOSS_PPM) / 1e6)
      .number("loss_burst", flow.number(SDR_A_BURST_X16) / 16.0)
      .text("controller", flow.text(SDR_A_CONTROLLER))
      .rate("rate", flow.number(SDR_A_RATE_BPS))
      .bytes("window", flow.number(SDR_A_WINDOW_BYTES))
      .bytes("in_flight", flow.number(SDR_A_INFLIGHT_BYTES))
      .bytes("held", flow.number(SDR_A_HELD_BYTES))
      .bytes("peer_free", flow.number(SDR_A_PEER_FREE_BYTES))
      .bytes("max_packet", flow.number(SDR_A_MAX_PACKET));
  add_code(record, "code", flow);
  record.text("limited_by", name_of(flow.number(SDR_A_LIMIT), {"application", "pairing", "pacing",
                                                               "window", "budget", "memory"}));
  std::vector<Record> paths;
  for (const auto& path : flow.nests(SDR_A_PATH)) paths.push_back(describe_path(path));
  return record.list("paths", std::move(paths));
}

Record describe_port(const Attributes& device, const std::vector<Attributes>& flows,
                     bool with_counters) {
  const std::string name = device.text(SDR_A_DEVICE_NAME);
  auto counters = counters_of(device);
  Record record;
  record.text("device", name)
      .text("interface", device.text(SDR_A_IFNAME))
      .text("state", port_state(name))
      .text("codec", device.text(SDR_A_CODEC))
      .words("offloads", offload_names(device.number(SDR_A_OFFLOADS)))
      // These two count units of four bytes.
      .bytes("sent", 4 * counters["port_xmit_data"])
      .bytes("received", 4 * counters["port_rcv_data"]);
  if (with_counters) {
    std::vector<Record> rows;
    for (const auto& [counter, value] : counters) {
      rows.push_back(Record(Record::Layout::kRow).text("counter", counter).count("value", value));
    }
    record.list("counters", std::move(rows));
  }
  std::vector<Record> peers;
  for (const auto& flow : flows) {
    if (flow.text(SDR_A_DEVICE_NAME) == name) peers.push_back(describe_peer(flow));
  }
  return record.list("peers", std::move(peers));
}

Record describe_qp(const Attributes& qp) {
  Record record(Record::Layout::kRow);
  record.text("device", qp.text(SDR_A_DEVICE_NAME))
      .count("qpn", qp.number(SDR_A_QPN))
      .text("type", name_of(qp.number(SDR_A_QP_TYPE), {"smi", "gsi", "rc", "uc", "ud"}))
      .text("state", name_of(qp.number(SDR_A_QP_STATE),
                             {"reset", "init", "rtr", "rts", "sqd", "sqe", "error"}));
  if (qp.has(SDR_A_PEER)) {
    record.text("peer", qp.address(SDR_A_PEER).text()).count("peer_qpn", qp.number(SDR_A_PEER_QPN));
  }
  record.text("coding", name_of(qp.number(SDR_A_QP_CODING), {"auto", "always", "never"}));
  add_code(record, "ec_policy", qp);
  return record;
}

int run(const Options& options, bool json) {
  const auto devices = dump(SDR_CMD_GET_DEVICE, options.device);
  if (devices.empty()) fmt::print(stderr, "rdma_stat: no devices; see 'sdr-rdma up --help'\n");
  std::vector<Record> records;
  if (options.qps) {
    for (const auto& qp : dump(SDR_CMD_GET_QP, options.device)) records.push_back(describe_qp(qp));
  } else {
    const auto flows = dump(SDR_CMD_GET_FLOW, options.device);
    for (const auto& device : devices) {
      records.push_back(describe_port(device, flows, options.counters));
    }
  }
  Record().list(options.qps ? "qps" : "devices", std::move(records)).print(json);
  return 0;
}

}  // namespace
}  // namespace sdr

int main(int argc, char** argv) {
  sdr::Options options;
  return sdr::Command::main(
      argc, argv, "rdma_stat", "Shows sdr_rdma's ports, their peers and each peer's paths.",
      [&](sdr::Command& command) {
        command.option({"-d,--device", "NAME", "Show only this device", sdr::store(options.device)})
            .flag("-q,--qps", "Show one line for each RC and UC queue pair instead", options.qps)
            .flag("-c,--counters", "Add each port's counters", options.counters)
            .action([&](bool json) { return sdr::run(options, json); });
      });
}
