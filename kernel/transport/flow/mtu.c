// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sizes are proven by probes, as in RFC 8899, and nothing relies on ICMP or on IP fragments.
 *
 * A trial sends a padded probe with a short one behind it, on one path. The size passes when a
 * probe arrives, and fails when several are lost while the short ones arrive. A full queue does
 * that too, so with one in sight it takes four times as many.
 *
 * A search tries the ceiling, and then halves the gap between what passed and what failed. A flow
 * starts at the base size with one, and repeats it for as long as it is busy and below the ceiling.
 * A path that loses several long packets in a row gets a trial of the present size. If that fails,
 * the flow falls to the base and searches on that path, so it ends at the least size of its paths.
 *
 * A switch that sprays packets over a wide route and a narrow one passes some probes of any size.
 * That shows as heavy loss which no lower rate mends, and from then on a size needs several proofs.
 */
#include "transport/flow/mtu.h"
#include "transport/source.h"

#define HEADER_BYTES (SDR_HDR_BYTES + SDR_UNIT_HDR_BYTES)
#define BASE_BYTES 1200
/* With IPv4's headers, less than the 576 bytes that every host must take. */
#define FLOOR_BYTES 512
/* Shorter packets say nothing about sizes. */
#define SHORT_BYTES 256
#define DOUBTS_FOR_TRIAL 3
#define CALM_STRIKE 4
/* A wrong failure in a search costs little. One of the present size, at 5% loss, is one in 10^6. */
#define SEARCH_STRIKES (2 * CALM_STRIKE)
#define FALL_STRIKES (5 * CALM_STRIKE)
#define MAX_UNANSWERED 3
#define WARY_ARRIVALS 8
#define FIRST_PAUSE_NS NSEC_PER_SEC
#define MAX_PAUSE_NS (16 * NSEC_PER_SEC)

/* The longest data packet whose parity, which is longer by the prefix, fits in @limit_bytes. */
static u32 fit(u32 limit_bytes)
{
	limit_bytes = clamp_t(u32, limit_bytes, FLOOR_BYTES, SDR_MAX_PACKET);
	return HEADER_BYTES +
	       round_down(limit_bytes - SDR_PREFIX_BYTES - HEADER_BYTES, SDR_CUT_BYTES);
}

static void begin_trial(struct sdr_mtu *mtu, u32 bytes)
{
	mtu->trial_bytes = bytes;
	mtu->strikes = 0;
	mtu->arrivals = 0;
	mtu->unanswered = 0;
	mtu->probe_ns = 0;
	mtu->idle_probe_ns = 0;
}

/* Losses may call for trials of the present size at any rate, and must not put the search off. */
static void end_trial(struct sdr_mtu *mtu)
{
	mtu->trial_bytes = 0;
	mtu->probe_ns = mtu->search_ns;
	mtu->idle_probe_ns = SDR_NEVER;
}

static void rest(struct sdr_mtu *mtu, u64 now_ns)
{
	const bool content = mtu->packet_bytes == mtu->ceiling_bytes && !mtu->impassable;

	mtu->searched = true;
	mtu->search_ns = content ? SDR_NEVER : now_ns + mtu->pause_ns;
	mtu->pause_ns = min_t(u64, 2 * mtu->pause_ns, MAX_PAUSE_NS);
	end_trial(mtu);
}

static void narrow_search(struct sdr_mtu *mtu, u64 now_ns)
{
	const u32 step = round_down((mtu->failed_bytes - mtu->packet_bytes) / 2, SDR_CUT_BYTES);

	if (step)
		begin_trial(mtu, mtu->packet_bytes + step);
	else
		rest(mtu, now_ns);
}

static void shrink(struct sdr_mtu *mtu, u32 bytes)
{
	mtu->packet_bytes = bytes;
	mtu->pause_ns = FIRST_PAUSE_NS;
	mtu->searched = true;
	memset(mtu->doubts, 0, sizeof(mtu->doubts));
}

void sdr_mtu_init(struct sdr_mtu *mtu, u32 limit_bytes)
{
	*mtu = (struct sdr_mtu){
		.limit_bytes = limit_bytes,
		.hint_bytes = limit_bytes,
		.ceiling_bytes = fit(limit_bytes),
		.packet_bytes = fit(min_t(u32, limit_bytes, BASE_BYTES)),
		.pause_ns = FIRST_PAUSE_NS,
	};
}

void sdr_mtu_set_limits(struct sdr_mtu *mtu, u32 limit_bytes, u32 hint_bytes, u64 now_ns)
{
	/* The kernel remembers a hint for ten minutes. Probes may disprove it long before. */
	const u32 most = fit(hint_bytes == mtu->hint_bytes ? limit_bytes : hint_bytes);

	if (likely(limit_bytes == mtu->limit_bytes && hint_bytes == mtu->hint_bytes))
		return;
	mtu->limit_bytes = limit_bytes;
	mtu->hint_bytes = hint_bytes;
	mtu->ceiling_bytes = fit(limit_bytes);
	if (mtu->packet_bytes > most) {
		shrink(mtu, most);
		rest(mtu, now_ns);
	} else if (mtu->packet_bytes < most) {
		mtu->failed_bytes = most + SDR_CUT_BYTES;
		begin_trial(mtu, most);
	} else {
		rest(mtu, now_ns);
	}
}

