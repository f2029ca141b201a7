// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "opener/opener.h"

#include <algorithm>

#include "opener/crypto.h"

namespace opener {
namespace {

constexpr std::uint8_t kVersion = 2;
constexpr std::size_t kSecretBytes = 32;
constexpr std::uint64_t kFirstNumber = 1ULL << 33, kEpochNumbers = 1 << 22;

View body_of(const Packet& packet) { return View(packet.bytes).subspan(kHeaderBytes); }

bool is_whole(const Packet& packet) {
  return body_of(packet).size() == integer(packet.bytes, 28, 2);
}

}  // namespace

Opener::Opener(Bytes secret) : secret_(std::move(secret)) {
  if (secret_.size() != kSecretBytes)
    throw std::runtime_error("a secret has 64 hexadecimal digits");
  const std::string text = "sdr_rdma fingerprint";
  fingerprint_ = copy(part(blake2s(secret_, Bytes(text.begin(), text.end())), 0, 8));
}

std::optional<Opened> Opener::open(const Packet& packet) {
  const Bytes& header = packet.bytes;
  if (header.size() < kHeaderBytes || header[0] != kVersion) return std::nullopt;
  const std::uint8_t type = header[1];
  if (type < kData || type > kRestart || header[31] != 1 + fingerprint_[0] % 255) {
    return std::nullopt;
  }
  if (type == kHello || type == kDatagram || type == kRestart) return open_loose(packet);

  // Only the tag tells which of the sender's ids belongs to the receiver's.
  for (const std::uint64_t receiver_id : flow_ids_[{packet.receiver, packet.sender}]) {
    if (receiver_id >> 32 != integer(header, 12, 4)) continue;
    for (const std::uint64_t sender_id : flow_ids_[{packet.sender, packet.receiver}]) {
      if (auto opened = open_in_flow(packet, {sender_id, receiver_id, header[30]})) return opened;
    }
  }
  return std::nullopt;
}

std::optional<Opened> Opener::open_loose(const Packet& packet) {
  const Bytes& header = packet.bytes;
  const Number stamp{{.sender_id = integer(header, 12, 8)}, kLoose, integer(header, 20, 8)};
  if (header[30] != fingerprint_[1] || !header_is_right(packet, stamp) || !is_whole(packet)) {
    return std::nullopt;
  }
  if (header[1] == kRestart) return Opened{};
  auto opened = open_body(packet, stamp);
  if (opened && header[1] == kHello) {
    flow_ids_[{packet.sender, packet.receiver}].insert(integer(opened->body, 24, 8));
  }
  return opened;
}

std::optional<Opened> Opener::open_in_flow(const Packet& packet, const Direction& direction) {
  const std::uint8_t type = packet.bytes[1];
  const bool control = type == kAck || type == kHo || type == kNotice || type == kNoticeAck;
  Number number =
      widen(direction, control ? kControl : kTransmission, integer(packet.bytes, 20, 4));
  if (!header_is_right(packet, number)) return std::nullopt;
  remember(number);
  if (!is_whole(packet)) return control ? std::nullopt : std::optional(Opened{.trimmed = true});
  if (type == kData) {
    number = widen(direction, kDataNumber, integer(packet.bytes, 24, 4));
    remember(number);
  }
  return open_body(packet, number);
}

Opener::Number Opener::widen(const Direction& direction, Space space, std::uint32_t low) const {
  const auto latest = latest_.find({direction, space});
  const std::uint64_t expected =
      latest != latest_.end() ? latest->second : kFirstNumber + (direction.sender_id & UINT32_MAX);
  return {direction, space, expected + static_cast<std::int32_t>(low - expected)};
}

void Opener::remember(const Number& number) {
  latest_[{number.direction, number.space}] = number.value;
}

Bytes Opener::key(const Packet& packet, const Number& number, Use use) const {
  Bytes label{'s', 'd', 'r', '2', number.space, use, number.direction.lane, 0};
  append(label, number.space == kLoose ? 0 : number.value / kEpochNumbers);
  append(label, number.direction.sender_id);
  append(label, number.direction.receiver_id);
  append(label, packet.sender);
  append(label, packet.receiver);
  return blake2s(secret_, label);
}

bool Opener::header_is_right(const Packet& packet, const Number& number) const {
  Bytes covered = copy(part(packet.bytes, 0, 4));
  append(covered, part(packet.bytes, 12, 36));
  return std::ranges::equal(siphash(part(key(packet, number, kHeaderKey), 0, 16), covered),
                            part(packet.bytes, 4, 8));
}

std::optional<Opened> Opener::open_body(const Packet& packet, const Number& number) const {
  const Bytes body_key = key(packet, number, kBodyKey);
  Bytes nonce = copy(part(body_key, 16, 4));
  append(nonce, integer(body_key, 20, 8) ^ number.value);
  const bool encrypted = number.space != kTransmission;
  const View body = body_of(packet);
  const auto plaintext = aes_128_gcm_open(part(body_key, 0, 16), nonce, encrypted ? View() : body,
                                          encrypted ? body : View(), part(packet.bytes, 32, 16));
  if (!plaintext) return std::nullopt;
  return Opened{.body = encrypted ? *plaintext : copy(body)};
}

}  // namespace opener
