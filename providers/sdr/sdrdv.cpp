// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The direct verbs, which are the driver's own methods of the uverbs ioctl.
#include <infiniband/sdrdv.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <limits>

#include "provider.h"
#include "sdr_abi.h"

namespace {

// The public structures are the driver's, under names that need no kernel header.
static_assert(sizeof(sdrdv_counter) == sizeof(sdr_abi_counter) &&
              offsetof(sdrdv_counter, value) == offsetof(sdr_abi_counter, value));
static_assert(sizeof(sdrdv_path) == sizeof(sdr_abi_path) &&
              offsetof(sdrdv_path, loss_ppm) == offsetof(sdr_abi_path, loss_ppm) &&
              offsetof(sdrdv_path, code) == offsetof(sdr_abi_path, code) &&
              offsetof(sdrdv_path, connected) == offsetof(sdr_abi_path, connected));
static_assert(+SDRDV_CODING_NEVER == +SDR_ABI_CODING_NEVER &&
              +SDRDV_CODE_MDS == +SDR_ABI_CODE_MDS && +SDRDV_LIMIT_MEMORY == +SDR_ABI_LIMIT_MEMORY);

constexpr std::size_t kMaxAttributeBytes = std::numeric_limits<std::uint16_t>::max();

ib_uverbs_attr attribute(std::uint16_t id, std::uint64_t data, std::uint16_t bytes = 0) noexcept {
  return {.attr_id = id, .len = bytes, .flags = UVERBS_ATTR_F_MANDATORY, .data = data};
}

// An input of up to eight bytes is stored in the attribute itself.
ib_uverbs_attr input(std::uint16_t id, std::uint32_t value) noexcept {
  ib_uverbs_attr attr = attribute(id, 0, sizeof(value));
  std::memcpy(&attr.data, &value, sizeof(value));
  return attr;
}

ib_uverbs_attr output(std::uint16_t id, void* buffer, std::size_t bytes) noexcept {
  return attribute(id, reinterpret_cast<std::uintptr_t>(buffer), bytes);
}

int call(ibv_context* context, std::uint16_t object, std::uint16_t method,
         const std::array<ib_uverbs_attr, 2>& attributes) noexcept {
  if (!sdr::is_our_device(context->device)) return EOPNOTSUPP;
  alignas(ib_uverbs_ioctl_hdr) std::byte request[sizeof(ib_uverbs_ioctl_hdr) + sizeof(attributes)];
  const ib_uverbs_ioctl_hdr header{.length = sizeof(request),
                                   .object_id = object,
                                   .method_id = method,
                                   .num_attrs = static_cast<std::uint16_t>(attributes.size()),
                                   .driver_id = SDR_DRIVER_ID};
  std::memcpy(request, &header, sizeof(header));
  std::memcpy(request + sizeof(header), attributes.data(), sizeof(attributes));
  return ioctl(context->cmd_fd, RDMA_VERBS_IOCTL, request) ? errno : 0;
}

}  // namespace

bool sdrdv_is_supported(ibv_device* device) { return sdr::is_our_device(device); }

int sdrdv_query_counters(ibv_context* context, sdrdv_counter* counters, size_t* count) {
  // The driver wants room for at least one.
  sdrdv_counter spare;
  const std::size_t room = std::clamp<std::size_t>(*count, 1, kMaxAttributeBytes / sizeof(spare));
  std::uint32_t total = 0;
  const int error =
      call(context, UVERBS_OBJECT_DEVICE, SDR_METHOD_QUERY_COUNTERS,
           {output(SDR_ATTR_COUNTERS_ARRAY, *count ? counters : &spare, room * sizeof(spare)),
            output(SDR_ATTR_COUNTERS_TOTAL, &total, sizeof(total))});
  if (!error) *count = total;
  return error;
}

int sdrdv_query_qp_path(ibv_qp* qp, sdrdv_path* path, size_t size) {
  sdr_abi_path state{};
  const int error = call(qp->context, UVERBS_OBJECT_QP, SDR_METHOD_QP_QUERY_PATH,
                         {attribute(SDR_ATTR_PATH_QP, qp->handle),
                          output(SDR_ATTR_PATH_STATE, &state, sizeof(state))});
  if (error) return error;
  std::memset(path, 0, size);
  std::memcpy(path, &state, std::min(size, sizeof(state)));
  return 0;
}

int sdrdv_set_qp_coding(ibv_qp* qp, sdrdv_coding coding) {
  return call(qp->context, UVERBS_OBJECT_QP, SDR_METHOD_QP_SET_CODING,
              {attribute(SDR_ATTR_CODING_QP, qp->handle), input(SDR_ATTR_CODING_MODE, coding)});
}
