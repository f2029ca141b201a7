// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <algorithm>
#include <random>
#include <set>

#include "unit/port.h"

extern "C" {
#include "ec/decoder.h"
#include "kunit/codec_whole.h"
}

namespace sdr::unit {
namespace {

using Bytes = std::vector<u8>;
constexpr u32 kLen = 100;

// Members 0 to k - 1 are its data, of uneven lengths; the rest are its parity.
struct Group {
  Group(u32 group, sdr_code code, u8 k, u8 m, u32 size = kLen) : shards(k + m, Bytes(size)) {
    std::mt19937 random(group);
    std::vector<sdr_shard> data;
    std::vector<u8*> parity;
    for (u8 i = 0; i < k; i++) {
      const u32 len = size - random() % 20;
      std::generate_n(shards[i].begin(), len, std::ref(random));
      data.push_back({shards[i].data(), len});
      members.push_back({sdr_bytes_at(shards[i].data()), len, group, i});
    }
    for (u8 j = 0; j < m; j++) {
      parity.push_back(shards[k + j].data());
      members.push_back({sdr_bytes_at(parity.back()), size, group, j, static_cast<u8>(code), k, m});
    }
    codec_encode(code, data.data(), k, parity.data(), m, size);
  }

  std::vector<Bytes> shards;
  std::vector<sdr_member> members;
};

class Decoder : public CoreTest {
 protected:
  Decoder() {
    sdr_codec_init();
    sdr_decoder_init(&dec_, &pool_, &total_);
  }

  ~Decoder() override {
    do sdr_quantum_begin();
    while (!sdr_decoder_fini(&dec_));
    EXPECT_EQ(total_.counter, 0);
  }

  std::multiset<Bytes> add(const sdr_member& member, u64 now_ns = 0) {
    std::multiset<Bytes> rebuilt;
    sdr_quantum_begin();
    sdr_decoder_add(&dec_, &member, 1, limit_bytes_, now_ns);
    for (u32 group = 0; dec_.busy; ++quanta_) {
      sdr_quantum_begin();
      if (sdr_shard_copy* shard = sdr_decoder_rebuild(&dec_, &group)) {
        rebuilt.emplace(shard->data, shard->data + shard->len);
        sdr_free(shard);
      }
    }
    return rebuilt;
  }

