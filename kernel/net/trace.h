/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The tracepoints. A flow is named by its device and peer, since its id is a secret. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM sdr_rdma

#if !defined(SDR_NET_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SDR_NET_TRACE_H

#include <linux/tracepoint.h>
#include <rdma/ib_verbs.h>

#include "net/link.h"

#define sdr_assign_text(array, text) strscpy_pad(array, text, sizeof(array))

#define SDR_LINK_FIELDS \
	__array(char, device, IB_DEVICE_NAME_MAX) \
	__array(u8, peer, sizeof(struct sdr_addr))

#define sdr_assign_link(link) \
	do { \
		sdr_assign_text(__entry->device, (link)->ep->ibdev->name); \
		memcpy(__entry->peer, &(link)->peer, sizeof(struct sdr_addr)); \
	} while (0)

TRACE_EVENT(sdr_drop,
	    TP_PROTO(const struct sdr_endpoint *ep, const char *reason),
	    TP_ARGS(ep, reason),
	    TP_STRUCT__entry(__array(char, device, IB_DEVICE_NAME_MAX)
			     __array(char, reason, 24)),
	    TP_fast_assign(sdr_assign_text(__entry->device, ep->ibdev->name);
			   sdr_assign_text(__entry->reason, reason);),
	    TP_printk("device=%s reason=%s", __entry->device, __entry->reason));

TRACE_EVENT(sdr_loss,
	    TP_PROTO(const struct sdr_link *link, u64 txn, u32 path),
	    TP_ARGS(link, txn, path),
	    TP_STRUCT__entry(SDR_LINK_FIELDS
			     __field(u64, txn)
			     __field(u32, path)),
	    TP_fast_assign(sdr_assign_link(link);
			   __entry->txn = txn;
			   __entry->path = path;),
	    TP_printk("device=%s peer=%pI6c txn=%llu path=%u", __entry->device, __entry->peer,
		      __entry->txn, __entry->path));

TRACE_EVENT(sdr_repair,
	    TP_PROTO(const struct sdr_link *link, u32 dsn, const char *by),
	    TP_ARGS(link, dsn, by),
	    TP_STRUCT__entry(SDR_LINK_FIELDS
			     __field(u32, dsn)
			     __array(char, by, 8)),
	    TP_fast_assign(sdr_assign_link(link);
			   __entry->dsn = dsn;
			   sdr_assign_text(__entry->by, by);),
	    TP_printk("device=%s peer=%pI6c dsn=%u by=%s", __entry->device, __entry->peer,
		      __entry->dsn, __entry->by));

TRACE_EVENT(sdr_policy,
	    TP_PROTO(const struct sdr_link *link, const char *from, const char *to, u32 loss_ppm,
		     const char *reason),
	    TP_ARGS(link, from, to, loss_ppm, reason),
	    TP_STRUCT__entry(SDR_LINK_FIELDS
			     __array(char, from, 8)
			     __array(char, to, 8)
			     __field(u32, loss_ppm)
			     __array(char, reason, 64)),
	    TP_fast_assign(sdr_assign_link(link);
			   sdr_assign_text(__entry->from, from);
			   sdr_assign_text(__entry->to, to);
			   __entry->loss_ppm = loss_ppm;
			   sdr_assign_text(__entry->reason, reason);),
	    TP_printk("device=%s peer=%pI6c from=%s to=%s loss_ppm=%u reason=%s", __entry->device,
		      __entry->peer, __entry->from, __entry->to, __entry->loss_ppm,
		      __entry->reason));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH net
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
