// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A queue pair and an address handle, as the files that post to them see them.
#pragma once

#include <cstring>
#include <span>

#include "object.h"
#include "private_abi.h"
#include "ring.h"

namespace sdr {

struct AddressHandle : ibv_ah, Object {
  std::uint32_t index;
};

struct SendQueue {
  WorkRing<sdr_send_wqe> ring;
  QueueLock lock;
  std::uint32_t max_inline;
  std::uint32_t opcodes;  // A bit for each sdr_wqe_opcode that the QP's type takes.

  // Between ibv_wr_start() and the end of its batch:
  sdr_send_wqe* current;  // Null before the first request, and after a failure.
  int error;              // The first failure.
};

struct ReceiveQueue {
  WorkRing<sdr_recv_wqe> ring;
  QueueLock lock;
};

struct Qp : abi::Qp, Object {
  SendQueue sq;
  ReceiveQueue rq;
  Mapping mapping;

  static Qp& of(ibv_qp* qp) noexcept { return *static_cast<Qp*>(reinterpret_cast<abi::Qp*>(qp)); }
  static Qp& of(ibv_qp_ex* qp) noexcept {
    return *static_cast<Qp*>(reinterpret_cast<abi::Qp*>(qp));
  }
};

// Stores a request's scatter list after its fixed part. Returns 0 or an errno.
template <typename Wqe>
int set_sges(const WorkRing<Wqe>& ring, Wqe& wqe, const ibv_sge* list, std::size_t count) noexcept {
  if (count > ring.max_sge()) return EINVAL;
  auto* out = reinterpret_cast<ibv_sge*>(&wqe + 1);
  for (const ibv_sge& sge : std::span(list, count)) *out++ = sge;
  wqe.num_sge = count;
  return 0;
}

// The IBV_QP_EX_WITH_* bits of the requests that a QP of this type takes.
std::uint64_t supported_send_ops(ibv_qp_type type) noexcept;
std::uint32_t supported_opcodes(ibv_qp_type type) noexcept;

// Gives the QP its ibv_wr_*() functions.
void make_extended(Qp& qp) noexcept;

}  // namespace sdr
