/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The secrets that a device shares with its peers. */
#ifndef SDR_KEYRING_H
#define SDR_KEYRING_H

#include "seal/crypto.h"

#define SDR_MAX_SECRETS 2

struct sdr_secret {
	u8 bytes[SDR_SECRET_BYTES];
	u64 fingerprint;	/* Its first byte is the most significant. */
	u8 id;			/* Never 0. */
};

/* No two of its secrets have one id. While a host uses it, only the retired one may be erased. */
struct sdr_keyring {
	u32 count;
	struct sdr_secret secrets[SDR_MAX_SECRETS];	/* The first is sent with. */
	/* Opens only bodies that were under way when it was retired. Its id may be 0: none. */
	struct sdr_secret retired;
};

/* Makes the ring that follows @old, which may be NULL. False if two of the secrets have one id. */
bool sdr_keyring_init(struct sdr_keyring *ring, const struct sdr_keyring *old, const u8 *secrets,
		      u32 count);

static inline const struct sdr_secret *sdr_keyring_find(const struct sdr_keyring *ring, u8 id)
{
	u32 i;

	for (i = 0; i < ring->count; i++)
		if (ring->secrets[i].id == id)
			return &ring->secrets[i];
	return NULL;
}

/* What a loose packet carries beside the id, so that another secret is seldom taken for it. */
static inline u8 sdr_secret_check(const struct sdr_secret *secret)
{
	return secret->fingerprint >> 48;
}

#endif
