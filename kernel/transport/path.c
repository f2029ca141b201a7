// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Batches go round the usable paths, each taking turns in proportion to its weight.
 *
 * Weight moves from paths with more queue or loss than the average to those with less, so queues
 * even out and the congestion controller sees one only when every path has it. A path's queue is
 * its one-way delay above its own least, which the ACKs' way back does not disturb. A path that
 * has more than its share in flight misses turns, which answers trouble before any news of it.
 *
 * A path stops being usable when it loses batches in a row while others deliver; probes then watch
 * for its return.
 */
#include "transport/path.h"

/* Chance gives such a row often, but the next arrival or probe undoes the mistake. */
#define FAILING_BATCHES 2
#define FULL_WEIGHT 4096u
#define MIN_WEIGHT (FULL_WEIGHT / 32)
/* Queues that are this short in a round trip of microseconds are single packets. */
#define QUEUE_SCALE_NS (100 * NSEC_PER_USEC)
/* The least transit covers one or two epochs: drift between the clocks stays far under an RTT. */
#define EPOCH_REVIEWS 256
/* Drift on the way back would hide a queue from the controller, so these are shorter. */
#define RETURN_EPOCH_REVIEWS 32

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

/* The peer's clock may be anywhere, so transits wrap. */
static s64 earlier(s64 a, s64 b)
{
	return (s64)((u64)a - (u64)b) < 0 ? a : b;
}

/* Scales the weights so that the heaviest usable path takes every turn. */
static void rescale(struct sdr_paths *paths)
{
	u32 i, heaviest = 1;

	for (i = 0; i < paths->count; i++)
		if (paths->path[i].usable)
			heaviest = max(heaviest, paths->path[i].weight);
	paths->total_weight = 0;
	for (i = 0; i < paths->count; i++) {
		struct sdr_path *path = &paths->path[i];

		if (!path->usable)
			continue;
		path->weight = max(path->weight * FULL_WEIGHT / heaviest, MIN_WEIGHT);
		paths->total_weight += path->weight;
	}
}

void sdr_paths_init(struct sdr_paths *paths, u64 rtt_ns)
{
	u32 i;

	memset(paths, 0, sizeof(*paths));
	for (i = 0; i < SDR_MAX_PATHS; i++) {
		INIT_LIST_HEAD(&paths->path[i].flight);
		paths->path[i].entropy = i;
		paths->path[i].usable = true;
		paths->path[i].weight = FULL_WEIGHT;
	}
	rtt_add(&paths->rtt, rtt_ns);
	paths->slowest_rtt_ns = rtt_ns;
	paths->probe_ns = SDR_NEVER;
	sdr_paths_set_count(paths, 1);
}

void sdr_paths_set_count(struct sdr_paths *paths, u32 count)
{
	count = clamp_t(u32, count, 1, SDR_MAX_PATHS);
	if (count == paths->count)
		return;
	paths->count = count;
	paths->probe_ns = 0;
	rescale(paths);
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

static bool has_room(const struct sdr_paths *paths, const struct sdr_path *path)
{
	return path->flight_bytes * paths->total_weight <=
	       (paths->flight_bytes + paths->flight_bytes / 8) * path->weight;
}

u32 sdr_paths_pick(struct sdr_paths *paths)
{
	u32 i, best = SDR_MAX_PATHS;

	if (!paths->total_weight)
		return next_usable(paths, &paths->turn);
	for (i = 0; i < 2 * paths->count; i++) {
		struct sdr_path *path = &paths->path[next_usable(paths, &paths->turn)];

		path->credit += path->weight;
		if (path->credit < FULL_WEIGHT)
			continue;
		path->credit -= FULL_WEIGHT;
		best = paths->turn;
		if (has_room(paths, path))
			break;
	}
	return best;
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
			path->probe_ns = now_ns +
					 max_t(u64, 2 * paths->rtt.smooth_ns, NSEC_PER_MSEC);
			due = i;
		}
		paths->probe_ns = min(paths->probe_ns, path->probe_ns);
	}
	return due;
}

static void find_least_transit(struct sdr_paths *paths, s64 least_ns)
{
	u32 i;

	for (i = 0; i < paths->count; i++)
		if (paths->path[i].usable && paths->path[i].rtt.smooth_ns)
			least_ns = earlier(least_ns, paths->path[i].least_transit_ns);
	paths->least_transit_ns = least_ns;
}

u64 sdr_paths_measure_return(struct sdr_paths *paths, s64 transit_ns)
{
	u64 queue_ns;

	if (!paths->has_return) {
		paths->has_return = true;
		paths->least_return_ns = transit_ns;
		paths->next_return_ns = transit_ns;
	}
	paths->next_return_ns = earlier(paths->next_return_ns, transit_ns);
	paths->least_return_ns = earlier(paths->least_return_ns, transit_ns);
	paths->latest_return_ns = transit_ns;
	queue_ns = min_t(u64, (u64)transit_ns - (u64)paths->least_return_ns, U32_MAX);
	paths->return_queue_ns = (7 * paths->return_queue_ns + queue_ns) / 8;
	return queue_ns;
}

