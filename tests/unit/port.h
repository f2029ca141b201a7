// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the core's files need around them when they are tested alone.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string_view>
#include <vector>

extern "C" {
#include "lib/quantum.h"
}

namespace sdr::unit {

struct Port {
  int live_blocks = 0;
  int released_buffers = 0;
  std::uint64_t now_ns = 0;
  std::uint64_t wall_ns = 0;
  // Allocations that will still succeed; all of them if negative.
  int allocations_left = -1;
};

extern Port port;

// Fails a test that leaves memory of the core's allocated.
class CoreTest : public testing::Test {
 protected:
  CoreTest() {
    port = {};
    sdr_quantum_begin();
  }
  ~CoreTest() override { EXPECT_EQ(port.live_blocks, 0); }
};

std::vector<std::uint8_t> from_hex(std::string_view hex);

}  // namespace sdr::unit