u32 sdr_mtu_plan_probe(struct sdr_mtu *mtu, u64 now_ns)
{
	if (now_ns < mtu->probe_ns)
		return 0;
	if (mtu->impassable) {
		mtu->trial_bytes = mtu->packet_bytes;
	} else if (!mtu->trial_bytes && mtu->packet_bytes < mtu->ceiling_bytes) {
		mtu->failed_bytes = mtu->ceiling_bytes + SDR_CUT_BYTES;
		begin_trial(mtu, mtu->ceiling_bytes);
	} else if (!mtu->trial_bytes) {
		rest(mtu, now_ns);
		return 0;
	} else if (mtu->trial_bytes == mtu->packet_bytes && !mtu->doubts[mtu->path]) {
		end_trial(mtu);
		return 0;
	}
	return mtu->trial_bytes + SDR_PREFIX_BYTES;
}

static void pass(struct sdr_mtu *mtu, u64 now_ns)
{
	mtu->impassable = false;
	mtu->doubts[mtu->path] = 0;
	if (mtu->trial_bytes == mtu->packet_bytes) {
		end_trial(mtu);
		return;
	}
	if (mtu->wary && ++mtu->arrivals < WARY_ARRIVALS)
		return;
	mtu->packet_bytes = mtu->trial_bytes;
	narrow_search(mtu, now_ns);
}

static void fail(struct sdr_mtu *mtu, u64 now_ns)
{
	mtu->failed_bytes = mtu->trial_bytes;
	if (mtu->trial_bytes == fit(FLOOR_BYTES))
		mtu->impassable = true;
	else if (mtu->trial_bytes == mtu->packet_bytes)
		shrink(mtu, fit(mtu->packet_bytes > fit(BASE_BYTES) ? BASE_BYTES : FLOOR_BYTES));
	narrow_search(mtu, now_ns);
}

/* The path may be dead, or the whole network, so the trial soon goes on only beside data. */
static void leave_unanswered(struct sdr_mtu *mtu, u64 now_ns)
{
	if (++mtu->unanswered < MAX_UNANSWERED)
		return;
	mtu->idle_probe_ns = SDR_NEVER;
	if (mtu->trial_bytes == mtu->packet_bytes) {
		mtu->doubts[mtu->path] = 0;
		if (mtu->impassable)
			rest(mtu, now_ns);
		else
			end_trial(mtu);
	}
	mtu->unanswered = 0;
	mtu->path = (mtu->path + 1) % SDR_MAX_PATHS;
}

bool sdr_mtu_probed(struct sdr_mtu *mtu, u32 len, enum sdr_probe_fate fate, u64 now_ns)
{
	const u32 was = mtu->packet_bytes;

	mtu->flying = false;
	if (len != mtu->trial_bytes + SDR_PREFIX_BYTES)
		return false;
	if (fate == SDR_PROBE_ARRIVED) {
		pass(mtu, now_ns);
	} else if (fate == SDR_PROBE_UNANSWERED) {
		leave_unanswered(mtu, now_ns);
	} else if (fate == SDR_PROBE_HOPELESS && mtu->trial_bytes > fit(FLOOR_BYTES)) {
		mtu->wary = true;
		fail(mtu, now_ns);
	} else {
		mtu->unanswered = 0;
		mtu->strikes += fate == SDR_PROBE_LOST || mtu->wary ? CALM_STRIKE : 1;
		if (mtu->strikes >= (mtu->trial_bytes > was ? SEARCH_STRIKES : FALL_STRIKES))
			fail(mtu, now_ns);
	}
	return mtu->packet_bytes < was;
}

void sdr_mtu_lost(struct sdr_mtu *mtu, u32 path, u32 len, u32 resends)
{
	/* One from before a fall says nothing new. */
	if (len <= SHORT_BYTES || len > mtu->packet_bytes + SDR_PREFIX_BYTES)
		return;
	len = min(len, mtu->packet_bytes);
	mtu->doubt_bytes[path] = mtu->doubts[path] ? max_t(u32, mtu->doubt_bytes[path], len) : len;
	/* A lone packet takes another path each time, so its own losses count too. */
	resends = max_t(u32, mtu->doubts[path], resends);
	mtu->doubts[path] = min_t(u32, resends + 1, DOUBTS_FOR_TRIAL);
	if (mtu->doubts[path] < DOUBTS_FOR_TRIAL || mtu->trial_bytes)
		return;
	mtu->path = path;
	begin_trial(mtu, mtu->packet_bytes);
}
