// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <random>
#include <span>

#include "kunit/wire_vectors.h"
#include "unit/port.h"

extern "C" {
#include "rdma/segment.h"
#include "transport/source.h"
}

namespace sdr::unit {
namespace {

sdr_body body_of(const std::vector<u8>& bytes) {
  return {sdr_bytes_at(bytes.data()), static_cast<u32>(bytes.size())};
}

bool check(const std::vector<u8>& body) {
  return sdr_wire_count_units(sdr_bytes_at(body.data()), body.size());
}

std::vector<u8> repeated(const char* hex, int times) {
  std::string all;
  for (int i = 0; i < times; i++) all += hex;
  return from_hex(all);
}

bool valid(u8 op, u32 offset, u16 len, u32 total) {
  const sdr_segment seg{.offset = offset, .total = total, .len = len, .op = op};
  return sdr_segment_is_valid(&seg);
}

TEST(Segment, EachVectorIsReadAndWrittenBack) {
  for (const char* hex : {SEGMENT_VECTORS}) {
    const auto bytes = from_hex(hex);
    sdr_body body = body_of(bytes);
    sdr_segment seg{};
    ASSERT_TRUE(sdr_segment_next(&body, &seg)) << hex;
    EXPECT_TRUE(sdr_segment_is_valid(&seg)) << hex;

    std::vector<u8> written(SDR_UNIT_HDR_BYTES);
    sdr_segment_put(written.data(), &seg);
    written.insert(written.end(), seg.payload.data, body.bytes.data);
    EXPECT_EQ(written, bytes) << hex;
  }
}

TEST(Segment, CheckAllowsPaddingOnlyAfterASegment) {
  auto body = from_hex(VECTOR_SEGMENT_WRITE);
  body.push_back(0);
  EXPECT_TRUE(check(body));
  body.back() = SDR_OP_WRITE;
  EXPECT_FALSE(check(body));
  EXPECT_FALSE(check(std::vector<u8>(100)));
}

TEST(Segment, CheckLimitsTheSegmentsOfAPacket) {
  EXPECT_TRUE(check(repeated(VECTOR_SEGMENT_PROBE, SDR_MAX_UNITS)));
  EXPECT_FALSE(check(repeated(VECTOR_SEGMENT_PROBE, SDR_MAX_UNITS + 1)));
}

// Otherwise a packet could be acknowledged with a segment that is never delivered.
TEST(Segment, NextReadsAllOfABodyThatCheckAccepts) {
  std::mt19937 random(1);
  const auto whole = repeated(VECTOR_SEGMENT_SEND, 3);
  int accepted = 0;
  for (int i = 0; i < 20'000; i++) {
    std::vector<u8> body(whole.begin(), whole.end() - random() % 2 * (random() % 60));
    body[random() % body.size()] = random() % 64;
    const u8* pos = body.data();
    const u8* end = pos + body.size();
    sdr_body rest = body_of(body);
    for (sdr_segment seg{}; sdr_segment_next(&rest, &seg); pos = rest.bytes.data)
      ASSERT_LE(rest.bytes.data, end);
    ASSERT_EQ(check(body), pos != body.data() && (pos == end || *pos == SDR_SEG_PADDING));
    accepted += check(body);
  }
  EXPECT_GT(accepted, 1000);
}

TEST(Segment, ARunEndsAtAnyOtherHeaderAndBeforeTheLastPiece) {
  const sdr_segment first{.total = 5 * 100, .len = 100, .op = SDR_OP_WRITE};
  std::vector<std::vector<u8>> packets(5, std::vector<u8>(SDR_UNIT_HDR_BYTES + first.len));
  std::vector<sdr_body> bodies;
  for (sdr_segment seg = first; auto& packet : packets) {
    sdr_segment_put(packet.data(), &seg);
    bodies.push_back(body_of(packet));
    seg.offset += seg.len;
  }
  EXPECT_EQ(sdr_segment_count_run(&first, bodies.data(), 5), 4U);
  EXPECT_EQ(sdr_segment_count_run(&first, bodies.data(), 3), 3U);
  for (u8& byte : std::span(packets[2]).first(SDR_UNIT_HDR_BYTES)) {
    byte ^= 1;
    EXPECT_EQ(sdr_segment_count_run(&first, bodies.data(), 5), 2U);
    byte ^= 1;
  }
}

TEST(Segment, IsValidKeepsAPieceInsideItsMessage) {
  for (const u8 op : {u8{SDR_OP_SEND}, u8{SDR_OP_WRITE}, u8{SDR_SEG_RESPONSE}}) {
    EXPECT_TRUE(valid(op, 0, 0, 0));
    EXPECT_TRUE(valid(op, SDR_MAX_MESSAGE - 1, 1, SDR_MAX_MESSAGE));
    EXPECT_FALSE(valid(op, 0, 1, SDR_MAX_MESSAGE + 1));
    EXPECT_FALSE(valid(op, 7, 2, 8));
    EXPECT_FALSE(valid(op, U32_MAX, 2, 8));
    EXPECT_FALSE(valid(op, 0, 0, 8));
  }
}

TEST(Segment, IsValidKnowsThePayloadOfEachOperation) {
  EXPECT_FALSE(valid(SDR_OP_READ, 0, 1, 8));
  EXPECT_FALSE(valid(SDR_OP_FLUSH, 0, 1, 8));
  EXPECT_FALSE(valid(SDR_OP_CMP_SWAP, 0, 8, 8));
  EXPECT_FALSE(valid(SDR_OP_FETCH_ADD, 0, 16, 16));
  EXPECT_FALSE(valid(SDR_OP_LOCAL, 0, 0, 0));
  EXPECT_FALSE(valid(SDR_SEG_PROBE + 1, 0, 0, 0));
}

}  // namespace
}  // namespace sdr::unit
