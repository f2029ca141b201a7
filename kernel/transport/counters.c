// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/driver.h"

void sdr_host_drop(struct sdr_host *host, enum sdr_drop reason)
{
	sdr_count(host, sdr_drop_counter(reason), 1);
	/* The rest are well-formed packets that came too early, too late or twice. */
	if (reason <= SDR_DROP_MALFORMED)
		sdr_count(host, SDR_CNT_RCV_ERRORS, 1);
	sdr_drv_trace_drop(host, reason);
	sdr_quantum_use(200);
}
