// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The RDMA layer's driver for one QP: its queues, and its view of memory.
#pragma once

#include "sim/model.h"

namespace sdr::sim {

struct Upcall;

class QpDriver {
 public:
  QpDriver(Qp& qp, Host& host, std::uint32_t qpn, const QpOptions& options);

  static QpDriver& of(const Qp& qp) { return *qp.driver_; }
  // For a call from the core, which must hold the lock of a QP that is in use.
  static QpDriver& called_by(sdr_qp* qp);
  static void deliver(const Upcall& upcall);
  static std::uint32_t right_for_atomic(sdr_op op) {
    return op == SDR_OP_ATOMIC_WRITE ? SDR_ACCESS_REMOTE_WRITE : SDR_ACCESS_REMOTE_ATOMIC;
  }

  sdr_qp* core() { return &core_.qp; }
  Model* model() const { return model_.get(); }
  QpDriver* peer() const;
  void want_kick();
  void kick();

  const sdr_wqe* sq_peek();
  void sq_pop();
  std::uint32_t sq_waiting() const { return sq_.empty() ? 0 : sq_.size() - 1; }
  sdr_status sq_run_local();
  void sq_complete(const sdr_send_done& done);
  const sdr_rqe* rq_peek(std::uint32_t ahead, bool oldest);
  void rq_complete(const sdr_recv_done& done);
  void rq_flush();
  void event(sdr_qp_event event);

  sdr_grant mem_check(std::uint32_t key, std::uint64_t addr, std::uint32_t len,
                      std::uint32_t access);
  bool mem_read(std::uint32_t key, std::uint64_t addr, std::span<u8> to, std::uint32_t access);
  bool mem_write(std::uint32_t key, std::uint64_t addr, std::span<const u8> from,
                 std::uint32_t access);
  bool range_open(const sdr_sge& where, std::uint32_t access, sdr_range& range);
  bool mem_start_write(std::uint32_t key, std::uint64_t addr, const u8* from, std::uint32_t access,
                       const sdr_ticket& ticket);
  bool mem_atomic(std::uint32_t key, std::uint64_t addr, sdr_op op, u64 operand, u64 swap,
                  u64& old);
  bool mem_flush(std::uint32_t key, std::uint64_t addr, std::uint32_t len, std::uint32_t flags);
  bool mem_invalidate(std::uint32_t key);

 private:
  friend class Qp;

  class Locked {
   public:
    explicit Locked(QpDriver& driver);
    Locked(const Locked&) = delete;
    ~Locked() { sdr_qp_unlock_and_send(qp_); }

   private:
    sdr_qp* qp_;
  };

  struct Core {
    sdr_qp qp;
    QpDriver* owner;
  };

  struct Posted {
    SendRequest request;
    std::vector<std::uint8_t> inline_bytes;
  };

  bool require(bool rule, const char* what);
  void notify(const Upcall& upcall);
  // These give the region, if the access is allowed.
  Region* grant(std::optional<std::uint32_t> key, std::uint64_t addr, std::uint32_t len,
                std::uint32_t access);
  Region* touch(std::uint32_t key, std::uint64_t addr, std::uint32_t len, std::uint32_t access);

  void store(Region& region, std::uint64_t addr, std::span<const u8> from);

  Core core_{};
  Qp& qp_;
  Host& host_;
  QpOptions options_;
  std::unique_ptr<Model> model_;
  const Host* peer_host_ = nullptr;
  bool in_use_ = false;
  bool kick_wanted_ = false;
  bool resetting_ = false;

  std::deque<Posted> sq_;
  std::optional<sdr_wqe> wqe_;  // The peeked front of sq_.
  std::size_t sends_outstanding_ = 0;
  bool sq_parked_ = true;

  std::deque<RecvRequest> rq_;
  std::vector<sdr_sge> rqe_sges_;
  sdr_rqe rqe_{};
  bool rq_parked_ = false;
  std::uint64_t placed_bytes_ = 0;
};

}  // namespace sdr::sim
