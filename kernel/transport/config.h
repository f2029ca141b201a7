/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Settings of the transport. They may change at any time; each is valid on its own. */
#ifndef SDR_CONFIG_H
#define SDR_CONFIG_H

#include "ec/config.h"

#define SDR_MAX_PATHS 16
#define SDR_MAX_LANES 8

enum sdr_cc_choice {
	SDR_CC_AUTO,
	SDR_CC_MODEL,	/* No path is a fabric. */
	SDR_CC_DELAY,	/* Every path is a fabric. */
	SDR_CC_FIXED,	/* Sends at max_rate_mbps whatever happens. */
};

struct sdr_config {
	struct sdr_ec_config ec;
	u32 cc;			/* enum sdr_cc_choice */
	u32 max_rate_mbps;	/* Of each flow; 0 is no cap. */
	u32 initial_rate_mbps;	/* Of a flow that knows nothing of its path. */
	u32 max_random_loss_ppm;	/* More is always taken for congestion. */
	u32 paths;		/* 1 to SDR_MAX_PATHS */
	u32 min_lanes;		/* 1 to SDR_MAX_LANES; it overrides the next. */
	u32 max_lanes;
	u32 flow_budget_mib;	/* Held data, for one flow. */
	u32 total_budget_mib;	/* Held data, for all flows together. */
	u32 peer_timeout_s;	/* The least wait for a silent peer that has answered before. */
	u32 max_clock_skew_s;	/* Between a datagram's sender and this host. */
	bool encryption;	/* A flow works only in the mode in which it was opened. */
};

static inline void sdr_config_defaults(struct sdr_config *config, u64 memory_bytes)
{
	memset(config, 0, sizeof(*config));
	sdr_ec_config_defaults(&config->ec);
	config->initial_rate_mbps = 4;
	config->max_random_loss_ppm = 100000;
	config->paths = SDR_MAX_PATHS;
	config->min_lanes = 1;
	config->max_lanes = SDR_MAX_LANES;
	config->peer_timeout_s = 30;
	config->max_clock_skew_s = 120;
	config->encryption = true;
	/* Ordered WRITEs at 5% loss hold about five round trips: 1.1 GiB at 10 Gb/s and 180 ms. */
	config->flow_budget_mib = (u32)(memory_bytes >> 20) / 12 + 1;
	config->total_budget_mib = 3 * config->flow_budget_mib;
}

#endif
