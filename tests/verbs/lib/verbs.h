// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Verbs objects that free themselves. Failures are exceptions, except from try_*() functions.
#pragma once

#include <infiniband/verbs.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace verbs {

using Bytes = std::vector<std::uint8_t>;
using Sges = std::vector<ibv_sge>;

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMiB = 1024 * kKiB;
constexpr std::size_t kGrhBytes = 40;
constexpr std::uint32_t kQkey = 0x11223344;
constexpr unsigned kRemoteAccess =
    IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;
constexpr unsigned kAllAccess = IBV_ACCESS_LOCAL_WRITE | kRemoteAccess | IBV_ACCESS_MW_BIND;

// How long anything may take before it counts as a hang.
constexpr std::chrono::seconds kPatience{60};

void check(int error, std::string_view what);
void pause_briefly();
void wait_until(std::string_view what, const std::function<bool()>& done,
                std::chrono::seconds patience = kPatience);
Bytes random_bytes(std::size_t count, std::uint64_t seed);

struct Destroy {
  void operator()(ibv_context* p) const { ibv_close_device(p); }
  void operator()(ibv_pd* p) const { ibv_dealloc_pd(p); }
  void operator()(ibv_td* p) const { ibv_dealloc_td(p); }
  void operator()(ibv_mr* p) const { ibv_dereg_mr(p); }
  void operator()(ibv_mw* p) const { ibv_dealloc_mw(p); }
  void operator()(ibv_comp_channel* p) const { ibv_destroy_comp_channel(p); }
  void operator()(ibv_cq* p) const { ibv_destroy_cq(p); }
  void operator()(ibv_cq_ex* p) const { ibv_destroy_cq(ibv_cq_ex_to_cq(p)); }
  void operator()(ibv_qp* p) const { ibv_destroy_qp(p); }
  void operator()(ibv_srq* p) const { ibv_destroy_srq(p); }
  void operator()(ibv_ah* p) const { ibv_destroy_ah(p); }
};

template <typename T>
using Owned = std::unique_ptr<T, Destroy>;

template <typename T>
Owned<T> own(T* object, std::string_view what) {
  if (!object) check(errno ? errno : EINVAL, what);
  return Owned<T>(object);
}

// The errno of a verb that returned null, or else 0, having destroyed what it made.
template <typename T>
int refusal(T* object) {
  if (!object) return errno;
  Destroy{}(object);
  return 0;
}

// An open device with a protection domain.
struct Host {
  // `port` is DEVICE:GID_INDEX.
  explicit Host(const std::string& port);

  ibv_ah_attr route_to(const ibv_gid& peer) const;
  Owned<ibv_cq> make_cq(int entries, ibv_comp_channel* channel = nullptr) const;
  Owned<ibv_srq> make_srq(std::uint32_t entries, std::uint32_t sges = 1) const;
  // The next asynchronous event, acknowledged.
  std::optional<ibv_async_event> try_event() const;
  ibv_async_event event() const;

  Owned<ibv_context> context;
  Owned<ibv_pd> pd;
  ibv_device_attr limits;
  ibv_gid gid;
  std::uint8_t gid_index;
};

// Zeroed pages of the process's own.
class Memory {
 public:
  explicit Memory(std::size_t bytes, int mmap_flags = 0);
  ~Memory();
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  std::span<std::uint8_t> bytes;
};

struct Remote {
  std::uint64_t addr;
  std::uint32_t rkey;
};

// Registered memory.
struct Buffer : Memory {
  Buffer(const Host& host, std::size_t size, unsigned access = kAllAccess, int mmap_flags = 0);

  ibv_sge sge(std::size_t offset, std::size_t length) const;
  ibv_sge whole() const { return sge(0, bytes.size()); }
  Remote remote(std::size_t offset = 0) const { return {sge(offset, 0).addr, mr->rkey}; }
  Bytes copy(std::size_t offset, std::size_t length) const;
  Bytes copy() const { return copy(0, bytes.size()); }
  // An aligned word that the device may be writing.
  std::uint64_t word(std::size_t offset) const;
  void randomize(std::uint64_t seed);

