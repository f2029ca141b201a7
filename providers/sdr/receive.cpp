// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Posting receives, and shared receive queues.
#include <mutex>

#include "provider.h"
#include "qp.h"

namespace sdr {
namespace {

struct Srq : ibv_srq, Object {
  ReceiveQueue queue;
  Mapping mapping;

  int map(const sdr_queue_resp& response) noexcept {
    const int error = mapping.map(*context, response.map);
    if (error == 0) queue.ring.attach(mapping, response.ring);
    return error;
  }
};

int stage(WorkRing<sdr_recv_wqe>& ring, const ibv_recv_wr& wr) noexcept {
  sdr_recv_wqe* wqe = ring.vacant();
  if (!wqe) return ENOMEM;
  *wqe = {.wr_id = wr.wr_id};
  if (const int error = set_sges(ring, *wqe, wr.sg_list, wr.num_sge)) return error;
  ring.stage();
  return 0;
}

// `publish` also drops the lock.
template <typename Publish>
int post(ReceiveQueue& queue, ibv_recv_wr* first, ibv_recv_wr** bad, Publish publish) noexcept {
  int error = 0;
  queue.lock.lock();
  for (ibv_recv_wr* wr = first; wr && !error; wr = wr->next) {
    error = stage(queue.ring, *wr);
    if (error) *bad = wr;
  }
  if (const int gone = publish()) {
    *bad = first;
    return gone;
  }
  return error;
}

int post_recv(ibv_qp* handle, ibv_recv_wr* wr, ibv_recv_wr** bad) noexcept {
  if (handle->srq || handle->state == IBV_QPS_RESET) {
    *bad = wr;
    return EINVAL;
  }
  Qp& qp = Qp::of(handle);
  return post(qp.rq, wr, bad,
              [&] { return publish_and_unlock(qp, qp.rq, abi::ibv_cmd_post_recv); });
}

int post_srq_recv(ibv_srq* srq, ibv_recv_wr* wr, ibv_recv_wr** bad) noexcept {
  ReceiveQueue& queue = static_cast<Srq*>(srq)->queue;
  return post(queue, wr, bad, [&] {
    const bool awaited = queue.ring.publish();
    queue.lock.unlock();
    const int error = awaited ? ring_doorbell(abi::ibv_cmd_post_srq_recv, srq) : 0;
    // The device has gone, but a QP may have taken the receive first. The rest are never flushed.
    return error == EIO ? 0 : error;
  });
}

ibv_srq* create_srq(ibv_pd* pd, ibv_srq_init_attr* attr) noexcept {
  auto srq = make<Srq>();
  if (!srq) return nullptr;
  abi::Command<ib_uverbs_create_srq> command{};
  abi::WithDriverData<ib_uverbs_create_srq_resp, sdr_queue_resp> response{};
  if (const int error = abi::ibv_cmd_create_srq(pd, srq.get(), attr, &command, sizeof(command),
                                                &response, sizeof(response))) {
    return failure(error);
  }
  if (const int error = srq->map(response.driver)) {
    abi::ibv_cmd_destroy_srq(srq.get());
    return failure(error);
  }
  if (is_single_threaded(pd)) srq->queue.lock.elide();
  return srq.release();
}

int resize_srq(Srq& srq, ibv_srq_attr* attr, int mask) noexcept {
  sdr_queue_resp response{};
  abi::WithDriverData<abi::Command<ib_uverbs_modify_srq>, sdr_modify_srq_req> command{
      .driver = {.resp_addr = reinterpret_cast<std::uintptr_t>(&response)}};
  const std::lock_guard guard(srq.queue.lock);
  if (const int error = abi::ibv_cmd_modify_srq(&srq, attr, mask, &command, sizeof(command))) {
    return error;
  }
  attr->max_wr = response.ring.slots;
  return srq.map(response);
}

int modify_srq(ibv_srq* srq, ibv_srq_attr* attr, int mask) noexcept {
  if (mask & IBV_SRQ_MAX_WR) return resize_srq(*static_cast<Srq*>(srq), attr, mask);
  abi::Command<ib_uverbs_modify_srq> command{};
  return abi::ibv_cmd_modify_srq(srq, attr, mask, &command, sizeof(command));
}

int query_srq(ibv_srq* srq, ibv_srq_attr* attr) noexcept {
  abi::Command<ib_uverbs_query_srq> command{};
  return abi::ibv_cmd_query_srq(srq, attr, &command, sizeof(command));
}

int destroy_srq(ibv_srq* srq) noexcept {
  return delete_unless(abi::ibv_cmd_destroy_srq(srq), static_cast<Srq*>(srq));
}

}  // namespace

void add_receive_ops(abi::ContextOps& ops) noexcept {
  ops.post_recv = post_recv;
  ops.post_srq_recv = post_srq_recv;
  ops.create_srq = create_srq;
  ops.modify_srq = modify_srq;
  ops.query_srq = query_srq;
  ops.destroy_srq = destroy_srq;
}

}  // namespace sdr
