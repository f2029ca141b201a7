/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The receiver's packets that come in slices, because they are too long for the path. */
#ifndef SDR_SLICE_H
#define SDR_SLICE_H

#include "lib/tree.h"
#include "transport/host.h"

/* Slices start at multiples of this, and all but the last are such a multiple long. */
#define SDR_SLICE_UNIT 64

struct sdr_partial {
	struct sdr_node node;	/* By data number. */
	u64 present[DIV_ROUND_UP(SDR_MAX_PACKET, 64 * SDR_SLICE_UNIT)];
	union sdr_wire_body_tag tag;
	u16 len;
	u8 key_id;
	bool taken;		/* A receiver is delivering it. */
	u8 body[] __aligned(16);
};

/* Keeps a slice, and delivers its packet if it was the last one missing. */
enum sdr_drop sdr_slices_receive(struct sdr_rx *rx, const struct sdr_hdr *hdr, const u8 *body);
/* Frees some of those before @dsn, which have arrived in another way. Under the receiver's lock. */
void sdr_slices_purge(struct sdr_lane *lane, u64 dsn);
/* Works within the quantum, and returns whether it is done. */
bool sdr_slices_fini(struct sdr_lane *lane);

#endif
