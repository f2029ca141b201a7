/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The receiving half of a lane, and the working memory of a CPU that receives. */
#ifndef SDR_RECEIVER_H
#define SDR_RECEIVER_H

#include "ec/decoder.h"
#include "transport/receive/arrivals.h"
#include "transport/receive/slice.h"

/* Any CPU takes the lock, once for a run of packets. The times are also read without it. */
struct sdr_receiver {
	spinlock_t lock;		/* All below. */
	u64 ack_ns;			/* When the next ACK is due. */
	u64 latest_ack_ns;		/* How far that may be put off. */
	u64 last_ack_ns;
	u64 arrival_ns;
	u64 pool_ns;			/* When the decoder's groups next age. */
	struct sdr_tree partials;	/* Packets that come in slices. */
	struct sdr_arrivals arrivals;
};

#define SDR_RUN_PACKETS SDR_MAX_UNITS
#define SDR_RESERVE_CHUNKS 6

struct sdr_rx {
	struct sdr_lane *lane;		/* Of the packets at hand. */
	u64 now_ns;
	bool marked;			/* They met congestion. */
	bool crowded;			/* Others came with them. */

	/* A run: DATA packets that were sent in a row. Any other has only the first header. */
	struct sdr_hdr hdrs[SDR_RUN_PACKETS];
	struct sdr_body bodies[SDR_RUN_PACKETS];
	struct sdr_member members[SDR_RUN_PACKETS];
	u8 drops[SDR_RUN_PACKETS];	/* enum sdr_drop */

	struct sdr_chunk *chunks[SDR_RESERVE_CHUNKS];
	u32 whole_chunks;

	u32 nr_hos;
	u8 ho_packet[SDR_HDR_BYTES + SDR_MAX_HOS * sizeof(struct sdr_wire_ho)];
	u8 joined[SDR_MAX_PACKET];	/* A control packet that came in pieces. */
};

/* reserve.c */
/* The reserve covers one packet, and this much more. -1 if not even that. */
int sdr_reserve_renew(struct sdr_rx *rx);

/* data.c. Each takes packets whose CRCs are right, and counts or returns their drops. */
/* The first @count of the run, but for those that already have a drop. */
void sdr_data_take_run(struct sdr_rx *rx, u32 count);
/* One packet that is not in the run, since it was rebuilt or joined from slices. */
enum sdr_drop sdr_data_take_one(struct sdr_rx *rx, const struct sdr_hdr *hdr, const u8 *body,
				bool rebuilt);
/* Has a packet without a data number acknowledged. */
void sdr_data_acknowledge(struct sdr_rx *rx, const struct sdr_hdr *hdr);

/* groups.c */
void sdr_groups_add_run(struct sdr_rx *rx, u32 count);
enum sdr_drop sdr_groups_add_parity(struct sdr_rx *rx, const struct sdr_hdr *hdr,
				    struct sdr_bytes body);
/* Rebuilds and delivers what the quantum has room for. Returns whether more is left. */
bool sdr_groups_decode(struct sdr_lane *lane, struct sdr_rx *rx);
void sdr_groups_age(struct sdr_lane *lane, u64 now_ns);

/* acknowledge.c. No lock of the transport may be held. */
/* Writes an ACK packet if it fits in @room. Returns its length, or 0. */
u32 sdr_ack_put(struct sdr_lane *lane, u8 *packet, u32 room);
void sdr_ack_send(struct sdr_lane *lane);
bool sdr_ack_send_if_due(struct sdr_lane *lane, u64 now_ns);

#endif
