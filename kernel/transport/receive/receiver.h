/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The receiving half of a lane, and the working memory of a CPU that receives. */
#ifndef SDR_RECEIVER_H
#define SDR_RECEIVER_H

#include "ec/decoder.h"
#include "transport/receive/arrivals.h"
#include "transport/receive/slice.h"

/* The windows of a lane's numbers. 25 Gb/s of plain packets fill the first in 14 ms. */
struct sdr_replay {
	u64 top_txn;
	u64 top_control;
	u64 top_trimmed;
	u64 txns[32768 / 64];
	u64 controls[4096 / 64];
	u64 trimmed[4096 / 64];	/* Apart, since anyone can cut a copy of a packet. */
};

/* Any CPU takes the lock, once for a run of packets. The times are also read without it. */
struct sdr_receiver {
	spinlock_t lock;		/* All below. */
	u64 ack_ns;			/* When the next ACK is due. */
	u64 latest_ack_ns;		/* How far that may be put off. */
	u64 last_ack_ns;
	u64 arrival_ns;
	u64 pool_ns;			/* When the decoder's groups next age. */
	u64 bytes;			/* Of the data and parity that have arrived. */
	struct sdr_tree partials;	/* Packets that come in slices. */
	struct sdr_arrivals arrivals;
	struct sdr_replay replay;
};

#define SDR_RUN_PACKETS SDR_MAX_UNITS
#define SDR_RESERVE_CHUNKS 6
#define SDR_PLAIN_BYTES (80 * 1024)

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
	__be32 crcs[SDR_RUN_PACKETS];	/* What the bodies claim, if encryption is off. */

	/* Of the first header: */
	const struct sdr_wire_hdr *wire;
	struct sdr_wire_hdr wire_copy;	/* If it came in pieces. */
	const struct sdr_secret *secret;
	struct sdr_seal seal;
	u64 number;			/* Its txn or stamp, in full. */
	struct sdr_seal data_seal;	/* Of the run's bodies, */
	u64 dsn;			/* the first of which has this number. */
	bool stalled;			/* The cipher could not be had. */

	struct sdr_chunk *chunks[SDR_RESERVE_CHUNKS];
	u32 whole_chunks;

	u32 nr_hos;
	u8 ho_packet[SDR_HDR_BYTES + SDR_MAX_HOS * sizeof(struct sdr_wire_ho)];
	u32 plain_used;
	/* Bodies that are decrypted or joined. None leaves before its tag has been checked. */
	u8 plain[SDR_PLAIN_BYTES] __aligned(16);
};

/* open.c. The first five are steps for the packet with the first header, in this order. */
/* Finds the secret that it names. */
enum sdr_drop sdr_open_secret(struct sdr_rx *rx, struct sdr_host *host,
			      const struct sdr_origin *from);
/* These two check its header. Until then, it must change and allocate nothing. */
enum sdr_drop sdr_open_loose_header(struct sdr_rx *rx, struct sdr_host *host,
				    const struct sdr_origin *from);
enum sdr_drop sdr_open_flow_header(struct sdr_rx *rx, struct sdr_flow *flow);
/* Checks a body that is not DATA, and points *@body at its plaintext. May set rx->stalled. */
enum sdr_drop sdr_open_other(struct sdr_rx *rx, struct sdr_bytes *body);
/* Whether its transmission or control number is new to rx->lane. */
enum sdr_drop sdr_open_note_number(struct sdr_rx *rx, bool trimmed);

/* The same for a run. These enclose its calls of sdr_open_data(). The first may set rx->stalled. */
bool sdr_open_begin_run(struct sdr_rx *rx);
void sdr_open_end_run(struct sdr_rx *rx, u32 count);
/* Checks the header and decrypts the body of the run's packet @i, if the flow is sealed. After the
 * first, a drop means only that the packet cannot join this run.
 */
enum sdr_drop sdr_open_data(struct sdr_rx *rx, u32 i, const struct sdr_wire_hdr *wire,
			    struct sdr_bytes *body);
/* Opens the body of a DATA packet that was rebuilt, or joined from slices. Only genuine slices may
 * bring one that has a @retired secret.
 */
enum sdr_drop sdr_open_whole(struct sdr_rx *rx, const struct sdr_hdr *hdr,
			     const union sdr_wire_body_tag *tag, const u8 **body, bool retired);

/* reserve.c */
/* The reserve covers one packet, and this much more. -1 if not even that. */
int sdr_reserve_renew(struct sdr_rx *rx);

/* data.c. Each takes packets that have been opened, and counts or returns their drops. */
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
