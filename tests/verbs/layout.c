// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Prints what rdma-core's private headers say, as assertions on providers/sdr/private_abi.h
 * and library.h. It is C because those headers are not valid C++. scripts/check-provider-abi runs
 * it, and defines kRelease and its kLayout.
 */
#include <infiniband/driver.h>
#include <stdio.h>

#define EQUAL(ours, value) printf("static_assert(%s == %zu);\n", ours, (size_t)(value))
#define SIZE(ours, real) EQUAL("sizeof(" #ours ")", sizeof(struct real))
#define FIELD_AS(ours, our_field, real, field) \
  EQUAL("offsetof(" #ours ", " #our_field ")", offsetof(struct real, field))
#define FIELD(ours, real, field) FIELD_AS(ours, field, real, field)
#define COMMAND(name) SIZE(Command<ib_uverbs_##name>, ibv_##name)
#define RESPONSE(name) SIZE(Opaque<ib_uverbs_##name##_resp>, ib_uverbs_##name##_resp)
#define EXCHANGE(name) (COMMAND(name), RESPONSE(name))
#define OP(name)                                             \
  EQUAL("kLayout.index_of(offsetof(ContextOps, " #name "))", \
        offsetof(struct verbs_context_ops, name) / sizeof(void*));

static void print_device(void) {
  SIZE(Match, verbs_match_ent);
  FIELD_AS(Match, driver_id, verbs_match_ent, u.driver_id);
  FIELD(Match, verbs_match_ent, kind);
  EQUAL("Match::kByDriverId", VERBS_MATCH_DRIVER_ID);

  SIZE(DeviceOps, verbs_device_ops);
  FIELD(DeviceOps, verbs_device_ops, match_min_abi_version);
  FIELD(DeviceOps, verbs_device_ops, match_max_abi_version);
  FIELD(DeviceOps, verbs_device_ops, match_table);
  FIELD(DeviceOps, verbs_device_ops, alloc_context);
  FIELD(DeviceOps, verbs_device_ops, import_context);
  FIELD(DeviceOps, verbs_device_ops, alloc_device);
  FIELD(DeviceOps, verbs_device_ops, uninit_device);

  SIZE(Device, verbs_device);
  FIELD(Device, verbs_device, ops);
  EQUAL("kLayout.context_bytes()", sizeof(struct verbs_context));
  EQUAL("kLayout.context_bytes() - sizeof(ibv_context)", offsetof(struct verbs_context, context));
}

static void print_objects(void) {
  SIZE(Mr, verbs_mr);
  SIZE(Cq, verbs_cq);
  EQUAL("Qp::kExtended", VERBS_QP_EX);
  printf("static_assert(sizeof(Qp) >= %zu);\n", sizeof(struct verbs_qp));
  EQUAL("offsetof(Qp::Tail, slots) + sizeof(Qp::Slot) * ((kRelease >= 44) + (kRelease >= 45))",
        offsetof(struct verbs_qp, comp_mask));
}

static void print_commands(void) {
  EXCHANGE(get_context), EXCHANGE(alloc_pd), EXCHANGE(reg_mr), EXCHANGE(rereg_mr);
  EXCHANGE(alloc_mw), EXCHANGE(resize_cq), EXCHANGE(create_srq), EXCHANGE(create_qp);
  COMMAND(query_port), COMMAND(modify_srq), COMMAND(query_srq), COMMAND(query_qp);
  COMMAND(modify_qp), RESPONSE(create_ah), RESPONSE(ex_create_cq);
  SIZE(ExtendedCommand<ib_uverbs_ex_create_cq>, ibv_create_cq_ex);
}

int main(void) {
  print_device();
  print_objects();
  print_commands();
  EQUAL("kLayout.operations()", sizeof(struct verbs_context_ops) / sizeof(void*));
#include "context_ops.h"
  return 0;
}
