// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The ibv_wr_*() interface. Its calls return nothing, so the first failure in a batch is kept,
// silences the later calls, and makes ibv_wr_complete() discard the whole batch.
#include <utility>

#include "provider.h"
#include "wqe.h"

namespace sdr {
namespace {

// IBV_QP_EX_WITH_FLUSH and IBV_QP_EX_WITH_ATOMIC_WRITE, which older headers lack.
constexpr std::uint64_t kWithFlush = 1 << 11;
constexpr std::uint64_t kWithAtomicWrite = 1 << 12;

// Whether the running library's ibv_qp_ex has room for them.
bool has_atomic_write() noexcept { return library().mask_slot > 0; }
bool has_flush() noexcept { return library().mask_slot > 1; }

void fail_unless_zero(SendQueue& sq, int error) noexcept {
  if (error == 0) return;
  if (sq.error == 0) sq.error = error;
  sq.current = nullptr;
}

// Adds a request to the batch. Returns null if the batch has failed.
sdr_send_wqe* add(ibv_qp_ex* handle, sdr_wqe_opcode opcode) noexcept {
  Qp& qp = Qp::of(handle);
  if (qp.sq.error) return nullptr;
  fail_unless_zero(qp.sq, begin_wqe(qp, opcode, handle->wr_id, handle->wr_flags, qp.sq.current));
  if (qp.sq.current) qp.sq.ring.stage();
  return qp.sq.current;
}

// Applies `step`, which returns 0 or an errno, to the latest request.
template <typename Step>
void amend(ibv_qp_ex* handle, Step step) noexcept {
  SendQueue& sq = Qp::of(handle).sq;
  fail_unless_zero(sq, sq.current ? step(sq, *sq.current) : EINVAL);
}

void start(ibv_qp_ex* handle) noexcept {
  SendQueue& sq = Qp::of(handle).sq;
  sq.lock.lock();
  sq.current = nullptr;
  sq.error = 0;
}

void abort_batch(ibv_qp_ex* handle) noexcept {
  SendQueue& sq = Qp::of(handle).sq;
  sq.ring.discard();
  sq.lock.unlock();
}

int complete(ibv_qp_ex* handle) noexcept {
  Qp& qp = Qp::of(handle);
  const int error = qp.sq.error;
  if (!error) return publish_and_unlock(qp);
  abort_batch(handle);
  return error;
}

void send(ibv_qp_ex* qp) noexcept { add(qp, SDR_WQE_SEND); }

void send_imm(ibv_qp_ex* qp, __be32 imm) noexcept {
  if (auto* wqe = add(qp, SDR_WQE_SEND_IMM)) wqe->imm_data = imm;
}

template <sdr_wqe_opcode kOpcode>
void invalidate(ibv_qp_ex* qp, std::uint32_t rkey) noexcept {
  if (auto* wqe = add(qp, kOpcode)) wqe->invalidate_rkey = rkey;
}

template <sdr_wqe_opcode kOpcode>
void rdma(ibv_qp_ex* qp, std::uint32_t rkey, std::uint64_t addr) noexcept {
  if (auto* wqe = add(qp, kOpcode)) set_remote(*wqe, rkey, addr);
}

void write_imm(ibv_qp_ex* qp, std::uint32_t rkey, std::uint64_t addr, __be32 imm) noexcept {
  if (auto* wqe = add(qp, SDR_WQE_WRITE_IMM)) {
    set_remote(*wqe, rkey, addr);
    wqe->imm_data = imm;
  }
}

void compare_swap(ibv_qp_ex* qp, std::uint32_t rkey, std::uint64_t addr, std::uint64_t compare,
                  std::uint64_t swap) noexcept {
  if (auto* wqe = add(qp, SDR_WQE_CMP_SWAP)) set_remote(*wqe, rkey, addr, compare, swap);
}

void fetch_add(ibv_qp_ex* qp, std::uint32_t rkey, std::uint64_t addr,
               std::uint64_t addend) noexcept {
  if (auto* wqe = add(qp, SDR_WQE_FETCH_ADD)) set_remote(*wqe, rkey, addr, addend);
}

void atomic_write(ibv_qp_ex* qp, std::uint32_t rkey, std::uint64_t addr,
                  const void* bytes) noexcept {
  std::uint64_t value;
  std::memcpy(&value, bytes, sizeof(value));
  if (auto* wqe = add(qp, SDR_WQE_ATOMIC_WRITE)) set_remote(*wqe, rkey, addr, value);
}

void flush(ibv_qp_ex* qp, std::uint32_t rkey, std::uint64_t addr, std::size_t length,
           std::uint8_t type, std::uint8_t level) noexcept {
  add(qp, SDR_WQE_FLUSH);
  amend(qp, [&](SendQueue&, sdr_send_wqe& wqe) {
    wqe.rkey = rkey;
    wqe.length = length;
    wqe.flush = {addr, type, level};
    return std::in_range<std::uint32_t>(length) ? 0 : EINVAL;
  });
}

void bind_mw(ibv_qp_ex* qp, ibv_mw* mw, std::uint32_t rkey, const ibv_mw_bind_info* info) noexcept {
  add(qp, SDR_WQE_BIND_MW);
  amend(qp, [&](SendQueue&, sdr_send_wqe& wqe) { return set_binding(wqe, mw, rkey, *info); });
}

void set_ud_addr(ibv_qp_ex* qp, ibv_ah* ah, std::uint32_t qpn, std::uint32_t qkey) noexcept {
  amend(qp, [&](SendQueue&, sdr_send_wqe& wqe) {
    return qp->qp_base.qp_type == IBV_QPT_UD ? set_destination(wqe, ah, qpn, qkey) : EINVAL;
  });
}

void set_inline_list(ibv_qp_ex* qp, std::size_t count, const ibv_data_buf* list) noexcept {
  amend(qp, [&](SendQueue& sq, sdr_send_wqe& wqe) {
    if (!has_payload(wqe)) return EINVAL;
    for (const ibv_data_buf& part : std::span(list, count)) {
      if (const int error = append_inline(sq, wqe, part.addr, part.length)) return error;
    }
    return 0;
  });
}

void set_inline(ibv_qp_ex* qp, void* addr, std::size_t length) noexcept {
  const ibv_data_buf part{addr, length};
  set_inline_list(qp, 1, &part);
}

void set_sge_list(ibv_qp_ex* qp, std::size_t count, const ibv_sge* list) noexcept {
  amend(qp, [&](SendQueue& sq, sdr_send_wqe& wqe) { return set_sges(sq.ring, wqe, list, count); });
}

void set_sge(ibv_qp_ex* qp, std::uint32_t lkey, std::uint64_t addr, std::uint32_t length) noexcept {
  const ibv_sge sge{addr, length, lkey};
  set_sge_list(qp, 1, &sge);
}

}  // namespace

std::uint64_t supported_send_ops(ibv_qp_type type) noexcept {
  constexpr std::pair<sdr_wqe_opcode, std::uint64_t> kFlags[] = {
      {SDR_WQE_WRITE, IBV_QP_EX_WITH_RDMA_WRITE},
      {SDR_WQE_WRITE_IMM, IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM},
      {SDR_WQE_SEND, IBV_QP_EX_WITH_SEND},
      {SDR_WQE_SEND_IMM, IBV_QP_EX_WITH_SEND_WITH_IMM},
      {SDR_WQE_READ, IBV_QP_EX_WITH_RDMA_READ},
      {SDR_WQE_CMP_SWAP, IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP},
      {SDR_WQE_FETCH_ADD, IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD},
      {SDR_WQE_LOCAL_INV, IBV_QP_EX_WITH_LOCAL_INV},
      {SDR_WQE_BIND_MW, IBV_QP_EX_WITH_BIND_MW},
      {SDR_WQE_SEND_INV, IBV_QP_EX_WITH_SEND_WITH_INV},
      {SDR_WQE_FLUSH, kWithFlush},
      {SDR_WQE_ATOMIC_WRITE, kWithAtomicWrite},
  };
  std::uint64_t flags = 0;
  for (const auto& [opcode, flag] : kFlags) {
    if (supported_opcodes(type) & opcode_bits(opcode)) flags |= flag;
  }
  if (!has_atomic_write()) flags &= ~kWithAtomicWrite;
  if (!has_flush()) flags &= ~kWithFlush;
  return flags;
}

void make_extended(Qp& qp) noexcept {
  ibv_qp_ex& ex = qp.qp_ex;
  ex.wr_start = start;
  ex.wr_complete = complete;
  ex.wr_abort = abort_batch;
  ex.wr_send = send;
  ex.wr_send_imm = send_imm;
  ex.wr_send_inv = invalidate<SDR_WQE_SEND_INV>;
  ex.wr_local_inv = invalidate<SDR_WQE_LOCAL_INV>;
  ex.wr_rdma_read = rdma<SDR_WQE_READ>;
  ex.wr_rdma_write = rdma<SDR_WQE_WRITE>;
  ex.wr_rdma_write_imm = write_imm;
  ex.wr_atomic_cmp_swp = compare_swap;
  ex.wr_atomic_fetch_add = fetch_add;
  ex.wr_bind_mw = bind_mw;
  ex.wr_set_ud_addr = set_ud_addr;
  ex.wr_set_inline_data = set_inline;
  ex.wr_set_inline_data_list = set_inline_list;
  ex.wr_set_sge = set_sge;
  ex.wr_set_sge_list = set_sge_list;

  if (has_atomic_write()) qp.tail.slots[0].wr_atomic_write = atomic_write;
  if (has_flush()) qp.tail.slots[1].wr_flush = flush;
  qp.tail.slots[library().mask_slot].comp_mask = abi::Qp::kExtended;
}

}  // namespace sdr
