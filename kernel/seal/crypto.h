/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The cryptography that the core is given: the kernel's in the module, OpenSSL's in user space.
 * None of these sleeps.
 */
#ifndef SDR_CRYPTO_H
#define SDR_CRYPTO_H

#include "lib/bytes.h"

#define SDR_SECRET_BYTES 32
#define SDR_NONCE_BYTES 12
#define SDR_TAG_BYTES 16

/* Keyed BLAKE2s. The key and the result have SDR_SECRET_BYTES each. */
void sdr_blake2s(u8 *out, const u8 *key, const void *data, u32 len);
/* SipHash-2-4. */
u64 sdr_siphash(const u64 key[2], const u64 *words, u32 count);

struct sdr_cipher_key {
	u8 aes[16];
	u8 iv[SDR_NONCE_BYTES];
};

/* AES-128-GCM with one key. */
struct sdr_cipher;

/* Holds a cipher until it is put, within one call into the core. NULL means not just now: the
 * vector registers are in use, or the key is being set up by a task that may sleep.
 */
struct sdr_cipher *sdr_cipher_get(const struct sdr_cipher_key *key);
void sdr_cipher_put(struct sdr_cipher *cipher);
/* Encrypts @text where it lies if @hide, and else only authenticates it. Returns 0 or an errno. */
int sdr_cipher_seal(struct sdr_cipher *cipher, const u8 *nonce, u8 *text, u32 len, bool hide,
		    u8 *tag);
/* The reverse. It decrypts into @to, unless that is NULL. -EBADMSG if the tag is wrong. */
int sdr_cipher_open(struct sdr_cipher *cipher, const u8 *nonce, struct sdr_bytes text, u32 len,
		    u8 *to, const u8 *tag);

#endif
