// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A QP with queues that never run dry: each request that completes is posted again.
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "sim/core.h"

namespace sdr::native {

struct End;

struct StreamOptions {
  sdr_op op = SDR_OP_SEND;  // Or a WRITE with immediate data, or a READ.
  bool reliable = true;
  u32 message_bytes = 1 << 20;
  u32 depth = 8;
  // Each buffer is read and overwritten as it completes, so a copy that ends late is a data race.
  bool checked = false;
};

// Addresses count from the start of its memory, where each request in flight has a slot.
class alignas(64) Queues {
 public:
  Queues(End& end, u32 qpn, const StreamOptions& options, bool requester);
  Queues(const Queues&) = delete;

  static Queues& of(sdr_qp* qp) { return *reinterpret_cast<Queues*>(qp); }
  sdr_qp* core() { return &core_; }

  void open();
  void expect_errors() { errors_expected_ = true; }
  void close();
  // Requests that have succeeded, since it was made.
  u64 successes() const { return successes_; }

  // These are for the core, under the QP's lock.
  const sdr_wqe* sq_peek();
  void sq_pop() { ++popped_; }
  u32 sq_waiting() const { return posted_ - popped_ - 1; }
  void sq_complete(const sdr_send_done& done);
  const sdr_rqe* rq_peek(u32 ahead);
  void rq_complete(const sdr_recv_done& done);
  std::span<u8> memory(u64 addr, u32 len);

 private:
  sdr_sge slot(u64 message) const;
  void check(u64 message, u8 value);
  void fill(u64 message, u8 value);

  sdr_qp core_{};
  End& end_;
  StreamOptions options_;
  bool requester_;
  std::vector<u8> memory_;
  u64 posted_ = 0;
  u64 popped_ = 0;
  u64 received_ = 0;
  sdr_sge send_sge_{};
  sdr_sge receive_sge_{};
  sdr_wqe wqe_{};
  sdr_rqe rqe_{};
  std::atomic<u64> successes_ = 0;
  std::atomic<bool> errors_expected_ = false;
};

}  // namespace sdr::native
