// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sdr-rdma/secret.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <algorithm>

#include "common/encoding.h"
#include "common/error.h"

namespace sdr {

Secret::Secret(std::string_view bytes) { bytes.copy(bytes_.data(), kBytes); }

Secret::~Secret() { OPENSSL_cleanse(bytes_.data(), kBytes); }

Secret Secret::draw(const std::vector<Secret>& others) {
  Secret secret("");
  do {
    if (RAND_priv_bytes(reinterpret_cast<unsigned char*>(secret.bytes_.data()), kBytes) != 1) {
      throw Error("OpenSSL has no random numbers for a key");
    }
  } while (std::ranges::count(others, secret.id(), &Secret::id) > 0);
  return secret;
}

std::string Secret::fingerprint() const {
  constexpr unsigned char kLabel[] = "sdr_rdma fingerprint";
  unsigned char mac[32];
  if (!EVP_Q_mac(nullptr, "BLAKE2SMAC", nullptr, nullptr, nullptr, bytes_.data(), kBytes, kLabel,
                 sizeof(kLabel) - 1, mac, sizeof(mac), nullptr)) {
    throw Error("OpenSSL has no BLAKE2s; enable its default provider");
  }
  return to_hex({reinterpret_cast<char*>(mac), SDR_GENL_FINGERPRINT_BYTES});
}

unsigned Secret::id() const {
  return 1 + std::stoul(fingerprint().substr(0, 2), nullptr, 16) % 255;
}

bool is_hex(std::string_view text) {
  return text.find_first_not_of("0123456789abcdef") == text.npos;
}

Fingerprints fingerprints_of(const std::vector<Secret>& secrets) {
  Fingerprints fingerprints;
  for (const auto& secret : secrets) fingerprints.push_back(secret.fingerprint());
  return fingerprints;
}

Fingerprints unpack_fingerprints(std::string_view bytes) {
  Fingerprints fingerprints;
  for (constexpr std::size_t kEach = SDR_GENL_FINGERPRINT_BYTES; bytes.size() >= kEach;
       bytes.remove_prefix(kEach)) {
    fingerprints.push_back(to_hex(bytes.substr(0, kEach)));
  }
  return fingerprints;
}

}  // namespace sdr
