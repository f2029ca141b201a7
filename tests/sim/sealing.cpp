// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The functions of seal/crypto.h.
#include "sim/sealing.h"

#include <algorithm>

#include "crypto/openssl.h"
#include "sim/simulator.h"

namespace sdr::sim {
namespace {

Sealing* active;

Sealing::Tag stand_in_tag(const sdr_cipher* cipher, const u8* nonce) {
  Sealing::Tag tag{};
  std::memcpy(tag.data(), crypto::key_of(cipher).aes, tag.size());
  std::transform(nonce, nonce + SDR_NONCE_BYTES, tag.begin(), tag.begin(), std::bit_xor<>());
  return tag;
}

void audit(const sdr_cipher* cipher, const u8* nonce, const u8* tag_bytes) {
  const auto& key = crypto::key_of(cipher).aes;
  Sealing::KeyAndNonce use{};
  Sealing::Tag tag{};
  std::copy_n(nonce, SDR_NONCE_BYTES, std::ranges::copy(key, use.begin()).out);
  std::copy_n(tag_bytes, tag.size(), tag.begin());
  if (active->sealed.try_emplace(use, tag).first->second != tag)
    active->sim.violate("one key and nonce sealed two different messages");
}

}  // namespace

Sealing::Sealing(Simulator& owner)
    : sim(owner), real(owner.moves_payloads()), random(owner.options().seed) {
  active = this;
}

Sealing::~Sealing() { active = nullptr; }

Sealing& Sealing::current() { return *active; }

}  // namespace sdr::sim

using sdr::sim::active;

void sdr_blake2s(u8* out, const u8* key, const void* data, u32 len) {
  if (const auto* label = static_cast<const sdr_wire_label*>(data);
      len == sizeof(*label) && label->space != SDR_SPACE_LOOSE)
    active->labels[sdr_short_id(be64toh(label->receiver_id))] = *label;
  sdr::crypto::blake2s(out, key, data, len);
}

u64 sdr_siphash(const u64 key[2], const u64* words, u32 count) {
  return active->real ? sdr::crypto::siphash(key, words, count) : key[0] ^ words[2];
}

sdr_cipher* sdr_cipher_get(const sdr_cipher_key* key) {
  return active->random.chance(active->busy_chance) ? nullptr : sdr::crypto::get(*key);
}

void sdr_cipher_put(sdr_cipher* cipher) { sdr::crypto::put(cipher); }

int sdr_cipher_seal(sdr_cipher* cipher, const u8* nonce, u8* text, u32 len, bool hide, u8* tag) {
  if (!active->real) {
    std::ranges::copy(sdr::sim::stand_in_tag(cipher, nonce), tag);
    return 0;
  }
  sdr::crypto::seal(cipher, nonce, text, len, hide, tag);
  if (active->sim.options().audit_nonces) sdr::sim::audit(cipher, nonce, tag);
  return 0;
}

int sdr_cipher_open(sdr_cipher* cipher, const u8* nonce, sdr_bytes text, u32 len, u8* to,
                    const u8* tag) {
  // OpenSSL is not instrumented, so this is also what shows both ranges to ASan.
#ifndef SDR_SIM_CHECKED
  if (!active->real)
#endif
    if (to) sdr_bytes_copy(to, text, len);
  if (active->real) return sdr::crypto::open(cipher, nonce, text, len, to, tag);
  return std::ranges::equal(sdr::sim::stand_in_tag(cipher, nonce), std::span(tag, SDR_TAG_BYTES))
             ? 0
             : -EBADMSG;
}
