// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The life of queue pairs and address handles.
#include "qp.h"

#include <cstdlib>
#include <cstring>

#include "provider.h"

namespace sdr {
namespace {

ibv_qp* create_qp(ibv_pd* pd, ibv_qp_init_attr* attr) noexcept {
  if (!supported_opcodes(attr->qp_type)) return failure(EOPNOTSUPP);
  if (!attr->send_cq || !attr->recv_cq) return failure(EINVAL);

  auto qp = make<Qp>();
  if (!qp) return nullptr;
  abi::Command<ib_uverbs_create_qp> command{};
  abi::WithDriverData<ib_uverbs_create_qp_resp, sdr_create_qp_resp> response{};
  if (const int error = abi::ibv_cmd_create_qp(pd, &qp->qp, attr, &command, sizeof(command),
                                               &response, sizeof(response))) {
    return failure(error);
  }
  if (const int error = qp->mapping.map(*pd->context, response.driver.map)) {
    abi::ibv_cmd_destroy_qp(&qp->qp);
    return failure(error);
  }
  qp->sq.ring.attach(qp->mapping, response.driver.sq);
  qp->rq.ring.attach(qp->mapping, response.driver.rq);
  qp->sq.max_inline = response.driver.max_inline;
  qp->sq.opcodes = supported_opcodes(attr->qp_type);
  if (is_single_threaded(pd)) {
    qp->sq.lock.elide();
    qp->rq.lock.elide();
  }
  return &qp.release()->qp;
}

ibv_qp* create_qp_ex(ibv_context*, ibv_qp_init_attr_ex* attr) noexcept {
  constexpr std::uint32_t kKnown =
      IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
  const bool extended = attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
  if (attr->comp_mask & ~kKnown ||
      (attr->comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS && attr->create_flags) ||
      (extended && attr->send_ops_flags & ~supported_send_ops(attr->qp_type))) {
    return failure(EOPNOTSUPP);
  }
  if (!(attr->comp_mask & IBV_QP_INIT_ATTR_PD) || !attr->pd) return failure(EINVAL);

  ibv_qp_init_attr plain{attr->qp_context, attr->send_cq, attr->recv_cq,   attr->srq,
                         attr->cap,        attr->qp_type, attr->sq_sig_all};
  ibv_qp* qp = create_qp(attr->pd, &plain);
  if (!qp) return nullptr;
  attr->cap = plain.cap;
  if (extended) make_extended(Qp::of(qp));
  return qp;
}

int query_qp(ibv_qp* qp, ibv_qp_attr* attr, int mask, ibv_qp_init_attr* init) noexcept {
  abi::Command<ib_uverbs_query_qp> command{};
  return abi::ibv_cmd_query_qp(qp, attr, mask, init, &command, sizeof(command));
}

int modify_qp(ibv_qp* qp, ibv_qp_attr* attr, int mask) noexcept {
  abi::Command<ib_uverbs_modify_qp> command{};
  const int error = abi::ibv_cmd_modify_qp(qp, attr, mask, &command, sizeof(command));
  if (!error && mask & IBV_QP_STATE && attr->qp_state == IBV_QPS_RESET) remove_completions(*qp);
  return error;
}

// The verbs specification leaves open whether completions outlive their QP. Programs written on
// hardware count on their removal. Others, such as libfabric, poll for them afterwards, and report
// those that are missing as flushed.
bool keeps_completions() noexcept {
  const char* keep = std::getenv("SDR_KEEP_COMPLETIONS");
  return keep && std::strcmp(keep, "1") == 0;
}

int destroy_qp(ibv_qp* qp) noexcept {
  const int error = abi::ibv_cmd_destroy_qp(qp);
  if (!error && !keeps_completions()) remove_completions(*qp);
  return delete_unless(error, &Qp::of(qp));
}

// Packets are placed as they arrive, so no whole message is in order. A WRITE is cut only between
// blocks of 128 bytes, though. Releases of libibverbs that cannot ask for that, or have no names
// for it, would take any other answer than 0 for the whole message.
int query_qp_data_in_order(ibv_qp* qp, ibv_wr_opcode opcode, std::uint32_t flags) noexcept {
  constexpr std::uint32_t kReturnCaps = 1;
  constexpr int kAligned128Bytes = 2;
  const bool write = opcode == IBV_WR_RDMA_WRITE || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
  return flags == kReturnCaps && write && qp->qp_type != IBV_QPT_UD ? kAligned128Bytes : 0;
}

ibv_ah* create_ah(ibv_pd* pd, ibv_ah_attr* attr) noexcept {
  auto ah = make<AddressHandle>();
  if (!ah) return nullptr;
  abi::WithDriverData<ib_uverbs_create_ah_resp, sdr_create_ah_resp> response{};
  if (const int error = abi::ibv_cmd_create_ah(pd, ah.get(), attr, &response, sizeof(response))) {
    return failure(error);
  }
  ah->index = response.driver.ah_index;
  return ah.release();
}

int destroy_ah(ibv_ah* ah) noexcept {
  return delete_unless(abi::ibv_cmd_destroy_ah(ah), static_cast<AddressHandle*>(ah));
}

}  // namespace

void add_qp_ops(abi::ContextOps& ops) noexcept {
  ops.create_qp = create_qp;
  ops.create_qp_ex = create_qp_ex;
  ops.query_qp = query_qp;
  ops.modify_qp = modify_qp;
  ops.destroy_qp = destroy_qp;
  ops.query_qp_data_in_order = query_qp_data_in_order;
  ops.create_ah = create_ah;
  ops.destroy_ah = destroy_ah;
  ops.attach_mcast = abi::ibv_cmd_attach_mcast;
  ops.detach_mcast = abi::ibv_cmd_detach_mcast;
}

}  // namespace sdr
