/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The size of a flow's packets. Under the flow's lock. */
#ifndef SDR_MTU_H
#define SDR_MTU_H

#include "transport/config.h"

enum sdr_probe_fate {
	SDR_PROBE_ARRIVED,
	SDR_PROBE_LOST,		/* The short probe behind it arrived. */
	SDR_PROBE_CROWDED_OUT,	/* The same, with a queue or marks in sight. */
	SDR_PROBE_HOPELESS,	/* The same, and loss is heavy even at the least rate. */
	SDR_PROBE_UNANSWERED,	/* It was trimmed, or nothing came back. */
};

/* Sizes are UDP payload. Those from ceiling_bytes on are of full data packets. */
struct sdr_mtu {
	u32 limit_bytes;	/* Of the route and the peer. */
	u32 hint_bytes;		/* From ICMP. */
	u32 ceiling_bytes;
	u32 packet_bytes;
	u32 trial_bytes;	/* What probes are testing; or 0. */
	u32 failed_bytes;	/* In a search: the least size that is known to fail. */
	u64 probe_ns;		/* No probe goes before this. */
	u64 idle_probe_ns;	/* Nor before this, if no data goes. */
	u64 search_ns;		/* When the next search is due. */
	u64 pause_ns;		/* Between searches. */
	/* For each path: losses since a packet as long as the longest of them arrived. */
	u16 doubt_bytes[SDR_MAX_PATHS];
	u8 doubts[SDR_MAX_PATHS];
	u8 path;		/* That probes take. */
	u8 strikes;
	u8 unanswered;
	u8 arrivals;
	bool flying;		/* A probe is. */
	bool searched;
	bool impassable;
	bool wary;		/* One arrival does not prove a size. */
};

void sdr_mtu_init(struct sdr_mtu *mtu, u32 limit_bytes);
void sdr_mtu_set_limits(struct sdr_mtu *mtu, u32 limit_bytes, u32 hint_bytes, u64 now_ns);
/* When the next probe is due, if the flow is @busy with data and if it is not. */
static inline u64 sdr_mtu_deadline_ns(const struct sdr_mtu *mtu, bool busy)
{
	if (mtu->flying)
		return U64_MAX;
	return busy || mtu->probe_ns > mtu->idle_probe_ns ? mtu->probe_ns : mtu->idle_probe_ns;
}

/* The length of the probe that is due on mtu->path, or 0 if none is needed after all. */
u32 sdr_mtu_plan_probe(struct sdr_mtu *mtu, u64 now_ns);
/* The fate of the flying probe, which was @len long. Returns whether packets shrink. */
bool sdr_mtu_probed(struct sdr_mtu *mtu, u32 len, enum sdr_probe_fate fate, u64 now_ns);
/* Another packet was lost, after so many @resends. */
void sdr_mtu_lost(struct sdr_mtu *mtu, u32 path, u32 len, u32 resends);

static inline void sdr_mtu_arrived(struct sdr_mtu *mtu, u32 path, u32 len)
{
	if (mtu->doubts[path] && len >= mtu->doubt_bytes[path])
		mtu->doubts[path] = 0;
}

/* What a window should be counted in. The first search usually ends at the ceiling. */
static inline u32 sdr_mtu_expected_bytes(const struct sdr_mtu *mtu)
{
	return mtu->searched ? mtu->packet_bytes : mtu->ceiling_bytes;
}

#endif
