// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Every implementation that this CPU can run, against ISA-L.
#include <gtest/gtest.h>
#include <isa-l.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <memory>
#include <random>
#include <string>
#include <vector>

extern "C" {
#include "ec/codec.h"
#include "kunit/codec_whole.h"
#include "lib/quantum.h"
}
#include "kunit/codec_vectors.h"

namespace {

using Bytes = std::vector<u8>;
using Shards = std::vector<Bytes>;
using Losses = std::bitset<SDR_EC_MAX_K + SDR_EC_MAX_M>;  // data first, then parity

constexpr u8 kJunk = 0xa5;
constexpr std::array kCodes{SDR_CODE_XOR, SDR_CODE_MDS};

std::vector<u8*> pointers(Shards& shards) {
  std::vector<u8*> result;
  for (auto& shard : shards) result.push_back(shard.data());
  return result;
}

// A copy of some shards, each misaligned at random and ending where ASan's red zone begins.
class Placed {
 public:
  Placed(const Shards& shards, std::mt19937& random) {
    for (const auto& bytes : shards) {
      const size_t offset = 1 + random() % 64;
      auto& block = blocks_.emplace_back(offset + bytes.size(), kJunk);
      std::copy(bytes.begin(), bytes.end(), block.data() + offset);
      shards_.push_back({block.data() + offset, u32(bytes.size())});
      pointers_.push_back(block.data() + offset);
    }
  }
  [[nodiscard]] const std::vector<sdr_shard>& shards() const { return shards_; }
  [[nodiscard]] const std::vector<u8*>& pointers() const { return pointers_; }
  [[nodiscard]] Shards contents() const {
    Shards result;
    for (size_t i = 0; i < shards_.size(); i++) {
      const u8* begin = pointers_[i];
      EXPECT_EQ(std::count(blocks_[i].data(), begin, kJunk), begin - blocks_[i].data());
      result.emplace_back(begin, begin + shards_[i].len);
    }
    return result;
  }

 private:
  Shards blocks_;
  std::vector<sdr_shard> shards_;
  std::vector<u8*> pointers_;
};

Shards padded(Shards shards, size_t count, size_t len) {
  shards.resize(count);
  for (auto& shard : shards) shard.resize(len);
  return shards;
}

// ISA-L's parity for the first `columns` columns of its matrix for SDR_EC_MAX_K shards.
Shards isal_parity(sdr_code code, const Shards& data, u32 m, u32 len, u32 columns) {
  Bytes full(size_t{SDR_EC_MAX_K + m} * SDR_EC_MAX_K);
  gf_gen_cauchy1_matrix(full.data(), int(SDR_EC_MAX_K + m), SDR_EC_MAX_K);
  Bytes matrix;
  for (u32 j = 0; j < m; j++) {
    for (u32 i = 0; i < columns; i++) {
      matrix.push_back(code == SDR_CODE_XOR
                           ? u8(i % m == j)
                           : gf_mul(full[(SDR_EC_MAX_K + j) * SDR_EC_MAX_K + i],
                                    gf_inv(full[SDR_EC_MAX_K * SDR_EC_MAX_K + i])));
    }
  }
  Bytes tables(32 * matrix.size());
  ec_init_tables(int(columns), int(m), matrix.data(), tables.data());
  Shards in = padded(data, columns, len);
  Shards parity(m, Bytes(len));
  ec_encode_data(int(len), int(columns), int(m), tables.data(), pointers(in).data(),
                 pointers(parity).data());
  return parity;
}

Shards isal_parity(sdr_code code, const Shards& data, u32 m, u32 len) {
  return isal_parity(code, data, m, len, data.size());
}

// The data shards that the code promises to rebuild.
Bytes repairable(sdr_code code, u32 k, u32 m, const Losses& lost) {
  std::vector<u32> in_class(m);
  for (u32 i = 0; i < k + m; i++) in_class[i < k ? i % m : i - k] += u32(lost[i]);
  Bytes result;
  for (u32 i = 0; i < k; i++) {
    if (lost[i] && (code == SDR_CODE_XOR ? in_class[i % m] == 1 : lost.count() <= m)) {
      result.push_back(i);
    }
  }
  return result;
}

std::vector<std::string> implementations() {
  std::vector<std::string> names;
  while (const char* name = sdr_codec_available(names.size())) names.emplace_back(name);
  return names;
}

class Codec : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    sdr_codec_init();
    ASSERT_EQ(sdr_codec_select(GetParam().c_str()), 0);
  }
  void TearDown() override { sdr_codec_select(sdr_codec_available(0)); }

  u32 between(u32 low, u32 high) { return low + random_() % (high - low + 1); }

  Shards random_data(u32 k, u32 min_len, u32 max_len) {
    Shards data(k);
    for (auto& shard : data) {
      shard.resize(between(min_len, max_len));
      std::generate(shard.begin(), shard.end(), std::ref(random_));
    }
    return data;
  }

  Losses random_losses(u32 shards, u32 count) {
    Losses lost;
    while (lost.count() < count) lost.set(between(0, shards - 1));
    return lost;
  }

  // Encodes over junk, and compares with ISA-L.
  void check_encode(sdr_code code, const Shards& data, u32 m, u32 len) {
    const u32 k = data.size();
    const Placed in(data, random_);
    const Placed parity(Shards(m, Bytes(len, kJunk)), random_);
    codec_encode(code, in.shards().data(), k, parity.pointers().data(), m, len);
    ASSERT_TRUE(parity.contents() == isal_parity(code, data, m, len))
        << "code " << code << " (" << k << "," << m << ") " << len << " B";
    ASSERT_TRUE(in.contents() == data);
  }

  void check_decode(sdr_code code, const Shards& data, const Shards& parity, const Losses& lost) {
    const u32 k = data.size();
    const u32 m = parity.size();
    const u32 len = parity[0].size();
    SCOPED_TRACE(testing::Message() << "code " << code << " (" << k << "," << m << ") " << len
                                    << " B, lost " << lost.to_string().substr(lost.size() - k - m));
    const Placed placed_data(data, random_);
    const Placed placed_parity(parity, random_);
    auto have_data = placed_data.shards();
    auto have_parity = placed_parity.pointers();
    for (u32 i = 0; i < k + m; i++) {
      if (lost[i]) (i < k ? have_data[i].data : have_parity[i - k]) = nullptr;
    }
    const Bytes expected = repairable(code, k, m, lost);
    const Placed out(Shards(expected.size(), Bytes(len, kJunk)), random_);
    Bytes rebuilt(expected.size());

    ASSERT_EQ(codec_decode(code, have_data.data(), k, have_parity.data(), m, len,
                           out.pointers().data(), rebuilt.data(), scratch_.get()),
              expected.size());
    ASSERT_EQ(rebuilt, expected);
    Shards originals;
    for (const u8 index : expected) originals.push_back(data[index]);
    ASSERT_TRUE(out.contents() == padded(originals, originals.size(), len));
    ASSERT_TRUE(placed_data.contents() == data && placed_parity.contents() == parity);
  }

 private:
  std::mt19937 random_{1};
  std::unique_ptr<sdr_codec_scratch> scratch_ = std::make_unique<sdr_codec_scratch>();
};

