// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The functions of rdma/driver.h.
#include "sim/qp_driver.h"

#include <fmt/format.h>
#include <algorithm>

#include "sim/state.h"

namespace sdr::sim {
namespace {

// In one piece until the next call.
std::span<const u8> joined(sdr_bytes from, u32 len) {
  static std::array<u8, SDR_MAX_PACKET> spare;
  return {sdr_bytes_pull(&from, len, spare.data()), len};
}

sdr_sgl list_of(const std::vector<sdr_sge>& sges) {
  sdr_sgl sgl{sges.data(), static_cast<u32>(sges.size()), 0};
  for (const sdr_sge& sge : sges) sgl.length += sge.length;
  return sgl;
}

}  // namespace

QpDriver::QpDriver(Qp& qp, Host& host, std::uint32_t qpn, const QpOptions& options)
    : qp_(qp), host_(host), options_(options) {
  core_.owner = this;
  HostDriver::enter(host);
  Account& account = options.account ? *options.account : host.accounts_.front();
  sdr_qp_init(core(), HostDriver::core_of(host), &account.core, qpn, options.reliable);
  const Checks checks = host.sim().options().checks;
  if (checks == Checks::bytes || checks == Checks::order)
    model_ = std::make_unique<Model>(host.sim(), qp);
}

QpDriver& QpDriver::called_by(sdr_qp* qp) {
  QpDriver& driver = *reinterpret_cast<Core*>(qp)->owner;
  driver.require(qp->lock.held, "the core called its driver without the lock");
  driver.require(driver.in_use_, "the core called its driver after a reset");
  return driver;
}

bool QpDriver::require(bool rule, const char* what) {
  if (!rule)
    host_.sim().violate(fmt::format("host {} QP {}: {}", host_.number(), core_.qp.qpn, what));
  return rule;
}

QpDriver* QpDriver::peer() const {
  if (!peer_host_) return nullptr;
  return HostDriver::find_qp(host_.sim().hosts()[peer_host_->number()], core_.qp.peer_qpn);
}

void QpDriver::notify(const Upcall& upcall) { HostDriver::state(host_).upcalls.push_back(upcall); }

void QpDriver::deliver(const Upcall& upcall) {
  const auto tell = [](const auto& callback, auto& list, const auto& item) {
    if (callback)
      callback(item);
    else
      list.push_back(item);
  };
  if (!upcall.qp) return;
  Qp& qp = *upcall.qp;
  if (upcall.what == Upcall::What::send)
    tell(qp.on_send, qp.sent, upcall.completion);
  else if (upcall.what == Upcall::What::recv)
    tell(qp.on_recv, qp.received, upcall.completion);
  else
    tell(qp.on_event, qp.events, upcall.event);
}

void QpDriver::event(sdr_qp_event event) {
  if (model_ && qp_.failed()) model_->end();
  notify({&qp_, Upcall::What::event, {}, event});
}

const sdr_wqe* QpDriver::sq_peek() {
  if (wqe_) return &*wqe_;
  if (sq_.empty()) {
    sq_parked_ = true;
    return nullptr;
  }

  auto& [request, inline_bytes] = sq_.front();
  sdr_wqe& wqe = wqe_.emplace(sdr_wqe{.id = request.id,
                                      .op = request.op,
                                      .status = request.status,
                                      .flags = request.flags,
                                      .tag = request.op,
                                      .sgl = list_of(request.local),
                                      .remote_addr = request.remote.addr,
                                      .rkey = request.remote.key,
                                      .imm = request.imm,
                                      .operand = request.operand,
                                      .swap = request.swap});
  if (request.inlined) {
    wqe.inline_data = inline_bytes.data();
    wqe.sgl = {.length = static_cast<u32>(inline_bytes.size())};
  } else if (request.op == SDR_OP_FLUSH) {
    wqe.sgl = {.length = request.remote.length};
  } else if (request.op == SDR_OP_ATOMIC_WRITE) {
    wqe.sgl = {.length = sizeof(request.operand)};
  }
  for (const sdr_sge& sge : request.local) {
    const Region* region = host_.find_region(sge.key);
    if (region && (region->base || region->options.fast)) wqe.flags |= SDR_WR_ALIASED;
  }
  if (model_) model_->offer_request(wqe, std::span(request.local).first(wqe.sgl.count));
  return &wqe;
}

void QpDriver::sq_pop() {
  if (!require(wqe_.has_value(), "a request was popped that was not peeked")) return;
  if (model_) model_->pop();
  wqe_.reset();
  sq_.pop_front();
}

sdr_status QpDriver::sq_run_local() {
  if (!require(wqe_.has_value(), "a local operation ran that was not peeked"))
    return SDR_LOC_QP_OP_ERR;
  if (model_) model_->run_local(sq_.front().request.remote.key);
  Region* region = host_.find_region(sq_.front().request.remote.key);
  if (!region || !region->options.fast || region->options.pd != options_.pd) return SDR_MW_BIND_ERR;
  region->valid = wqe_->op == SDR_OP_LOCAL;
  return SDR_OK;
}

void QpDriver::sq_complete(const sdr_send_done& done) {
  if (!require(sends_outstanding_ > sq_.size(), "a completion has no request")) return;
  if (model_) model_->complete_request(done);
  --sends_outstanding_;
  --HostDriver::state(host_).sends_outstanding;
  if (done.signaled)
    notify({&qp_,
            Upcall::What::send,
            {done.id, done.status, static_cast<sdr_op>(done.tag), done.length, 0, 0,
             host_.sim().now()}});
}

const sdr_rqe* QpDriver::rq_peek(std::uint32_t ahead, bool oldest) {
  Srq* srq = options_.srq;
  if (srq && oldest && rq_.empty() && !srq->posted_.empty()) {
    rq_.push_back(std::move(srq->posted_.front()));
    srq->posted_.pop_front();
  }
  if (ahead >= rq_.size()) {
    if (oldest && model_) model_->no_receive();
    if (oldest && !srq)
      rq_parked_ = true;
    else if (oldest && std::ranges::find(srq->waiting_, this) == srq->waiting_.end())
      srq->waiting_.push_back(this);
    return nullptr;
  }

  rqe_sges_ = rq_[ahead].local;
  rqe_ = {rq_[ahead].status, list_of(rqe_sges_)};
  if (model_) model_->offer_receive(ahead, oldest, rqe_sges_);
  return &rqe_;
}

void QpDriver::rq_complete(const sdr_recv_done& done) {
  if (!require(!rq_.empty(), "a receive completed that was not posted")) return;
  const std::uint32_t imm = model_ && done.flags & SDR_WR_INVALIDATE && done.status == SDR_OK
                                ? model_->invalidated_key(done.imm)
                                : done.imm;
  if (model_) model_->complete_receive(done);
  notify({&qp_,
          Upcall::What::recv,
          {rq_.front().id, done.status, done.op, done.length, done.flags, imm, host_.sim().now()}});
  rq_.pop_front();
}

void QpDriver::rq_flush() {
  require(core_.qp.state == SDR_QP_ERROR, "a QP that works flushed its receives");
  for (const RecvRequest& request : std::exchange(rq_, {}))
    notify({&qp_,
            Upcall::What::recv,
            {request.id, SDR_FLUSH_ERR, SDR_OP_SEND, 0, 0, 0, host_.sim().now()}});
  if (model_) model_->flush_receives();
  rq_parked_ = true;
}

Region* QpDriver::grant(std::optional<std::uint32_t> key, std::uint64_t addr, std::uint32_t len,
                        std::uint32_t access) {
  if (!key) return nullptr;
  Region* region = host_.find_region(*key);
  const std::uint32_t pd =
      access & SDR_ACCESS_RECEIVE && options_.srq ? options_.srq->pd_ : options_.pd;
  access &= ~SDR_ACCESS_RECEIVE;
  if (region && region->valid && region->options.pd == pd &&
      (region->options.access & access) == access && addr >= region->addr && len <= region->size &&
      addr - region->addr <= region->size - len)
    return region;
  if (model_) model_->refused();
  return nullptr;
}

Region* QpDriver::touch(std::uint32_t key, std::uint64_t addr, std::uint32_t len,
                        std::uint32_t access) {
  require(core_.qp.state == SDR_QP_CONNECTED, "a QP in error touched memory");
  return grant(model_ ? model_->redeem(key, addr, len, access) : key, addr, len, access);
}

sdr_grant QpDriver::mem_check(std::uint32_t key, std::uint64_t addr, std::uint32_t len,
                              std::uint32_t access) {
  const Region* region =
      grant(model_ ? model_->look_up(key, addr, len, access) : key, addr, len, access);
  return !region ? SDR_DENIED : region->options.relaxed ? SDR_GRANTED_RELAXED : SDR_GRANTED;
}

bool QpDriver::mem_read(std::uint32_t key, std::uint64_t addr, std::span<u8> to,
                        std::uint32_t access) {
  Region* region = touch(key, addr, to.size(), access);
  if (!require(!to.empty(), "no bytes were read") || !region) return false;
  if (host_.sim().moves_payloads()) {
    if (region->options.hollow)
      fill_pattern(to, addr);
    else
      std::memcpy(to.data(), region->at(addr), to.size());
  }
  if (model_) model_->read(*region, to);
  return true;
}

bool QpDriver::mem_write(std::uint32_t key, std::uint64_t addr, std::span<const u8> from,
                         std::uint32_t access) {
  Region* region = touch(key, addr, from.size(), access);
  require(
      (access & ~SDR_ACCESS_RECEIVE) == SDR_ACCESS_LOCAL_WRITE || access == SDR_ACCESS_REMOTE_WRITE,
      "a write was checked for another right");
  if (!require(!from.empty(), "no bytes were written") || !region) return false;
  store(*region, addr, from);
  return true;
}

void QpDriver::store(Region& region, std::uint64_t addr, std::span<const u8> from) {
  if (model_) model_->write(region, from);
  if (host_.sim().moves_payloads() && !region.options.hollow)
    std::memcpy(region.at(addr), from.data(), from.size());
  placed_bytes_ += from.size();
}

// The model judges each copy by itself.
bool QpDriver::range_open(const sdr_sge& where, std::uint32_t access, sdr_range& range) {
  range = {.region = this, .offset = where.addr, .key = where.key, .access = access};
  return !(access & SDR_ACCESS_LOCAL_WRITE && host_.options.engine_latency > Time{}) &&
         touch(where.key, where.addr, where.length, access);
}

// The model judges the write when it lands. A deregistration in between would have waited for it.
bool QpDriver::mem_start_write(std::uint32_t key, std::uint64_t addr, const u8* from,
                               std::uint32_t access, const sdr_ticket& ticket) {
  require(access != SDR_ACCESS_REMOTE_WRITE, "an engine, which stores in any order, got a WRITE");
  const std::optional<Time> due = HostDriver::engine_due(host_);
  Region* region = due && !resetting_ ? touch(key, addr, ticket.len, access) : nullptr;
  if (!region) return false;
  const std::vector<u8> packet(from, from + ticket.len);
  HostDriver::state(host_).engine.start(this, *due, [=, this] {
    if (!model_ || model_->redeem(key, addr, ticket.len, access)) store(*region, addr, packet);
    const Locked locked(*this);
    sdr_qp_written(core(), &ticket);
  });
  return true;
}

bool QpDriver::mem_atomic(std::uint32_t key, std::uint64_t addr, sdr_op op, u64 operand, u64 swap,
                          u64& old) {
  Region* region = touch(key, addr, sizeof(old), right_for_atomic(op));
  if (!require(addr % sizeof(old) == 0, "an atomic is not aligned") || !region) return false;
  old = 0;
  if (!region->options.hollow) {
    std::uint8_t* word = region->at(addr);
    std::memcpy(&old, word, sizeof(old));
    const u64 value = op == SDR_OP_FETCH_ADD      ? old + operand
                      : op == SDR_OP_ATOMIC_WRITE ? operand
                      : old == operand            ? swap
                                                  : old;
    std::memcpy(word, &value, sizeof(value));
  }
  if (model_) model_->atomic(op, operand, swap, old);
  return true;
}

bool QpDriver::mem_flush(std::uint32_t key, std::uint64_t addr, std::uint32_t len,
                         std::uint32_t flags) {
  const std::uint32_t access = (flags & SDR_FLUSH_PERSISTENT ? SDR_ACCESS_FLUSH_PERSISTENT : 0) |
                               (flags & SDR_FLUSH_GLOBAL ? SDR_ACCESS_FLUSH_GLOBAL : 0);
  if (!touch(key, addr, len, access ? access : SDR_ACCESS_FLUSH_GLOBAL)) return false;
  if (model_) model_->flush(flags);
  return true;
}

bool QpDriver::mem_invalidate(std::uint32_t key) {
  if (model_) key = model_->invalidated_key(key);
  Region* region = host_.find_region(key);
  const bool granted = region && region->options.pd == options_.pd;
  if (granted) region->valid = false;
  if (model_) model_->invalidate(key, granted);
  return granted;
}

}  // namespace sdr::sim

