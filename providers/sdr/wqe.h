// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The steps that build a send queue's entry, shared by ibv_post_send() and ibv_wr_*().
// Those that can fail return 0 or an errno. The caller holds the queue's lock.
#pragma once

#include <utility>

#include "qp.h"

namespace sdr {

constexpr std::uint32_t opcode_bits(auto... opcodes) noexcept { return ((1U << opcodes) | ...); }

// Points `wqe` at the next slot, cleared but for the given fields. The slot is not yet staged.
inline int begin_wqe(Qp& qp, unsigned opcode, std::uint64_t wr_id, unsigned flags,
                     sdr_send_wqe*& wqe) noexcept {
  static_assert(SDR_WQE_FENCE == IBV_SEND_FENCE && SDR_WQE_SIGNALED == IBV_SEND_SIGNALED &&
                SDR_WQE_SOLICITED == IBV_SEND_SOLICITED);
  constexpr unsigned kPassedOn = IBV_SEND_FENCE | IBV_SEND_SIGNALED | IBV_SEND_SOLICITED;
  if (qp.qp.state < IBV_QPS_RTS) return EINVAL;
  if (opcode >= 32 || !(qp.sq.opcodes & opcode_bits(opcode))) return EINVAL;
  if (flags & ~(kPassedOn | IBV_SEND_INLINE)) return EOPNOTSUPP;
  wqe = qp.sq.ring.vacant();
  if (!wqe) return ENOMEM;
  std::memset(wqe, 0, sizeof(*wqe));
  wqe->wr_id = wr_id;
  wqe->opcode = opcode;
  wqe->flags = flags & kPassedOn;
  qp.sq.flags |= flags;
  return 0;
}

// Whether the request sends its local memory, and so can be inline.
inline bool has_payload(const sdr_send_wqe& wqe) noexcept {
  return opcode_bits(wqe.opcode) & opcode_bits(SDR_WQE_SEND, SDR_WQE_SEND_IMM, SDR_WQE_SEND_INV,
                                               SDR_WQE_WRITE, SDR_WQE_WRITE_IMM);
}

inline int append_inline(const SendQueue& sq, sdr_send_wqe& wqe, const void* data,
                         std::size_t length) noexcept {
  if (length > sq.max_inline - wqe.length) return EINVAL;
  if (length) std::memcpy(reinterpret_cast<std::byte*>(&wqe + 1) + wqe.length, data, length);
  wqe.length += length;
  wqe.flags |= SDR_WQE_INLINE;
  return 0;
}

inline void set_remote(sdr_send_wqe& wqe, std::uint32_t rkey, std::uint64_t addr,
                       std::uint64_t operand = 0, std::uint64_t swap = 0) noexcept {
  wqe.rkey = rkey;
  wqe.rdma = {addr, operand, swap};
}

inline int set_destination(sdr_send_wqe& wqe, const ibv_ah* ah, std::uint32_t qpn,
                           std::uint32_t qkey) noexcept {
  if (!ah) return EINVAL;
  wqe.ud = {static_cast<const AddressHandle*>(ah)->index, qpn, qkey};
  return 0;
}

inline int set_binding(sdr_send_wqe& wqe, const ibv_mw* mw, std::uint32_t new_rkey,
                       const ibv_mw_bind_info& info) noexcept {
  if (!mw || (!info.mr && info.length)) return EINVAL;
  wqe.rkey = mw->rkey;
  wqe.new_rkey = new_rkey;
  wqe.bind = {info.addr, info.length, info.mr ? info.mr->lkey : 0, info.mw_access_flags};
  return 0;
}

inline int publish_and_unlock(Qp& qp) noexcept {
  return publish_and_unlock(qp, qp.sq, abi::ibv_cmd_post_send,
                            std::exchange(qp.sq.flags, 0) & IBV_SEND_SIGNALED);
}

}  // namespace sdr
