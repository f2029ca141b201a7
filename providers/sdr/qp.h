// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A queue pair and an address handle, as the files that post to them see them.
#pragma once

#include <cstring>
#include <span>
#include <type_traits>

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

  unsigned flags;  // Of all requests since the last were published.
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

// For a send queue, by write(). Returns 0 or an errno: EACCES in a process that did not open the
// device, or has changed its credentials since.
int write_doorbell(const ibv_qp& qp) noexcept;

// `verb` is the kernel's own for the queue. It goes by ioctl, which costs more but serves any
// process. What is published cannot be taken back, so a lack of memory must not fail it.
template <typename Handle, typename Request>
[[gnu::noinline]] int ring_doorbell(int (*verb)(Handle*, Request*, Request**),
                                    Handle* handle) noexcept {
  Request* none;
  int error;
  do {
    error = EACCES;
    if constexpr (std::is_same_v<Request, ibv_send_wr>) error = write_doorbell(*handle);
    if (error == EACCES) error = verb(handle, nullptr, &none);
  } while (error == ENOMEM);
  return error;
}

// Publishes what is staged on a QP's queue, and drops its lock. Fails only if the device has gone.
// Requests that are posted in quick succession share a packet, so even a call here costs message
// rate.
template <typename Queue, typename Verb>
[[gnu::always_inline]] inline int publish_and_unlock(Qp& qp, Queue& queue, Verb verb,
                                                     bool signaled = false) noexcept {
  const bool parked = queue.ring.publish(signaled);
  const std::uint32_t tail = queue.ring.published();
  queue.lock.unlock();
  return parked ? queue.ring.outcome(tail, ring_doorbell(verb, &qp.qp)) : 0;
}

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
