/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the receiver remembers: which data is missing, and what the next ACKs must say. */
#ifndef SDR_ARRIVALS_H
#define SDR_ARRIVALS_H

#include "lib/tree.h"
#include "transport/host.h"

struct sdr_news {
	u64 arrived;
	u64 rebuilt;
	u32 first_txn;
	u8 repeats;		/* ACKs that have yet to carry it. */
};

struct sdr_latest {
	u64 arrived_ns;
	u32 txn;
};

struct sdr_arrivals {
	struct sdr_tree gaps;	/* Ranges of missing data numbers, by their first. */
	u64 top_dsn;		/* One past the highest so far. Also read without a lock. */
	atomic64_t *nr_gaps;	/* Of all lanes of the flow. */

	struct sdr_news news[SDR_MAX_ACK_BLOCKS];	/* A ring. */
	struct sdr_latest echoes[SDR_MAX_PATHS];
	u32 newest;
	u32 nr_live;		/* Blocks with repeats left. */
	u32 nr_fresh;		/* Blocks that changed since the last ACK. */
	u32 echo_mask;
	u32 unacked_packets;
	u32 ce_packets;
	u32 serial;
};

void sdr_arrivals_init(struct sdr_arrivals *arr, u64 first_dsn, atomic64_t *nr_gaps);
/* Works within the quantum, and returns whether it is done. */
bool sdr_arrivals_fini(struct sdr_arrivals *arr);
u64 sdr_arrivals_first_missing(const struct sdr_arrivals *arr);
/* SDR_DROP_NONE if the data number is missing, and may be claimed. */
enum sdr_drop sdr_arrivals_check(struct sdr_arrivals *arr, u32 dsn);
/* SDR_DROP_NONE once for each data number. */
enum sdr_drop sdr_arrivals_claim(struct sdr_arrivals *arr, u32 dsn);
/* Claims @count numbers from @dsn on, if they are the next after all that has arrived. */
bool sdr_arrivals_claim_next(struct sdr_arrivals *arr, u32 dsn, u32 count);
/* Whether an ACK must be written before more is noted, since news would be forgotten unsent. */
bool sdr_arrivals_is_full(const struct sdr_arrivals *arr);
/* Has the next ACKs report @count transmissions, at most 64, from that of @hdr on. Returns whether
 * so much has gathered that one is due.
 */
bool sdr_arrivals_note(struct sdr_arrivals *arr, const struct sdr_hdr *hdr, u32 count, bool rebuilt,
		       u64 now_ns);
u32 sdr_arrivals_ack_bytes(const struct sdr_arrivals *arr);
/* Writes sdr_arrivals_ack_bytes() bytes. */
void sdr_arrivals_put_ack(struct sdr_arrivals *arr, u8 *body, u32 free_kib, u16 max_packet,
			  u64 now_ns);

#endif