TEST_P(Codec, EncodeIsIsalsCodeWithTheAbsentShardsZero) {
  for (const u32 k : {1, 8, 32, SDR_EC_MAX_K}) {
    const Shards data = random_data(k, 200, 200);
    ASSERT_TRUE(isal_parity(SDR_CODE_MDS, data, SDR_EC_MAX_M, 200, SDR_EC_MAX_K) ==
                isal_parity(SDR_CODE_MDS, data, SDR_EC_MAX_M, 200));
    check_encode(SDR_CODE_MDS, data, SDR_EC_MAX_M, 200);
  }
}

TEST_P(Codec, EncodeTakesEveryLength) {
  for (u32 len = 1; len <= 600 && !HasFailure(); len++) {
    for (const auto code : kCodes) check_encode(code, random_data(5, len, len), 1 + len % 9, len);
  }
}

TEST_P(Codec, EncodeTakesEveryAmountOfParity) {
  for (u32 m = 1; m <= SDR_EC_MAX_M; m++) {
    for (const auto code : kCodes) check_encode(code, random_data(m + 3, 477, 477), m, 477);
  }
}

TEST_P(Codec, EncodeTakesRaggedShards) {
  for (int round = 0; round < 100 && !HasFailure(); round++) {
    const u32 len = between(1, 700);
    const Shards data = random_data(between(1, 70), round % 2 != 0 ? 0 : len - len / 8, len);
    for (const auto code : kCodes) check_encode(code, data, between(1, 12), len);
  }
}

TEST_P(Codec, DecodeHandlesEveryLossPatternOfSmallGroups) {
  for (const auto& [k, m] : {std::pair{1U, 1U}, {1U, 3U}, {3U, 5U}, {5U, 1U}, {7U, 3U}, {8U, 4U}}) {
    const Shards data = random_data(k, 60, 100);
    for (const auto code : kCodes) {
      const Shards parity = isal_parity(code, data, m, 100);
      for (u32 lost = 0; lost < 1U << (k + m) && !HasFailure(); lost++) {
        check_decode(code, data, parity, lost);
      }
    }
  }
}

