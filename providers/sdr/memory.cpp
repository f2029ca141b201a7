// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Memory regions and windows.
#include "object.h"
#include "provider.h"

namespace sdr {
namespace {

struct Region : abi::Mr, Object {};
struct Window : ibv_mw, Object {};

// `fill` makes or finds the kernel object, and returns 0 or an errno.
template <typename Fill>
ibv_mr* make_region(Fill fill) noexcept {
  auto region = make<Region>();
  if (!region) return nullptr;
  if (const int error = fill(region.get())) return failure(error);
  return &region.release()->mr;
}

ibv_mr* reg_mr(ibv_pd* pd, void* addr, std::size_t length, std::uint64_t iova,
               int access) noexcept {
  return make_region([&](Region* region) {
    abi::Command<ib_uverbs_reg_mr> command{};
    abi::Opaque<ib_uverbs_reg_mr_resp> response{};
    return abi::ibv_cmd_reg_mr(pd, addr, length, iova, access, region, &command, sizeof(command),
                               &response, sizeof(response));
  });
}

ibv_mr* reg_dmabuf_mr(ibv_pd* pd, std::uint64_t offset, std::size_t length, std::uint64_t iova,
                      int fd, int access) noexcept {
  return make_region([&](Region* region) {
    return abi::ibv_cmd_reg_dmabuf_mr(pd, offset, length, iova, fd, access, region, nullptr);
  });
}

ibv_mr* import_mr(ibv_pd* pd, std::uint32_t handle) noexcept {
  return make_region([&](Region* region) { return abi::ibv_cmd_query_mr(pd, region, handle); });
}

int rereg_mr(abi::Mr* region, int flags, ibv_pd* pd, void* addr, std::size_t length,
             int access) noexcept {
  abi::Command<ib_uverbs_rereg_mr> command{};
  abi::Opaque<ib_uverbs_rereg_mr_resp> response{};
  return abi::ibv_cmd_rereg_mr(region, flags, addr, length, reinterpret_cast<std::uintptr_t>(addr),
                               access, pd, &command, sizeof(command), &response, sizeof(response));
}

int dereg_mr(abi::Mr* region) noexcept {
  return delete_unless(abi::ibv_cmd_dereg_mr(region), static_cast<Region*>(region));
}

void unimport_mr(abi::Mr* region) noexcept { delete static_cast<Region*>(region); }

ibv_mw* alloc_mw(ibv_pd* pd, ibv_mw_type type) noexcept {
  auto window = make<Window>();
  if (!window) return nullptr;
  abi::Command<ib_uverbs_alloc_mw> command{};
  abi::Opaque<ib_uverbs_alloc_mw_resp> response{};
  if (const int error = abi::ibv_cmd_alloc_mw(pd, type, window.get(), &command, sizeof(command),
                                              &response, sizeof(response))) {
    return failure(error);
  }
  return window.release();
}

int dealloc_mw(ibv_mw* window) noexcept {
  return delete_unless(abi::ibv_cmd_dealloc_mw(window), static_cast<Window*>(window));
}

}  // namespace

void add_memory_ops(abi::ContextOps& ops) noexcept {
  ops.reg_mr = reg_mr;
  ops.reg_dmabuf_mr = reg_dmabuf_mr;
  ops.import_mr = import_mr;
  ops.rereg_mr = rereg_mr;
  ops.dereg_mr = dereg_mr;
  ops.unimport_mr = unimport_mr;
  ops.alloc_mw = alloc_mw;
  ops.dealloc_mw = dealloc_mw;
}

}  // namespace sdr
