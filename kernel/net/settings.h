/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the module's parameters set. All but the port may change at any time. */
#ifndef SDR_NET_SETTINGS_H
#define SDR_NET_SETTINGS_H

#include <linux/cpumask.h>

#include "ec/codec.h"
#include "transport/config.h"

struct sdr_settings {
	struct sdr_config core;
	u32 udp_port;
	u32 dscp_data;
	u32 dscp_trimmed;
	u32 dscp_control;
	bool pinned;		/* Deferred work runs only on @cpus. */
	struct cpumask cpus;
};

extern struct sdr_settings sdr_settings;
/* As parameters and tracepoints spell them. */
extern const char *const sdr_code_names[SDR_CODE_MDS + 1];

#endif