TEST_P(Codec, DecodeHandlesRandomLossesOfLargeGroups) {
  for (u32 round = 0; round < 2 * SDR_EC_MAX_M && !HasFailure(); round++) {
    const u32 k = round % 4 != 0 ? between(2, SDR_EC_MAX_K) : SDR_EC_MAX_K;
    const u32 m = 1 + round % SDR_EC_MAX_M;
    const u32 len = between(1, 400);
    const Shards data = random_data(k, round % 3 != 0 ? len : 0, len);
    for (const auto code : kCodes) {
      const Shards parity = isal_parity(code, data, m, len);
      check_decode(code, data, parity, random_losses(k + m, between(1, m + 1)));
      check_decode(code, data, parity, random_losses(k, std::min(k, m)));
    }
  }
}

TEST_P(Codec, JumboPacketsSurvive) {
  const Shards data = random_data(32, 8896, 8896);
  for (const auto code : kCodes) {
    check_encode(code, data, 8, 8896);
    check_decode(code, data, isal_parity(code, data, 8, 8896), 0xff0);
  }
}

TEST_P(Codec, ALargeCodeTakesSeveralQuantaAndGivesTheSameParity) {
  constexpr u32 kRows = 19;
  constexpr u32 kBytes = 1500;
  Shards data = random_data(SDR_EC_MAX_K, kBytes - 200, kBytes);
  std::vector<sdr_shard> shards;
  for (auto& bytes : data) shards.push_back({bytes.data(), u32(bytes.size())});
  Shards parity(kRows, Bytes(kBytes, kJunk));
  const auto out = pointers(parity);

  sdr_codec_task task{};
  sdr_codec_begin_encode(&task, SDR_CODE_MDS, shards.data(), SDR_EC_MAX_K, out.data(), kRows,
                         kBytes);
  int quanta = 1;
  for (sdr_quantum_begin(); !sdr_codec_continue(&task); sdr_quantum_begin()) quanta++;
  EXPECT_GT(quanta, 2);
  EXPECT_TRUE(parity == isal_parity(SDR_CODE_MDS, data, kRows, kBytes));
}

TEST_P(Codec, DecodeIgnoresDataBeyondTheParity) {
  const Shards data = random_data(6, 300, 300);
  for (const auto code : kCodes) check_decode(code, data, isal_parity(code, data, 2, 130), 0b110);
}

INSTANTIATE_TEST_SUITE_P(All, Codec, testing::ValuesIn(implementations()),
                         [](const auto& test) { return test.param; });

TEST(CodecChoice, ScalarComesLastAndUnknownNamesAreRefused) {
  sdr_codec_init();
  EXPECT_STREQ(sdr_codec_name(), sdr_codec_available(0));
  EXPECT_EQ(implementations().back(), "scalar");
  ASSERT_EQ(sdr_codec_select("scalar"), 0);
  EXPECT_EQ(sdr_codec_select("abacus"), -ENOENT);
  sdr_codec_init();
  EXPECT_STREQ(sdr_codec_name(), "scalar");
  sdr_codec_select(sdr_codec_available(0));
}

TEST(CodecLimits, DecodeRefusesImpossibleGroups) {
  sdr_codec_init();
  u8 byte = 0;
  std::vector<sdr_shard> data(SDR_EC_MAX_K + 1, {&byte, 1});
  const std::vector<u8*> parity(SDR_EC_MAX_M + 1, &byte);
  const auto scratch = std::make_unique<sdr_codec_scratch>();
  const auto decode = [&](sdr_code code, u32 k, u32 m) {
    u8 shard = 0;
    u8 index = 0;
    u8* out = &shard;
    data[0].data = nullptr;
    return codec_decode(code, data.data(), k, parity.data(), m, 1, &out, &index, scratch.get());
  };
  for (const auto code : kCodes) {
    EXPECT_EQ(decode(code, SDR_EC_MAX_K, SDR_EC_MAX_M), 1);
    EXPECT_EQ(decode(code, SDR_EC_MAX_K + 1, 1), 0);
    EXPECT_EQ(decode(code, 1, SDR_EC_MAX_M + 1), 0);
    EXPECT_EQ(decode(code, 1, 0), 0);
    EXPECT_EQ(decode(code, 0, 1), 0);
  }
  EXPECT_EQ(decode(SDR_CODE_NONE, 1, 1), 0);
}

// The kernel and arm64 tests cannot link ISA-L, and rely on these vectors instead.
TEST(CodecVectors, AreWhatIsalComputes) {
  for (const auto& vector : codec_vectors) {
    Shards data(vector.k);
    for (u32 i = 0; i < vector.k; i++) {
      data[i].resize(vector.len);
      data[i].resize(codec_vector_shard(&vector, i, data[i].data()));
    }
    Shards parity = isal_parity(vector.code, data, vector.m, vector.len, SDR_EC_MAX_K);
    EXPECT_EQ(codec_vector_digest(&vector, pointers(parity).data()), vector.digest);
  }
}

}  // namespace
