// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "opener/crypto.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <memory>

namespace opener {
namespace {

void check(bool succeeded, const std::string& what) {
  if (!succeeded) throw std::runtime_error("OpenSSL failed in " + what);
}

Bytes mac(const char* name, std::size_t size, View key, View message) {
  const OSSL_PARAM parameters[] = {OSSL_PARAM_size_t(OSSL_MAC_PARAM_SIZE, &size), OSSL_PARAM_END};
  Bytes result(size);
  check(EVP_Q_mac(nullptr, name, nullptr, nullptr, parameters, key.data(), key.size(),
                  message.data(), message.size(), result.data(), size, nullptr),
        name);
  return result;
}

}  // namespace

Bytes blake2s(View key, View message) { return mac("BLAKE2SMAC", 32, key, message); }

Bytes siphash(View key, View message) { return mac("SIPHASH", 8, key, message); }

std::optional<Bytes> aes_128_gcm_open(View key, View nonce, View associated, View ciphertext,
                                      View tag) {
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> owner(EVP_CIPHER_CTX_new(),
                                                                              EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* context = owner.get();
  Bytes plaintext(ciphertext.size());
  int written;
  const auto take = [&](View input, std::uint8_t* output) {
    return input.empty() ||
           EVP_DecryptUpdate(context, output, &written, input.data(), input.size());
  };
  check(context && EVP_DecryptInit(context, EVP_aes_128_gcm(), key.data(), nonce.data()) &&
            take(associated, nullptr) && take(ciphertext, plaintext.data()) &&
            EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, tag.size(), copy(tag).data()),
        "AES-128-GCM");
  if (EVP_DecryptFinal(context, nullptr, &written) <= 0) return std::nullopt;
  return plaintext;
}

}  // namespace opener
