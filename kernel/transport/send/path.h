/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A lane's view of the flow's paths. A path is a UDP source port. */
#ifndef SDR_PATH_H
#define SDR_PATH_H

#include "transport/host.h"

/* What a path has shown since its weight was last reviewed. */
struct sdr_path_stats {
	u64 queue_sum_ns;
	u32 samples;
	u32 arrived;
	u32 hurt;			/* Lost or trimmed. */
};

struct sdr_path {
	struct list_head flight;	/* Its flying packets, oldest first. */
	u64 flight_bytes;
	u64 newest_txn;			/* The last sent of the packets that arrived, */
	u64 newest_rtt_ns;		/* and how long its ACK took. */
	u64 probe_ns;			/* While it is not usable: when to try it again. */
	u64 sent_packets;
	u64 lost_packets;
	u64 last_lost_ns;		/* When the last lost batch was sent. */
	struct sdr_path_stats stats;
	u32 lost_in_row;		/* Batches, with no arrival after them. */
	u32 weight;
	u32 credit;
	bool usable;
};

struct sdr_paths {
	struct sdr_path path[SDR_MAX_PATHS];
	u64 probe_ns;			/* The earliest of the paths'. */
	u64 flight_bytes;
	u64 review_ns;
	u64 redraw_ns;
	u16 *ports;			/* The flow's. */
	/* Masks of paths: */
	u32 own;			/* The lane's share. */
	u32 usable;			/* Or all, if none is. Also read without the lock. */
	u32 active;			/* Those that take batches. */
	u32 total_weight;		/* Of those. */
	u32 count;
	u32 turn;
	u32 lane;
	u32 nr_lanes;
};

void sdr_paths_init(struct sdr_paths *paths, u16 *ports, u64 now_ns);
void sdr_paths_set_count(struct sdr_paths *paths, u32 count);
/* The paths are divided among so many lanes. */
void sdr_paths_share(struct sdr_paths *paths, u32 lane, u32 nr_lanes);
/* The path for the next batch. */
u32 sdr_paths_pick(struct sdr_paths *paths);
/* A path that is due for a probe, or -1. */
int sdr_paths_take_probe(struct sdr_paths *paths, u64 rtt_ns, u64 now_ns);

/* The path carried so many packets @whole, and of so many others only the header. */
void sdr_paths_arrived(struct sdr_paths *paths, u32 index, u32 whole, u32 trimmed);
/* Returns whether the loss may be congestion, rather than the sign of a broken path. */
bool sdr_paths_lost(struct sdr_paths *paths, u32 index, u64 txn, u64 sent_ns, u64 now_ns);
/* Moves traffic between the paths, once in a while. Returns a path that got a new port, or 0. */
u32 sdr_paths_review(struct sdr_paths *paths, u64 rtt_ns, u64 now_ns);

static inline u16 sdr_paths_entropy(const struct sdr_paths *paths, u32 index)
{
	return READ_ONCE(paths->ports[index]);
}

/* The next in @mask, which is not empty, going round. */
static inline u32 sdr_path_after(u32 mask, u32 index)
{
	return __ffs64((mask & ~1u << index) ?: mask);
}

static inline void sdr_paths_add_flight(struct sdr_paths *paths, u32 index, s64 bytes)
{
	paths->path[index].flight_bytes += bytes;
	paths->flight_bytes += bytes;
}

static inline void sdr_paths_add_queue(struct sdr_paths *paths, u32 index, u64 queue_ns)
{
	paths->path[index].stats.queue_sum_ns += queue_ns;
	paths->path[index].stats.samples++;
}

#endif
