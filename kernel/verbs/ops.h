/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The members of the device's ib_device_ops, by the file that has them. */
#ifndef SDR_VERBS_OPS_H
#define SDR_VERBS_OPS_H

#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

struct sdr_ucontext {
	struct ib_ucontext ibcontext;
};

/* ops.c sets all of them but those of the device's own life. */
void sdr_set_verbs_ops(struct ib_device *ibdev);

/* query.c */
int sdr_query_device(struct ib_device *ibdev, struct ib_device_attr *attr, struct ib_udata *udata);
int sdr_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr);
int sdr_get_port_immutable(struct ib_device *ibdev, u32 port, struct ib_port_immutable *immutable);
int sdr_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey);
enum rdma_link_layer sdr_get_link_layer(struct ib_device *ibdev, u32 port);

/* area.c */
int sdr_mmap(struct ib_ucontext *context, struct vm_area_struct *vma);
void sdr_mmap_free(struct rdma_user_mmap_entry *entry);

/* mr.c */
struct ib_mr *sdr_get_dma_mr(struct ib_pd *pd, int access);
struct ib_mr *sdr_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
			      SDR_DMAH_PARAMETER struct ib_udata *udata);
struct ib_mr *sdr_reg_user_mr_dmabuf(struct ib_pd *pd, u64 offset, u64 length, u64 iova, int fd,
				     int access, SDR_DMAH_PARAMETER sdr_dmabuf_attrs_t *attrs);
struct ib_mr *sdr_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start, u64 length, u64 iova,
				int access, struct ib_pd *pd, struct ib_udata *udata);
struct ib_mr *sdr_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages);
int sdr_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents, unsigned int *sg_offset);
int sdr_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);
int sdr_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata);
int sdr_dealloc_mw(struct ib_mw *ibmw);

/* cq.c */
int sdr_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr, sdr_cq_attrs_t *attrs);
int sdr_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);
int sdr_resize_cq(struct ib_cq *ibcq, sdr_cq_entries_t entries, struct ib_udata *udata);
int sdr_poll_cq(struct ib_cq *ibcq, int max_entries, struct ib_wc *wc);
int sdr_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify);

/* qp.c and qp_state.c */
int sdr_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata);
int sdr_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);
int sdr_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
int sdr_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_qp_init_attr *init);

/* srq.c */
int sdr_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init, struct ib_udata *udata);
int sdr_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata);
int sdr_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		   struct ib_udata *udata);
int sdr_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr);

/* post.c */
int sdr_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		  const struct ib_send_wr **bad_wr);
int sdr_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		  const struct ib_recv_wr **bad_wr);
int sdr_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
		      const struct ib_recv_wr **bad_wr);

/* ah.c */
int sdr_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata);
int sdr_destroy_ah(struct ib_ah *ibah, u32 flags);
int sdr_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr);

/* mcast.c */
int sdr_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid);
int sdr_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid);

/* ioctl.c */
extern const struct uapi_definition sdr_uapi_definitions[];

#endif
