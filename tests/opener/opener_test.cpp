// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "opener/opener.h"

#include <gtest/gtest.h>

#include "kunit/wire_vectors.h"

namespace opener {
namespace {

const Bytes kA = from_hex("00000000000000000000ffff0a000001");
const Bytes kB = from_hex("00000000000000000000ffff0a000002");

struct Vector {
  Packet sealed;
  const char* clear;
};

const Vector kVectors[] = {
    {{kB, kA, from_hex(VECTOR_SEALED_HELLO)}, VECTOR_PACKET_HELLO},
    {{kA, kB, from_hex(VECTOR_SEALED_HELLO_REPLY)}, VECTOR_PACKET_HELLO_REPLY},
    {{kA, kB, from_hex(VECTOR_SEALED_DATA)}, VECTOR_PACKET_DATA_WRITE},
    {{kA, kB, from_hex(VECTOR_SEALED_PROBE)}, VECTOR_PACKET_PROBE},
    {{kB, kA, from_hex(VECTOR_SEALED_ACK)}, VECTOR_PACKET_ACK},
    {{kA, kB, from_hex(VECTOR_SEALED_DATAGRAM)}, VECTOR_PACKET_DATAGRAM},
    {{kB, kA, from_hex(VECTOR_SEALED_RESTART)}, VECTOR_PACKET_RESTART},
};

TEST(Opener, EachSealedVectorOpensToItsClearBody) {
  Opener opener(from_hex(VECTOR_SECRET));
  EXPECT_EQ(opener.fingerprint(), from_hex(VECTOR_FINGERPRINT));
  for (const auto& [sealed, clear] : kVectors) {
    const auto opened = opener.open(sealed);
    ASSERT_TRUE(opened) << clear;
    EXPECT_EQ(opened->body, from_hex(clear + 2 * kHeaderBytes));
  }
}

TEST(Opener, NoChangedOrReflectedVectorOpens) {
  Opener opener(from_hex(VECTOR_SECRET));
  for (const auto& [sealed, clear] : kVectors) {
    ASSERT_TRUE(opener.open(sealed)) << clear;
    EXPECT_FALSE(opener.open({sealed.receiver, sealed.sender, sealed.bytes})) << clear;
    for (std::size_t bit = 0; bit < 8 * sealed.bytes.size(); ++bit) {
      Packet changed = sealed;
      changed.bytes[bit / 8] ^= 1 << bit % 8;
      EXPECT_FALSE(opener.open(changed)) << "bit " << bit << " of " << clear;
    }
  }
}

TEST(Opener, OnlyAPacketWithATransmissionNumberMayBeTrimmed) {
  Opener opener(from_hex(VECTOR_SECRET));
  for (auto [packet, clear] : kVectors) {
    if (opener.open(packet).value().body.empty()) continue;
    packet.bytes.pop_back();
    const auto opened = opener.open(packet);
    EXPECT_EQ(opened && opened->trimmed, packet.bytes[1] == kData) << clear;
  }
}

}  // namespace
}  // namespace opener
