// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A series belongs to one flow. A sum over a peer's flows would fall when one of them ended, which
// Prometheus would take for a reset, and count all the rest again.
#include "rdma_stat/metrics.h"

#include <fcntl.h>
#include <infiniband/verbs.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>

#include "common/encoding.h"
#include "common/error.h"
#include "common/file.h"
#include "common/module.h"

namespace sdr::monitor {
namespace {

class Labels {
 public:
  Labels with(std::string_view name, std::string_view value) const {
    Labels more = *this;
    more.text_ += fmt::format("{}{}=\"", text_.empty() ? "" : ",", name);
    for (const char c : printable(value, "\n")) {
      more.text_ += c == '\n'               ? "\\n"
                    : c == '"' || c == '\\' ? std::string{'\\', c}
                                            : std::string{c};
    }
    more.text_ += '"';
    return more;
  }

  std::string text() const { return text_.empty() ? "" : '{' + text_ + '}'; }

 private:
  std::string text_;
};

// The format wants all samples of a metric together, after one HELP and one TYPE.
class Metrics {
 public:
  // A name that ends in _total is a counter's.
  void add(std::string_view name, std::string_view help, const Labels& labels, auto value) {
    const std::string full_name = fmt::format("sdr_rdma_{}", name);
    auto& text = families_[full_name];
    if (text.empty()) {
      text = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", full_name, help,
                         name.ends_with("_total") ? "counter" : "gauge");
    }
    text += fmt::format("{}{} {}\n", full_name, labels.text(), +value);
  }

  std::string text() const {
    std::string all;
    for (const auto& [name, family] : families_) all += family;
    return all;
  }

