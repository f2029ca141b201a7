// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The driver's own uverbs methods, behind <infiniband/sdrdv.h>. */

#define UVERBS_MODULE_NAME sdr
#include <rdma/uverbs_named_ioctl.h>
#include <rdma/uverbs_std_types.h>

#include "ec/codec.h"
#include "transport/info.h"
#include "verbs/counters.h"
#include "verbs/device.h"
#include "verbs/ops.h"
#include "verbs/qp.h"

static_assert((int)SDR_ABI_CODING_ALWAYS == (int)SDR_CODING_ALWAYS &&
	      (int)SDR_ABI_CODING_NEVER == (int)SDR_CODING_NEVER);
static_assert((int)SDR_ABI_CODE_XOR == (int)SDR_CODE_XOR &&
	      (int)SDR_ABI_CODE_MDS == (int)SDR_CODE_MDS);
static_assert((int)SDR_ABI_LIMIT_MEMORY == (int)SDR_LIMIT_MEMORY);

static int UVERBS_HANDLER(SDR_METHOD_QUERY_COUNTERS)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *context = ib_uverbs_get_ucontext(attrs);
	u32 i, total = SDR_NR_COUNTERS;
	struct sdr_abi_counter *counters;
	int err;

	if (IS_ERR(context))
		return PTR_ERR(context);
	counters = uverbs_kcalloc(attrs, total, sizeof(*counters));
	if (IS_ERR(counters))
		return PTR_ERR(counters);
	for (i = 0; i < total; i++) {
		strscpy(counters[i].name, sdr_counter_name(i), sizeof(counters[i].name));
		counters[i].value = sdr_counter_read(&to_sdr_device(context->device)->endpoint, i);
	}

	err = uverbs_copy_to(attrs, SDR_ATTR_COUNTERS_ARRAY, counters, total * sizeof(*counters));
	return err ?: uverbs_copy_to(attrs, SDR_ATTR_COUNTERS_TOTAL, &total, sizeof(total));
}

static void sdr_describe_flow(struct sdr_abi_path *path, const struct sdr_flow_info *info)
{
	u32 i;

	path->rtt_ns = info->rtt_ns;
	path->min_rtt_ns = info->min_rtt_ns;
	path->jitter_ns = info->jitter_ns;
	path->rate_bps = info->rate_bps;
	path->window_bytes = info->window_bytes;
	path->inflight_bytes = info->inflight_bytes;
	path->loss_ppm = info->loss_ppm;
	path->max_packet = info->max_packet;
	path->k = info->k;
	path->m = info->m;
	path->code = info->code;
	path->limit = info->limit;
	for (i = 0; i < info->nr_paths; i++)
		path->usable_paths += info->paths[i].usable;
	path->connected = true;
}

static int UVERBS_HANDLER(SDR_METHOD_QP_QUERY_PATH)(struct uverbs_attr_bundle *attrs)
{
	struct sdr_vqp *qp = to_sdr_vqp(uverbs_attr_get_obj(attrs, SDR_ATTR_PATH_QP));
	struct sdr_abi_path path = {};
	struct sdr_flow_info *info;

	if (sdr_vqp_is_datagram(qp))
		return -EOPNOTSUPP;
	info = uverbs_zalloc(attrs, sizeof(*info));
	if (IS_ERR(info))
		return PTR_ERR(info);

	sdr_vqp_lock(qp);
	path.coding = qp->core.attr.coding;
	if (qp->core.state == SDR_QP_CONNECTED && qp->core.source.flow) {
		sdr_flow_get_info(qp->core.source.flow, info);
		sdr_describe_flow(&path, info);
		/* Credit is each QP's own, and the flow knows only of the last that sent. */
		if (sdr_vqp_awaits_budget(qp))
			path.limit = SDR_ABI_LIMIT_BUDGET;
		else if (path.limit == SDR_ABI_LIMIT_BUDGET)
			path.limit = SDR_ABI_LIMIT_APPLICATION;
	}
	sdr_vqp_unlock(qp);
	return uverbs_copy_to_struct_or_zero(attrs, SDR_ATTR_PATH_STATE, &path, sizeof(path));
}

static int UVERBS_HANDLER(SDR_METHOD_QP_SET_CODING)(struct uverbs_attr_bundle *attrs)
{
	struct sdr_vqp *qp = to_sdr_vqp(uverbs_attr_get_obj(attrs, SDR_ATTR_CODING_QP));
	struct sdr_qp_attr attr;
	u32 coding;
	int err;

	if (sdr_vqp_is_datagram(qp))
		return -EOPNOTSUPP;
	err = uverbs_copy_from(&coding, attrs, SDR_ATTR_CODING_MODE);
	if (err)
		return err;
	if (coding > SDR_ABI_CODING_NEVER)
		return -EINVAL;

	sdr_vqp_lock(qp);
	attr = qp->core.attr;
	attr.coding = coding;
	sdr_qp_configure(&qp->core, &attr);
	sdr_vqp_unlock(qp);
	return 0;
}

DECLARE_UVERBS_NAMED_METHOD(SDR_METHOD_QUERY_COUNTERS,
			    UVERBS_ATTR_PTR_OUT(SDR_ATTR_COUNTERS_ARRAY, UVERBS_ATTR_MIN_SIZE(0),
						UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(SDR_ATTR_COUNTERS_TOTAL, UVERBS_ATTR_TYPE(u32),
						UA_MANDATORY));

DECLARE_UVERBS_NAMED_METHOD(SDR_METHOD_QP_QUERY_PATH,
			    UVERBS_ATTR_IDR(SDR_ATTR_PATH_QP, UVERBS_OBJECT_QP, UVERBS_ACCESS_READ,
					    UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(SDR_ATTR_PATH_STATE,
						UVERBS_ATTR_STRUCT(struct sdr_abi_path, reserved),
						UA_MANDATORY));

DECLARE_UVERBS_NAMED_METHOD(SDR_METHOD_QP_SET_CODING,
			    UVERBS_ATTR_IDR(SDR_ATTR_CODING_QP, UVERBS_OBJECT_QP,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(SDR_ATTR_CODING_MODE, UVERBS_ATTR_TYPE(u32),
					       UA_MANDATORY));

ADD_UVERBS_METHODS(sdr_device_methods, UVERBS_OBJECT_DEVICE,
		   &UVERBS_METHOD(SDR_METHOD_QUERY_COUNTERS));
ADD_UVERBS_METHODS(sdr_qp_methods, UVERBS_OBJECT_QP, &UVERBS_METHOD(SDR_METHOD_QP_QUERY_PATH),
		   &UVERBS_METHOD(SDR_METHOD_QP_SET_CODING));

const struct uapi_definition sdr_uapi_definitions[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DEVICE, &sdr_device_methods),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_QP, &sdr_qp_methods),
	{}
};
