// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "crypto/openssl.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <memory>

struct sdr_cipher {
  sdr_cipher_key key{};
  int users = 0;
  // Keyed on first use, which a simulation that moves no payloads never makes.
  bool keyed = false;
  std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context{nullptr,
                                                                          EVP_CIPHER_CTX_free};
};

namespace sdr::crypto {
namespace {

using Mac = std::unique_ptr<EVP_MAC_CTX, decltype(&EVP_MAC_CTX_free)>;

constexpr std::size_t kCiphers = 256;
thread_local std::array<sdr_cipher, kCiphers> ciphers;
thread_local int held = 0;

void check(int result) {
  if (result != 1) std::abort();
}

Mac make_mac(const char* name, std::size_t bytes) {
  const std::unique_ptr<EVP_MAC, decltype(&EVP_MAC_free)> mac(EVP_MAC_fetch(nullptr, name, nullptr),
                                                              EVP_MAC_free);
  Mac context(EVP_MAC_CTX_new(mac.get()), EVP_MAC_CTX_free);
  const std::array params{OSSL_PARAM_construct_size_t(OSSL_MAC_PARAM_SIZE, &bytes),
                          OSSL_PARAM_construct_end()};
  check(EVP_MAC_CTX_set_params(context.get(), params.data()));
  return context;
}

EVP_CIPHER_CTX* begin(sdr_cipher& cipher, const u8* nonce, bool encrypt) {
  const bool first = !cipher.context;
  if (first) cipher.context.reset(EVP_CIPHER_CTX_new());
  check(EVP_CipherInit_ex2(cipher.context.get(), first ? EVP_aes_128_gcm() : nullptr,
                           cipher.keyed ? nullptr : cipher.key.aes, nonce, encrypt ? 1 : 0,
                           nullptr));
  cipher.keyed = true;
  return cipher.context.get();
}

void update(EVP_CIPHER_CTX* context, u8* to, const u8* from, u32 len) {
  int written = 0;
  if (len > 0) check(EVP_CipherUpdate(context, to, &written, from, static_cast<int>(len)));
}

bool finish(EVP_CIPHER_CTX* context) {
  int written = 0;
  u8 nothing = 0;
  return EVP_CipherFinal_ex(context, &nothing, &written) == 1;
}

}  // namespace

void blake2s(u8* out, const u8* key, const void* data, u32 len) {
  thread_local const Mac mac = make_mac("BLAKE2SMAC", SDR_SECRET_BYTES);
  std::size_t written = 0;
  check(EVP_MAC_init(mac.get(), key, SDR_SECRET_BYTES, nullptr));
  check(EVP_MAC_update(mac.get(), static_cast<const u8*>(data), len));
  check(EVP_MAC_final(mac.get(), out, &written, SDR_SECRET_BYTES));
}

u64 siphash(const u64* key, const u64* words, u32 count) {
  thread_local const Mac mac = make_mac("SIPHASH", sizeof(u64));
  const std::array<u64, 2> key_bytes{htole64(key[0]), htole64(key[1])};
  std::size_t written = 0;
  u64 result = 0;
  check(EVP_MAC_init(mac.get(), reinterpret_cast<const u8*>(key_bytes.data()), sizeof(key_bytes),
                     nullptr));
  check(EVP_MAC_update(mac.get(), reinterpret_cast<const u8*>(words), count * sizeof(u64)));
  check(EVP_MAC_final(mac.get(), reinterpret_cast<u8*>(&result), &written, sizeof(result)));
  return le64toh(result);
}

sdr_cipher* get(const sdr_cipher_key& key) {
  for (std::size_t i = key.iv[0];; ++i) {
    sdr_cipher& cipher = ciphers.at(i % kCiphers);
    if (std::memcmp(&cipher.key, &key, sizeof(key)) != 0) {
      if (cipher.users > 0) continue;
      cipher.key = key;
      cipher.keyed = false;
    }
    ++cipher.users;
    ++held;
    return &cipher;
  }
}

void put(sdr_cipher* cipher) {
  --cipher->users;
  --held;
}

const sdr_cipher_key& key_of(const sdr_cipher* cipher) { return cipher->key; }

int seal(sdr_cipher* cipher, const u8* nonce, u8* text, u32 len, bool hide, u8* tag) {
  EVP_CIPHER_CTX* context = begin(*cipher, nonce, true);
  update(context, hide ? text : nullptr, text, len);
  check(finish(context) ? 1 : 0);
  check(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, SDR_TAG_BYTES, tag));
  return 0;
}

int open(sdr_cipher* cipher, const u8* nonce, sdr_bytes text, u32 len, u8* to, const u8* tag) {
  EVP_CIPHER_CTX* context = begin(*cipher, nonce, false);
  for (u32 done = 0, span = 0; done < len; done += span, text.data += span) {
    span = sdr_bytes_span(&text, len - done);
    update(context, to ? to + done : nullptr, text.data, span);
  }
  check(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, SDR_TAG_BYTES, const_cast<u8*>(tag)));
  return finish(context) ? 0 : -EBADMSG;
}

int held_ciphers() { return held; }

}  // namespace sdr::crypto