 private:
  std::map<std::string, std::string> families_;
};

struct FlowMetric {
  int attribute;
  const char* name;
  const char* help;
  // Of the attribute's units in one of the metric's.
  double units = 1;
};

constexpr FlowMetric kFlowMetrics[] = {
    {SDR_A_SENT_BYTES, "peer_sent_bytes_total", "Data, resends and parity sent."},
    {SDR_A_RECEIVED_BYTES, "peer_received_bytes_total", "Data, resends and parity received."},
    {SDR_A_PARITY_BYTES, "peer_parity_bytes_total", "Parity sent."},
    {SDR_A_SENT_PACKETS, "peer_sent_packets_total", "Packets sent, but for ACKs."},
    {SDR_A_LOST_PACKETS, "peer_lost_packets_total", "Packets sent and lost, before any repair."},
    {SDR_A_REBUILT_PACKETS, "peer_rebuilt_packets_total", "Packets that the peer rebuilt."},
    {SDR_A_RESENT_PACKETS, "peer_resent_packets_total", "Packets sent again."},
    {SDR_A_RTT_NS, "peer_rtt_seconds", "Smoothed round trip.", 1e9},
    {SDR_A_MIN_RTT_NS, "peer_min_rtt_seconds", "Round trip without queues.", 1e9},
    {SDR_A_LOSS_PPM, "peer_loss_ratio", "Estimate of the loss on the way to the peer.", 1e6},
    {SDR_A_RATE_BPS, "peer_bottleneck_bytes_per_second", "Estimate of the path's rate.", 8},
    {SDR_A_HELD_BYTES, "peer_held_bytes", "Data that waits here for order or for a receive."},
    {SDR_A_QPS, "peer_queue_pairs", "Queue pairs that share the flow."},
    {SDR_A_CODE_K, "peer_group_data_packets", "Data packets in a group of the code: k."},
    {SDR_A_CODE_M, "peer_group_parity_packets", "Parity packets in a group of the code: m."},
};

void add_flow(Metrics& metrics, const Labels& port, const Flow& flow) {
  const Attributes& state = flow.state;
  const Labels labels =
      port.with("peer", state.address(SDR_A_PEER).text())
          .with("local", state.address(SDR_A_LOCAL).text())
          .with("traffic_class", std::to_string(state.number(SDR_A_TCLASS)))
          .with("peer_traffic_class", std::to_string(state.number(SDR_A_PEER_TCLASS)));
  for (const auto& metric : kFlowMetrics) {
    metrics.add(metric.name, metric.help, labels, state.number(metric.attribute) / metric.units);
  }
  metrics.add("peer_send_bytes_per_second", "Rate of sending, as rdma_stat watched.", labels,
              flow.activity.sent_bytes);
  metrics.add("peer_receive_bytes_per_second", "Rate of receiving, as rdma_stat watched.", labels,
              flow.activity.received_bytes);
  for (const auto code : {SDR_GENL_CODE_NONE, SDR_GENL_CODE_XOR, SDR_GENL_CODE_MDS}) {
    metrics.add("peer_code", "1 for the erasure code in use.", labels.with("code", code_name(code)),
                state.number(SDR_A_CODE) == code);
  }
  for (const auto& limit : kLimits) {
    metrics.add("peer_limited_by", "1 for what limited the flow, as rdma_stat watched.",
                labels.with("limit", limit.word), &limit == &text_of(flow.activity.limit));
  }
}

void add_counter(Metrics& metrics, const Labels& port, const std::string& name,
                 std::uint64_t value) {
  if (name.starts_with("drop_")) {
    metrics.add("port_drops_total", "Packets or segments dropped on arrival.",
                port.with("reason", name.substr(name.find('_') + 1)), value);
  } else if (name == "port_xmit_data") {
    metrics.add("port_xmit_bytes_total", "UDP payload sent.", port, 4 * value);
  } else if (name == "port_rcv_data") {
    metrics.add("port_rcv_bytes_total", "UDP payload received.", port, 4 * value);
  } else {
    metrics.add(fmt::format("{}{}_total", name.starts_with("port_") ? "" : "port_", name),
                fmt::format("The port's counter {}.", name), port, value);
  }
}

void add_port(Metrics& metrics, const Port& port) {
  const Attributes& device = port.device;
  const Labels labels =
      Labels().with("netns", port.netns).with("device", device.text(SDR_A_DEVICE_NAME));
  metrics.add(
      "port_info", "The port's interface and codec.",
      labels.with("interface", device.text(SDR_A_IFNAME)).with("codec", device.text(SDR_A_CODEC)),
      1);
  metrics.add("port_up", "1 if the port is active.", labels,
              device.number(SDR_A_PORT_STATE) == IBV_PORT_ACTIVE);
  for (const auto& [name, value] : counters_of(device)) add_counter(metrics, labels, name, value);
  FlowKey last;
  for (const auto& flow : port.flows) {
    const auto key = key_of(flow.state);
    if (key != std::exchange(last, key)) add_flow(metrics, labels, flow);
  }
}

}  // namespace

std::string format_metrics(const std::vector<Port>& ports, bool module_is_loaded) {
  Metrics metrics;
  metrics.add("module_loaded", "1 if sdr_rdma is loaded.", {}, module_is_loaded);
  for (const auto& port : ports) add_port(metrics, port);
  return metrics.text();
}

void replace_file(const std::string& path, const std::string& text) {
  const std::string action = "write " + printable(path);
  if (struct stat status{}; lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    throw Error("cannot {}: it is not a regular file", action);
  }
  // The collector reads only names that end in .prom.
  std::string draft = path + ".XXXXXX";
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) throw system_error(action);
  const mode_t mask = umask(0);
  umask(mask);
  // A short write sets no errno.
  errno = ENOSPC;
  if (write(file.get(), text.data(), text.size()) != std::ssize(text) ||
      fchmod(file.get(), DEFFILEMODE & ~mask) != 0 ||
      std::rename(draft.c_str(), path.c_str()) != 0) {
    const int error = errno;
    unlink(draft.c_str());
    throw system_error(action, error);
  }
}

}  // namespace sdr::monitor
