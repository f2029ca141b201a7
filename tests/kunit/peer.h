/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The other end of the mock's QP. It sends what a test says, in the order that the test says.
 * Message numbers and receive indices count from 0 here; the peer adds the nonces.
 */
#ifndef SDR_PEER_H
#define SDR_PEER_H

#include "mock.h"
#include "rdma/segment.h"
#include "transport/receive/arrivals.h"

#define PEER_HEARD 256
/* Long enough for every report and ACK, and far too short for a timeout. */
#define SETTLE_NS (10 * NSEC_PER_MSEC)

struct peer {
	struct mock_ids ids;
	atomic64_t gaps;
	struct sdr_arrivals arrivals;
	u32 next_txn;
	u32 next_dsn;
	u32 next_control;
	bool deaf;
	u8 packet[SDR_MAX_PACKET];

	u8 control[SDR_MAX_ACK];	/* The latest packet without a number, but for ACKs. */
	u32 control_len;
	struct sdr_segment report;	/* The latest. */
	struct sdr_segment heard[PEER_HEARD];	/* Requests and responses. */
	u32 nr_heard;
	u8 fetched[MOCK_MEMORY];	/* The payload of all responses, as they came. */
	u32 fetched_bytes;
};

extern struct peer peer;

/* For the mock. */
void peer_init(void);
void peer_fini(void);
void peer_hear(const u8 *packet, u32 len);
bool peer_owes_ack(void);
void peer_ack(void);

/* Writes the header and CRCs of a packet to the flow with @id, or of a loose one if that is 0. */
void peer_seal(u8 *packet, struct sdr_hdr *hdr, u64 id);

/* Connects the mock's QP, and answers its hello. */
void peer_pair_as(struct kunit *test, const struct mock_ids *ours, const struct mock_ids *peers,
		  bool reliable);
void peer_pair(struct kunit *test, bool reliable);

/* Sends @seg in a packet of its own. Without a payload, it gets its message's pattern. */
void peer_transmit(u32 dsn, struct sdr_segment seg);
/* The same under the next data number, which it returns. */
u32 peer_send(struct sdr_segment seg);
/* Whether @len bytes at @data are the start of message @msn's pattern. */
bool peer_pattern_is(const u8 *data, u32 msn, u32 len);

/* Whole messages. A SEND may wait for its receive for ever. */
struct sdr_segment seg_write(u32 msn, enum mock_key key, u64 addr, u32 total);
struct sdr_segment seg_send(u32 msn, u32 receive, u32 total);
struct sdr_segment seg_read(u32 msn, u64 addr, u32 total);
/* Adds 1. */
struct sdr_segment seg_fetch_add(u32 msn, u64 addr);
struct sdr_segment seg_response(u32 msn, u32 total);
struct sdr_segment seg_report(u32 msn);
struct sdr_segment seg_piece(struct sdr_segment whole, u32 offset, u32 len);

#endif
