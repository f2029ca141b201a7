// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Regions and queue pairs, as an application sees them.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "sim/core.h"
#include "sim/units.h"

namespace sdr::sim {

class Host;
class Qp;
class QpDriver;

inline constexpr std::uint32_t kAllAccess = SDR_ACCESS_LOCAL_WRITE | SDR_ACCESS_REMOTE_WRITE |
                                            SDR_ACCESS_REMOTE_READ | SDR_ACCESS_REMOTE_ATOMIC |
                                            SDR_ACCESS_FLUSH_GLOBAL | SDR_ACCESS_FLUSH_PERSISTENT;

struct RegionOptions {
  std::uint32_t access = kAllAccess;
  bool relaxed = false;
  // Takes no memory, whatever its size: it reads as a pattern, and writes are checked and dropped.
  bool hollow = false;
  std::uint32_t pd = 0;
  bool fast = false;  // A work request may register and invalidate it.
};

struct Region {
  RegionOptions options;
  std::uint64_t addr;
  std::uint64_t size;
  std::uint32_t key;
  bool valid = true;  // Clear it to deregister.
  std::vector<std::uint8_t> bytes;
  Region* base = nullptr;  // If it is a second mapping of that one's memory.

  std::uint8_t* at(std::uint64_t address) { return &(base ? base->bytes : bytes)[address - addr]; }

  sdr_sge sge(std::uint64_t offset, std::uint64_t length) const {
    return {addr + offset, static_cast<std::uint32_t>(length), key};
  }
};

struct SendRequest {
  std::uint64_t id = 0;
  sdr_op op = SDR_OP_SEND;
  std::uint32_t flags = SDR_WR_SIGNALED;
  std::vector<sdr_sge> local;
  bool inlined = false;  // The local bytes are copied when it is posted.
  // Its length counts only for a flush. SDR_OP_LOCAL makes the local region with this key valid,
  // and SDR_OP_LOCAL_INV invalid.
  sdr_sge remote{};
  std::uint32_t imm = 0;
  std::uint64_t operand = 0;
  std::uint64_t swap = 0;
  sdr_status status = SDR_OK;  // What the driver found wrong with it.
};

struct RecvRequest {
  std::uint64_t id = 0;
  std::vector<sdr_sge> local;
  sdr_status status = SDR_OK;
};

struct Completion {
  std::uint64_t id;
  sdr_status status;
  sdr_op op;
  std::uint32_t length;
  std::uint32_t flags;  // Of a receive, as is imm.
  std::uint32_t imm;
  Time time;
};

// Whoever pays for what QPs hold, as a memory cgroup does.
struct Account {
  sdr_account core{};
  std::uint64_t limit_bytes = U64_MAX;
  std::uint64_t charged_bytes = 0;  // Counted only under a limit.
};

class Srq {
 public:
  explicit Srq(std::uint32_t pd) : pd_(pd) {}
  void post_recv(RecvRequest request);
  std::size_t posted() const { return posted_.size(); }

 private:
  friend class QpDriver;
  std::uint32_t pd_;
  std::deque<RecvRequest> posted_;
  std::vector<QpDriver*> waiting_;
};

struct QpOptions {
  bool reliable = true;
  Srq* srq = nullptr;
  Account* account = nullptr;  // Or the host's own, which has no limit.
  std::uint32_t pd = 0;
  std::uint8_t tclass = 0;
  sdr_qp_attr attr = {.access = kAllAccess,
                      .timeout = 14,
                      .retry_cnt = 7,
                      .rnr_retry = 7,
                      .min_rnr_timer = 12,
                      .coding = SDR_CODING_AUTO,
                      .sending = true};
};

// Queues have no limit. What is posted at one instant reaches the core as one batch.
class Qp {
 public:
  Qp(Host& host, std::uint32_t qpn, const QpOptions& options);
  ~Qp();

  // False if the core had no memory.
  bool connect(const Host& peer, std::uint32_t peer_qpn);
  void configure(const sdr_qp_attr& attr);
  void fail();
  // Drops both queues, with no completions.
  void reset();
  void post_send(SendRequest request);
  void post_recv(RecvRequest request);

  Host& host() const;
  std::uint32_t qpn() const;
  const QpOptions& options() const;
  bool failed() const;
  // Posted and not yet complete, signalled or not.
  std::size_t sends_outstanding() const;
  std::size_t recvs_outstanding() const;
  // Bytes that the peer's messages and responses have put in this end's memory.
  std::uint64_t placed_bytes() const;
  // Of a connected QP.
  sdr_flow_info flow_info() const;
  sdr_qp& core() const;

  // These run outside the core, so they may post. Where one is empty, the list below it grows.
  std::function<void(const Completion&)> on_send;
  std::vector<Completion> sent;
  std::function<void(const Completion&)> on_recv;
  std::vector<Completion> received;
  std::function<void(sdr_qp_event)> on_event;
  std::vector<sdr_qp_event> events;

 private:
  friend class QpDriver;
  std::unique_ptr<QpDriver> driver_;
};

struct QpPair {
  Qp& a;
  Qp& b;
};

// Makes a QP on each host, and connects them.
QpPair connect(Host& a, Host& b, const QpOptions& options = {});

}  // namespace sdr::sim
