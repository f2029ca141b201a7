// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The functions of rdma/driver.h.
#include <algorithm>

#include "native/end.h"

namespace sdr::native {
namespace {

constexpr u8 kReadValue = 0xff;

// What each byte of a message is.
u8 value_of(u64 message) { return 1 + message % 250; }

class Locked {
 public:
  explicit Locked(sdr_qp* qp) : qp_(qp) {
    sdr_quantum_begin();
    sdr_qp_lock(qp_);
  }
  Locked(const Locked&) = delete;
  ~Locked() { sdr_qp_unlock_and_send(qp_); }

 private:
  sdr_qp* qp_;
};

}  // namespace

Queues::Queues(End& end, u32 qpn, const StreamOptions& options, bool requester)
    : end_(end),
      options_(options),
      requester_(requester),
      memory_(std::size_t{options.depth} * options.message_bytes, requester ? 0 : kReadValue) {
  sdr_qp_init(&core_, &end.host, &end.account, qpn, options.reliable);
}

void Queues::open() {
  const sdr_qp_attr attr{
      .access = SDR_ACCESS_REMOTE_WRITE | SDR_ACCESS_REMOTE_READ, .rnr_retry = 7, .sending = true};
  const Locked locked(&core_);
  errors_expected_ = false;
  popped_ = received_ = 0;
  for (posted_ = 0; requester_ && posted_ < options_.depth; ++posted_)
    fill(posted_, value_of(posted_));
  sdr_qp_configure(&core_, &attr);
  if (sdr_qp_connect(&core_, &end_.addr, &end_.peer.addr, 0, core_.qpn)) fail("cannot connect");
}

void Queues::close() {
  expect_errors();
  for (const auto step : {sdr_qp_fail, sdr_qp_reset})
    for (bool done = false; !done;) {
      const Locked locked(&core_);
      done = step(&core_);
    }
}

sdr_sge Queues::slot(u64 message) const {
  return {message % options_.depth * options_.message_bytes, options_.message_bytes, 0};
}

std::span<u8> Queues::memory(u64 addr, u32 len) {
  if (addr + len > memory_.size()) fail("an access lies outside a QP's memory");
  return std::span(memory_).subspan(addr, len);
}

void Queues::fill(u64 message, u8 value) {
  if (options_.checked) std::memset(&memory_[slot(message).addr], value, options_.message_bytes);
}

void Queues::check(u64 message, u8 value) {
  const u8* bytes = &memory_[slot(message).addr];
  if (options_.checked &&
      (*bytes != value || std::memcmp(bytes, bytes + 1, options_.message_bytes - 1) != 0))
    fail("a message has completed with the wrong bytes");
}

const sdr_wqe* Queues::sq_peek() {
  if (popped_ == posted_) return nullptr;
  send_sge_ = slot(popped_);
  wqe_ = {
      .id = popped_,
      .op = options_.op,
      .flags = static_cast<u32>(SDR_WR_SIGNALED | (options_.op == SDR_OP_READ ? 0 : SDR_WR_IMM)),
      .sgl = {&send_sge_, 1, send_sge_.length},
      .remote_addr = send_sge_.addr,
      .imm = value_of(popped_)};
  return &wqe_;
}

void Queues::sq_complete(const sdr_send_done& done) {
  if (done.status != SDR_OK && !errors_expected_) fail("a request has failed");
  if (done.status == SDR_OK && options_.op == SDR_OP_READ) check(done.id, kReadValue);
  fill(done.id, value_of(done.id + options_.depth));
  if (done.status != SDR_OK) return;
  ++successes_;
  ++posted_;
}

const sdr_rqe* Queues::rq_peek(u32 ahead) {
  if (ahead >= options_.depth) return nullptr;
  receive_sge_ = slot(received_ + ahead);
  rqe_ = {SDR_OK, {&receive_sge_, 1, receive_sge_.length}};
  return &rqe_;
}

void Queues::rq_complete(const sdr_recv_done& done) {
  if (done.status != SDR_OK || done.imm != value_of(received_)) fail("a receive has failed");
  check(received_, done.imm);
  fill(received_++, 0);
}

}  // namespace sdr::native

