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
	u32 crc;
	u16 len;
	bool taken;		/* A receiver is delivering it. */
	u8 body[];
};

/* Under the flow's lock. */
struct sdr_slices {
	struct sdr_tree partials;
	u64 bytes;
};

/* Keeps a slice. If it was the last one missing, sets *@whole, which the caller delivers and
 * hands to sdr_slices_put(). If that says to @keep it, the last slice counts as missing again.
 */
enum sdr_drop sdr_slices_add(struct sdr_flow *flow, const struct sdr_hdr *hdr, const u8 *body,
			     struct sdr_partial **whole);
void sdr_slices_put(struct sdr_flow *flow, struct sdr_partial *whole, bool keep);
/* Frees some of those before @dsn, which have arrived in another way. Under the flow's lock. */
void sdr_slices_purge(struct sdr_flow *flow, u64 dsn);
void sdr_slices_fini(struct sdr_flow *flow);

#endif
