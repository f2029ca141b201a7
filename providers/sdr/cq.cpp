// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Completion queues, plain and extended. Neither polling nor arming enters the kernel.
#include <mutex>

#include "clock.h"
#include "object.h"
#include "provider.h"
#include "ring.h"

namespace sdr {
namespace {

struct Cq : abi::Cq, Object {
  CompletionRing ring;
  const sdr_cqe* current;  // Between ibv_start_poll() and ibv_end_poll().
  QueueLock poll_lock;
  // Keeps arming off a ring that is being replaced. A thread may arm while it holds poll_lock.
  QueueLock arm_lock;
  Mapping mapping;

  static Cq& of(ibv_cq* cq) noexcept { return *static_cast<Cq*>(reinterpret_cast<abi::Cq*>(cq)); }
  static Cq& of(ibv_cq_ex* cq) noexcept {
    return *static_cast<Cq*>(reinterpret_cast<abi::Cq*>(cq));
  }

  int map(const sdr_queue_resp& queue) noexcept {
    const int error = mapping.map(*cq.context, queue.map);
    if (error == 0) ring.attach(mapping, queue.ring);
    return error;
  }
};
static_assert(SDR_CQE_GRH == IBV_WC_GRH && SDR_CQE_IMM == IBV_WC_WITH_IMM &&
              SDR_CQE_INVALIDATED == IBV_WC_WITH_INV);

int poll_cq(ibv_cq* handle, int count, ibv_wc* wc) noexcept {
  Cq& cq = Cq::of(handle);
  const std::lock_guard guard(cq.poll_lock);
  int polled = 0;
  for (; polled < count; ++polled) {
    const sdr_cqe* cqe = cq.ring.take();
    if (!cqe) break;
    wc[polled] = {
        .wr_id = cqe->wr_id,
        .status = static_cast<ibv_wc_status>(cqe->status),
        .opcode = static_cast<ibv_wc_opcode>(cqe->opcode),
        .byte_len = cqe->byte_len,
        .imm_data = cqe->imm_data,
        .qp_num = cqe->qp_num,
        .src_qp = cqe->src_qp,
        .wc_flags = cqe->flags,
        .sl = cqe->sl,
    };
  }
  if (polled > 0) cq.ring.release();
  return polled;
}

int req_notify_cq(ibv_cq* handle, int solicited_only) noexcept {
  Cq& cq = Cq::of(handle);
  const std::lock_guard guard(cq.arm_lock);
  cq.ring.arm(solicited_only ? SDR_ARM_SOLICITED : SDR_ARM_NEXT);
  return 0;
}

int advance(Cq& cq) noexcept {
  const sdr_cqe* cqe = cq.ring.take();
  if (!cqe) return ENOENT;
  cq.current = cqe;
  cq.cq_ex.wr_id = cqe->wr_id;
  cq.cq_ex.status = static_cast<ibv_wc_status>(cqe->status);
  return 0;
}

int start_poll(ibv_cq_ex* handle, ibv_poll_cq_attr* attr) noexcept {
  if (attr->comp_mask) return EINVAL;
  Cq& cq = Cq::of(handle);
  cq.poll_lock.lock();
  const int error = advance(cq);
  if (error) cq.poll_lock.unlock();
  return error;
}

// Frees each slot as it is left, so that a batch that never ends cannot overrun the queue.
int next_poll(ibv_cq_ex* handle) noexcept {
  Cq& cq = Cq::of(handle);
  cq.ring.release();
  return advance(cq);
}

void end_poll(ibv_cq_ex* handle) noexcept {
  Cq& cq = Cq::of(handle);
  cq.ring.release();
  cq.poll_lock.unlock();
}

const sdr_cqe& current(ibv_cq_ex* cq) noexcept { return *Cq::of(cq).current; }

// For the fields that only InfiniBand links or hardware fill.
template <typename T>
T read_zero(ibv_cq_ex*) noexcept {
  return 0;
}

void set_poll_ops(ibv_cq_ex& ex) noexcept {
  ex.start_poll = start_poll;
  ex.next_poll = next_poll;
  ex.end_poll = end_poll;
  ex.read_opcode = [](ibv_cq_ex* cq) { return static_cast<ibv_wc_opcode>(current(cq).opcode); };
  ex.read_byte_len = [](ibv_cq_ex* cq) { return current(cq).byte_len; };
  ex.read_imm_data = [](ibv_cq_ex* cq) { return current(cq).imm_data; };
  ex.read_qp_num = [](ibv_cq_ex* cq) { return current(cq).qp_num; };
  ex.read_src_qp = [](ibv_cq_ex* cq) { return current(cq).src_qp; };
  ex.read_wc_flags = [](ibv_cq_ex* cq) -> unsigned { return current(cq).flags; };
  ex.read_sl = [](ibv_cq_ex* cq) { return current(cq).sl; };
  ex.read_completion_ts = [](ibv_cq_ex* cq) -> std::uint64_t { return current(cq).timestamp_ns; };
  ex.read_completion_wallclock_ns = [](ibv_cq_ex* cq) {
    return to_wall_clock_ns(current(cq).timestamp_ns);
  };
  ex.read_vendor_err = read_zero;
  ex.read_slid = read_zero;
  ex.read_dlid_path_bits = read_zero;
}

ibv_cq_ex* create_cq_ex(ibv_context* context, ibv_cq_init_attr_ex* attr) noexcept {
  constexpr std::uint64_t kFields = std::uint64_t{IBV_WC_STANDARD_FLAGS} |
                                    IBV_WC_EX_WITH_COMPLETION_TIMESTAMP |
                                    IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK;
  const std::uint32_t flags = attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS ? attr->flags : 0;
  const bool has_parent = attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_PD;
  if (attr->wc_flags & ~kFields || flags & ~IBV_CREATE_CQ_ATTR_SINGLE_THREADED) {
    return failure(EOPNOTSUPP);
  }
  if (has_parent && !attr->parent_domain) return failure(EINVAL);

  auto cq = make<Cq>();
  if (!cq) return nullptr;
  abi::WithDriverData<ib_uverbs_ex_create_cq_resp, sdr_queue_resp> response{};
  abi::ExtendedCommand<ib_uverbs_ex_create_cq> command{};
  if (const int error =
          library().layout.release >= 59
              ? abi::ibv_cmd_create_cq_ex_59(context, attr, nullptr, cq.get(), &command,
                                             sizeof(command), &response, sizeof(response), 0)
              : abi::ibv_cmd_create_cq_ex(context, attr, cq.get(), &command, sizeof(command),
                                          &response, sizeof(response), 0)) {
    return failure(error);
  }
  if (const int error = cq->map(response.driver)) {
    abi::ibv_cmd_destroy_cq(&cq->cq);
    return failure(error);
  }
  if (flags & IBV_CREATE_CQ_ATTR_SINGLE_THREADED ||
      (has_parent && is_single_threaded(attr->parent_domain))) {
    cq->poll_lock.elide();
  }
  set_poll_ops(cq->cq_ex);
  return &cq.release()->cq_ex;
}

ibv_cq* create_cq(ibv_context* context, int cqe, ibv_comp_channel* channel, int vector) noexcept {
  ibv_cq_init_attr_ex attr{.cqe = static_cast<std::uint32_t>(cqe),
                           .channel = channel,
                           .comp_vector = static_cast<std::uint32_t>(vector)};
  return ibv_cq_ex_to_cq(create_cq_ex(context, &attr));
}

int resize_cq(ibv_cq* handle, int cqe) noexcept {
  Cq& cq = Cq::of(handle);
  const std::lock_guard polling(cq.poll_lock);
  const std::lock_guard arming(cq.arm_lock);
  abi::Command<ib_uverbs_resize_cq> command{};
  abi::WithDriverData<ib_uverbs_resize_cq_resp, sdr_queue_resp> response{};
  const int error =
      abi::ibv_cmd_resize_cq(handle, cqe, &command, sizeof(command), &response, sizeof(response));
  return error ? error : cq.map(response.driver);
}

int destroy_cq(ibv_cq* cq) noexcept {
  return delete_unless(abi::ibv_cmd_destroy_cq(cq), &Cq::of(cq));
}

}  // namespace

void remove_completions(const ibv_qp& qp) noexcept {
  for (ibv_cq* handle : {qp.send_cq, qp.recv_cq}) {
    Cq& cq = Cq::of(handle);
    const std::lock_guard guard(cq.poll_lock);
    cq.ring.remove(qp.qp_num);
  }
}

void add_cq_ops(abi::ContextOps& ops) noexcept {
  ops.create_cq = create_cq;
  ops.create_cq_ex = create_cq_ex;
  ops.resize_cq = resize_cq;
  ops.destroy_cq = destroy_cq;
  ops.poll_cq = poll_cq;
  ops.req_notify_cq = req_notify_cq;
}

}  // namespace sdr
