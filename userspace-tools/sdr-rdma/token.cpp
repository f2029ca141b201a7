// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sdr-rdma/token.h"

#include <algorithm>

#include "common/encoding.h"
#include "common/error.h"
#include "common/text.h"

namespace sdr {
namespace {

constexpr std::string_view kName = "sdrkey";
constexpr std::size_t kKeyDigits = 2 * Secret::kBytes;
// ":KEY:FINGERPRINT"
constexpr std::size_t kEntrySize = 2 + kKeyDigits + 2 * std::size_t{SDR_GENL_FINGERPRINT_BYTES};

std::string format_entry(const Secret& secret) {
  return fmt::format(":{}:{}", to_hex(secret.bytes()), secret.fingerprint());
}

Secret parse_entry(const std::string& entry) {
  if (entry.size() < kEntrySize) throw Error("it is cut short");
  if (!is_hex(entry.substr(1, kKeyDigits))) throw Error("it is damaged: a key is not hexadecimal");
  std::string bytes;
  for (std::size_t at = 1; at < kKeyDigits; at += 2) {
    bytes += static_cast<char>(std::stoul(entry.substr(at, 2), nullptr, 16));
  }
  const Secret secret(bytes);
  if (entry != format_entry(secret)) {
    throw Error("it is damaged: a key does not match its fingerprint");
  }
  return secret;
}

std::string head_of(const Keyring& keyring) {
  return fmt::format("{}1:{}", kName, keyring.stage_name());
}

// Returns a keyring with the stage, and no keys yet.
Keyring parse_head(const std::string& text) {
  for (const auto stage : {Keyring::kOnly, Keyring::kAdded, Keyring::kUsed}) {
    const std::string head = head_of({.stage = stage});
    if (text.starts_with(head)) return {.stage = stage};
    if (head.starts_with(text)) throw Error("it is cut short");
  }
  if (!text.starts_with(kName)) throw Error("it does not start with '{}', as a key does", kName);
  if (text.substr(kName.size()).starts_with("1:")) throw Error("it is damaged: unknown stage");
  throw Error("it has an unknown version; this release reads version 1");
}

}  // namespace

std::string format_token(const Keyring& keyring) {
  std::string text = head_of(keyring);
  for (const auto& secret : keyring.secrets) text += format_entry(secret);
  return text + '\n';
}

Keyring parse_token(const std::string& bytes) {
  if (bytes.size() > kMaxTokenBytes) throw Error("it is too large to be a key");
  const std::string text = lower(join(split(plain_text(bytes), " \t\n"), ""));
  if (text.empty()) throw Error("it is empty");
  Keyring keyring = parse_head(text);
  std::size_t at = head_of(keyring).size();
  for (int left = keyring.stage == Keyring::kOnly ? 1 : 2; left > 0; --left, at += kEntrySize) {
    keyring.secrets.push_back(parse_entry(text.substr(at, kEntrySize)));
  }
  if (at != text.size()) throw Error("it is damaged: more text follows the key");
  if (keyring.stage != Keyring::kOnly && keyring.secrets[0].id() == keyring.secrets[1].id()) {
    throw Error("it is damaged: its two keys have the same id");
  }
  return keyring;
}

bool resembles_token(const std::string& word) {
  const auto fields = split(lower(word), ":= \t\n");
  return std::ranges::any_of(fields, [&](const std::string& field) {
    return (fields.size() > 1 && field.starts_with(kName)) ||
           (field.size() >= kKeyDigits && is_hex(field));
  });
}

}  // namespace sdr
