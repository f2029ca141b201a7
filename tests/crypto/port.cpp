// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The functions of seal/crypto.h, for programs that only need them to work.
#include "crypto/openssl.h"

void sdr_blake2s(u8* out, const u8* key, const void* data, u32 len) {
  sdr::crypto::blake2s(out, key, data, len);
}

u64 sdr_siphash(const u64 key[2], const u64* words, u32 count) {
  return sdr::crypto::siphash(key, words, count);
}

sdr_cipher* sdr_cipher_get(const sdr_cipher_key* key) { return sdr::crypto::get(*key); }

void sdr_cipher_put(sdr_cipher* cipher) { sdr::crypto::put(cipher); }

int sdr_cipher_seal(sdr_cipher* cipher, const u8* nonce, u8* text, u32 len, bool hide, u8* tag) {
  return sdr::crypto::seal(cipher, nonce, text, len, hide, tag);
}

int sdr_cipher_open(sdr_cipher* cipher, const u8* nonce, sdr_bytes text, u32 len, u8* to,
                    const u8* tag) {
  return sdr::crypto::open(cipher, nonce, text, len, to, tag);
}
