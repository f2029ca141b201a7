// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fuzz/live_flow.h"

#include <fmt/format.h>
#include <algorithm>
#include <cstdio>

#include "sim/diagnosis.h"

namespace sdr::sim {
namespace {

constexpr std::uint64_t kRegionBytes = 8 * KiB;
constexpr std::uint64_t kMaxPackets = 600;

}  // namespace

LiveFlow::LiveFlow(const std::uint8_t* data, std::size_t size, bool always_coded)
    : input(data, size),
      sim_({.checks = Checks::safety, .encryption = input.ConsumeIntegral<std::uint8_t>() < 200}),
      net_(two_hosts(sim_, {.rtt = 2ms}, {.mtu = 1500})) {
  for (Host* host : {&net_.a, &net_.b}) {
    host->config.flow_budget_mib = host->config.total_budget_mib = 1;
    const auto code = input.ConsumeIntegralInRange<int>(always_coded, SDR_CODE_MDS);
    const auto k = input.ConsumeIntegralInRange<std::uint32_t>(1, 16);
    const auto m = input.ConsumeIntegralInRange<std::uint32_t>(1, 4);
    host->lock_code(static_cast<sdr_code>(code), k, m);
    host->on_datagram = [](const sdr_datagram&, std::span<const std::uint8_t> payload) {
      sdr_crc32c(0, payload.data(), payload.size());
    };
    // Both hosts lay out their memory alike, so each knows the other's keys.
    host->add_region(kRegionBytes);
    host->add_region(kRegionBytes, {.relaxed = true});
    guarded_.push_back(&host->add_region(kRegionBytes, {.access = SDR_ACCESS_REMOTE_READ}));
    guarded_.push_back(&host->add_region(kRegionBytes, {.pd = 1}));
  }
  for (const bool reliable : {true, false}) {
    const QpPair qps = connect(net_.a, net_.b, {.reliable = reliable});
    start_traffic(net_.a, qps.a, net_.b);
    start_traffic(net_.b, qps.b, net_.a);
  }
}

void LiveFlow::start_traffic(Host& host, Qp& qp, const Host& peer) {
  const std::uint32_t first_key = guarded_[0]->key - 2;
  const Region &strict = *host.find_region(first_key), &relaxed = *host.find_region(first_key + 1);
  const auto post = [&](sdr_op op, const Region& region, std::uint32_t size, std::uint32_t flags) {
    if (op <= SDR_OP_WRITE || qp.options().reliable)
      qp.post_send({.op = op,
                    .flags = flags,
                    .local = {strict.sge(0, size)},
                    .remote = region.sge(8, size),
                    .imm = SDR_FLUSH_GLOBAL,
                    .operand = 1});
  };
  post(SDR_OP_WRITE, strict, 3000, 0);
  post(SDR_OP_SEND, strict, 3000, 0);
  post(SDR_OP_READ, strict, 3000, 0);
  post(SDR_OP_READ, relaxed, 100, 0);
  post(SDR_OP_WRITE, relaxed, 3000, SDR_WR_IMM);
  for (const sdr_op op : {SDR_OP_FETCH_ADD, SDR_OP_CMP_SWAP, SDR_OP_ATOMIC_WRITE, SDR_OP_FLUSH})
    post(op, strict, 8, 0);
  post(SDR_OP_SEND, strict, 10, SDR_WR_IMM | SDR_WR_SIGNALED);

  const RecvRequest receive{.local = {strict.sge(0, 1000), relaxed.sge(0, 3000)}};
  qp.post_recv(receive);
  for (const Time when : {0ms, 8ms}) sim_.at(when, [&qp, receive] { qp.post_recv(receive); });
  sim_.at(1ms, [&host, &peer] { host.send_datagram(peer, {}, std::array<std::uint8_t, 20>{}); });
}

void LiveFlow::send(std::vector<std::uint8_t> datagram) {
  Host &to = sim_.hosts()[passing_->destination], &from = sim_.hosts()[passing_->source];
  sim_.after(100us * input.ConsumeIntegral<std::uint8_t>(),
             [&to, &from, bytes = std::move(datagram)] { inject(to, from, bytes); });
}

void LiveFlow::edit_bytes(std::span<std::uint8_t> bytes) {
  if (bytes.empty()) return;
  const auto field = bytes.subspan(input.ConsumeIntegralInRange<std::size_t>(0, bytes.size() - 1));
  const auto width = input.ConsumeIntegralInRange<std::size_t>(0, 8);
  if (width == 0)
    field[0] += input.ConsumeIntegralInRange<int>(-8, 8);
  else
    input.ConsumeData(field.data(), std::min(width, field.size()));
}

bool LiveFlow::intercept(Packet& packet, Edit edit) {
  // At the end of the input this gives 0, and the packet passes.
  const auto choice = input.ConsumeIntegral<std::uint8_t>();
  std::optional<Forged> forged = Forged::from(packet);
  if (choice < 128 || !forged) return false;

  passing_ = &packet;
  if (choice & 16) forged->renumber();
  for (int edits = choice % 4; edits > 0; --edits) edit(*this, *forged);
  std::vector<std::uint8_t> bytes = forged->seal();
  // What a stranger can do, who has no key to seal it with.
  if ((choice & 96) == 96) edit_bytes(bytes);
  if (choice % 4) send(std::move(bytes));
  if (choice & 4) packet.trim(128);
  return choice & 8;
}

void LiveFlow::run(Edit edit) {
  net_.path.impair({.filter = [this, edit](Packet& packet) { return intercept(packet, edit); }});
  if (input.ConsumeIntegral<std::uint8_t>() > 200) sim_.fail_allocations(0.1);
  try {
    sim_.try_run_until(
        [this] {
          return net_.path.forward->stats.packets + net_.path.reverse->stats.packets > kMaxPackets;
        },
        10s);
    for (const Region* region : guarded_)
      if (region->bytes != std::vector<std::uint8_t>(region->size))
        sim_.violate("memory changed without the right to write it");
    sim_.finish();
  } catch (const Violation& violation) {
    print_state(sim_);
    std::fflush(stdout);
    fmt::print(stderr, "{}\n", violation.what());
    std::abort();
  }
}

}  // namespace sdr::sim
