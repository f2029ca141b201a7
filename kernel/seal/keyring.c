// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "seal/keyring.h"

static void secret_init(struct sdr_secret *secret, const u8 *bytes)
{
	static const char label[] = "sdr_rdma fingerprint";
	__be64 hash[SDR_SECRET_BYTES / sizeof(__be64)];

	memcpy(secret->bytes, bytes, sizeof(secret->bytes));
	sdr_blake2s((u8 *)hash, bytes, label, sizeof(label) - 1);
	secret->fingerprint = be64_to_cpu(hash[0]);
	secret->id = 1 + (u8)(secret->fingerprint >> 56) % 255;
}

static void retire(struct sdr_keyring *ring, const struct sdr_secret *secret)
{
	if (!sdr_keyring_find(ring, secret->id))
		ring->retired = *secret;
}

bool sdr_keyring_init(struct sdr_keyring *ring, const struct sdr_keyring *old, const u8 *secrets,
		      u32 count)
{
	u32 i;

	memset(ring, 0, sizeof(*ring));
	for (; ring->count < count; ring->count++, secrets += SDR_SECRET_BYTES) {
		secret_init(&ring->secrets[ring->count], secrets);
		if (sdr_keyring_find(ring, ring->secrets[ring->count].id))
			return false;
	}
	if (old) {
		retire(ring, &old->retired);
		for (i = old->count; i--;)
			retire(ring, &old->secrets[i]);
	}
	return true;
}
