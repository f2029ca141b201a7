// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// How libibverbs' private interface differs between releases, and which one this process has.
//
// The number of the private ABI does not tell: rdma-core 62 changed the table of operations and
// kept the number, and a vendor may add operations to an older release. So a library is known if
// it has the number of a layout below, is seen to read a table in that layout, and is not named
// for a release outside the range that has been checked.
#pragma once

#include <climits>

#include "private_abi.h"

namespace sdr::abi {

constexpr int kOldestRelease = 39;
constexpr int kNewestRelease = 65;

// An operation that a release put in the table.
struct Addition {
  int release;
  std::size_t before;  // An offset in ContextOps.
  bool in_context;     // Whether verbs_context gained it too.
};

constexpr Addition kAdditions[] = {
    {59, offsetof(ContextOps, alloc_mw), true},           // alloc_dmah
    {59, offsetof(ContextOps, dealloc_mw), true},         // dealloc_dmah
    {59, offsetof(ContextOps, req_notify_cq), true},      // reg_mr_ex
    {62, offsetof(ContextOps, free_context), true},       // dm_export_dmabuf_fd
    {62, offsetof(ContextOps, query_qp), false},          // query_port_speed
    {64, offsetof(ContextOps, alloc_dm), true},           // alloc_buf
    {64, offsetof(ContextOps, free_context), true},       // free_buf
    {65, offsetof(ContextOps, create_counters), false},   // create_comp_cntr
    {65, offsetof(ContextOps, destroy_counters), false},  // destroy_comp_cntr
    {65, offsetof(ContextOps, modify_cq), false},         // inc_comp_cntr
    {65, offsetof(ContextOps, modify_cq), false},         // inc_err_comp_cntr
    {65, offsetof(ContextOps, query_device_ex), false},   // qp_attach_comp_cntr
    {65, offsetof(ContextOps, query_device_ex), false},   // query_comp_cntr_caps
    {65, offsetof(ContextOps, read_counters), false},     // read_comp_cntr
    {65, offsetof(ContextOps, reg_dm_mr), false},         // read_err_comp_cntr
    {65, offsetof(ContextOps, set_ece), false},           // set_comp_cntr
    {65, offsetof(ContextOps, unimport_dm), false},       // set_err_comp_cntr
};

struct Layout {
  int release;  // The first that has it.
  int private_abi;

  // Where the library's table has the operation at `offset` of ContextOps.
  constexpr std::size_t index_of(std::size_t offset) const noexcept {
    std::size_t index = offset / sizeof(void*);
    for (const auto& added : kAdditions)
      index += added.release <= release && added.before <= offset;
    return index;
  }

  constexpr std::size_t operations() const noexcept { return index_of(sizeof(ContextOps)); }

  constexpr std::size_t context_bytes() const noexcept {
    std::size_t bytes = sizeof(verbs_context) - offsetof(verbs_context, query_port);
    for (const auto& added : kAdditions) {
      if (added.release <= release && added.in_context) bytes += sizeof(void*);
    }
    return bytes;
  }

  // A Context ends with its ibv_context.
  ibv_context* public_part(Context* whole) const noexcept {
    return reinterpret_cast<ibv_context*>(reinterpret_cast<std::byte*>(whole) + context_bytes()) -
           1;
  }
  Context* whole_of(ibv_context* context) const noexcept {
    return reinterpret_cast<Context*>(reinterpret_cast<std::byte*>(context + 1) - context_bytes());
  }
};

// CMakeLists.txt gives the provider a name for each private ABI.
constexpr Layout kLayouts[] = {{39, 34}, {57, 57}, {59, 59}, {62, 59}, {64, 64}, {65, 65}};

// The release in a file name such as libibverbs.so.1.19.66.0, if it is outside the range, or else
// 0.
int unknown_release_in(const char* path) noexcept;

struct Library {
  static Library running() noexcept;

  bool is_known() const noexcept { return register_driver != nullptr; }
  void set_ops(Context* context, const ContextOps& ops) const noexcept;

  char path[PATH_MAX];
  // The rest is valid if the library is known.
  Layout layout;
  int mask_slot;  // Of Qp::Tail.
  void (*register_driver)(const DeviceOps*);
  void (*set_table)(Context*, const void* const* table);
};

}  // namespace sdr::abi
