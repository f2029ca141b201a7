// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The functions of transport/driver.h.
#include <algorithm>
#include <span>
#include <utility>

#include "native/end.h"

using namespace sdr::native;

namespace {

constexpr u32 kChunkBytes = 32 * 1024;

End& end_of(sdr_host* host) { return *reinterpret_cast<End*>(host); }

Chunk* chunk_of(const sdr_buf* buf) { return static_cast<Chunk*>(buf->owner); }

sdr_buf new_chunk(u32 size) {
  auto* chunk = new Chunk(size);
  return {chunk->bytes.get(), chunk};
}

// Cuts the frames into bursts of one size, as segmentation and GRO would.
void transmit(End& from, std::span<const sdr_frame> frames) {
  const auto* header = reinterpret_cast<const sdr_wire_hdr*>(frames.front().buf.data);
  const u8 lane = sdr_type_is_loose(header->type) ? 0 : header->prefix.lane;
  const u32 loss_permille = from.loss_permille.load(std::memory_order_relaxed);
  Inbox& inbox = from.peer.inboxes.at(lane);
  Inbox::Burst burst;
  burst.reserve(frames.size());
  for (const sdr_frame& frame : frames) {
    if (loss_permille && sdr_random() % 1000 < loss_permille) {
      sdr_drv_buf_put(&frame.buf, 1);
      continue;
    }
    if (!burst.empty() && (burst.back().len < burst.front().len || frame.len > burst.front().len))
      inbox.push(std::exchange(burst, {}));
    burst.push_back(frame);
  }
  if (!burst.empty()) inbox.push(std::move(burst));
}

}  // namespace

u32 sdr_drv_nr_cpus() { return Cpu::kMost; }

sdr_link* sdr_drv_link_open(sdr_host* host, sdr_lane* lane, const struct sdr_flow_key*) {
  End& end = end_of(host);
  const auto slot = std::ranges::find(end.links, nullptr, [](auto& link) { return link.load(); });
  if (slot == end.links.end()) fail("an end has a second flow");
  *slot = new sdr_link{end, lane, static_cast<u32>(slot - end.links.begin())};
  return *slot;
}

// End::close() frees it.
void sdr_drv_link_close(sdr_link*) {}

void sdr_drv_link_defer(sdr_link* link, bool) { link->deferred = true; }

void sdr_drv_link_timer(sdr_link* link, u64 deadline_ns) { link->deadline_ns = deadline_ns; }

bool sdr_drv_link_has_room(sdr_link* link, u32) {
  const End& end = link->end;
  const bool room = end.peer.inboxes.at(link->index).packets() < end.inbox_packets;
  if (!room) link->awaits_room = true;
  return room;
}

void sdr_drv_link_route(sdr_link*, sdr_route* route) {
  *route = {End::kMaxPacket, End::kMaxPacket};
}

u8* sdr_drv_lend(u32) { return nullptr; }

u32 sdr_drv_max_packet(sdr_host*, const struct sdr_flow_key*) { return End::kMaxPacket; }

bool sdr_drv_buf_reserve(sdr_link* link, u32 len, sdr_buf* buf) {
  if (link->spare_bytes < len) {
    if (link->spare.owner) sdr_drv_buf_put(&link->spare, 1);
    link->spare = new_chunk(kChunkBytes);
    link->spare_bytes = kChunkBytes;
  }
  *buf = link->spare;
  return true;
}

void sdr_drv_buf_commit(sdr_link* link, const sdr_buf* buf, u32 len) {
  sdr_drv_buf_get(buf, 1);
  link->spare.data += len;
  link->spare_bytes -= len;
}

u32 sdr_drv_buf_alloc(sdr_link* link, u32 len, sdr_frame* frames, u32 count) {
  for (std::span rest(frames, count); !rest.empty();) {
    sdr_buf buf;
    sdr_drv_buf_reserve(link, len, &buf);
    const u32 some = std::min<u32>(rest.size(), link->spare_bytes / len);
    for (u32 i = 0; i < some; ++i) rest[i] = {{buf.data + std::size_t{i} * len, buf.owner}, len};
    sdr_drv_buf_get(&buf, some - 1);
    sdr_drv_buf_commit(link, &buf, some * len);
    rest = rest.subspan(some);
  }
  return count;
}

void sdr_drv_buf_get(const sdr_buf* buf, u32 refs) { chunk_of(buf)->refs += refs; }

void sdr_drv_buf_put(const sdr_buf* buf, u32 refs) {
  if (chunk_of(buf)->refs.fetch_sub(refs) == refs) delete chunk_of(buf);
}

bool sdr_drv_link_send(sdr_link* link, const sdr_batch* batch) {
  transmit(link->end, {batch->frames, batch->count});
  return true;
}

void sdr_drv_send_control(sdr_host* host, sdr_link*, const struct sdr_flow_key*, u16,
                          const u8* data, u32 len) {
  const sdr_frame frame{new_chunk(len), len};
  std::memcpy(frame.buf.data, data, len);
  transmit(end_of(host), {&frame, 1});
}

bool sdr_drv_link_start_sum(sdr_link*, const sdr_sum*) { return false; }

u64 sdr_drv_account_limit(const sdr_account*) { return U64_MAX; }

void* sdr_drv_account_alloc(sdr_account*, size_t bytes) { return sdr_alloc(bytes); }

void sdr_drv_trace_drop(sdr_host*, sdr_drop) {}

void sdr_drv_log_mismatch(sdr_host*, const sdr_addr*, sdr_drop) {}

void sdr_drv_trace_loss(sdr_link*, u64, u32) {}

void sdr_drv_trace_repair(sdr_link*, u32, sdr_repair) {}

void sdr_drv_trace_policy(sdr_link*, sdr_code, sdr_code, u32, const char*) {}

void sdr_drv_trace_decode_error(sdr_link*, u32) { fail("a group was decoded wrongly"); }