  Owned<ibv_mr> mr;
};

// The bytes that local SGEs point at.
Bytes gather(const Sges& sges);

// A send work request, signalled unless it is told otherwise.
struct Request {
  static Request send(Sges data);
  static Request write(Sges data, Remote to);
  static Request read(Sges into, Remote from);
  static Request fetch_add(ibv_sge result, Remote word, std::uint64_t addend);
  static Request compare_swap(ibv_sge result, Remote word, std::uint64_t compare,
                              std::uint64_t swap);
  static Request bind(ibv_mw* window, std::uint32_t rkey, const ibv_mw_bind_info& info);
  static Request invalidate(std::uint32_t rkey);

  Request& id(std::uint64_t value);
  Request& with(unsigned flags);
  Request& unsignalled();
  Request& immediate(std::uint32_t value);
  Request& invalidating(std::uint32_t rkey);
  Request& to(ibv_ah* ah, std::uint32_t qpn, std::uint32_t qkey = kQkey);

  ibv_send_wr wr;
  Sges sges;
};

std::optional<ibv_wc> try_completion(ibv_cq* cq);
ibv_wc completion(ibv_cq* cq, std::chrono::seconds patience = kPatience);

struct QpOptions {
  ibv_qp_type type = IBV_QPT_RC;
  ibv_qp_cap cap{64, 64, 4, 4, 64};
  ibv_pd* pd = nullptr;  // The host's by default.
  ibv_srq* srq = nullptr;
  ibv_cq* recv_cq = nullptr;   // One of the QP's own by default.
  std::uint64_t send_ops = 0;  // Any of IBV_QP_EX_WITH_* makes an extended QP.
  unsigned access = kRemoteAccess;
  std::uint8_t rnr_retry = 7;
  bool signal_all = false;
  std::uint8_t traffic_class = 0;
};

// A QP with a CQ for each of its queues. It starts in RESET.
class Qp {
 public:
  explicit Qp(const Host& host, const QpOptions& options = {});

  ibv_qp* get() const { return qp_.get(); }
  std::uint32_t number() const { return qp_->qp_num; }
  const ibv_qp_cap& capacity() const { return options_.cap; }
  ibv_qp_state state() const;

  void to_init();
  // A UD QP ignores `peer`.
  void to_rtr(const Qp& peer) { to_rtr(peer.host_.gid, peer.number()); }
  void to_rtr(const ibv_gid& peer, std::uint32_t peer_qpn);
  void to_rts();
  void connect(const Qp& peer);
  // For the transitions that need no other attribute.
  int try_move(ibv_qp_state state);
  void move(ibv_qp_state state) { check(try_move(state), "ibv_modify_qp"); }

  int try_post(Request request);
  void post(const Request& request) { check(try_post(request), "ibv_post_send"); }
  int try_post_receive(Sges into, std::uint64_t id = 0);
  void post_receive(const Sges& into, std::uint64_t id = 0) {
    check(try_post_receive(into, id), "ibv_post_recv");
  }

  ibv_wc sent() const { return completion(qp_->send_cq); }
  ibv_wc received() const { return completion(qp_->recv_cq); }
  // Posts one request and waits for its status.
  ibv_wc_status run(const Request& request);

 private:
  const Host& host_;
  QpOptions options_;
  Owned<ibv_cq> send_cq_;
  Owned<ibv_cq> recv_cq_;
  Owned<ibv_qp> qp_;
};

// Two QPs in RTS.
struct Connection {
  Connection(const Host& host_a, const Host& host_b, const QpOptions& options = {})
      : Connection(host_a, host_b, options, options) {}
  Connection(const Host& host_a, const Host& host_b, const QpOptions& options_a,
             const QpOptions& options_b);

  Qp a;
  Qp b;
};

int try_post_receive(ibv_srq* srq, ibv_sge into, std::uint64_t id);

}  // namespace verbs