using sdr::sim::HostDriver;
using sdr::sim::QpDriver;

sdr_qp* sdr_drv_qp_find(sdr_host* host, u32 qpn) {
  QpDriver* driver = HostDriver::find_qp(HostDriver::host_of(host), qpn);
  return driver ? driver->core() : nullptr;
}

const sdr_wqe* sdr_drv_sq_peek(sdr_qp* qp) { return QpDriver::called_by(qp).sq_peek(); }

void sdr_drv_sq_pop(sdr_qp* qp) { QpDriver::called_by(qp).sq_pop(); }

u32 sdr_drv_sq_waiting(sdr_qp* qp) { return QpDriver::called_by(qp).sq_waiting(); }

sdr_status sdr_drv_sq_run_local(sdr_qp* qp) { return QpDriver::called_by(qp).sq_run_local(); }

void sdr_drv_sq_complete(sdr_qp* qp, const sdr_send_done* done) {
  QpDriver::called_by(qp).sq_complete(*done);
}

const sdr_rqe* sdr_drv_rq_peek(sdr_qp* qp, u32 ahead, bool oldest) {
  return QpDriver::called_by(qp).rq_peek(ahead, oldest);
}

void sdr_drv_rq_complete(sdr_qp* qp, const sdr_recv_done* done) {
  QpDriver::called_by(qp).rq_complete(*done);
}

