// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Batches go round the usable paths, each taking turns in proportion to its weight.
 *
 * Weight moves from paths with more queue or loss than the average to those with less, so queues
 * even out and the congestion controller sees one only when every path has it. A path's queue is
 * its one-way delay above its own least, which the ACKs' way back does not disturb. A path that
 * has more than its share in flight misses turns, which answers trouble before any news of it.
 *
 * A path stops being usable when it loses batches in a row while others deliver; probes then watch
 * for its return. A port that stays dead, or that shares a slow route, is drawn again. Path 0 never
 * is, since NAT and firewalls know the device by its port.
 *
 * Open lanes divide the paths, so that each reaches few receive queues. A lane whose own are all
 * unusable borrows the others.
 */
#include "transport/send/path.h"

/* Chance gives such a row often, but the next arrival or probe undoes the mistake. */
#define FAILING_BATCHES 2
#define FULL_WEIGHT 4096u
#define MIN_WEIGHT (FULL_WEIGHT / 32)
/* Queues that are this short in a round trip of microseconds are single packets. */
#define QUEUE_SCALE_NS (100 * NSEC_PER_USEC)

/* A port is dead once this many probes have been lost too. */
#define FAILING_PROBES 3
/* One port is drawn in this time, or in so many round trips. Weights take that long to settle, and
 * each port costs an entry in every firewall on the way.
 */
#define REDRAW_NS (500 * NSEC_PER_MSEC)
#define REDRAW_ROUNDS 16
/* The dynamic ports, but for those that a flow begins with. */
#define SPARE_PORTS (16384 - SDR_MAX_PATHS)

static void find_active(struct sdr_paths *paths)
{
	u32 i, usable = 0;

	for (i = 0; i < paths->count; i++)
		usable |= paths->path[i].usable << i;
	paths->active = (usable & paths->own) ?: usable;
	WRITE_ONCE(paths->usable, usable ?: (u32)BIT(paths->count) - 1);
}

/* Scales the weights so that the heaviest active path takes every turn. */
static void rescale(struct sdr_paths *paths)
{
	u32 mask, heaviest = 1;

	for (mask = paths->active; mask; mask &= mask - 1)
		heaviest = max(heaviest, paths->path[__ffs64(mask)].weight);

	paths->total_weight = 0;
	for (mask = paths->active; mask; mask &= mask - 1) {
		struct sdr_path *path = &paths->path[__ffs64(mask)];

		path->weight = max(path->weight * FULL_WEIGHT / heaviest, MIN_WEIGHT);
		paths->total_weight += path->weight;
	}
}

static void regroup(struct sdr_paths *paths)
{
	const u32 parts = min(paths->nr_lanes, paths->count);
	u32 i;

	paths->own = 0;
	for (i = paths->lane % parts; i < paths->count; i += parts)
		paths->own |= BIT(i);
	find_active(paths);
	rescale(paths);
}

void sdr_paths_init(struct sdr_paths *paths, u16 *ports, u64 now_ns)
{
	u32 i;

	memset(paths, 0, sizeof(*paths));
	for (i = 0; i < SDR_MAX_PATHS; i++) {
		INIT_LIST_HEAD(&paths->path[i].flight);
		paths->path[i].usable = true;
		paths->path[i].weight = FULL_WEIGHT;
	}
	paths->ports = ports;
	paths->nr_lanes = 1;
	paths->redraw_ns = now_ns + REDRAW_NS;
	sdr_paths_set_count(paths, 1);
}

void sdr_paths_set_count(struct sdr_paths *paths, u32 count)
{
	count = clamp_t(u32, count, 1, SDR_MAX_PATHS);
	if (count == paths->count)
		return;
	paths->count = count;
	paths->probe_ns = 0;
	regroup(paths);
}

void sdr_paths_share(struct sdr_paths *paths, u32 lane, u32 nr_lanes)
{
	if (nr_lanes == paths->nr_lanes)
		return;
	paths->lane = lane;
	paths->nr_lanes = nr_lanes;
	regroup(paths);
}

static u32 take_turn(struct sdr_paths *paths)
{
	paths->turn = sdr_path_after(paths->active ?: paths->usable, paths->turn);
	return paths->turn;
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
		return take_turn(paths);
	for (i = 0; i < 2 * paths->count; i++) {
		struct sdr_path *path = &paths->path[take_turn(paths)];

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

int sdr_paths_take_probe(struct sdr_paths *paths, u64 rtt_ns, u64 now_ns)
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
			path->probe_ns = now_ns + max_t(u64, 2 * rtt_ns, NSEC_PER_MSEC);
			due = i;
		}
		paths->probe_ns = min(paths->probe_ns, path->probe_ns);
	}
	return due;
}

