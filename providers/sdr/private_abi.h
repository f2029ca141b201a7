// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the provider uses of libibverbs' private interface, for which no package ships a header.
// These are the declarations of rdma-core 39, and library.h has what later releases changed.
// scripts/check-provider-abi compares these declarations with those in an rdma-core source tree.
#pragma once

#include <infiniband/verbs.h>
#include <rdma/ib_user_verbs.h>

#include <cstddef>
#include <cstdint>

namespace sdr::abi {

// The library's verbs_context, which later releases extend at its start.
struct Context;
struct Device;

struct Match {
  static constexpr std::uint8_t kByDriverId = 3;

  void* driver_data;
  std::uint64_t driver_id;
  std::uint16_t vendor;
  std::uint16_t device;
  std::uint8_t kind;  // 0 ends a table.
};

struct DeviceOps {
  const char* name;
  std::uint32_t match_min_abi_version;
  std::uint32_t match_max_abi_version;
  const Match* match_table;
  const void* static_providers;
  const void* match_device;
  Context* (*alloc_context)(ibv_device*, int cmd_fd, void* private_data);
  Context* (*import_context)(ibv_device*, int cmd_fd);
  Device* (*alloc_device)(void* sysfs_device);
  void (*uninit_device)(Device*);
};

struct Device {
  ibv_device device;
  const DeviceOps* ops;
  int refcount;
  void* entry[2];
  void* sysfs;
  std::uint64_t core_support;
};

struct Mr {
  ibv_mr mr;
  int mr_type;
  int access;
};

struct Cq {
  union {
    ibv_cq_ex cq_ex;
    ibv_cq cq;
  };
};

// The library's own fields follow ibv_qp_ex, which gained wr_atomic_write in rdma-core 44 and
// wr_flush in 45. So comp_mask is in the first slot that the running library has no operation for.
struct Qp {
  static constexpr std::uint32_t kExtended = 1 << 1;
  union Slot {
    void (*wr_atomic_write)(ibv_qp_ex*, std::uint32_t rkey, std::uint64_t addr, const void* bytes);
    void (*wr_flush)(ibv_qp_ex*, std::uint32_t rkey, std::uint64_t addr, std::size_t length,
                     std::uint8_t type, std::uint8_t level);
    std::uint32_t comp_mask;
  };
  struct Tail {
    std::byte up_to_slots[offsetof(ibv_qp_ex, wr_abort) + sizeof(void*)];
    Slot slots[3];
    void* xrcd;
  };

  union {
    Tail tail;
    ibv_qp qp;
    ibv_qp_ex qp_ex;
  };
};

// A null entry keeps the library's default, which fails with EOPNOTSUPP.
struct ContextOps {
  using Unused = const void*;

