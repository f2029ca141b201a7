// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Registration with libibverbs, contexts, and queries of the device.
#include <cstdio>

#include "clock.h"
#include "object.h"
#include "provider.h"
#include "sdr_abi.h"

namespace sdr {
namespace {

struct Device : abi::Device, Object {};

constinit abi::Library running_library{};

int query_device(ibv_context* context, const ibv_query_device_ex_input* input,
                 ibv_device_attr_ex* attr, std::size_t size) noexcept {
  const int error = abi::ibv_cmd_query_device_any(context, input, attr, size, nullptr, nullptr);
  // The module understates this, for the sake of its own consumers.
  if (!error) attr->orig_attr.max_sge_rd = attr->orig_attr.max_sge;
  return error;
}

int query_port(ibv_context* context, std::uint8_t port, ibv_port_attr* attr) noexcept {
  abi::Command<ib_uverbs_query_port> command{};
  return abi::ibv_cmd_query_port(context, port, attr, &command, sizeof(command));
}

int query_clock(ibv_context*, ibv_values_ex* values) noexcept {
  if (values->comp_mask & ~IBV_VALUES_MASK_RAW_CLOCK) return EINVAL;
  // Applications expect all of a raw clock's ticks in tv_nsec, as hardware providers give them.
  if (values->comp_mask) values->raw_clock = {0, static_cast<long>(device_clock_ns())};
  return 0;
}

void free_context(ibv_context* context) noexcept {
  abi::Context* whole = library().layout.whole_of(context);
  abi::verbs_uninit_context(whole);
  std::free(whole);
}

// Owns `cmd_fd`. `attach` ties the context to its kernel object, and returns 0 or an errno.
template <typename Attach>
abi::Context* make_context(ibv_device* device, int cmd_fd, Attach attach) noexcept {
  const abi::Layout& layout = library().layout;
  abi::Context* context = abi::_verbs_init_and_alloc_context(device, cmd_fd, layout.context_bytes(),
                                                             nullptr, SDR_DRIVER_ID);
  if (!context) return nullptr;
  if (const int error = attach(context)) {
    free_context(layout.public_part(context));
    return failure(error);
  }

  abi::ContextOps ops{};
  ops.free_context = free_context;
  ops.query_device_ex = query_device;
  ops.query_port = query_port;
  ops.query_rt_values = query_clock;
  add_domain_ops(ops);
  add_memory_ops(ops);
  add_cq_ops(ops);
  add_qp_ops(ops);
  add_send_ops(ops);
  add_receive_ops(ops);
  library().set_ops(context, ops);
  return context;
}

abi::Context* alloc_context(ibv_device* device, int cmd_fd, void*) noexcept {
  return make_context(device, cmd_fd, [](abi::Context* context) {
    abi::Command<ib_uverbs_get_context> command{};
    abi::Opaque<ib_uverbs_get_context_resp> response{};
    return library().layout.release >= 57
               ? abi::ibv_cmd_get_context_57(context, &command, sizeof(command), nullptr, &response,
                                             sizeof(response))
               : abi::ibv_cmd_get_context(context, &command, sizeof(command), &response,
                                          sizeof(response));
  });
}

abi::Context* import_context(ibv_device* device, int cmd_fd) noexcept {
  return make_context(device, cmd_fd, [](abi::Context* context) {
    return abi::ibv_cmd_query_context(library().layout.public_part(context), nullptr);
  });
}

abi::Device* alloc_device(void*) noexcept { return make<Device>().release(); }

void free_device(abi::Device* device) noexcept { delete static_cast<Device*>(device); }

constexpr abi::Match kMatches[] = {{.driver_id = SDR_DRIVER_ID, .kind = abi::Match::kByDriverId},
                                   {}};

constexpr abi::DeviceOps kDeviceOps{
    .name = "sdr",
    .match_min_abi_version = SDR_ABI_VERSION,
    .match_max_abi_version = SDR_ABI_VERSION,
    .match_table = kMatches,
    .alloc_context = alloc_context,
    .import_context = import_context,
    .alloc_device = alloc_device,
    .uninit_device = free_device,
};

[[gnu::constructor]] void register_provider() {
  running_library = abi::Library::running();
  if (running_library.is_known()) return running_library.register_driver(&kDeviceOps);
  std::fprintf(stderr,
               "sdr_rdma: no sdr device is listed, since the provider does not know the private "
               "interface of %s. Use rdma-core %d to %d, or a later sdr_rdma.\n",
               running_library.path, abi::kOldestRelease, abi::kNewestRelease);
}

}  // namespace

const abi::Library& library() noexcept { return running_library; }

bool is_our_device(const ibv_device* device) noexcept {
  return reinterpret_cast<const abi::Device*>(device)->ops == &kDeviceOps;
}

}  // namespace sdr
