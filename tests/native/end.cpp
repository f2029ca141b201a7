// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "native/end.h"

#include <fmt/format.h>
#include <isa-l/crc.h>

#include <chrono>
#include <random>

__thread size_t sdr_percpu_offset;

// Lanes and flows keep their parts on separate cache lines.
void* sdr_alloc(size_t bytes) { return std::aligned_alloc(64, (bytes + 63) / 64 * 64); }

void sdr_free(void* ptr) { std::free(ptr); }

u64 sdr_now_ns() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

u64 sdr_wall_ns() { return std::chrono::system_clock::now().time_since_epoch().count(); }

u64 sdr_random() {
  static std::atomic<u64> seeds;
  thread_local std::mt19937_64 random(++seeds);
  return random();
}

u32 sdr_crc32c(u32 crc, const void* data, u32 len) {
  return crc32_iscsi(static_cast<u8*>(const_cast<void*>(data)), static_cast<int>(len), crc);
}

namespace sdr::native {
namespace {

void release(const Inbox::Burst& frames) {
  for (auto first = frames.begin(), end = first; first != frames.end(); first = end) {
    while (end != frames.end() && end->buf.owner == first->buf.owner) ++end;
    sdr_drv_buf_put(&first->buf, end - first);
  }
}

void take(End& end, const Cpu& cpu, const Inbox::Burst& frames) {
  sdr_burst burst{.from = {.local = end.addr, .peer = end.peer.addr},
                  .datagram_bytes = frames.front().len};
  std::array<sdr_frag, SDR_BATCH_PACKETS> frags;
  std::size_t count = 0;
  for (const sdr_frame& frame : frames) {
    if (!count || frags.at(count - 1).end != frame.buf.data)
      frags.at(count++).start = frame.buf.data;
    frags.at(count - 1).end = frame.buf.data + frame.len;
    burst.len += frame.len;
  }
  burst.bytes = {frags.front().start, frags.data()};
  do {
    sdr_quantum_begin();
    sdr_rx_burst(cpu.rx(), &end.host, &burst);
  } while (burst.len);
  sdr_rx_flush(cpu.rx());
  release(frames);
}

}  // namespace

void fail(const char* what) {
  fmt::print(stderr, "{}\n", what);
  std::abort();
}

void Inbox::push(Burst burst) {
  const std::lock_guard guard(lock_);
  packets_ += burst.size();
  bursts_.push_back(std::move(burst));
}

Inbox::Burst Inbox::pop() {
  if (!packets_) return {};
  const std::lock_guard guard(lock_);
  if (bursts_.empty()) return {};
  Burst burst = std::move(bursts_.front());
  bursts_.pop_front();
  packets_ -= burst.size();
  return burst;
}

Cpu::Cpu(std::size_t number) : rx_(static_cast<sdr_rx*>(std::calloc(1, sdr_rx_bytes()))) {
  static_assert(SDR_NR_COUNTERS <= kCounterStride);
  sdr_percpu_offset = number * kCounterStride;
}

Cpu::~Cpu() {
  sdr_rx_fini(rx_);
  std::free(rx_);
}

End::End(End& other, u8 address) : peer(other) {
  addr.bytes[15] = address;
  sdr_config_defaults(&config, 32ULL << 30);
  // The network takes whatever the CPUs send.
  config.cc = SDR_CC_FIXED;
  config.max_rate_mbps = 1'600'000;
  sdr_host_init(&host, &config, &sdr_rdma_ops, counters.data(), &totals);
  const std::array<u8, SDR_SECRET_BYTES> secret{};
  sdr_keyring_init(&keyring, nullptr, secret.data(), 1);
  sdr_host_set_keyring(&host, &keyring);
}

void End::close() {
  do sdr_quantum_begin();
  while (!sdr_host_fini(&host));
  for (const std::atomic<sdr_link*>& slot : links) {
    const std::unique_ptr<sdr_link> link(slot);
    while (link && !sdr_lane_free(link->lane)) sdr_quantum_begin();
    if (link && link->spare.owner) sdr_drv_buf_put(&link->spare, 1);
  }
  for (Inbox& inbox : inboxes)
    while (inbox.packets()) release(inbox.pop());
  if (totals.held_bytes.counter || totals.budget.reserved_bytes.counter)
    fail("memory is still held");
}

bool End::serve(const Cpu& cpu, u32 lane) {
  if (const Inbox::Burst burst = inboxes.at(lane).pop(); !burst.empty()) {
    take(*this, cpu, burst);
    return true;
  }
  sdr_link* link = links.at(lane);
  if (!link) return false;
  sdr_quantum_begin();
  if (link->awaits_room && peer.inboxes.at(lane).packets() < inbox_packets) {
    link->awaits_room = false;
    link->deferred = true;
  }
  if (link->deferred && link->deferred.exchange(false)) {
    if (sdr_lane_work(link->lane, cpu.rx())) link->deferred = true;
    return true;
  }
  u64 deadline_ns = link->deadline_ns;
  if (deadline_ns > sdr_now_ns() ||
      !link->deadline_ns.compare_exchange_strong(deadline_ns, SDR_NEVER))
    return false;
  sdr_lane_timer(link->lane, cpu.rx());
  return true;
}

u64 End::counter(sdr_counter which) const {
  u64 sum = 0;
  for (std::size_t cpu = 0; cpu < Cpu::kMost; ++cpu)
    sum += counters.at(cpu * Cpu::kCounterStride + which);
  return sum;
}

Pair::Pair() { sdr_codec_init(); }

Pair::~Pair() {
  for (End* end : {&a, &b})
    for (Queues& qp : end->qps) qp.close();
  a.close();
  b.close();
}

void Pair::add_stream(const StreamOptions& options) {
  for (End* end : {&a, &b}) end->qps.emplace_back(*end, end->qps.size(), options, end == &a);
  b.qps.back().open();
  a.qps.back().open();
}

void Pair::restart(std::size_t stream) {
  for (End* end : {&a, &b}) end->qps.at(stream).expect_errors();
  for (End* end : {&a, &b}) end->qps.at(stream).close();
  for (End* end : {&b, &a}) end->qps.at(stream).open();
}

void Pair::set_lanes(u32 count) {
  for (End* end : {&a, &b}) {
    std::atomic_ref(end->config.min_lanes).store(count, std::memory_order_relaxed);
    std::atomic_ref(end->config.max_lanes).store(count, std::memory_order_relaxed);
  }
}

}  // namespace sdr::native