bool sdr_drv_rq_flush(sdr_qp* qp) {
  QpDriver::called_by(qp).rq_flush();
  return true;
}

void sdr_drv_qp_defer(sdr_qp* qp) { QpDriver::called_by(qp).want_kick(); }

sdr_grant sdr_drv_mem_check(sdr_qp* qp, u32 key, u64 addr, u32 len, u32 access) {
  return QpDriver::called_by(qp).mem_check(key, addr, len, access);
}

bool sdr_drv_mem_read(sdr_qp* qp, u32 key, u64 addr, u8* to, u32 len, u32 access) {
  return QpDriver::called_by(qp).mem_read(key, addr, {to, len}, access);
}

bool sdr_drv_mem_write(sdr_qp* qp, u32 key, u64 addr, sdr_bytes from, u32 len, u32 access) {
  return QpDriver::called_by(qp).mem_write(key, addr, sdr::sim::joined(from, len), access);
}

bool sdr_drv_range_open(sdr_qp* qp, const sdr_sge* where, u32 access, u32, sdr_range* range) {
  return QpDriver::called_by(qp).range_open(*where, access, *range);
}

void sdr_drv_range_read(sdr_range* range, const sdr_frame* to, u32 count) {
  for (const sdr_frame& frame : std::span(to, count)) {
    const auto bytes =
        std::span(frame.buf.data, frame.len).subspan(SDR_HDR_BYTES + SDR_UNIT_HDR_BYTES);
    static_cast<QpDriver*>(range->region)
        ->mem_read(range->key, range->offset, bytes, range->access);
    range->offset += bytes.size();
  }
}

