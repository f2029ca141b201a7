// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <gtest/gtest.h>

#include <set>

#include "common/encoding.h"
#include "common/record.h"
#include "rdma_perf/pattern.h"
#include "rdma_perf/samples.h"

namespace sdr {
namespace {

using namespace std::chrono_literals;

TEST(Record, SaysTheSameToPeopleAndToPrograms) {
  const auto path = Record(Record::Layout::kRow).count("path", 7).flag("usable", true);
  Record peer;
  peer.text("peer", "a\"b").duration("min_rtt", 180500us).fraction("loss", 0.0125);
  peer.bytes("window", 1536).rate("rate", 100e6).list("paths", {path});
  const auto all = Record().list("peers", {peer});
  EXPECT_EQ(all.as_text(),
            "peer: a\"b\n  min rtt: 180.5 ms\n  loss: 1.25%\n  window: 1.5 KiB\n  rate: 100 Mb/s\n"
            "  path 7  usable yes\n");
  EXPECT_EQ(all.as_json(),
            R"({"peers":[{"peer":"a\"b","min_rtt_ns":180500000,"loss":0.0125,"window_bytes":1536,)"
            R"("rate_bps":100000000.0,"paths":[{"path":7,"usable":true}]}]})");
}

TEST(Record, KeepsANameWholeInJsonAndHarmlessOnATerminal) {
  const auto record = Record().name("device", "a\"\\\n\x1b\xff");
  EXPECT_EQ(record.as_text(), "device: a\"\\\\x0a\\x1b\\xff\n");
  EXPECT_EQ(record.as_json(), R"({"device":"a\"\\\n\u001b\\xff"})");
}

TEST(Printable, EscapesControlsAndAllThatIsNotUtf8) {
  const std::string plain = "eth0 \\ \\x \u00e9\u7db2\U0001f600";
  EXPECT_EQ(printable(plain), plain);
  EXPECT_EQ(printable("\t\x7f\xc2\x9b\xe2\x80\xa8"), R"(\x09\x7f\xc2\x9b\xe2\x80\xa8)");
  EXPECT_EQ(printable("\xc0\xaf\xe0\x9f\xbf"), R"(\xc0\xaf\xe0\x9f\xbf)") << "too long";
  EXPECT_EQ(printable("\xed\xa0\x80"), R"(\xed\xa0\x80)") << "a surrogate";
  EXPECT_EQ(printable("\xf4\x90\x80\x80"), R"(\xf4\x90\x80\x80)") << "past the last";
  EXPECT_EQ(printable("\xe7\xb6z\xe7\xb6"), R"(\xe7\xb6z\xe7\xb6)") << "cut short";
}

TEST(Printable, GivesNoTwoNamesOneText) {
  std::vector<std::string> names = {""};
  for (std::size_t i = 0; names[i].size() < 5; ++i) {
    for (const char c : std::string("\\x5c\xc5\xa5")) names.push_back(names[i] + c);
  }
  std::set<std::string> texts;
  for (const auto& name : names) texts.insert(printable(name));
  EXPECT_EQ(texts.size(), names.size());
}

TEST(Samples, PercentilesAreOfNearestRank) {
  std::vector<Duration> times;
  for (int ns = 400; ns > 0; ns -= 2) times.emplace_back(ns);
  Record record;
  perf::add_percentiles(record, times);
  EXPECT_EQ(record.as_json(), R"({"samples":200,"min_ns":2,"mean_ns":201,"p50_ns":200,)"
                              R"("p90_ns":360,"p99_ns":396,"p999_ns":400,"max_ns":400})");
}

TEST(Pattern, ShowsAWrongWordAndAWrongMessage) {
  std::vector<std::uint64_t> words(100);
  const auto pattern = perf::Pattern::from_seed(1);
  pattern.fill(words);
  EXPECT_EQ(pattern.mismatch(words), 100U);
  EXPECT_EQ(perf::Pattern::from_seed(2).mismatch(words), 0U);
  std::swap(words[98], words[99]);
  EXPECT_EQ(pattern.mismatch(words), 98U);
}

}  // namespace
}  // namespace sdr
