// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// ibv_post_send() and ibv_bind_mw().
#include <sys/syscall.h>
#include <unistd.h>

#include "provider.h"
#include "wqe.h"

namespace sdr {
namespace {

int set_data(const SendQueue& sq, sdr_send_wqe& wqe, const ibv_send_wr& wr) noexcept {
  if (wr.num_sge < 0) return EINVAL;
  if (!(wr.send_flags & IBV_SEND_INLINE) || !has_payload(wqe)) {
    return set_sges(sq.ring, wqe, wr.sg_list, wr.num_sge);
  }
  for (const ibv_sge& sge : std::span(wr.sg_list, wr.num_sge)) {
    if (const int error = append_inline(sq, wqe, reinterpret_cast<void*>(sge.addr), sge.length)) {
      return error;
    }
  }
  return 0;
}

int set_operands(sdr_send_wqe& wqe, const ibv_send_wr& wr) noexcept {
  const auto& atomic = wr.wr.atomic;
  switch (wqe.opcode) {
    case SDR_WQE_WRITE:
    case SDR_WQE_WRITE_IMM:
    case SDR_WQE_READ:
      set_remote(wqe, wr.wr.rdma.rkey, wr.wr.rdma.remote_addr);
      return 0;
    case SDR_WQE_CMP_SWAP:
    case SDR_WQE_FETCH_ADD:
      set_remote(wqe, atomic.rkey, atomic.remote_addr, atomic.compare_add, atomic.swap);
      return 0;
    case SDR_WQE_BIND_MW:
      return set_binding(wqe, wr.bind_mw.mw, wr.bind_mw.rkey, wr.bind_mw.bind_info);
    case SDR_WQE_FLUSH:
    case SDR_WQE_ATOMIC_WRITE:
      return EOPNOTSUPP;  // ibv_send_wr has no room for their operands.
    default:
      return 0;
  }
}

int stage(Qp& qp, const ibv_send_wr& wr) noexcept {
  sdr_send_wqe* wqe;
  if (const int error = begin_wqe(qp, wr.opcode, wr.wr_id, wr.send_flags, wqe)) return error;
  wqe->imm_data = wr.imm_data;
  int error = qp.qp.qp_type == IBV_QPT_UD
                  ? set_destination(*wqe, wr.wr.ud.ah, wr.wr.ud.remote_qpn, wr.wr.ud.remote_qkey)
                  : set_operands(*wqe, wr);
  const bool is_local = wr.opcode == IBV_WR_BIND_MW || wr.opcode == IBV_WR_LOCAL_INV;
  if (!error && !is_local) error = set_data(qp.sq, *wqe, wr);
  if (!error) qp.sq.ring.stage();
  return error;
}

int post_send(ibv_qp* handle, ibv_send_wr* first, ibv_send_wr** bad) noexcept {
  Qp& qp = Qp::of(handle);
  int error = 0;
  qp.sq.lock.lock();
  for (ibv_send_wr* wr = first; wr && !error; wr = wr->next) {
    error = stage(qp, *wr);
    if (error) *bad = wr;
  }
  if (const int gone = publish_and_unlock(qp)) {
    *bad = first;
    return gone;
  }
  return error;
}

int bind_mw(ibv_qp* handle, ibv_mw* mw, ibv_mw_bind* bind) noexcept {
  if (bind->bind_info.mw_access_flags & IBV_ACCESS_ZERO_BASED) return EINVAL;
  Qp& qp = Qp::of(handle);
  qp.sq.lock.lock();
  sdr_send_wqe* wqe;
  int error = begin_wqe(qp, SDR_WQE_BIND_MW, bind->wr_id, bind->send_flags, wqe);
  if (!error) error = set_binding(*wqe, mw, ibv_inc_rkey(mw->rkey), bind->bind_info);
  if (error) {
    qp.sq.lock.unlock();
    return error;
  }
  wqe->flags |= SDR_WQE_BIND_TYPE_1;
  mw->rkey = wqe->new_rkey;
  qp.sq.ring.stage();
  return publish_and_unlock(qp);
}

}  // namespace

int write_doorbell(const ibv_qp& qp) noexcept {
  static std::atomic<bool> refused;
  if (refused.load(std::memory_order_relaxed)) return EACCES;

  ib_uverbs_post_send_resp response;
  // ib_uverbs_post_send, which ends in a flexible array and so cannot be a member.
  const struct {
    ib_uverbs_cmd_hdr header;
    std::uint64_t response;
    std::uint32_t qp_handle, wr_count, sge_count, wqe_size;
  } command{{IB_USER_VERBS_CMD_POST_SEND, sizeof(command) / 4, sizeof(response) / 4},
            reinterpret_cast<std::uintptr_t>(&response),
            qp.handle,
            0,
            0,
            sizeof(ib_uverbs_send_wr)};
  // Unlike write(), this is no cancellation point.
  if (syscall(SYS_write, qp.context->cmd_fd, &command, sizeof(command)) > 0) return 0;
  if (errno == EACCES) refused.store(true, std::memory_order_relaxed);
  return errno;
}

std::uint32_t supported_opcodes(ibv_qp_type type) noexcept {
  constexpr std::uint32_t kUd = opcode_bits(SDR_WQE_SEND, SDR_WQE_SEND_IMM);
  constexpr std::uint32_t kUc =
      kUd | opcode_bits(SDR_WQE_WRITE, SDR_WQE_WRITE_IMM, SDR_WQE_LOCAL_INV, SDR_WQE_BIND_MW);
  constexpr std::uint32_t kRc =
      kUc | opcode_bits(SDR_WQE_READ, SDR_WQE_CMP_SWAP, SDR_WQE_FETCH_ADD, SDR_WQE_SEND_INV,
                        SDR_WQE_FLUSH, SDR_WQE_ATOMIC_WRITE);
  switch (type) {
    case IBV_QPT_RC:
      return kRc;
    case IBV_QPT_UC:
      return kUc;
    case IBV_QPT_UD:
      return kUd;
    default:
      return 0;
  }
}

void add_send_ops(abi::ContextOps& ops) noexcept {
  ops.post_send = post_send;
  ops.bind_mw = bind_mw;
}

}  // namespace sdr