void sdr_drv_range_write(sdr_range* range, const sdr_body* from, u32 count) {
  for (sdr_body body : std::span(from, count)) {
    sdr_bytes_take(&body.bytes, SDR_UNIT_HDR_BYTES);
    const auto bytes = sdr::sim::joined(body.bytes, body.len - SDR_UNIT_HDR_BYTES);
    static_cast<QpDriver*>(range->region)
        ->mem_write(range->key, range->offset, bytes, range->access);
    range->offset += bytes.size();
  }
}

void sdr_drv_range_close(sdr_range*) {}

bool sdr_drv_mem_start_write(sdr_qp* qp, u32 key, u64 addr, const u8* from, u32 access,
                             const sdr_ticket* ticket) {
  return QpDriver::called_by(qp).mem_start_write(key, addr, from, access, *ticket);
}

bool sdr_drv_mem_atomic(sdr_qp* qp, u32 key, u64 addr, sdr_op op, u64 operand, u64 swap, u64* old) {
  return QpDriver::called_by(qp).mem_atomic(key, addr, op, operand, swap, *old);
}

bool sdr_drv_mem_flush(sdr_qp* qp, u32 key, u64 addr, u32 len, u32 flush_flags) {
  return QpDriver::called_by(qp).mem_flush(key, addr, len, flush_flags);
}

bool sdr_drv_mem_invalidate(sdr_qp* qp, u32 key) {
  return QpDriver::called_by(qp).mem_invalidate(key);
}

void sdr_drv_qp_event(sdr_qp* qp, sdr_qp_event event) { QpDriver::called_by(qp).event(event); }

sdr_drop sdr_drv_datagram(sdr_host* host, const sdr_origin*, const sdr_datagram* datagram,
                          const u8* payload, u32 len) {
  const auto& callback = HostDriver::host_of(host).on_datagram;
  if (!callback) return SDR_DROP_NO_QP;
  callback(*datagram, {payload, len});
  return SDR_DROP_NONE;
}
