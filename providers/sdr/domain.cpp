// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Protection, parent and thread domains.
#include <atomic>

#include "object.h"
#include "provider.h"

namespace sdr {
namespace {

struct ThreadDomain : ibv_td, Object {
  std::atomic<int> parents;
};

// A parent domain is a second name for the kernel object of `base`.
struct Domain : ibv_pd, Object {
  Domain* base;
  ThreadDomain* thread;
  std::atomic<int> parents;
};

ibv_pd* alloc_pd(ibv_context* context) noexcept {
  auto pd = make<Domain>();
  if (!pd) return nullptr;
  abi::Command<ib_uverbs_alloc_pd> command{};
  abi::Opaque<ib_uverbs_alloc_pd_resp> response{};
  if (const int error = abi::ibv_cmd_alloc_pd(context, pd.get(), &command, sizeof(command),
                                              &response, sizeof(response))) {
    return failure(error);
  }
  return pd.release();
}

// Allocators are accepted and never called: they are for queue buffers, which the driver owns.
ibv_pd* alloc_parent_domain(ibv_context* context, ibv_parent_domain_init_attr* attr) noexcept {
  constexpr std::uint32_t kKnown =
      IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS | IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT;
  if (attr->comp_mask & ~kKnown) return failure(EOPNOTSUPP);
  if (!attr->pd || attr->pd->context != context) return failure(EINVAL);
  if (attr->td && attr->td->context != context) return failure(EINVAL);

  auto parent = make<Domain>();
  if (!parent) return nullptr;
  parent->context = context;
  parent->handle = attr->pd->handle;
  parent->base = static_cast<Domain*>(attr->pd);
  parent->thread = static_cast<ThreadDomain*>(attr->td);
  ++parent->base->parents;
  if (parent->thread) ++parent->thread->parents;
  return parent.release();
}

int dealloc_pd(ibv_pd* handle) noexcept {
  auto* pd = static_cast<Domain*>(handle);
  if (pd->parents > 0) return EBUSY;
  if (!pd->base) return delete_unless(abi::ibv_cmd_dealloc_pd(pd), pd);
  --pd->base->parents;
  if (pd->thread) --pd->thread->parents;
  delete pd;
  return 0;
}

ibv_pd* import_pd(ibv_context* context, std::uint32_t handle) noexcept {
  auto pd = make<Domain>();
  if (!pd) return nullptr;
  pd->context = context;
  pd->handle = handle;
  return pd.release();
}

void unimport_pd(ibv_pd* pd) noexcept { delete static_cast<Domain*>(pd); }

ibv_td* alloc_td(ibv_context* context, ibv_td_init_attr* attr) noexcept {
  if (attr->comp_mask) return failure(EOPNOTSUPP);
  auto td = make<ThreadDomain>();
  if (!td) return nullptr;
  td->context = context;
  return td.release();
}

int dealloc_td(ibv_td* handle) noexcept {
  auto* td = static_cast<ThreadDomain*>(handle);
  return delete_unless(td->parents > 0 ? EBUSY : 0, td);
}

}  // namespace

bool is_single_threaded(const ibv_pd* pd) noexcept {
  return static_cast<const Domain*>(pd)->thread != nullptr;
}

void add_domain_ops(abi::ContextOps& ops) noexcept {
  ops.alloc_pd = alloc_pd;
  ops.alloc_parent_domain = alloc_parent_domain;
  ops.dealloc_pd = dealloc_pd;
  ops.import_pd = import_pd;
  ops.unimport_pd = unimport_pd;
  ops.alloc_td = alloc_td;
  ops.dealloc_td = dealloc_td;
}

}  // namespace sdr
