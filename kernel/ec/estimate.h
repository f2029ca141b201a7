/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The loss that a flow's packets meet, before any repair. */
#ifndef SDR_EC_ESTIMATE_H
#define SDR_EC_ESTIMATE_H

#include <sdr_port.h>

#define SDR_ESTIMATE_SLOTS 10

struct sdr_loss_counts {
	u64 packets;
	u32 losses;
	u32 bursts;
};

/* All zeroes knows of no loss. */
struct sdr_estimate {
	struct sdr_loss_counts slots[SDR_ESTIMATE_SLOTS];
	struct sdr_loss_counts older;
	u64 slot_end_ns;
	u64 fade_ns;
	u64 last_loss_ns;
	u64 clean_packets;	/* Since the last loss. */
	u64 gap_packets;	/* Between bursts, when they last happened. */
	u32 slot;
	u32 run;		/* Losses in a row; they count once the row has ended. */
};

struct sdr_loss {
	u32 ppm;		/* 0 only if the path is taken to lose nothing. */
	u32 high_ppm;		/* A standard deviation above it. */
	u32 burst_x16;
	bool untried;		/* Nothing was lost, but too few packets say so. */
};

/* Takes the fate of the next @packets packets, in the order in which they were sent. */
void sdr_estimate_add(struct sdr_estimate *est, u32 packets, bool lost, u64 now_ns);
void sdr_estimate_read(struct sdr_estimate *est, u64 now_ns, struct sdr_loss *loss);
/* The losses of the last moments were congestion, so no parity should answer them. */
void sdr_estimate_retract(struct sdr_estimate *est);
/* These two carry the estimate from one flow to the next, which starts zeroed. */
void sdr_estimate_save(const struct sdr_estimate *est, struct sdr_loss_counts *sum);
void sdr_estimate_restore(struct sdr_estimate *est, const struct sdr_loss_counts *sum, u64 now_ns);

#endif