  Unused advise_mr, alloc_dm;
  ibv_mw* (*alloc_mw)(ibv_pd*, ibv_mw_type);
  Unused alloc_null_mr;
  ibv_pd* (*alloc_parent_domain)(ibv_context*, ibv_parent_domain_init_attr*);
  ibv_pd* (*alloc_pd)(ibv_context*);
  ibv_td* (*alloc_td)(ibv_context*, ibv_td_init_attr*);
  Unused async_event, attach_counters_point_flow;
  int (*attach_mcast)(ibv_qp*, const ibv_gid*, std::uint16_t lid);
  int (*bind_mw)(ibv_qp*, ibv_mw*, ibv_mw_bind*);
  Unused close_xrcd, cq_event;
  ibv_ah* (*create_ah)(ibv_pd*, ibv_ah_attr*);
  Unused create_counters;
  ibv_cq* (*create_cq)(ibv_context*, int cqe, ibv_comp_channel*, int vector);
  ibv_cq_ex* (*create_cq_ex)(ibv_context*, ibv_cq_init_attr_ex*);
  Unused create_flow, create_flow_action_esp;
  ibv_qp* (*create_qp)(ibv_pd*, ibv_qp_init_attr*);
  ibv_qp* (*create_qp_ex)(ibv_context*, ibv_qp_init_attr_ex*);
  Unused create_rwq_ind_table;
  ibv_srq* (*create_srq)(ibv_pd*, ibv_srq_init_attr*);
  Unused create_srq_ex, create_wq;
  int (*dealloc_mw)(ibv_mw*);
  int (*dealloc_pd)(ibv_pd*);
  int (*dealloc_td)(ibv_td*);
  int (*dereg_mr)(Mr*);
  int (*destroy_ah)(ibv_ah*);
  Unused destroy_counters;
  int (*destroy_cq)(ibv_cq*);
  Unused destroy_flow, destroy_flow_action;
  int (*destroy_qp)(ibv_qp*);
  Unused destroy_rwq_ind_table;
  int (*destroy_srq)(ibv_srq*);
  Unused destroy_wq;
  int (*detach_mcast)(ibv_qp*, const ibv_gid*, std::uint16_t lid);
  void (*free_context)(ibv_context*);
  Unused free_dm, get_srq_num, import_dm;
  ibv_mr* (*import_mr)(ibv_pd*, std::uint32_t handle);
  ibv_pd* (*import_pd)(ibv_context*, std::uint32_t handle);
  Unused modify_cq, modify_flow_action_esp;
  int (*modify_qp)(ibv_qp*, ibv_qp_attr*, int mask);
  Unused modify_qp_rate_limit;
  int (*modify_srq)(ibv_srq*, ibv_srq_attr*, int mask);
  Unused modify_wq, open_qp, open_xrcd;
  int (*poll_cq)(ibv_cq*, int count, ibv_wc*);
  int (*post_recv)(ibv_qp*, ibv_recv_wr*, ibv_recv_wr** bad);
  int (*post_send)(ibv_qp*, ibv_send_wr*, ibv_send_wr** bad);
  Unused post_srq_ops;
  int (*post_srq_recv)(ibv_srq*, ibv_recv_wr*, ibv_recv_wr** bad);
  int (*query_device_ex)(ibv_context*, const ibv_query_device_ex_input*, ibv_device_attr_ex*,
                         std::size_t size);
  Unused query_ece;
  int (*query_port)(ibv_context*, std::uint8_t port, ibv_port_attr*);
  int (*query_qp)(ibv_qp*, ibv_qp_attr*, int mask, ibv_qp_init_attr*);
  int (*query_qp_data_in_order)(ibv_qp*, ibv_wr_opcode, std::uint32_t flags);
  int (*query_rt_values)(ibv_context*, ibv_values_ex*);
  int (*query_srq)(ibv_srq*, ibv_srq_attr*);
  Unused read_counters, reg_dm_mr;
  ibv_mr* (*reg_dmabuf_mr)(ibv_pd*, std::uint64_t offset, std::size_t length, std::uint64_t iova,
                           int fd, int access);
  ibv_mr* (*reg_mr)(ibv_pd*, void* addr, std::size_t length, std::uint64_t iova, int access);
  int (*req_notify_cq)(ibv_cq*, int solicited_only);
  int (*rereg_mr)(Mr*, int flags, ibv_pd*, void* addr, std::size_t length, int access);
  int (*resize_cq)(ibv_cq*, int cqe);
  Unused set_ece, unimport_dm;
  void (*unimport_mr)(Mr*);
  void (*unimport_pd)(ibv_pd*);
};

// Room for a structure that only the library fills and reads.
template <typename T>
struct Opaque {
  alignas(T) std::byte bytes[sizeof(T)];
};

template <typename Core>
struct Command {
  ib_uverbs_cmd_hdr header;
  Opaque<Core> core;
};

template <typename Core>
struct ExtendedCommand {
  ib_uverbs_cmd_hdr header;
  ib_uverbs_ex_cmd_hdr extended_header;
  Opaque<Core> core;
};

// A command or a response, and the driver's data, which must follow it with no gap.
template <typename Core, typename Driver>
struct WithDriverData {
  static_assert(sizeof(Core) % alignof(Driver) == 0);

