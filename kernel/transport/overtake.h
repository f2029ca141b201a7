/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Keeps packets that overtake the rest from passing for the delay of the path. */
#ifndef SDR_OVERTAKE_H
#define SDR_OVERTAKE_H

#include <sdr_port.h>

/* A packet's way in one direction. Both times involve the peer's clock, so they wrap. */
struct sdr_trip {
	u64 sent_ns;
	u64 transit_ns;
};

struct sdr_quartile {
	u32 samples;		/* Counted only at first. */
	u64 transit_ns;
	u64 least_ns;			/* Since the first case of overtaking. */
	u64 moved_ns;			/* 0 before the first sample. */
};

/* All zeroes trusts every sample. */
struct sdr_overtaking {
	struct sdr_quartile out;
	struct sdr_quartile back;
	struct sdr_trip newest_ack;
	u64 settled_ns;			/* From when a second case is proof; 0 before the first. */
	bool proven;
	bool doubting;
};

/* Both return what the trip saved by overtaking, or 0. @rtt_ns is the smoothed round trip, and
 * @newest the last sent of the trips on the same path.
 */
u64 sdr_overtaking_add_ack(struct sdr_overtaking *over, struct sdr_trip trip, u64 rtt_ns,
			   u64 now_ns);
u64 sdr_overtaking_add_echo(struct sdr_overtaking *over, struct sdr_trip *newest,
			    struct sdr_trip trip, u64 rtt_ns, u64 now_ns);
/* Call it for each ACK. It returns the usual round trip once, when doubt begins; otherwise 0. */
u64 sdr_overtaking_begin_doubt(struct sdr_overtaking *over);

#endif
