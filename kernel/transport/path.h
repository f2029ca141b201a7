/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A flow's paths, and their delays. A path is a UDP source port. */
#ifndef SDR_PATH_H
#define SDR_PATH_H

#include "transport/host.h"

struct sdr_rtt {
	u64 smooth_ns;
	u64 deviation_ns;
	u64 latest_ns;
};

struct sdr_path {
	struct list_head flight;	/* Its flying packets, oldest first. */
	struct sdr_rtt rtt;		/* All zeroes until it is measured. */
	u64 newest_txn;			/* The last sent of the packets that arrived, */
	u64 newest_rtt_ns;		/* and how long its ACK took. */
	s64 least_transit_ns;		/* One way, plus the offset between the clocks. */
	u64 queue_ns;
	u64 probe_ns;			/* While it is not usable: when to try it again. */
	u64 sent_packets;
	u64 lost_packets;
	u64 failing_since_ns;		/* When the first of a row of lost packets was sent. */
	u32 lost_in_row;
	u16 entropy;
	bool usable;
};

struct sdr_paths {
	struct sdr_path path[SDR_MAX_PATHS];
	struct sdr_rtt rtt;		/* Over all paths. */
	u64 slowest_rtt_ns;
	u64 probe_ns;			/* The earliest of the paths'. */
	u32 count;
	u32 turn;
	u32 control_turn;
};

void sdr_paths_init(struct sdr_paths *paths, u64 rtt_ns);
void sdr_paths_set_count(struct sdr_paths *paths, u32 count);
/* The path for the next batch. */
u32 sdr_paths_pick(struct sdr_paths *paths);
/* A source port for an ACK or an HO packet. */
u16 sdr_paths_control_entropy(struct sdr_paths *paths);
/* A path that is due for a probe, or -1. */
int sdr_paths_take_probe(struct sdr_paths *paths, u64 now_ns);

void sdr_paths_measure(struct sdr_paths *paths, u32 index, u64 rtt_ns, s64 transit_ns);
/* The path carried a packet, or at least its header. */
void sdr_paths_arrived(struct sdr_paths *paths, u32 index);
void sdr_paths_lost(struct sdr_paths *paths, u32 index, u64 sent_ns, u64 now_ns);

#endif
