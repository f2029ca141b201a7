// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The keys of a host or a device, and where they stand in a rotation.
//
//   only [old] --add--> added [old, new] --use--> used [new, old] --retire--> only [new]
//
// The first key is sent with, and both are accepted. A step that is repeated changes nothing.
#pragma once

#include <string>
#include <vector>

#include "sdr-rdma/secret.h"

namespace sdr {

struct Keyring {
  enum Stage { kOnly, kAdded, kUsed };

  // Each throws an Error, and changes nothing, if the step is out of turn. An empty fingerprint
  // means the key that the rotation has come to.
  void add(const Secret& secret);
  void use(const std::string& fingerprint);
  void retire(const std::string& fingerprint);

  std::string stage_name() const;
  bool operator==(const Keyring&) const = default;

  // One at kOnly, and otherwise two with different ids.
  std::vector<Secret> secrets;
  Stage stage = kOnly;
};

}  // namespace sdr