void sdr_paths_arrived(struct sdr_paths *paths, u32 index, u32 whole, u32 trimmed)
{
	struct sdr_path *path = &paths->path[index];

	path->stats.hurt += trimmed;
	path->stats.arrived += whole;
	path->lost_in_row = 0;
	if (path->usable)
		return;
	path->usable = true;
	path->weight = max(path->weight, paths->total_weight / paths->count);
	path->stats = (struct sdr_path_stats){};
	regroup(paths);
}

bool sdr_paths_lost(struct sdr_paths *paths, u32 index, u64 txn, u64 sent_ns, u64 now_ns)
{
	struct sdr_path *path = &paths->path[index];

	path->lost_packets++;
	path->stats.hurt++;
	if (txn < path->newest_txn)
		return true;
	/* One burst may take a whole batch, so a row is counted in batches. */
	path->lost_in_row += sent_ns != path->last_lost_ns;
	path->last_lost_ns = sent_ns;
	if (path->usable && path->lost_in_row >= FAILING_BATCHES) {
		path->usable = false;
		path->probe_ns = now_ns;
		paths->probe_ns = now_ns;
		regroup(paths);
	}
	return path->lost_in_row <= FAILING_BATCHES;
}

/* A queue of a round trip costs half, and so does the loss of everything. */
static u32 penalty(const struct sdr_path_stats *stats, u64 rtt_ns)
{
	const u64 scale_ns = rtt_ns + QUEUE_SCALE_NS;
	u32 cost = 0;

	if (stats->samples)
		cost = div64_u64(min(div_u64(stats->queue_sum_ns, stats->samples), scale_ns) *
				 (FULL_WEIGHT / 2), scale_ns);
	/* The added packets keep one loss among few from looking like much. */
	return cost + (u32)div64_u64((u64)stats->hurt * (FULL_WEIGHT / 2),
				     (u64)stats->hurt + stats->arrived + 8);
}

static bool is_dead(const struct sdr_path *path)
{
	return !path->usable && path->lost_in_row >= FAILING_BATCHES + FAILING_PROBES;
}

static u32 redraw(struct sdr_paths *paths)
{
	const u32 first = sdr_random() % SDR_MAX_PATHS;
	u32 i, worst = 0, least = FULL_WEIGHT / 2;
	struct sdr_path *path;

	for (i = first; i < first + SDR_MAX_PATHS; i++) {
		const u32 index = i % SDR_MAX_PATHS;
		const u32 weight = is_dead(&paths->path[index]) ? 0 : paths->path[index].weight;

		if (index && paths->own & BIT(index) && weight < least) {
			worst = index;
			least = weight;
		}
	}
	if (!worst)
		return 0;
	path = &paths->path[worst];
	/* A firewall may pass only the ports that a flow begins with. */
	WRITE_ONCE(paths->ports[worst], is_dead(path) && sdr_paths_entropy(paths, worst) != worst ?
					worst : SDR_MAX_PATHS + sdr_random() % SPARE_PORTS);
	path->weight = max(path->weight, paths->total_weight / paths->count);
	path->lost_in_row = min_t(u32, path->lost_in_row, FAILING_BATCHES);
	return worst;
}

u32 sdr_paths_review(struct sdr_paths *paths, u64 rtt_ns, u64 now_ns)
{
	u32 i, costs[SDR_MAX_PATHS], mean = 0, heard = 0, mask = 0, redrawn = 0;

	if (now_ns < paths->review_ns)
		return 0;
	paths->review_ns = now_ns + rtt_ns + QUEUE_SCALE_NS;
	for (i = 0; i < paths->count; i++) {
		struct sdr_path *path = &paths->path[i];

		if (paths->active & BIT(i) && (path->stats.samples || path->stats.hurt)) {
			costs[i] = penalty(&path->stats, rtt_ns);
			mean += costs[i] * path->weight;
			heard += path->weight;
			mask |= BIT(i);
		}
		path->stats = (struct sdr_path_stats){};
	}
	for (i = 0; i < paths->count; i++) {
		struct sdr_path *path = &paths->path[i];

		if (mask & BIT(i))
			path->weight = path->weight * (FULL_WEIGHT + mean / heard) /
				       (FULL_WEIGHT + costs[i]);
		/* With nothing to tell them apart, paths become equal again. */
		path->weight += FULL_WEIGHT / 256;
		if (!(paths->active & BIT(i)))
			path->weight = min(path->weight, FULL_WEIGHT);
	}
	if (now_ns >= paths->redraw_ns) {
		paths->redraw_ns = now_ns + max_t(u64, REDRAW_NS, REDRAW_ROUNDS * rtt_ns);
		redrawn = redraw(paths);
	}
	rescale(paths);
	return redrawn;
}