  Opaque<Core> core;
  Driver driver;
};

extern "C" {
Context* _verbs_init_and_alloc_context(ibv_device*, int cmd_fd, std::size_t size, void* offset,
                                       std::uint32_t driver_id);
void verbs_uninit_context(Context*);

// "void*, size_t" is a command, and a second such pair is its response.
// A name that ends in a release is the same function, as it is declared from that release on.
int ibv_cmd_get_context(Context*, void*, std::size_t, void*, std::size_t);
int ibv_cmd_get_context_57(Context*, void*, std::size_t, void* fds, void*,
                           std::size_t) asm("ibv_cmd_get_context");
int ibv_cmd_query_context(ibv_context*, void* driver_attributes);
int ibv_cmd_query_device_any(ibv_context*, const ibv_query_device_ex_input*, ibv_device_attr_ex*,
                             std::size_t size, void* response, std::size_t* response_size);
int ibv_cmd_query_port(ibv_context*, std::uint8_t port, ibv_port_attr*, void*, std::size_t);
int ibv_cmd_alloc_pd(ibv_context*, ibv_pd*, void*, std::size_t, void*, std::size_t);
int ibv_cmd_dealloc_pd(ibv_pd*);
int ibv_cmd_reg_mr(ibv_pd*, void* addr, std::size_t length, std::uint64_t iova, int access, Mr*,
                   void*, std::size_t, void*, std::size_t);
// Older libraries lack the last parameter, and so never see it.
int ibv_cmd_reg_dmabuf_mr(ibv_pd*, std::uint64_t offset, std::size_t length, std::uint64_t iova,
                          int fd, int access, Mr*, void* driver_attributes);
int ibv_cmd_rereg_mr(Mr*, std::uint32_t flags, void* addr, std::size_t length, std::uint64_t iova,
                     int access, ibv_pd*, void*, std::size_t, void*, std::size_t);
int ibv_cmd_query_mr(ibv_pd*, Mr*, std::uint32_t handle);
int ibv_cmd_dereg_mr(Mr*);
int ibv_cmd_alloc_mw(ibv_pd*, ibv_mw_type, ibv_mw*, void*, std::size_t, void*, std::size_t);
int ibv_cmd_dealloc_mw(ibv_mw*);
int ibv_cmd_create_cq_ex(ibv_context*, const ibv_cq_init_attr_ex*, Cq*, void*, std::size_t, void*,
                         std::size_t, std::uint32_t flags);
int ibv_cmd_create_cq_ex_59(ibv_context*, const ibv_cq_init_attr_ex*, void* buffer, Cq*, void*,
                            std::size_t, void*, std::size_t,
                            std::uint32_t flags) asm("ibv_cmd_create_cq_ex");
int ibv_cmd_resize_cq(ibv_cq*, int cqe, void*, std::size_t, void*, std::size_t);
int ibv_cmd_destroy_cq(ibv_cq*);
int ibv_cmd_create_srq(ibv_pd*, ibv_srq*, ibv_srq_init_attr*, void*, std::size_t, void*,
                       std::size_t);
int ibv_cmd_modify_srq(ibv_srq*, ibv_srq_attr*, int mask, void*, std::size_t);
int ibv_cmd_query_srq(ibv_srq*, ibv_srq_attr*, void*, std::size_t);
int ibv_cmd_destroy_srq(ibv_srq*);
int ibv_cmd_create_qp(ibv_pd*, ibv_qp*, ibv_qp_init_attr*, void*, std::size_t, void*, std::size_t);
int ibv_cmd_query_qp(ibv_qp*, ibv_qp_attr*, int mask, ibv_qp_init_attr*, void*, std::size_t);
int ibv_cmd_modify_qp(ibv_qp*, ibv_qp_attr*, int mask, void*, std::size_t);
int ibv_cmd_destroy_qp(ibv_qp*);
int ibv_cmd_post_send(ibv_qp*, ibv_send_wr*, ibv_send_wr** bad);
int ibv_cmd_post_recv(ibv_qp*, ibv_recv_wr*, ibv_recv_wr** bad);
int ibv_cmd_post_srq_recv(ibv_srq*, ibv_recv_wr*, ibv_recv_wr** bad);
int ibv_cmd_create_ah(ibv_pd*, ibv_ah*, ibv_ah_attr*, void* response, std::size_t);
int ibv_cmd_destroy_ah(ibv_ah*);
int ibv_cmd_attach_mcast(ibv_qp*, const ibv_gid*, std::uint16_t lid);
int ibv_cmd_detach_mcast(ibv_qp*, const ibv_gid*, std::uint16_t lid);
}

}  // namespace sdr::abi
