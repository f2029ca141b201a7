// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What seal/crypto.h asks for, on OpenSSL. Each thread has its own contexts.
#pragma once

#include <cstdint>
#include <cstring>

extern "C" {
#include "seal/crypto.h"
}

namespace sdr::crypto {

void blake2s(u8* out, const u8* key, const void* data, u32 len);
u64 siphash(const u64* key, const u64* words, u32 count);
sdr_cipher* get(const sdr_cipher_key& key);
void put(sdr_cipher* cipher);
const sdr_cipher_key& key_of(const sdr_cipher* cipher);
int seal(sdr_cipher* cipher, const u8* nonce, u8* text, u32 len, bool hide, u8* tag);
int open(sdr_cipher* cipher, const u8* nonce, sdr_bytes text, u32 len, u8* to, const u8* tag);
// Those that have been got and not yet put.
int held_ciphers();

}  // namespace sdr::crypto
