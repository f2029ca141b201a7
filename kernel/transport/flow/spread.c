// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A flow uses one lane until that lane's CPU is the limit.
 *
 * A lane is behind while it has data that the pace, the window and the host's queue would all let
 * go. If one is behind for most of a period and no other is vacant, the next lane opens, provided
 * that the last to open has raised the rate. A lane closes when the flow has fallen clearly below
 * what it carried without it, and none opens for a while after that.
 */
#include "lib/share.h"
#include "transport/flow/spread.h"

/* Several time slices, and long enough for the controller to use a new lane. */
#define MIN_PERIOD_NS (10 * NSEC_PER_MSEC)
#define PERIOD_ROUNDS 4
#define CALM_PERIODS 16
#define BEHIND SDR_PERCENT(75)
#define GAIN SDR_PERCENT(110)
#define FALL SDR_PERCENT(80)
/* Of the busiest lane's bytes. */
#define VACANT SDR_PERCENT(10)

static u32 open_mask(const struct sdr_spread *spread)
{
	return BIT(spread->nr_open) - 1;
}

void sdr_spread_open(struct sdr_spread *spread, u32 count)
{
	WRITE_ONCE(spread->nr_open, count);
	/* 0 is that of a source which has never had a home given. */
	WRITE_ONCE(spread->assignment, (u16)(spread->assignment + 1) ?: 1);
	WRITE_ONCE(spread->vacant, open_mask(spread));
	spread->next_home = 0;
}

/* Returns a bit for each lane that was behind, and sets *@rate. */
static u32 end_period(struct sdr_spread *spread, u64 now_ns, u64 *rate)
{
	const u64 span_ns = now_ns - spread->since_ns;
	u32 i, behind = 0, vacant = 0;
	u64 bytes = 0, most = 0;

	for (i = 0; i < spread->nr_open; i++) {
		bytes += spread->bytes[i];
		most = max(most, spread->bytes[i]);
	}
	for (i = 0; i < spread->nr_open; i++) {
		behind |= (spread->behind_ns[i] > span_ns / SDR_ONE * BEHIND) << i;
		vacant |= (spread->bytes[i] < sdr_scale(most, VACANT)) << i;
	}
	WRITE_ONCE(spread->vacant, vacant);
	memset(spread->bytes, 0, sizeof(spread->bytes));
	memset(spread->behind_ns, 0, sizeof(spread->behind_ns));
	spread->since_ns = now_ns;
	*rate = sdr_rate_of(bytes, span_ns);
	return behind;
}

u32 sdr_spread_review(struct sdr_spread *spread, u32 least, u32 most, u64 rtt_ns, u64 now_ns)
{
	const u64 period_ns = max_t(u64, PERIOD_ROUNDS * rtt_ns, MIN_PERIOD_NS);
	u32 count = spread->nr_open, behind;
	u64 rate;

	behind = end_period(spread, now_ns, &rate);
	spread->review_ns = now_ns + period_ns;
	while (count > least && (count > most || !spread->rate_without[count - 1] ||
				 rate < sdr_scale(spread->rate_without[count - 1], FALL))) {
		spread->rate_without[--count] = 0;
		spread->calm_ns = now_ns + CALM_PERIODS * period_ns;
	}
	if (count < least || !behind || now_ns < spread->calm_ns)
		return max(count, least);

	if (count < most && !spread->vacant &&
	    rate > sdr_scale(spread->rate_without[count - 1], GAIN)) {
		spread->rate_without[count++] = rate;
	} else if (behind != open_mask(spread)) {
		sdr_spread_open(spread, count);
		spread->calm_ns = now_ns + CALM_PERIODS * period_ns;
	}
	return count;
}

u32 sdr_spread_assign(struct sdr_spread *spread)
{
	const u32 home = spread->next_home;

	spread->next_home = (home + 1) % spread->nr_open;
	WRITE_ONCE(spread->vacant, spread->vacant & ~BIT(home));
	return home;
}

int sdr_spread_take_vacant(struct sdr_spread *spread, u32 home)
{
	const u32 others = spread->vacant & ~BIT(home);

	WRITE_ONCE(spread->vacant, others & (others - 1));
	return others ? __ffs64(others) : -1;
}
