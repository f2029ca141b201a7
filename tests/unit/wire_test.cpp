// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "kunit/wire_vectors.h"
#include "unit/port.h"

extern "C" {
#include "transport/header.h"
}

namespace sdr::unit {
namespace {

TEST(Wire, EachVectorIsReadAndSealedAgain) {
  for (const char* hex : {PACKET_VECTORS}) {
    const auto packet = from_hex(hex);
    sdr_hdr hdr{};
    ASSERT_EQ(sdr_header_get(packet.data(), &hdr), SDR_DROP_NONE) << hex;
    ASSERT_EQ(SDR_HDR_BYTES + hdr.body_len, packet.size());
    if (hdr.type == SDR_PKT_RESTART) continue;

    auto sealed = packet;
    std::fill_n(sealed.begin(), SDR_HDR_BYTES, 0xff);
    const u64 id = hdr.flow_id == sdr_short_id(VECTOR_A_FLOW) ? VECTOR_A_FLOW : VECTOR_B_FLOW;
    const sdr_seal seal{.clear_id = hdr.flow_id ? htobe32(id) : 0};
    sdr_seal_packet(&seal, 0, sealed.data(), &hdr);
    EXPECT_EQ(sealed, packet) << hex;
  }
}

TEST(Wire, DataIsSealedAsTheVectorIs) {
  sdr_keyring ring{};
  ASSERT_TRUE(sdr_keyring_init(&ring, nullptr, from_hex(VECTOR_SECRET).data(), 1));
  EXPECT_EQ(ring.secrets[0].fingerprint, std::stoull(VECTOR_FINGERPRINT, nullptr, 16));

  const u64 number = sdr_first_number(VECTOR_A_FLOW);
  sdr_wire_label label{.space = SDR_SPACE_DATA,
                       .epoch = htobe64(number >> SDR_EPOCH_SHIFT),
                       .sender_id = htobe64(VECTOR_A_FLOW),
                       .receiver_id = htobe64(VECTOR_B_FLOW)};
  std::ranges::copy(from_hex("ffff0a000001"), label.sender.bytes + 10);
  std::ranges::copy(from_hex("ffff0a000002"), label.receiver.bytes + 10);
  sdr_seal seal{.key_id = ring.secrets[0].id};
  sdr_keys_derive(&seal.keys, ring.secrets, label);
  ASSERT_TRUE(sdr_seal_hold(&seal));
  label.space = SDR_SPACE_TRANSMISSION;
  sdr_keys keys{};
  sdr_keys_derive(&keys, ring.secrets, label);
  std::ranges::copy(keys.header, seal.keys.header);

  auto packet = from_hex(VECTOR_PACKET_DATA_WRITE);
  sdr_hdr hdr{};
  ASSERT_EQ(sdr_header_get(packet.data(), &hdr), SDR_DROP_NONE);
  EXPECT_TRUE(sdr_seal_packet(&seal, number, packet.data(), &hdr));
  sdr_seal_release(&seal);
  EXPECT_EQ(packet, from_hex(VECTOR_SEALED_DATA));
}

TEST(Wire, GetHeaderNamesWhatIsWrong) {
  auto packet = from_hex(VECTOR_PACKET_DATA_WRITE);
  sdr_hdr hdr{};
  for (u32 bit = 0; bit < 8 * SDR_HDR_BYTES; bit++) {
    packet[bit / 8] ^= 1 << bit % 8;
    // The flow's id and the key's are checked by whoever has the flow.
    const bool later = bit / 32 == offsetof(sdr_wire_hdr, tag.clear_id) / 4 ||
                       bit / 8 == offsetof(sdr_wire_hdr, prefix.key_id);
    ASSERT_EQ(sdr_header_get(packet.data(), &hdr), bit < 8 ? SDR_DROP_VERSION
                                                   : later ? SDR_DROP_NONE
                                                           : SDR_DROP_HEADER_CRC);
    packet[bit / 8] ^= 1 << bit % 8;
  }
  ASSERT_EQ(sdr_header_get(packet.data(), &hdr), SDR_DROP_NONE);
  hdr.body_len = SDR_MAX_PACKET - SDR_HDR_BYTES + 1;
  packet.resize(SDR_MAX_PACKET + 1);
  const sdr_seal seal{};
  sdr_seal_packet(&seal, 0, packet.data(), &hdr);
  EXPECT_EQ(sdr_header_get(packet.data(), &hdr), SDR_DROP_MALFORMED);
}

TEST(Wire, BodyCrcFollowsTheDataAndNotTheTransmission) {
  auto packet = from_hex(VECTOR_PACKET_DATA_WRITE);
  sdr_hdr hdr{.dsn = 7, .body_len = static_cast<u16>(packet.size() - SDR_HDR_BYTES)};
  const auto body_crc = [&] {
    const sdr_seal seal{};
    sdr_seal_body(&seal, 0, packet.data(), &hdr);
    return +reinterpret_cast<const sdr_wire_hdr*>(packet.data())->prefix.body_tag.crc;
  };
  const auto crc = body_crc();
  hdr.txn++;
  hdr.group++;
  hdr.path++;
  EXPECT_EQ(body_crc(), crc);
  hdr.dsn++;
  EXPECT_NE(body_crc(), crc);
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
       {PACKET_VECTORS, SEALED_VECTORS, SEGMENT_VECTORS, VECTOR_ECHO_REQUEST, VECTOR_ECHO_REPLY}) {
    EXPECT_NE(words.find(hex), std::string::npos) << hex;
  }
}

}  // namespace
}  // namespace sdr::unit
