// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The fixture of the device tests. VERBS_A and VERBS_B name two ports as DEVICE:GID_INDEX.
// Suites whose names start with "Long" belong to the full tier. "Offload", "Outage" and "Teardown"
// ones need a set-up of their own.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <stdexcept>
#include <thread>

#include "verbs/lib/verbs.h"

namespace verbs {

inline std::string port_from(const char* variable) {
  const char* port = std::getenv(variable);
  if (!port) throw std::runtime_error(std::string(variable) + " is not set");
  return port;
}

// Leaves time for something that must not happen. A slow machine can only hide a fault this way.
inline void linger() { std::this_thread::sleep_for(std::chrono::milliseconds(150)); }

class TwoHosts : public testing::Test {
 protected:
  static constexpr std::size_t kBytes = 32 * kKiB;

  TwoHosts() { source.randomize(1); }

  // Bytes written on a connection arrive. It uses no memory of the fixture's.
  void expect_working(Qp& qp) {
    const Buffer from(a, 8);
    const Buffer to(b, 8);
    from.bytes[0] = 7;
    EXPECT_EQ(qp.run(Request::write({from.whole()}, to.remote())), IBV_WC_SUCCESS);
    EXPECT_EQ(to.bytes[0], 7);
  }

  static bool is_clear(const Buffer& buffer) { return buffer.copy() == Bytes(buffer.bytes.size()); }

  Host a{port_from("VERBS_A")};
  Host b{port_from("VERBS_B")};
  Buffer source{a, kBytes};
  Buffer target{b, kBytes};
};

}  // namespace verbs
