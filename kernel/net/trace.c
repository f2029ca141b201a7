// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the core reports, as tracepoints and log lines. */
#include <rdma/ib_verbs.h>

#include "net/link.h"
#include "net/settings.h"

#define CREATE_TRACE_POINTS
#include "net/trace.h"

#define SDR_DROP_NAME(id, name) #name,

static const char *const drop_names[SDR_NR_DROPS] = { "none", SDR_DROPS(SDR_DROP_NAME) };

static const char *const repair_names[] = {
	[SDR_REPAIR_PARITY] = "parity",
	[SDR_REPAIR_HO] = "ho",
	[SDR_REPAIR_SACK] = "sack",
	[SDR_REPAIR_PROBE] = "probe",
};

const char *const sdr_code_names[SDR_CODE_MDS + 1] = {
	[SDR_CODE_NONE] = "none",
	[SDR_CODE_XOR] = "xor",
	[SDR_CODE_MDS] = "mds",
};

void sdr_drv_trace_drop(struct sdr_host *host, enum sdr_drop reason)
{
	trace_sdr_drop(sdr_endpoint_of(host), drop_names[reason]);
}

void sdr_drv_trace_loss(struct sdr_link *link, u64 txn, u32 path)
{
	trace_sdr_loss(link, txn, path);
}

void sdr_drv_trace_repair(struct sdr_link *link, u32 dsn, enum sdr_repair how)
{
	trace_sdr_repair(link, dsn, repair_names[how]);
}

void sdr_drv_trace_policy(struct sdr_link *link, enum sdr_code from, enum sdr_code to,
			  u32 loss_ppm, const char *reason)
{
	trace_sdr_policy(link, sdr_code_names[from], sdr_code_names[to], loss_ppm, reason);
}

void sdr_drv_trace_decode_error(struct sdr_link *link, u32 group)
{
	ibdev_warn_ratelimited(link->ep->ibdev,
			       "EC_DECODE_ERROR: group %u from %pI6c decoded to a bad tag\n", group,
			       &link->peer);
}