  sdr_decoder dec_{};
  atomic64_t total_{};
  u64 limit_bytes_ = 1 << 20;
  atomic64_t pool_{};
  int quanta_ = 0;
};

TEST_F(Decoder, MdsRebuildsFromAnyKMembersInAnyOrder) {
  std::mt19937 random(1);
  for (u32 number = 0; number < 200; number++) {
    const u8 k = 1 + random() % 12;
    Group group(number, SDR_CODE_MDS, k, 1 + random() % 5);
    std::shuffle(group.members.begin(), group.members.end(), random);
    std::multiset<Bytes> lost(group.shards.begin(), group.shards.begin() + k);
    for (u32 i = 0; i < group.members.size(); i++) {
      const sdr_member& member = group.members[i];
      if (!member.code) lost.erase(group.shards[member.index]);
      ASSERT_EQ(add(member), i + 1 == k ? lost : std::multiset<Bytes>{}) << "group " << number;
    }
  }
}

TEST_F(Decoder, XorRebuildsEachClassAsSoonAsItCan) {
  const Group group(1, SDR_CODE_XOR, 4, 2);
  EXPECT_TRUE(add(group.members[4]).empty());
  EXPECT_TRUE(add(group.members[1]).empty());
  EXPECT_EQ(add(group.members[2]), std::multiset{group.shards[0]});
  EXPECT_EQ(add(group.members[5]), std::multiset{group.shards[3]});
}

TEST_F(Decoder, TheLargestCodeIsRebuiltOverManyQuanta) {
  const Group group(1, SDR_CODE_MDS, SDR_EC_MAX_K, SDR_EC_MAX_M, 9000);
  limit_bytes_ = 4 << 20;
  std::multiset<Bytes> rebuilt;
  for (std::size_t i = SDR_EC_MAX_M; i < group.members.size(); i++)
    rebuilt.merge(add(group.members[i]));
  EXPECT_EQ(rebuilt, std::multiset(group.shards.begin(), group.shards.begin() + SDR_EC_MAX_M));
  EXPECT_GT(quanta_, SDR_EC_MAX_M + 10);
}

TEST_F(Decoder, ADuplicateDoesNotCount) {
  const Group group(1, SDR_CODE_MDS, 3, 2);
  for (const u32 i : {0, 0, 3, 3}) EXPECT_TRUE(add(group.members[i]).empty());
  EXPECT_EQ(add(group.members[4]).size(), 2U);
}

TEST_F(Decoder, AFinishedGroupKeepsNoCopies) {
  const Group group(1, SDR_CODE_MDS, 3, 2);
  for (const auto& member : group.members) add(member);
  EXPECT_EQ(port.live_blocks, 1);
}

TEST_F(Decoder, ParityOfAnotherShapeIsIgnored) {
  const Group group(1, SDR_CODE_MDS, 2, 2);
  sdr_member shorter = group.members[3];
  shorter.len--;
  add(group.members[2]);
  EXPECT_TRUE(add(shorter).empty());
  EXPECT_EQ(add(group.members[3]).size(), 2U);
}

TEST_F(Decoder, TheOldestGroupsMakeRoomAcrossTheWrap) {
  constexpr u32 kMask = (1U << SDR_GROUP_BITS) - 1;
  limit_bytes_ = 2000;
  std::vector<Group> groups;
  for (u32 i = 0; i < 100; i++) {
    groups.emplace_back((kMask - 95 + i) & kMask, SDR_CODE_XOR, 2, 1);
    add(groups.back().members[0]);
    ASSERT_LE(static_cast<u64>(total_.counter), limit_bytes_ + 3ULL * kLen);
  }
  EXPECT_EQ(add(groups[98].members[2]).size(), 1U);
  EXPECT_TRUE(add(groups[50].members[2]).empty());
}

TEST_F(Decoder, ExpireDropsIdleGroups) {
  add(Group(1, SDR_CODE_XOR, 2, 1).members[0], 100);
  add(Group(2, SDR_CODE_XOR, 2, 1).members[0], 200);
  EXPECT_EQ(sdr_decoder_expire(&dec_, 150), 200U);
  EXPECT_EQ(sdr_decoder_expire(&dec_, 250), U64_MAX);
  EXPECT_EQ(port.live_blocks, 0);
}

TEST_F(Decoder, AFailedAllocationIsMadeUpForByLaterParity) {
  for (int allowed = 0; allowed < 5; allowed++) {
    const Group group(allowed, SDR_CODE_MDS, 2, 4);
    std::multiset<Bytes> rebuilt;
    for (u32 i = 2; i < 6; i++) {
      if (i % 2 == 0) port.allocations_left = i == 2 ? allowed : -1;
      rebuilt.merge(add(group.members[i]));
    }
    EXPECT_EQ(rebuilt, (std::multiset{group.shards[0], group.shards[1]})) << allowed;
  }
}

// The sanitizers judge this one too.
TEST_F(Decoder, MembersThatContradictEachOtherStayInBounds) {
  std::mt19937 random(2);
  const Bytes bytes(kLen, 1);
  std::size_t rebuilt = 0;
  for (u32 i = 0; i < 20'000; i++) {
    const auto pick = [&](u32 most) -> u8 { return random() % (random() % 8 ? 4 : most + 2); };
    const u32 len = kLen - random() % 2 * 50;
    const sdr_member member{sdr_bytes_at(bytes.data() + kLen - len),
                            len,
                            i / 20,
                            pick(SDR_EC_MAX_K),
                            pick(2),
                            pick(SDR_EC_MAX_K),
                            pick(SDR_EC_MAX_M)};
    if (member.code ? sdr_parity_is_valid(&member) : member.index < SDR_EC_MAX_K)
      rebuilt += add(member).size();
  }
  EXPECT_GT(rebuilt, 0U);
}

TEST_F(Decoder, ParityIsValidOnlyWithinTheCodecsLimits) {
  const auto valid = [](u8 index, u8 code, u8 k, u8 m) {
    const sdr_member member{.index = index, .code = code, .k = k, .m = m};
    return sdr_parity_is_valid(&member);
  };
  EXPECT_FALSE(valid(0, SDR_CODE_NONE, 1, 1));
  EXPECT_TRUE(valid(SDR_EC_MAX_M - 1, SDR_CODE_MDS, SDR_EC_MAX_K, SDR_EC_MAX_M));
  EXPECT_FALSE(valid(0, SDR_CODE_MDS, SDR_EC_MAX_K + 1, 1));
  EXPECT_FALSE(valid(0, SDR_CODE_MDS, 1, SDR_EC_MAX_M + 1));
  EXPECT_FALSE(valid(0, SDR_CODE_XOR, 0, 1));
  EXPECT_FALSE(valid(1, SDR_CODE_XOR, 1, 1));
  EXPECT_FALSE(valid(0, SDR_CODE_MDS + 1, 1, 1));
}

}  // namespace
}  // namespace sdr::unit
