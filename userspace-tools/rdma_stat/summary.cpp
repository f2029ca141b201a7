// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rdma_stat/summary.h"

#include <algorithm>

#include "common/encoding.h"
#include "common/error.h"
#include "common/module.h"
#include "rdma_stat/details.h"

namespace sdr::monitor {
namespace {

using Row = std::vector<std::string>;

struct Peer {
  const Port* port;
  // Its round trip and code stand for those of the others.
  const Flow* busiest;
  Activity activity;
  unsigned flows = 0;

  std::string device() const { return port->device.text(SDR_A_DEVICE_NAME); }
  std::string address() const { return busiest->state.address(SDR_A_PEER).text(); }
  std::uint64_t number(int type) const { return busiest->state.number(type); }
};

double load(const Flow& flow) { return flow.activity.sent_bytes + flow.activity.received_bytes; }

std::vector<Peer> peers_of(const std::vector<Port>& ports) {
  std::vector<Peer> peers;
  for (const auto& port : ports) {
    for (const auto& flow : port.flows) {
      if (&flow == port.flows.data() ||
          flow.state.bytes(SDR_A_PEER) != peers.back().busiest->state.bytes(SDR_A_PEER)) {
        peers.push_back({&port, &flow});
      }
      auto& peer = peers.back();
      peer.activity += flow.activity;
      ++peer.flows;
      if (load(flow) > load(*peer.busiest)) peer.busiest = &flow;
    }
  }
  return peers;
}

// A loss is found a round trip after its packet left, so an interval may have more of them.
double share(double part, double whole) { return whole > 0 ? std::min(part / whole, 1.0) : 0; }

std::string share_cell(double part, double whole) {
  return whole > 0 ? format_fraction(share(part, whole)) : "-";
}

Row row_of(const Peer& peer) {
  const Activity& now = peer.activity;
  const Duration rtt(peer.number(SDR_A_RTT_NS));
  std::string code = code_name(peer.number(SDR_A_CODE));
  if (peer.number(SDR_A_CODE) != SDR_GENL_CODE_NONE) {
    code += fmt::format(" {}+{}", peer.number(SDR_A_CODE_K), peer.number(SDR_A_CODE_M));
  }
  return {peer.port->netns.empty() ? "-" : printable(peer.port->netns),
          printable(peer.device()),
          peer.address(),
          format_rate(8 * now.sent_bytes),
          format_rate(8 * now.received_bytes),
          rtt.count() ? format_duration(rtt) : "-",
          share_cell(now.lost_packets, now.sent_packets),
          code,
          share_cell(now.parity_bytes, now.sent_bytes),
          share_cell(now.rebuilt_packets, now.sent_packets),
          share_cell(now.resent_packets, now.sent_packets),
          fmt::format("{} ({})", text_of(now.limit).word, text_of(now.limit).meaning)};
}

std::string align(const std::vector<Row>& rows, std::size_t first_column) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (auto i = first_column; i + 1 < row.size(); ++i) {
      text += fmt::format("{:{}}  ", row[i], widths[i]);
    }
    text += row.back() + '\n';
  }
  return text;
}

}  // namespace

std::string summary_table(const std::vector<Port>& ports) {
  const auto peers = peers_of(ports);
  if (peers.empty()) return "No peers.\n";
  std::vector<Row> rows = {{"NETNS", "DEVICE", "PEER", "SEND", "RECEIVE", "RTT", "LOSS", "CODE",
                            "PARITY", "REBUILT", "RESENT", "LIMITED BY"}};
  for (const auto& peer : peers) rows.push_back(row_of(peer));
  const bool all_own =
      std::ranges::all_of(peers, [](const Peer& peer) { return peer.port->netns.empty(); });
  return align(rows, all_own ? 1 : 0);
}

std::vector<Record> summary_records(const std::vector<Port>& ports) {
  std::vector<Record> records;
  for (const auto& peer : peers_of(ports)) {
    const Activity& now = peer.activity;
    auto& record = records.emplace_back();
    if (!peer.port->netns.empty()) record.name("netns", peer.port->netns);
    record.name("device", peer.device())
        .text("peer", peer.address())
        .count("flows", peer.flows)
        .rate("send", 8 * now.sent_bytes)
        .rate("receive", 8 * now.received_bytes)
        .duration("rtt", Duration(peer.number(SDR_A_RTT_NS)))
        .fraction("loss", share(now.lost_packets, now.sent_packets));
    add_code(record, "code", peer.busiest->state);
    record.fraction("parity", share(now.parity_bytes, now.sent_bytes))
        .fraction("rebuilt", share(now.rebuilt_packets, now.sent_packets))
        .fraction("resent", share(now.resent_packets, now.sent_packets))
        .text("limited_by", text_of(now.limit).word);
  }
  return records;
}

}  // namespace sdr::monitor
