// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Loss is counted over a sliding window of 500 ms. If that holds too few bursts to give a rate,
 * as much older history is added as makes up the number. History is forgotten when the window
 * contradicts it, and when the path has been clean for far longer than its losses used to be apart.
 */
#include "ec/estimate.h"

#define SLOT_NS (50 * NSEC_PER_MSEC)
#define WINDOW_NS (SDR_ESTIMATE_SLOTS * SLOT_NS)
#define PPM 1000000u
/* Gives the rate to within an eighth. */
#define ENOUGH_BURSTS 64
/* So long a run is an outage. No parity would bridge it, so it says nothing of what is needed. */
#define OUTAGE_PACKETS 32
#define HALF_LIFE_NS (30 * NSEC_PER_SEC)
/* Steady loss leaves a gap of this many mean gaps once in 160,000 losses. */
#define CLEAN_GAPS 12
#define CLEAN_NS (2 * NSEC_PER_SEC)
/* What a lossless past may weigh against a first loss. */
#define CLEAN_PACKETS 20000
/* A path that loses 0.5% passes so many in a row once in 150 times. */
#define TRIED_PACKETS 1000

static void add_counts(struct sdr_loss_counts *sum, const struct sdr_loss_counts *part)
{
	sum->packets += part->packets;
	sum->losses += part->losses;
	sum->bursts += part->bursts;
}

static void scale_counts(struct sdr_loss_counts *counts, u32 bursts)
{
	counts->packets = div_u64(counts->packets * bursts, counts->bursts);
	counts->losses = div_u64((u64)counts->losses * bursts, counts->bursts);
	counts->bursts = bursts;
}

static void slide(struct sdr_estimate *est, u64 now_ns)
{
	struct sdr_loss_counts *older = &est->older;
	u32 i;

	for (i = 0; i < SDR_ESTIMATE_SLOTS && now_ns >= est->slot_end_ns; i++) {
		est->slot = (est->slot + 1) % SDR_ESTIMATE_SLOTS;
		add_counts(older, &est->slots[est->slot]);
		memset(&est->slots[est->slot], 0, sizeof(est->slots[0]));
		est->slot_end_ns += SLOT_NS;
	}
	if (now_ns >= est->slot_end_ns)
		est->slot_end_ns = now_ns + SLOT_NS;

	if (!older->bursts) {
		older->packets = min_t(u64, older->packets, CLEAN_PACKETS);
	} else if (older->bursts > 2 * ENOUGH_BURSTS) {
		scale_counts(older, ENOUGH_BURSTS);
	} else if (now_ns >= est->fade_ns && older->bursts >= ENOUGH_BURSTS / 4) {
		scale_counts(older, older->bursts / 2);
		est->fade_ns = now_ns + HALF_LIFE_NS;
	}
}

void sdr_estimate_add(struct sdr_estimate *est, u32 packets, bool lost, u64 now_ns)
{
	struct sdr_loss_counts *slot;

	if (now_ns >= est->slot_end_ns)
		slide(est, now_ns);
	slot = &est->slots[est->slot];
	if (lost) {
		est->run += min(packets, OUTAGE_PACKETS - est->run);
		return;
	}
	if (est->run && est->run < OUTAGE_PACKETS) {
		add_counts(slot, &(struct sdr_loss_counts){ est->run, est->run, 1 });
		est->clean_packets = 0;
		est->last_loss_ns = now_ns;
	}
	est->run = 0;
	est->clean_packets += packets;
	slot->packets += packets;
}

void sdr_estimate_retract(struct sdr_estimate *est)
{
	memset(est->slots, 0, sizeof(est->slots));
	est->run = 0;
}

static void add_window(struct sdr_loss_counts *sum, const struct sdr_estimate *est)
{
	u32 i;

	for (i = 0; i < SDR_ESTIMATE_SLOTS; i++)
		add_counts(sum, &est->slots[i]);
}

void sdr_estimate_save(const struct sdr_estimate *est, struct sdr_loss_counts *sum)
{
	*sum = est->older;
	add_window(sum, est);
}

void sdr_estimate_restore(struct sdr_estimate *est, const struct sdr_loss_counts *sum, u64 now_ns)
{
	est->older = *sum;
	est->last_loss_ns = now_ns;
}

static bool loss_has_risen(const struct sdr_loss_counts *older,
			   const struct sdr_loss_counts *recent)
{
	return older->packets &&
	       recent->bursts > 3 + div64_u64(3 * recent->packets * older->bursts, older->packets);
}

static bool loss_has_ended(const struct sdr_estimate *est, u64 now_ns)
{
	return now_ns - est->last_loss_ns > CLEAN_NS &&
	       est->clean_packets > CLEAN_GAPS * est->gap_packets;
}

void sdr_estimate_read(struct sdr_estimate *est, u64 now_ns, struct sdr_loss *loss)
{
	struct sdr_loss_counts sum = {}, older;
	u32 root;

	slide(est, now_ns);
	add_window(&sum, est);
	if (loss_has_risen(&est->older, &sum))
		memset(&est->older, 0, sizeof(est->older));
	else if (est->older.bursts && est->gap_packets && loss_has_ended(est, now_ns))
		est->older = (struct sdr_loss_counts){ .packets = est->clean_packets };

	if (sum.bursts < ENOUGH_BURSTS) {
		older = est->older;
		if (sum.bursts + older.bursts > ENOUGH_BURSTS)
			scale_counts(&older, ENOUGH_BURSTS - sum.bursts);
		add_counts(&sum, &older);
	}
	*loss = (struct sdr_loss){ .burst_x16 = 16 };
	if (!sum.bursts || !sum.packets) {
		est->gap_packets = 0;
		loss->untried = sum.packets < TRIED_PACKETS;
		return;
	}
	if (!est->gap_packets || now_ns - est->last_loss_ns < WINDOW_NS)
		est->gap_packets = div_u64(sum.packets, sum.bursts) + 1;

	for (root = 1; root < 32 && (root + 1) * (root + 1) <= sum.bursts; root++)
		;
	loss->ppm = clamp_t(u64, div64_u64((u64)sum.losses * PPM, sum.packets), 1, PPM);
	loss->high_ppm = min(loss->ppm + loss->ppm / root, PPM);
	loss->burst_x16 = max(16 * sum.losses / sum.bursts, 16u);
}
