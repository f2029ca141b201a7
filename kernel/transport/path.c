// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Batches go round the usable paths. A path stops being usable when it has lost every packet for a
 * while and others still deliver; probes then watch for its return.
 */
#include "transport/path.h"

/* Random loss of 30% gives such a row once in 15,000 packets, and costs the path two round trips. */
#define FAILING_PACKETS 8

static void rtt_add(struct sdr_rtt *rtt, u64 sample_ns)
{
	const u64 error_ns = max(rtt->smooth_ns, sample_ns) - min(rtt->smooth_ns, sample_ns);

	if (rtt->smooth_ns) {
		rtt->deviation_ns = (3 * rtt->deviation_ns + error_ns) / 4;
		rtt->smooth_ns = (7 * rtt->smooth_ns + sample_ns) / 8;
	} else {
		rtt->deviation_ns = sample_ns / 4;
		rtt->smooth_ns = sample_ns;
	}
	rtt->latest_ns = sample_ns;
}

void sdr_paths_init(struct sdr_paths *paths, u64 rtt_ns)
{
	u32 i;

	memset(paths, 0, sizeof(*paths));
	for (i = 0; i < SDR_MAX_PATHS; i++) {
		INIT_LIST_HEAD(&paths->path[i].flight);
		paths->path[i].entropy = i;
		paths->path[i].usable = true;
	}
	rtt_add(&paths->rtt, rtt_ns);
	paths->slowest_rtt_ns = rtt_ns;
	paths->probe_ns = SDR_NEVER;
	paths->count = 1;
}

void sdr_paths_set_count(struct sdr_paths *paths, u32 count)
{
	paths->count = clamp_t(u32, count, 1, SDR_MAX_PATHS);
}

static u32 next_usable(const struct sdr_paths *paths, u32 *turn)
{
	u32 i;

	/* If none is usable, the extra step gives each a turn. */
	for (i = 0; i <= paths->count; i++) {
		*turn = *turn + 1 < paths->count ? *turn + 1 : 0;
		if (paths->path[*turn].usable)
			break;
	}
	return *turn;
}

u32 sdr_paths_pick(struct sdr_paths *paths)
{
	return next_usable(paths, &paths->turn);
}

u16 sdr_paths_control_entropy(struct sdr_paths *paths)
{
	return paths->path[next_usable(paths, &paths->control_turn)].entropy;
}

int sdr_paths_take_probe(struct sdr_paths *paths, u64 now_ns)
{
	int due = -1;
	u32 i;

	if (now_ns < paths->probe_ns)
		return -1;
	paths->probe_ns = SDR_NEVER;
	for (i = 0; i < paths->count; i++) {
		struct sdr_path *path = &paths->path[i];

		if (path->usable)
			continue;
		if (due < 0 && now_ns >= path->probe_ns) {
			path->probe_ns = now_ns + max_t(u64, 2 * paths->rtt.smooth_ns, NSEC_PER_MSEC);
			due = i;
		}
		paths->probe_ns = min(paths->probe_ns, path->probe_ns);
	}
	return due;
}

void sdr_paths_measure(struct sdr_paths *paths, u32 index, u64 rtt_ns, s64 transit_ns)
{
	struct sdr_path *path = &paths->path[index];

	if (!path->rtt.smooth_ns || transit_ns < path->least_transit_ns)
		path->least_transit_ns = transit_ns;
	path->queue_ns = min((u64)transit_ns - (u64)path->least_transit_ns, rtt_ns);
	rtt_add(&path->rtt, rtt_ns);
	rtt_add(&paths->rtt, rtt_ns);
	/* A maximum that fades over a few turns of the paths. */
	paths->slowest_rtt_ns = max(paths->slowest_rtt_ns - paths->slowest_rtt_ns / 256, rtt_ns);
}

void sdr_paths_arrived(struct sdr_paths *paths, u32 index)
{
	paths->path[index].lost_in_row = 0;
	paths->path[index].usable = true;
}

void sdr_paths_lost(struct sdr_paths *paths, u32 index, u64 sent_ns, u64 now_ns)
{
	struct sdr_path *path = &paths->path[index];

	path->lost_packets++;
	if (!path->lost_in_row++)
		path->failing_since_ns = sent_ns;
	/* One batch may be lost to one burst, so the row must span several. */
	if (path->usable && path->lost_in_row >= FAILING_PACKETS && sent_ns > path->failing_since_ns) {
		path->usable = false;
		path->probe_ns = now_ns;
		paths->probe_ns = now_ns;
	}
}
