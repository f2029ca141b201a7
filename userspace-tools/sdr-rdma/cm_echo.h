// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A client of the connected echo in the peer's module. It goes through librdmacm, libibverbs and
// the provider, as any program would.
#pragma once

#include <optional>
#include <string>

#include "common/address.h"

namespace sdr {

struct CmEcho {
  // The step that failed.
  enum Outcome { kNoAddress, kNoAnswer, kNoOffer, kBusy, kOtherDevice, kRefused, kNoData, kDone };

  // What the peer says of its end.
  struct Offer {
    std::string device;
    std::string interface;
    bool is_dummy;
    std::string way_back;
  };

  Outcome outcome;
  // In the words of rdma_cm or of verbs.
  std::string cause;
  Offer offer;
};

// Sends a small message and a large one, and compares what comes back. Throws if this host cannot
// make the objects for that.
CmEcho try_cm_echo(const Address& peer);

}  // namespace sdr
