/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Absorbs the differences between kernels, so that the rest is written for one of them.
 *
 * This comes first in every file of the module, so it includes nothing. Each HAVE_* is the answer
 * of the probe of that name.
 */
#ifndef SDR_COMPAT_H
#define SDR_COMPAT_H

#ifdef HAVE_CREATE_CQ_ATTRS
#define sdr_cq_attrs_t struct uverbs_attr_bundle
#define sdr_cq_attrs_udata(attrs) ((attrs) ? &(attrs)->driver_udata : NULL)
#else
#define sdr_cq_attrs_t struct ib_udata
#define sdr_cq_attrs_udata(attrs) (attrs)
#endif

#ifdef HAVE_DMABUF_MR_UDATA
#define sdr_dmabuf_attrs_t struct ib_udata
#else
#define sdr_dmabuf_attrs_t struct uverbs_attr_bundle
#endif

/* The device makes no DMA handles, so this one is always NULL. */
#ifdef HAVE_IB_DMAH
#define SDR_DMAH_PARAMETER struct ib_dmah *dmah,
#else
#define SDR_DMAH_PARAMETER
#endif

/* An atomic write needs nothing of the RDMA core; a flush needs a right that it would refuse. */
#ifndef HAVE_IB_FLUSH
#define IB_DEVICE_FLUSH_GLOBAL 0
#define IB_DEVICE_ATOMIC_WRITE BIT_ULL(40)
#define IB_WC_FLUSH 8
#define IB_WC_ATOMIC_WRITE 9
#endif

#ifndef HAVE_NAME_ASSIGN_TYPE
#define ib_mark_name_assigned_by_user(ibdev) ((void)(ibdev))
#endif

#ifndef HAVE_IB_VIRT_DMA_TO_PTR
#define ib_virt_dma_to_ptr(addr) ((void *)(uintptr_t)(addr))
#endif

#ifndef HAVE_IB_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

#ifdef HAVE_RESIZE_USER_CQ
#define sdr_cq_entries_t unsigned int
#else
#define sdr_cq_entries_t int
#define resize_user_cq resize_cq
#endif

#ifndef HAVE_BLAKE2S_CTX
#define blake2s_ctx blake2s_state
#endif

#ifndef HAVE_WQ_PERCPU
#define WQ_PERCPU 0
#endif

#ifndef HAVE_VM_FLAGS_SET
#define vm_flags_set(vma, flags) ((vma)->vm_flags |= (flags))
#endif

#ifndef HAVE_DMA_BUF_VMAP_UNLOCKED
#define dma_buf_vmap_unlocked dma_buf_vmap
#define dma_buf_vunmap_unlocked dma_buf_vunmap
#endif

#ifdef HAVE_IMPORT_NS_STRING
#define SDR_IMPORT_DMA_BUF MODULE_IMPORT_NS("DMA_BUF")
#else
#define SDR_IMPORT_DMA_BUF MODULE_IMPORT_NS(DMA_BUF)
#endif

#ifndef HAVE_HRTIMER_SETUP
#define hrtimer_setup(timer, callback, clock, mode) do { \
	struct hrtimer *__timer = (timer); \
	hrtimer_init(__timer, clock, mode); \
	__timer->function = (callback); \
} while (0)
#endif

/* Where these are missing, disabling bottom halves excludes other tasks under PREEMPT_RT too. */
#ifndef HAVE_LOCAL_LOCK_NESTED_BH
#define local_lock_nested_bh(lock) ((void)(lock))
#define local_unlock_nested_bh(lock) ((void)(lock))
#endif

#ifdef HAVE_UDP_TUNNEL_SK
#define sdr_tunnel_sock(sock) ((sock)->sk)
#else
#define sdr_tunnel_sock(sock) (sock)
#endif

#ifdef HAVE_FLOWI4_DSCP
#define sdr_flowi4_set_dsfield(flow, dsfield) ((flow)->flowi4_dscp = inet_dsfield_to_dscp(dsfield))
#else
#define sdr_flowi4_set_dsfield(flow, dsfield) ((flow)->flowi4_tos = (dsfield))
#endif

#endif
