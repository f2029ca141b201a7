// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Unchecked traffic of every kind, in both directions, for things to be taken away under.
#pragma once

#include <array>

#include "verbs/lib/verbs.h"

namespace verbs {

class Traffic {
 public:
  // Host b receives through an SRQ.
  Traffic(const Host& a, const Host& b);

  // Takes completions, and posts more unless a request has failed.
  void step();
  // Steps until each side has completed some more requests. Throws if one fails.
  void run_briefly();
  // Only takes completions, until that side has none outstanding.
  void drain(std::size_t side);

  struct Side {
    Side(const Host& host, bool shared);

    Buffer memory;
    Owned<ibv_srq> srq;
    std::optional<Qp> qp;
    std::size_t posted = 0;
    std::size_t completed = 0;
    bool failed = false;
  };

  std::array<Side, 2> sides;

 private:
  void reap(Side& side);
};

}  // namespace verbs
