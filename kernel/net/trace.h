/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The tracepoints. A flow is named by its device and peer, since its id is a secret. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM sdr_rdma

#if !defined(SDR_NET_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SDR_NET_TRACE_H

#include <linux/tracepoint.h>
#include <rdma/ib_verbs.h>

#include "net/link.h"

#define SDR_TRACE_REASON_BYTES 64

#define SDR_REPAIRS(X) X(PARITY, parity) X(HO, ho) X(SACK, sack) X(PROBE, probe)
#define SDR_CODES(X) X(NONE, none) X(XOR, xor) X(MDS, mds)

#define SDR_DROP_ENUM(id, name) TRACE_DEFINE_ENUM(SDR_DROP_##id);
#define SDR_REPAIR_ENUM(id, name) TRACE_DEFINE_ENUM(SDR_REPAIR_##id);
#define SDR_CODE_ENUM(id, name) TRACE_DEFINE_ENUM(SDR_CODE_##id);

SDR_DROPS(SDR_DROP_ENUM)
SDR_REPAIRS(SDR_REPAIR_ENUM)
SDR_CODES(SDR_CODE_ENUM)

#define SDR_DROP_SYMBOL(id, name) { SDR_DROP_##id, #name },
#define SDR_REPAIR_SYMBOL(id, name) { SDR_REPAIR_##id, #name },
#define SDR_CODE_SYMBOL(id, name) { SDR_CODE_##id, #name },
#define sdr_show(value, list, symbol) __print_symbolic(value, list(symbol) { -1, "?" })

#define SDR_LINK_FIELDS \
	__array(char, device, IB_DEVICE_NAME_MAX) \
	__array(u8, peer, sizeof(struct sdr_addr))

#define sdr_assign_link(link) \
	do { \
		strscpy_pad(__entry->device, (link)->ep->ibdev->name, IB_DEVICE_NAME_MAX); \
		memcpy(__entry->peer, &(link)->peer, sizeof(struct sdr_addr)); \
	} while (0)

TRACE_EVENT(sdr_drop,
	TP_PROTO(const struct sdr_endpoint *ep, enum sdr_drop reason),
	TP_ARGS(ep, reason),
	TP_STRUCT__entry(
		__array(char, device, IB_DEVICE_NAME_MAX)
		__field(u32, reason)
	),
	TP_fast_assign(
		strscpy_pad(__entry->device, ep->ibdev->name, IB_DEVICE_NAME_MAX);
		__entry->reason = reason;
	),
	TP_printk("device=%s reason=%s", __entry->device,
		  sdr_show(__entry->reason, SDR_DROPS, SDR_DROP_SYMBOL))
);

TRACE_EVENT(sdr_loss,
	TP_PROTO(const struct sdr_link *link, u64 txn, u32 path),
	TP_ARGS(link, txn, path),
	TP_STRUCT__entry(
		SDR_LINK_FIELDS
		__field(u64, txn)
		__field(u32, path)
	),
	TP_fast_assign(
		sdr_assign_link(link);
		__entry->txn = txn;
		__entry->path = path;
	),
	TP_printk("device=%s peer=%pI6c txn=%llu path=%u", __entry->device, __entry->peer,
		  __entry->txn, __entry->path)
);

TRACE_EVENT(sdr_repair,
	TP_PROTO(const struct sdr_link *link, u32 dsn, enum sdr_repair how),
	TP_ARGS(link, dsn, how),
	TP_STRUCT__entry(
		SDR_LINK_FIELDS
		__field(u32, dsn)
		__field(u32, how)
	),
	TP_fast_assign(
		sdr_assign_link(link);
		__entry->dsn = dsn;
		__entry->how = how;
	),
	TP_printk("device=%s peer=%pI6c dsn=%u by=%s", __entry->device, __entry->peer,
		  __entry->dsn, sdr_show(__entry->how, SDR_REPAIRS, SDR_REPAIR_SYMBOL))
);

TRACE_EVENT(sdr_policy,
	TP_PROTO(const struct sdr_link *link, enum sdr_code from, enum sdr_code to, u32 loss_ppm,
		 const char *reason),
	TP_ARGS(link, from, to, loss_ppm, reason),
	TP_STRUCT__entry(
		SDR_LINK_FIELDS
		__field(u32, from)
		__field(u32, to)
		__field(u32, loss_ppm)
		__array(char, reason, SDR_TRACE_REASON_BYTES)
	),
	TP_fast_assign(
		sdr_assign_link(link);
		__entry->from = from;
		__entry->to = to;
		__entry->loss_ppm = loss_ppm;
		strscpy_pad(__entry->reason, reason, SDR_TRACE_REASON_BYTES);
	),
	TP_printk("device=%s peer=%pI6c from=%s to=%s loss_ppm=%u reason=%s", __entry->device,
		  __entry->peer, sdr_show(__entry->from, SDR_CODES, SDR_CODE_SYMBOL),
		  sdr_show(__entry->to, SDR_CODES, SDR_CODE_SYMBOL), __entry->loss_ppm,
		  __entry->reason)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH net
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
