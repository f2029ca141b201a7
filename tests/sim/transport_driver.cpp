// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The functions of transport/driver.h.
#include <algorithm>

#include "sim/state.h"

using namespace sdr::sim;

namespace {

// Long enough for other work to go first, and too short to hold back 400 Gb/s.
constexpr Time kDeferDelay = 200ns;
constexpr std::uint32_t kMaxBarrenRuns = 200'000;

bool require(sdr_link* link, bool rule, const char* what) {
  if (!rule) link->host.sim().violate(what);
  return rule;
}

Buffer* buffer_of(const sdr_buf* buf) { return static_cast<Buffer*>(buf->owner); }

}  // namespace

sdr_link::sdr_link(Host& owner, sdr_lane* core_lane, const FlowKey& flow_key)
    : host(owner),
      lane(core_lane),
      key(flow_key),
      timer(owner.sim().events(), [this] { expire(); }),
      deferred(owner.sim().events(), [this] { work(); }),
      room(owner.sim().events(), [this] { work(); }) {}

void sdr_link::expire() {
  HostDriver::enter(host);
  sdr_lane_timer(lane, HostDriver::state(host).rx.get());
}

void sdr_link::work() {
  HostDriver::enter(host);
  if (sdr_lane_work(lane, HostDriver::state(host).rx.get()) && !closed)
    sdr_drv_link_defer(this, false);
  barren_runs = deferred.armed() ? barren_runs + 1 : 0;
  require(this, barren_runs < kMaxBarrenRuns, "a flow spins without sending");
}

sdr_link* HostDriver::open(Host& host, sdr_lane* lane, const FlowKey& key) {
  if (state(host).port.allocation_fails()) return nullptr;
  return host.links_.emplace_back(std::make_unique<sdr_link>(host, lane, key)).get();
}

void HostDriver::free(sdr_link* link) {
  state(link->host).engine.finish_jobs_of(link);
  do enter(link->host);
  while (!sdr_lane_free(link->lane));
  std::erase_if(link->host.links_, [&](const auto& other) { return other.get() == link; });
}

void HostDriver::set_timer(sdr_link& link, std::uint64_t deadline_ns) {
  if (deadline_ns == SDR_NEVER) {
    link.timer.cancel();
    return;
  }
  Host& host = link.host;
  link.at_once = deadline_ns <= host.clock_.read(host.sim_.now()) + 1;
  Time when = std::max(host.clock_.when(deadline_ns), host.sim_.now());
  if (host.options.timer_latency > Time{})
    when += Time{host.sim_.random().below(host.options.timer_latency.count())};
  link.timer.set(when);
}

std::uint32_t HostDriver::max_packet(const Host& host) {
  return host.options.mtu - host.sim_.ip_bytes() - kUdpBytes;
}

void HostDriver::send(Host& host, const FlowKey& key, Packet packet) {
  const Host* peer = find_host(host.sim_, key.peer);
  if (!peer || host.muted_ || packet.length > max_packet(host)) {
    ++host.counters_[SDR_CNT_XMIT_DISCARDS];
    return;
  }
  packet.destination = peer->number_;
  packet.tclass = key.tclass;
  host.transmit(std::move(packet));
}

u32 sdr_drv_nr_cpus() { return SDR_MAX_LANES; }

sdr_link* sdr_drv_link_open(sdr_host* host, sdr_lane* lane, const FlowKey* key) {
  return HostDriver::open(HostDriver::host_of(host), lane, *key);
}

void sdr_drv_link_close(sdr_link* link) {
  if (!require(link, !link->closed, "a link was closed twice")) return;
  link->closed = true;
  link->timer.cancel();
  link->deferred.cancel();
  link->room.cancel();
  HostDriver::state(link->host).closed_links.push_back(link);
}

void sdr_drv_link_defer(sdr_link* link, bool) {
  if (require(link, !link->closed, "a closed link asked for a run") && !link->deferred.armed())
    link->deferred.set(link->host.sim().now() + kDeferDelay);
}

void sdr_drv_link_timer(sdr_link* link, u64 deadline_ns) {
  if (require(link, !link->closed, "a closed link asked for a timer"))
    HostDriver::set_timer(*link, deadline_ns);
}

void sdr_drv_link_route(sdr_link* link, sdr_route* route) {
  link->host.note_sending();
  route->hinted_packet = route->max_packet = HostDriver::max_packet(link->host);
  route->single_path = link->host.options.single_path;
}

bool sdr_drv_buf_reserve(sdr_link* link, u32 len, sdr_buf* buf) {
  link->reserved = {};
  if (HostDriver::state(link->host).port.allocation_fails()) return false;
  link->reserved = BufferRef(Buffer::create(len));
  link->reserved_len = len;
  *buf = {link->reserved.get()->data(), link->reserved.get()};
  return true;
}

