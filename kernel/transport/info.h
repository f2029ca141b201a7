/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Snapshots of flows, for people and tools. */
#ifndef SDR_INFO_H
#define SDR_INFO_H

#include "transport/host.h"

/* What stopped the flow from sending more, most recently. */
enum sdr_limit {
	SDR_LIMIT_APPLICATION,
	SDR_LIMIT_PAIRING,
	SDR_LIMIT_PACING,
	SDR_LIMIT_WINDOW,
	SDR_LIMIT_BUDGET,
	SDR_LIMIT_MEMORY,
	SDR_LIMIT_CPU,		/* Only in limited_ns; anywhere else it counts as pacing. */
	SDR_NR_LIMITS
};

/* Totals of a sender. Bytes are UDP payload; ACKs and probes are left out. */
struct sdr_sent_totals {
	u64 bytes;		/* Data, resends and parity. */
	u64 parity_bytes;
	u64 resent_packets;
	u64 rebuilt_packets;	/* By the peer, in time to save a resend. */
};

struct sdr_lane_info {
	u64 limited_ns[SDR_NR_LIMITS];	/* How long each limit has held it. */
};

struct sdr_path_info {
	u64 rtt_ns;
	u64 queue_ns;		/* One-way delay above the least seen. */
	u64 sent_packets;
	u64 lost_packets;
	u16 entropy;
	bool usable;
};

struct sdr_flow_info {
	struct sdr_flow_key key;
	u64 id;
	u64 established_ns;	/* Or 0. */
	u64 rtt_ns;
	u64 min_rtt_ns;
	u64 jitter_ns;
	u64 rate_bps;		/* Estimate of the bottleneck. */
	u64 window_bytes;
	u64 inflight_bytes;
	u64 held_bytes;
	u64 peer_free_bytes;
	struct sdr_sent_totals sent;
	u64 sent_packets;	/* These two are of all paths, past and present. */
	u64 lost_packets;
	u64 received_bytes;	/* What arrived of the peer's sent.bytes. */
	const char *controller;
	u32 loss_ppm;
	u32 burst_x16;		/* Mean packets lost in a row, in sixteenths. */
	u32 max_packet;
	u32 qps;
	u32 code;		/* enum sdr_code */
	u32 k;
	u32 m;
	u32 limit;		/* enum sdr_limit */
	u32 backoff;		/* Probe timeouts in a row. */
	u32 nr_lanes;		/* That are open. */
	u32 nr_paths;
	struct sdr_path_info paths[SDR_MAX_PATHS];
	struct sdr_lane_info lanes[SDR_MAX_LANES];
};

void sdr_flow_get_info(struct sdr_flow *flow, struct sdr_flow_info *info);
/* The flow with the least id above @after_id, or NULL. Valid within the read section. */
struct sdr_flow *sdr_host_next_flow(struct sdr_host *host, u64 after_id);

#endif
