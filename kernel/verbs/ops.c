// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The table of verbs, and those that have no state to speak of: contexts and protection domains. */

#include "verbs/alias.h"
#include "verbs/counters.h"
#include "verbs/cq.h"
#include "verbs/datagram.h"
#include "verbs/device.h"
#include "verbs/mr.h"
#include "verbs/ops.h"
#include "verbs/qp.h"

static int sdr_alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata)
{
	return 0;
}

/* Lets another process import the context. There is nothing to tell it. */
static int sdr_query_ucontext(struct ib_ucontext *context, struct uverbs_attr_bundle *attrs)
{
	return 0;
}

/* Also disassociate_ucontext, whose presence tells the RDMA core not to wait for processes when the
 * device is removed. A context owns nothing, and mappings keep their own pages.
 */
static void sdr_release_ucontext(struct ib_ucontext *context)
{
}

static int sdr_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct sdr_pd *pd = to_sdr_pd(ibpd);

	mutex_init(&pd->lock);
	pd->user = udata;
	return sdr_quota_take(to_sdr_device(ibpd->device), SDR_QUOTA_PD, pd->user) ? 0 : -ENOMEM;
}

static int sdr_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct sdr_pd *pd = to_sdr_pd(ibpd);

	sdr_quota_put(to_sdr_device(ibpd->device), SDR_QUOTA_PD, pd->user);
	return 0;
}

static const struct ib_device_ops sdr_verbs_ops = {
	.port_groups = sdr_port_groups,
	.alloc_hw_port_stats = sdr_alloc_hw_port_stats,
	.get_hw_stats = sdr_get_hw_stats,

	.query_device = sdr_query_device,
	.query_port = sdr_query_port,
	.get_port_immutable = sdr_get_port_immutable,
	.query_pkey = sdr_query_pkey,
	.get_link_layer = sdr_get_link_layer,

	.alloc_ucontext = sdr_alloc_ucontext,
	.query_ucontext = sdr_query_ucontext,
	.dealloc_ucontext = sdr_release_ucontext,
	.disassociate_ucontext = sdr_release_ucontext,
	.mmap = sdr_mmap,
	.mmap_free = sdr_mmap_free,
	.alloc_pd = sdr_alloc_pd,
	.dealloc_pd = sdr_dealloc_pd,

	.get_dma_mr = sdr_get_dma_mr,
	.reg_user_mr = sdr_reg_user_mr,
	.reg_user_mr_dmabuf = sdr_reg_user_mr_dmabuf,
	.rereg_user_mr = sdr_rereg_user_mr,
	.alloc_mr = sdr_alloc_mr,
	.map_mr_sg = sdr_map_mr_sg,
	.dereg_mr = sdr_dereg_mr,
	.alloc_mw = sdr_alloc_mw,
	.dealloc_mw = sdr_dealloc_mw,

	.create_cq = sdr_create_cq,
	.destroy_cq = sdr_destroy_cq,
	.resize_user_cq = sdr_resize_cq,
	.poll_cq = sdr_poll_cq,
	.req_notify_cq = sdr_req_notify_cq,

	.create_qp = sdr_create_qp,
	.destroy_qp = sdr_destroy_qp,
	.modify_qp = sdr_modify_qp,
	.query_qp = sdr_query_qp,
	.create_srq = sdr_create_srq,
	.destroy_srq = sdr_destroy_srq,
	.modify_srq = sdr_modify_srq,
	.query_srq = sdr_query_srq,
	.post_send = sdr_post_send,
	.post_recv = sdr_post_recv,
	.post_srq_recv = sdr_post_srq_recv,

	.create_ah = sdr_create_ah,
	.create_user_ah = sdr_create_ah,
	.destroy_ah = sdr_destroy_ah,
	.query_ah = sdr_query_ah,
	.attach_mcast = sdr_attach_mcast,
	.detach_mcast = sdr_detach_mcast,

	INIT_RDMA_OBJ_SIZE(ib_ah, sdr_ah, ibah),
	INIT_RDMA_OBJ_SIZE(ib_cq, sdr_cq, ibcq),
	INIT_RDMA_OBJ_SIZE(ib_mw, sdr_mw, ibmw),
	INIT_RDMA_OBJ_SIZE(ib_pd, sdr_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_qp, sdr_ibqp, ibqp),
	INIT_RDMA_OBJ_SIZE(ib_srq, sdr_srq, ibsrq),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, sdr_ucontext, ibcontext),
};

void sdr_set_verbs_ops(struct ib_device *ibdev)
{
	ib_set_device_ops(ibdev, &sdr_verbs_ops);
	ibdev->driver_def = sdr_uapi_definitions;
	/* The doorbells. */
	ibdev->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POST_SEND) |
				  BIT_ULL(IB_USER_VERBS_CMD_POST_RECV) |
				  BIT_ULL(IB_USER_VERBS_CMD_POST_SRQ_RECV);
}