void sdr_drv_buf_commit(sdr_link* link, const sdr_buf* buf, u32 len) {
  require(link, buffer_of(buf) == link->reserved.get() && len <= link->reserved_len,
          "memory was committed that was not reserved");
  buffer_of(buf)->get();
  link->reserved = {};
}

u32 sdr_drv_buf_alloc(sdr_link* link, u32 len, sdr_frame* frames, u32 count) {
  u32 done = 0;
  for (; done < count && sdr_drv_buf_reserve(link, len, &frames[done].buf); ++done) {
    frames[done].len = len;
    sdr_drv_buf_commit(link, &frames[done].buf, len);
  }
  return done;
}

void sdr_drv_buf_get(const sdr_buf* buf, u32 refs) { buffer_of(buf)->refs += refs; }

void sdr_drv_buf_put(const sdr_buf* buf, u32 refs) {
  buffer_of(buf)->refs -= refs - 1;
  buffer_of(buf)->put();
}

bool sdr_drv_link_has_room(sdr_link* link, u32 bytes) {
  if (!link->host.options.push_back) return true;
  const Port& port = *link->host.ports().front();
  const std::uint64_t queued = port.queue().bytes();
  if (queued < bytes) return true;
  link->room.set(link->host.sim().now() + from_seconds(8.0 * (queued - bytes) / port.rate) + 1us);
  return false;
}

bool sdr_drv_link_send(sdr_link* link, const sdr_batch* batch) {
  const auto refused = [&host = link->host] {
    return host.options.push_back ? host.ports().front()->queue().stats.dropped : 0;
  };
  const std::uint64_t before = refused();
  link->barren_runs = 0;
  require(link, batch->count <= SDR_BATCH_PACKETS, "a batch has too many packets");
  for (const sdr_frame& frame : std::span(batch->frames, batch->count)) {
    Buffer* buffer = buffer_of(&frame.buf);
    require(link, frame.buf.data == buffer->data() && frame.len <= buffer->capacity,
            "a frame is not what was committed");
    HostDriver::send(link->host, link->key,
                     {.buffer = BufferRef(buffer),
                      .length = frame.len,
                      .entropy = batch->entropy,
                      .kind = Kind::trimmable,
                      .ecn_capable = true});
  }
  return refused() == before;
}

bool sdr_drv_link_start_sum(sdr_link* link, const sdr_sum* sum) {
  Host& host = link->host;
  const std::optional<Time> due = HostDriver::engine_due(host);
  if (!due) return false;
  require(link, sum->count >= 2 && sum->count <= SDR_MAX_SUM_SOURCES, "no engine does such a sum");
  sdr_drv_buf_get(&sum->to, 1);
  for (const sdr_buf& from : std::span(sum->from, sum->count)) sdr_drv_buf_get(&from, 1);

  HostDriver::state(host).engine.start(link, *due, [link, &host, sum = *sum] {
    const bool right = !host.sim().random().chance(host.options.engine_failures);
    const std::span<u8> to(sum.to.data, sum.len);
    std::ranges::fill(to, right ? 0 : 0xa5);
    for (const sdr_buf& from : std::span(sum.from, sum.count)) {
      std::transform(to.begin(), to.end(), from.data, to.begin(), std::bit_xor<>());
      sdr_drv_buf_put(&from, 1);
    }
    sdr_drv_buf_put(&sum.to, 1);
    HostDriver::enter(host);
    sum.done(link->lane, right);
  });
  return true;
}

void sdr_drv_send_control(sdr_host* host, sdr_link*, const FlowKey* key, u16 entropy,
                          const u8* data, u32 len) {
  HostDriver::send(HostDriver::host_of(host), *key,
                   {.buffer = BufferRef({data, len}), .length = len, .entropy = entropy});
}

u8* sdr_drv_lend(u32) { return nullptr; }

u32 sdr_drv_max_packet(sdr_host* host, const FlowKey*) {
  return HostDriver::max_packet(HostDriver::host_of(host));
}

u64 sdr_drv_account_limit(const sdr_account* account) {
  return reinterpret_cast<const Account*>(account)->limit_bytes;
}

// The counters say all that a test needs about drops and decoding errors.
void sdr_drv_trace_drop(sdr_host*, sdr_drop) {}

void sdr_drv_log_mismatch(sdr_host*, const sdr_addr*, sdr_drop) {}

void sdr_drv_trace_decode_error(sdr_link*, u32) {}

void sdr_drv_trace_loss(sdr_link* link, u64 txn, u32 path) {
  if (link->host.on_loss) link->host.on_loss(txn, path);
}

void sdr_drv_trace_repair(sdr_link* link, u32 dsn, sdr_repair how) {
  if (link->host.on_repair) link->host.on_repair(dsn, how);
}

void sdr_drv_trace_policy(sdr_link* link, sdr_code from, sdr_code to, u32 loss_ppm,
                          const char* reason) {
  if (link->host.on_policy) link->host.on_policy(from, to, loss_ppm, reason);
}
