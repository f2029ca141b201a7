// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <gtest/gtest.h>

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
