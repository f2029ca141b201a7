// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sdr-rdma/keyring.h"

#include <algorithm>

#include "common/error.h"
#include "common/text.h"

namespace sdr {
namespace {

Error not_held(const std::string& fingerprint, const std::vector<Secret>& secrets) {
  return Error("there is no key {} here, only {}", fingerprint,
               join(fingerprints_of(secrets), " and "));
}

}  // namespace

void Keyring::add(const Secret& secret) {
  if (std::ranges::count(secrets, secret) > 0) return;
  if (stage != kOnly) {
    throw Error("there are two keys already; first run 'sdr-rdma key retire {}'",
                secrets[1].fingerprint());
  }
  if (secret.id() == secrets[0].id()) {
    throw Error(
        "key {} has the same id as key {}, so packets could not tell them apart; make another with "
        "'sdr-rdma key new' on this host",
        secret.fingerprint(), secrets[0].fingerprint());
  }
  secrets.push_back(secret);
  stage = kAdded;
}

void Keyring::use(const std::string& fingerprint) {
  if (fingerprint.empty() ? stage == kUsed : fingerprint == secrets[0].fingerprint()) return;
  if (fingerprint.empty() && stage == kOnly) {
    throw Error("there is no second key to use; first run 'sdr-rdma key add'");
  }
  if (!fingerprint.empty() && fingerprint != secrets.back().fingerprint()) {
    throw not_held(fingerprint, secrets);
  }
  std::swap(secrets[0], secrets[1]);
  stage = stage == kAdded ? kUsed : kAdded;
}

void Keyring::retire(const std::string& fingerprint) {
  if (fingerprint == secrets[0].fingerprint()) {
    throw Error("key {} is the one in use, and cannot be retired", fingerprint);
  }
  if (stage == kOnly) return;
  if (fingerprint.empty() && stage == kAdded) {
    throw Error(
        "the added key is not in use yet; first run 'sdr-rdma key use', or drop it with "
        "'sdr-rdma key retire {}'",
        secrets[1].fingerprint());
  }
  if (!fingerprint.empty() && fingerprint != secrets[1].fingerprint()) {
    throw not_held(fingerprint, secrets);
  }
  secrets.pop_back();
  stage = kOnly;
}

std::string Keyring::stage_name() const { return name_of(stage, {"only", "added", "used"}); }

}  // namespace sdr
