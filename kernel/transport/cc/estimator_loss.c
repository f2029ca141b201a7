// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The estimator of loss: how much the path usually loses, and whether it now loses more.
 *
 * Losses in a row count as one run, so an outage weighs no more than one packet. Each run adds one
 * to the excess, and each arrival pays a little of it off (a CUSUM test). Usual loss keeps coming
 * back to 0, and is then learnt. Loss that the flow causes climbs instead.
 */
#include "transport/cc/estimator.h"

/* What one run may count for. More is an outage. */
#define RUN_PACKETS 16
/* The path is presumed to have carried so many, so that a first loss is not learnt as a rate. */
#define PRIOR_PACKETS 20
/* The usual loss is halved once it covers this many packets and runs, or far more packets. */
#define USUAL_PACKETS 4096
#define USUAL_RUNS 64

/* A mean over about half a window, or one run's worth in a window that is smaller. */
static void follow_share(u32 *mean, u32 hit, u32 packets, u32 window_packets)
{
	const u64 span = (u64)packets + RUN_PACKETS + window_packets / 2;

	*mean = sdr_scale(*mean, SDR_ONE - sdr_share_of(packets, span)) + sdr_share_of(hit, span);
}

void sdr_losses_add_recent(struct sdr_losses *losses, const struct sdr_run *run, u32 window_packets,
			   bool whole)
{
	const u32 packets =
		run->lost && !whole ? min(run->packets, RUN_PACKETS - losses->run) : run->packets;

	follow_share(&losses->recent, run->lost ? packets : 0, packets, window_packets);
}

void sdr_losses_add_marks(struct sdr_losses *losses, const struct sdr_delivery *delivery,
			  u32 window_packets)
{
	follow_share(&losses->marked, delivery->marked_packets,
		     max(delivery->acked_packets, delivery->marked_packets), window_packets);
}

static void add_lost(struct sdr_losses *losses, const struct sdr_run *run, u64 rtt_ns)
{
	u32 packets;

	/* For a flow of less than a packet a round trip, each loss is news. */
	if (!losses->run || run->sent_ns > losses->run_ns + rtt_ns * 3 / 2) {
		losses->run = 0;
		losses->run_ns = run->sent_ns;
		losses->rise.runs++;
		losses->excess = min(losses->excess + SDR_ONE, USUAL_RUNS * SDR_ONE);
	}
	packets = min(run->packets, RUN_PACKETS - losses->run);
	losses->run += packets;
	losses->rise.lost += packets;
	losses->rise.packets += packets;
}

static void halve_if_old(struct sdr_fates *fates)
{
	if (fates->packets > (fates->runs > USUAL_RUNS ? USUAL_PACKETS : 16 * USUAL_PACKETS))
		*fates = (struct sdr_fates){ fates->packets / 2, fates->lost / 2, fates->runs / 2 };
}

void sdr_losses_add_usual(struct sdr_losses *losses, const struct sdr_run *run)
{
	const u32 lost = run->lost ? min(run->packets, RUN_PACKETS - losses->run) : 0;

	losses->usual.packets += run->lost ? lost : run->packets;
	losses->usual.lost += lost;
	losses->usual.runs += run->lost && !losses->run;
	halve_if_old(&losses->usual);
}

void sdr_losses_add(struct sdr_losses *losses, const struct sdr_run *run, u64 rtt_ns, u32 allowed,
		    bool calm)
{
	halve_if_old(&losses->rise);
	if (run->lost) {
		add_lost(losses, run, rtt_ns);
		return;
	}
	losses->run = 0;
	losses->rise.packets += run->packets;
	losses->excess -= min_t(u64, losses->excess, (u64)run->packets * allowed);
	if (losses->excess)
		return;
	if (calm) {
		losses->usual.packets += losses->rise.packets;
		losses->usual.lost += losses->rise.lost;
		losses->usual.runs += losses->rise.runs;
		halve_if_old(&losses->usual);
	}
	losses->rise = (struct sdr_fates){};
}

u32 sdr_losses_usual_share(const struct sdr_losses *losses)
{
	return sdr_share_of(losses->usual.lost, losses->usual.packets + PRIOR_PACKETS);
}

u32 sdr_losses_usual_runs(const struct sdr_losses *losses, u32 most, bool doubt)
{
	const struct sdr_fates *usual = &losses->usual;
	/* Three standard deviations. */
	const u32 runs = usual->runs + (doubt ? int_sqrt(9 * (usual->runs + 1)) : 0);
	const u64 most_runs = div_u64((u64)most * (usual->runs + 1), usual->lost + 1);

	return min(sdr_share_of(runs, usual->packets - usual->lost + PRIOR_PACKETS),
		   sdr_share_of(most_runs, SDR_ONE - most));
}
