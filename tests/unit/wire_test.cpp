// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "kunit/wire_vectors.h"
#include "unit/port.h"

extern "C" {
#include "transport/wire.h"
}

namespace sdr::unit {
namespace {

TEST(Wire, EachVectorIsReadAndSealedAgain) {
  for (const char* hex : {PACKET_VECTORS}) {
    const auto packet = from_hex(hex);
    sdr_hdr hdr{};
    ASSERT_EQ(sdr_wire_get_header(packet.data(), packet.size(), &hdr), SDR_DROP_NONE) << hex;
    ASSERT_EQ(SDR_HDR_BYTES + hdr.body_len, packet.size());

    auto sealed = packet;
    std::fill_n(sealed.begin(), SDR_HDR_BYTES, 0xff);
    hdr.body_crc = 0;
    sdr_wire_seal(sealed.data(), &hdr);
    EXPECT_EQ(sealed, packet) << hex;
  }
}

TEST(Wire, GetHeaderNamesWhatIsWrong) {
  auto packet = from_hex(VECTOR_PACKET_DATA_WRITE);
  sdr_hdr hdr{};
  EXPECT_EQ(sdr_wire_get_header(packet.data(), SDR_HDR_BYTES - 1, &hdr), SDR_DROP_SHORT_HEADER);
  for (u32 bit = 0; bit < 8 * SDR_HDR_BYTES; bit++) {
    packet[bit / 8] ^= 1 << bit % 8;
    ASSERT_EQ(sdr_wire_get_header(packet.data(), SDR_HDR_BYTES, &hdr),
              bit < 8 ? SDR_DROP_VERSION : SDR_DROP_HEADER_CRC);
    packet[bit / 8] ^= 1 << bit % 8;
  }
  ASSERT_EQ(sdr_wire_get_header(packet.data(), SDR_HDR_BYTES, &hdr), SDR_DROP_NONE);
  hdr.body_len = SDR_MAX_PACKET - SDR_HDR_BYTES + 1;
  sdr_wire_put_header(packet.data(), &hdr);
  EXPECT_EQ(sdr_wire_get_header(packet.data(), SDR_HDR_BYTES, &hdr), SDR_DROP_MALFORMED);
}

TEST(Wire, BodyCrcFollowsTheDataAndNotTheTransmission) {
  const auto body = from_hex(VECTOR_SEGMENT_WRITE);
  sdr_hdr hdr{.dsn = 7, .body_len = static_cast<u16>(body.size())};
  const u32 crc = sdr_wire_body_crc(&hdr, sdr_bytes_at(body.data()));
  hdr.txn++;
  hdr.group++;
  hdr.path++;
  EXPECT_EQ(sdr_wire_body_crc(&hdr, sdr_bytes_at(body.data())), crc);
  hdr.dsn++;
  EXPECT_NE(sdr_wire_body_crc(&hdr, sdr_bytes_at(body.data())), crc);
}

TEST(Wire, NumbersExpandAndCompareAcrossTheWrap) {
  constexpr u64 kWrap = 3ULL << 32;
  EXPECT_EQ(sdr_seq_expand(2, kWrap - 1), kWrap + 2);
  EXPECT_EQ(sdr_seq_expand(U32_MAX, kWrap + 2), kWrap - 1);
  EXPECT_EQ(sdr_seq_expand(0x7fffffff, kWrap), kWrap + 0x7fffffff);
  EXPECT_EQ(sdr_seq_expand(0x80000000, kWrap), kWrap - 0x80000000);
  EXPECT_TRUE(sdr_seq_before(U32_MAX, 0));
  EXPECT_FALSE(sdr_seq_before(0, U32_MAX));
  EXPECT_FALSE(sdr_seq_before(5, 5));
}

TEST(Wire, TheManualHasEveryVector) {
  std::ifstream file(std::filesystem::path(SDR_SOURCE_DIR) / "Documentation/wire-format.md");
  const std::string words{std::istream_iterator<char>(file), {}};
  for (const char* hex :
       {PACKET_VECTORS, SEGMENT_VECTORS, VECTOR_ECHO_REQUEST, VECTOR_ECHO_REPLY}) {
    EXPECT_NE(words.find(hex), std::string::npos) << hex;
  }
}

}  // namespace
}  // namespace sdr::unit
