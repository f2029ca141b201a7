// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/diagnosis.h"

#include <fmt/format.h>

#include "sim/forge.h"

extern "C" {
#include "rdma/segment.h"
}

namespace sdr::sim {
namespace {

void print_packet(Time now, const Packet& packet) {
  fmt::print("{:.6f} {}>{} port {} type {} bytes {}", seconds(now), packet.source,
             packet.destination, packet.entropy, packet.type(), packet.length);
  if (const auto parts = Forged::from(packet)) {
    const sdr_hdr& header = parts->header;
    fmt::print(" flow {:x} lane {} txn {:x} dsn {:x}", header.flow_id >> 16, header.lane,
               header.txn, header.dsn);
    sdr_body body{sdr_bytes_at(parts->body.data()), static_cast<u32>(parts->body.size())};
    for (sdr_segment seg; header.type == SDR_PKT_DATA && sdr_segment_next(&body, &seg);)
      fmt::print(" [QP {} op {} msn {:x} {}+{}]", seg.qpn, seg.op, seg.msn, seg.offset, seg.len);
  }
  fmt::print("\n");
}

void print_host(Host& host) {
  const sdr_config& config = host.config;
  fmt::print("host {}: MTU {}, cc {}, paths {}, budget {} MiB, code {} ({},{}), timer {}\n ",
             host.number(), host.options.mtu, config.cc, config.paths, config.flow_budget_mib,
             config.ec.manual ? fmt::to_string(config.ec.code) : "auto", config.ec.k, config.ec.m,
             host.timer_armed());
  for (std::size_t i = 0; i < host.counters().size(); ++i)
    if (host.counters()[i])
      fmt::print(" {} {}", counter_name(static_cast<sdr_counter>(i)), host.counters()[i]);
  fmt::print("\n");

  for (const sdr_flow_info& flow : host.flows())
    fmt::print(
        "  flow {:x} to {}: {} QPs, rtt {} ns, {} at {} b/s, window {}, in flight {}, held {}, "
        "peer free {}, packet {}, limit {}\n",
        flow.id >> 48, flow.key.peer.bytes[15], flow.qps, flow.rtt_ns,
        flow.controller ? flow.controller : "none", flow.rate_bps, flow.window_bytes,
        flow.inflight_bytes, flow.held_bytes, flow.peer_free_bytes, flow.max_packet, flow.limit);
  for (const Qp& qp : host.qps()) {
    const sdr_qp& core = qp.core();
    fmt::print(
        "  QP {} to {}: {}, state {}, paired {}, sends {}, receives {}, sent {}, acknowledged {}, "
        "taken {}, blocked {}, credit {}, peer {}, held {}, frozen {}\n",
        core.qpn, core.peer_qpn, core.reliable ? "RC" : "UC", core.state, core.pairing.paired,
        qp.sends_outstanding(), qp.recvs_outstanding(), core.req.next_msn, core.req.acked_msn,
        core.resp.msn, core.req.blocked,
        static_cast<std::int64_t>(core.req.credit - core.req.sent_cost), core.pairing.peer,
        core.held_cost, core.watch.frozen);
  }
}

}  // namespace

void trace_packets(Simulator& sim) {
  for (Host& host : sim.hosts())
    host.on_arrival = [&sim, earlier = host.on_arrival](const Packet& packet) {
      print_packet(sim.now(), packet);
      if (earlier) earlier(packet);
    };
}

void print_state(Simulator& sim) {
  for (const Port& port : sim.ports())
    if (port.stats.packets)
      fmt::print("port: {:.0f} b/s, {} ms, loss {}, MTU {}; sent {}, lost {}, dropped {}\n",
                 port.rate, millis(port.delay), port.impair.loss, port.impair.mtu,
                 port.stats.packets, port.stats.lost, port.queue().stats.dropped);
  for (Host& host : sim.hosts()) print_host(host);
}

}  // namespace sdr::sim
