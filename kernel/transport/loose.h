/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Sealing for the packets that belong to no flow: hellos, datagrams and restart notices. */
#ifndef SDR_LOOSE_H
#define SDR_LOOSE_H

#include "seal/seal.h"
#include "seal/senders.h"

#define SDR_LOOSE_KEYS 128

struct sdr_host;

/* The two ends of a packet, as this host sees them. */
struct sdr_origin {
	struct sdr_addr local;
	struct sdr_addr peer;
	u8 tclass;		/* With the ECN bits. */
	u8 hop_limit;
};

struct sdr_loose_keys {
	struct sdr_wire_label label;
	struct sdr_keys keys;
};

struct sdr_loose {
	spinlock_t lock;	/* All but the senders. */
	u64 id;			/* This host's, as a sender. */
	u64 stamp_ns;		/* The last that it used. */
	u32 stamps_left;	/* Until it needs a new id. */
	struct sdr_loose_keys cache[SDR_LOOSE_KEYS];
	struct sdr_senders senders;
};

/* Seals the body that is in @packet, and writes the header from @hdr's type, flags and length.
 * Returns -ENOKEY if the host has no secret, or -EAGAIN if it is worth another try soon.
 */
int sdr_loose_seal(struct sdr_host *host, const struct sdr_addr *local, const struct sdr_addr *peer,
		   u8 *packet, struct sdr_hdr *hdr);
/* The same for a RESTART, whose echo is in @hdr and @wire already. */
bool sdr_loose_seal_restart(struct sdr_host *host, const struct sdr_origin *to,
			    struct sdr_wire_hdr *wire, struct sdr_hdr *hdr);
/* Whether a header is genuine. It then gives its seal. @secret is NULL if encryption is off. */
bool sdr_loose_check(struct sdr_host *host, const struct sdr_secret *secret,
		     const struct sdr_origin *from, const struct sdr_hdr *hdr,
		     const struct sdr_wire_hdr *wire, struct sdr_seal *seal);
/* Whether a genuine datagram is new. */
enum sdr_drop sdr_loose_admit(struct sdr_host *host, const struct sdr_hdr *hdr);

static inline u64 sdr_loose_stamp(const struct sdr_hdr *hdr)
{
	return (u64)hdr->txn << 32 | hdr->dsn;
}

#endif
