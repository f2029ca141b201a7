/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The batch that a lane's runner is building, with no lock of the transport held. */
#ifndef SDR_BATCH_H
#define SDR_BATCH_H

#include "transport/driver.h"
#include "transport/source.h"

struct sdr_agenda;

/* What is known of a frame before it has a header. */
struct sdr_draft {
	struct sdr_hdr hdr;
	u64 marks;
	u8 hints;
	u8 resends;
};

/* A batch's seals, each by its epoch modulo 2. */
struct sdr_batch_seals {
	struct sdr_seal transmission[2];
	struct sdr_seal data[2];
	u64 fingerprint;	/* These two are the secret's. */
	u8 key_id;
};

/* The frame at batch.count is the open packet, if there is one: reserved, but not committed. */
struct sdr_fill {
	struct sdr_outlook outlook;
	struct sdr_lane *lane;
	struct sdr_source *source;	/* That is adding units. */
	struct sdr_frame *frame;	/* The one at batch.count, */
	struct sdr_draft *draft;	/* and its draft. */
	u64 first_txn;
	u64 next_dsn;		/* Also read by whoever takes an ACK. */
	u32 bytes;		/* In the closed frames. */
	u32 quota_bytes;	/* A new frame may start while there are fewer. */
	u32 packet_bytes;
	u32 open_size;		/* What the open packet may grow to; 0 if none is open. */
	u32 open_units;
	u32 trailer_bytes;	/* An ACK that follows the last frame's body. */
	u8 path;
	bool full;		/* It was refused more. */
	bool starved;		/* For lack of memory. */
	struct sdr_batch_seals seals;
	struct sdr_batch batch;
	struct sdr_draft drafts[SDR_BATCH_PACKETS];
	struct sdr_body bodies[SDR_BATCH_PACKETS];
};

/* Whether it is kept, to be sent again if it is lost. */
static inline bool sdr_draft_has_data(const struct sdr_draft *draft)
{
	return draft->hdr.type == SDR_PKT_DATA || draft->hdr.type == SDR_PKT_SLICE;
}

/* Under the sender's lock. */
void sdr_batch_begin(struct sdr_fill *fill, const struct sdr_agenda *agenda);
/* Computes some parity if that is due, and adds what is ready. */
void sdr_batch_add_parity(struct sdr_fill *fill);
bool sdr_batch_add_probe(struct sdr_fill *fill, u32 len);
/* Finds memory for fill->frame, whose draft, length and body the caller then fills in. */
bool sdr_batch_begin_frame(struct sdr_fill *fill);
void sdr_batch_add_data(struct sdr_fill *fill);
/* resend.c. Takes the sender's lock. False if no more can be added. */
bool sdr_batch_add_resend(struct sdr_fill *fill);
/* Closes the open packet, keeping trailer_bytes after it. */
void sdr_batch_close(struct sdr_fill *fill);

/* seal.c. Holds all that the next batch could need, since a batch that is built must be sealed.
 * Under the sender's lock.
 */
bool sdr_batch_hold_seals(struct sdr_fill *fill);
void sdr_batch_release_seals(struct sdr_fill *fill);
/* Seals the closed batch, and writes every header. Frames of data then have two references: the
 * driver's, and their record's.
 */
void sdr_batch_seal(struct sdr_fill *fill, bool ack_now);

/* Bytes that are free in the open packet. */
static inline u32 sdr_batch_spare_bytes(const struct sdr_fill *fill)
{
	return fill->open_size ? fill->packet_bytes - fill->frame->len : 0;
}

#endif