u64 sdr_paths_measure(struct sdr_paths *paths, u32 index, u64 rtt_ns, s64 transit_ns)
{
	struct sdr_path *path = &paths->path[index];
	u64 detour_ns;

	if (!path->rtt.smooth_ns) {
		path->least_transit_ns = transit_ns;
		path->next_transit_ns = transit_ns;
		find_least_transit(paths, transit_ns);
	}
	path->next_transit_ns = earlier(path->next_transit_ns, transit_ns);
	path->least_transit_ns = earlier(path->least_transit_ns, transit_ns);
	paths->least_transit_ns = earlier(paths->least_transit_ns, path->least_transit_ns);
	path->queue_ns = min((u64)transit_ns - (u64)path->least_transit_ns, rtt_ns);
	path->tally.queue_sum_ns += path->queue_ns;
	path->tally.samples++;
	rtt_add(&path->rtt, rtt_ns);
	rtt_add(&paths->rtt, rtt_ns);
	/* A maximum that fades over a few turns of the paths. */
	paths->slowest_rtt_ns = max(paths->slowest_rtt_ns - paths->slowest_rtt_ns / 256, rtt_ns);

	detour_ns = (u64)path->least_transit_ns - (u64)paths->least_transit_ns;
	return rtt_ns - min(detour_ns, rtt_ns / 2);
}

void sdr_paths_forget_delays(struct sdr_paths *paths)
{
	u32 i;

	for (i = 0; i < SDR_MAX_PATHS; i++)
		paths->path[i].rtt = (struct sdr_rtt){};
	paths->has_return = false;
}

void sdr_paths_arrived(struct sdr_paths *paths, u32 index, u32 whole, u32 trimmed)
{
	struct sdr_path *path = &paths->path[index];

	path->tally.hurt += trimmed;
	path->tally.arrived += whole;
	path->lost_in_row = 0;
	if (path->usable)
		return;
	path->usable = true;
	path->weight = max(path->weight, paths->total_weight / paths->count);
	path->tally = (struct sdr_path_tally){};
	rescale(paths);
}

bool sdr_paths_lost(struct sdr_paths *paths, u32 index, u64 txn, u64 sent_ns, u64 now_ns)
{
	struct sdr_path *path = &paths->path[index];

	path->lost_packets++;
	path->tally.hurt++;
	if (txn < path->newest_txn)
		return true;
	/* One burst may take a whole batch, so a row is counted in batches. */
	path->lost_in_row += sent_ns != path->last_lost_ns;
	path->last_lost_ns = sent_ns;
	if (path->usable && path->lost_in_row >= FAILING_BATCHES) {
		path->usable = false;
		path->probe_ns = now_ns;
		paths->probe_ns = now_ns;
		rescale(paths);
	}
	return path->lost_in_row <= FAILING_BATCHES;
}

/* A queue of a round trip costs half, and so does the loss of everything. */
static u32 penalty(const struct sdr_paths *paths, const struct sdr_path_tally *tally)
{
	const u64 scale_ns = paths->rtt.smooth_ns + QUEUE_SCALE_NS;
	u32 cost = 0;

	if (tally->samples)
		cost = div64_u64(min(div_u64(tally->queue_sum_ns, tally->samples), scale_ns) *
				 (FULL_WEIGHT / 2), scale_ns);
	/* The added packets keep one loss among few from looking like much. */
	return cost + (u32)div64_u64((u64)tally->hurt * (FULL_WEIGHT / 2),
				     (u64)tally->hurt + tally->arrived + 8);
}

static void start_epoch(struct sdr_paths *paths)
{
	s64 least_ns = paths->least_transit_ns;
	u32 i;

	for (i = 0; i < paths->count; i++) {
		struct sdr_path *path = &paths->path[i];

		if (!path->rtt.smooth_ns)
			continue;
		least_ns = path->next_transit_ns;
		path->next_transit_ns = (u64)path->least_transit_ns + path->queue_ns;
		path->least_transit_ns = least_ns;
	}
	find_least_transit(paths, least_ns);
}

void sdr_paths_review(struct sdr_paths *paths, u64 now_ns)
{
	u32 i, costs[SDR_MAX_PATHS], mean = 0, heard = 0, mask = 0;

	if (now_ns < paths->review_ns)
		return;
	paths->review_ns = now_ns + paths->rtt.smooth_ns + QUEUE_SCALE_NS;
	for (i = 0; i < paths->count; i++) {
		struct sdr_path *path = &paths->path[i];

		if (path->usable && (path->tally.samples || path->tally.hurt)) {
			costs[i] = penalty(paths, &path->tally);
			mean += costs[i] * path->weight;
			heard += path->weight;
			mask |= BIT(i);
		}
		path->tally = (struct sdr_path_tally){};
	}
	for (i = 0; i < paths->count; i++) {
		struct sdr_path *path = &paths->path[i];

		if (mask & BIT(i))
			path->weight = path->weight * (FULL_WEIGHT + mean / heard) /
				       (FULL_WEIGHT + costs[i]);
		/* With nothing to tell them apart, paths become equal again. */
		path->weight += FULL_WEIGHT / 256;
		if (!path->usable)
			path->weight = min(path->weight, FULL_WEIGHT);
	}
	rescale(paths);
	if (++paths->reviews % EPOCH_REVIEWS == 0)
		start_epoch(paths);
	if (paths->reviews % RETURN_EPOCH_REVIEWS == 0) {
		paths->least_return_ns = paths->next_return_ns;
		paths->next_return_ns = paths->latest_return_ns;
	}
}