using sdr::native::End;
using sdr::native::fail;
using sdr::native::Queues;

sdr_qp* sdr_drv_qp_find(sdr_host* host, u32 qpn) {
  return reinterpret_cast<End*>(host)->qps.at(qpn).core();
}

const sdr_wqe* sdr_drv_sq_peek(sdr_qp* qp) { return Queues::of(qp).sq_peek(); }

void sdr_drv_sq_pop(sdr_qp* qp) { Queues::of(qp).sq_pop(); }

u32 sdr_drv_sq_waiting(sdr_qp* qp) { return Queues::of(qp).sq_waiting(); }

void sdr_drv_sq_complete(sdr_qp* qp, const sdr_send_done* done) {
  Queues::of(qp).sq_complete(*done);
}

const sdr_rqe* sdr_drv_rq_peek(sdr_qp* qp, u32 ahead, bool) {
  return Queues::of(qp).rq_peek(ahead);
}

void sdr_drv_rq_complete(sdr_qp* qp, const sdr_recv_done* done) {
  Queues::of(qp).rq_complete(*done);
}

bool sdr_drv_rq_flush(sdr_qp*) { return true; }

void sdr_drv_qp_defer(sdr_qp* qp) { sdr_qp_resume_at(qp, 0); }

void sdr_drv_qp_event(sdr_qp*, sdr_qp_event event) {
  if (event > SDR_EVENT_FAILED) fail("a QP has refused its peer");
}

sdr_grant sdr_drv_mem_check(sdr_qp*, u32, u64, u32, u32) { return SDR_GRANTED; }

bool sdr_drv_mem_read(sdr_qp* qp, u32, u64 addr, u8* to, u32 len, u32) {
  std::memcpy(to, Queues::of(qp).memory(addr, len).data(), len);
  return true;
}

bool sdr_drv_mem_write(sdr_qp* qp, u32, u64 addr, sdr_bytes from, u32 len, u32) {
  sdr_bytes_copy(Queues::of(qp).memory(addr, len).data(), from, len);
  return true;
}

bool sdr_drv_range_open(sdr_qp* qp, const sdr_sge* where, u32, u32, sdr_range* range) {
  range->region = Queues::of(qp).memory(where->addr, where->length).data();
  return true;
}

void sdr_drv_range_read(sdr_range* range, const sdr_frame* to, u32 count) {
  const u32 skip = SDR_HDR_BYTES + SDR_UNIT_HDR_BYTES;
  const std::size_t len = to->len - skip;
  for (u32 i = 0; i < count; ++i)
    std::memcpy(to[i].buf.data + skip, static_cast<u8*>(range->region) + i * len, len);
}

void sdr_drv_range_write(sdr_range* range, const sdr_body* from, u32 count) {
  const std::size_t len = from->len - SDR_UNIT_HDR_BYTES;
  for (u32 i = 0; i < count; ++i) {
    sdr_bytes bytes = from[i].bytes;
    sdr_bytes_take(&bytes, SDR_UNIT_HDR_BYTES);
    sdr_bytes_copy(static_cast<u8*>(range->region) + i * len, bytes, len);
  }
}

void sdr_drv_range_close(sdr_range*) {}

bool sdr_drv_mem_start_write(sdr_qp*, u32, u64, const u8*, u32, const sdr_ticket*) { return false; }

// No stream asks for the rest.
sdr_status sdr_drv_sq_run_local(sdr_qp*) { fail("a local operation"); }

bool sdr_drv_mem_atomic(sdr_qp*, u32, u64, sdr_op, u64, u64, u64*) { fail("an atomic"); }

bool sdr_drv_mem_flush(sdr_qp*, u32, u64, u32, u32) { fail("a flush"); }

bool sdr_drv_mem_invalidate(sdr_qp*, u32) { fail("an invalidation"); }

sdr_drop sdr_drv_datagram(sdr_host*, const sdr_origin*, const sdr_datagram*, const u8*, u32) {
  fail("a datagram");
}
