/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Settings of the coding policy. They may change at any time; each is valid on its own. */
#ifndef SDR_EC_CONFIG_H
#define SDR_EC_CONFIG_H

#include <sdr_port.h>

struct sdr_ec_config {
	bool manual;		/* Every flow uses @code, and codes everything. */
	u32 code;		/* enum sdr_code */
	u32 k;			/* Group shape in manual mode; 0 leaves it to the policy. */
	u32 m;
	u32 switch_threshold_ppm;
	u32 target_ppm;		/* Chance that a round trip's groups all decode; 0 is off. */
	u32 max_overhead_pct;	/* Parity as a share of data, beyond one packet a group. */
	u32 max_retry;
	bool batching;
	u32 min_pkt_bytes;
	u32 max_latency_us;	/* 0 follows the round trip. */
};

static inline void sdr_ec_config_defaults(struct sdr_ec_config *config)
{
	memset(config, 0, sizeof(*config));
	config->switch_threshold_ppm = 50000;
	config->target_ppm = 999500;
	config->max_overhead_pct = 400;
	config->max_retry = 3;
	config->batching = true;
	config->min_pkt_bytes = 2048;
}

#endif
