// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <gtest/gtest.h>
#include <linux/netlink.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "common/error.h"
#include "common/file.h"
#include "rdma_stat/metrics.h"
#include "rdma_stat/summary.h"
#include "uapi/sdr_netlink.h"

namespace sdr::monitor {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kSecond = 1'000'000'000;

std::string bytes_of(const auto& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

std::string attribute(std::uint16_t type, const std::string& value) {
  std::string bytes =
      bytes_of(nlattr{static_cast<std::uint16_t>(NLA_HDRLEN + value.size()), type}) + value;
  bytes.resize(NLA_ALIGN(bytes.size()));
  return bytes;
}

std::string numbers(const std::map<int, std::uint64_t>& values) {
  std::string bytes;
  for (const auto& [type, value] : values) bytes += attribute(type, bytes_of(value));
  return bytes;
}

// One that each limit has held for so many hundredths of a second.
std::string lane(const std::map<sdr_genl_limit, std::uint64_t>& held) {
  std::array<std::uint64_t, SDR_GENL_LIMIT_CPU + 1> ns{};
  for (const auto& [limit, hundredths] : held) ns.at(limit) = hundredths * kSecond / 100;
  return attribute(SDR_A_LANE, attribute(SDR_A_LIMITED_NS, bytes_of(ns)));
}

std::string reading(std::uint64_t second) {
  return numbers({{SDR_A_NOW_NS, second * kSecond}, {SDR_A_ESTABLISHED_NS, kSecond}});
}

// Of a flow with one lane that had done nothing a second ago.
std::string limit_after(const std::string& totals, QpStates qps = {.connected = true}) {
  const Attributes before(reading(5) + lane({}));
  return text_of(measure(before, Attributes(reading(6) + totals), 1s, qps).limit).word;
}

Flow flow(const char* peer, std::map<int, std::uint64_t> values, const Activity& activity) {
  values.emplace(SDR_A_RTT_NS, 25'000'000);
  return {
      Attributes(attribute(SDR_A_PEER, bytes_of(Address::resolve(peer, 0).ip())) + numbers(values)),
      activity};
}

Port port(const std::string& netns, const std::string& name, std::vector<Flow> flows,
          const std::string& more = "") {
  return {netns, Attributes(attribute(SDR_A_DEVICE_NAME, name) + more), std::move(flows)};
}

std::string lines_with(const std::string& part, const std::string& text) {
  std::istringstream lines(text);
  std::string found;
  for (std::string line; std::getline(lines, line);) {
    if (line.find(part) != line.npos) found += line + '\n';
  }
  return found;
}

TEST(Measure, DividesByTheTimeThatReallyPassed) {
  const Attributes before(reading(5) + numbers({{SDR_A_SENT_BYTES, 1000}}));
  const Attributes after(reading(7) + numbers({{SDR_A_SENT_BYTES, 9000}}));
  EXPECT_EQ(measure(before, after, 1s, {}).sent_bytes, 4000);
}

TEST(Measure, AFlowThatWasNotSeenBeforeHasNoSpike) {
  const auto rate_at = [](std::uint64_t second) {
    const Attributes after(reading(second) + numbers({{SDR_A_RECEIVED_BYTES, 8000}}));
    return measure(Attributes(""), after, 2s, {}).received_bytes;
  };
  EXPECT_EQ(rate_at(1), 4000);
  EXPECT_EQ(rate_at(9), 1000);
}

TEST(Measure, TheLimitIsWhatHeldForMostOfTheTime) {
  const auto sent = numbers({{SDR_A_SENT_BYTES, 1000}});
  const auto held = [&](sdr_genl_limit limit, std::uint64_t hundredths) {
    return limit_after(sent + lane({{limit, hundredths}, {SDR_GENL_LIMIT_PACING, 20}}));
  };
  EXPECT_EQ(held(SDR_GENL_LIMIT_WINDOW, 10), "application");
  EXPECT_EQ(held(SDR_GENL_LIMIT_WINDOW, 60), "window");
  EXPECT_EQ(held(SDR_GENL_LIMIT_CPU, 60), "cpu");
  EXPECT_EQ(held(SDR_GENL_LIMIT_BUDGET, 60), "budget");
  EXPECT_EQ(held(SDR_GENL_LIMIT_MEMORY, 60), "memory");
  EXPECT_EQ(limit_after(sent + lane({{SDR_GENL_LIMIT_PACING, 90}})), "pacing");
  EXPECT_EQ(limit_after(sent + numbers({{SDR_A_RECEIVED_BYTES, 900}})), "application");
  EXPECT_EQ(limit_after(sent + numbers({{SDR_A_RECEIVED_BYTES, 90000}})), "peer");
}

TEST(Measure, TheBusiestLaneSpeaksForTheFlow) {
  const auto limit = [](const std::string& before, const std::string& after) {
    const Attributes now(reading(6) + numbers({{SDR_A_SENT_BYTES, 1}}) + after);
    return measure(Attributes(reading(5) + before), now, 1s, {}).limit;
  };
  const auto none = lane({});
  const auto half = lane({{SDR_GENL_LIMIT_PACING, 50}});
  const auto all = lane({{SDR_GENL_LIMIT_PACING, 100}});
  EXPECT_EQ(limit(none + none, half + half), Limit::kApplication);
  EXPECT_EQ(limit(none + none, none + all), Limit::kPacing);
  // A lane that opens again brings the times of its past.
  EXPECT_EQ(limit(none, none + all), Limit::kApplication);
}

TEST(Measure, AStillFlowIsIdleUnlessSomethingWaits) {
  const auto unanswered = numbers({{SDR_A_BACKOFF, 3}, {SDR_A_INFLIGHT_BYTES, 100}});
  EXPECT_EQ(limit_after(lane({{SDR_GENL_LIMIT_BUDGET, 100}})), "idle");
  EXPECT_EQ(limit_after("", {.connected = true, .blocked = true}), "budget");
  EXPECT_EQ(limit_after(unanswered), "silence");
  EXPECT_EQ(limit_after(unanswered, {}), "idle");
  const Attributes unpaired(numbers({{SDR_A_NOW_NS, kSecond}}));
  EXPECT_EQ(measure(Attributes(""), unpaired, 1s, {.connected = true}).limit, Limit::kPairing);
  EXPECT_EQ(measure(Attributes(""), unpaired, 1s, {}).limit, Limit::kIdle);
}

TEST(Summary, HasOneLineForAllFlowsOfAPeer) {
  const Activity stalled{.sent_bytes = 2.5e6, .sent_packets = 200, .limit = Limit::kBudget};
  const Activity busy{10e6, 1000, 2.5e6, 800, 20, 5, 10, Limit::kPacing};
  const std::vector ports = {
      port("", "sdr0",
           {flow("10.0.0.1", {}, stalled),
            flow("10.0.0.1",
                 {{SDR_A_CODE, SDR_GENL_CODE_MDS}, {SDR_A_CODE_K, 8}, {SDR_A_CODE_M, 2}}, busy),
            flow("fd00::2", {}, {})})};
  EXPECT_EQ(summary_table(ports),
            "DEVICE  PEER      SEND      RECEIVE  RTT    LOSS  CODE     PARITY  REBUILT  RESENT  "
            "LIMITED BY\n"
            "sdr0    10.0.0.1  100 Mb/s  8 kb/s   25 ms  2%    mds 8+2  20%     1%       0.5%    "
            "budget (the peer has no room)\n"
            "sdr0    fd00::2   0 b/s     0 b/s    25 ms  -     none     -       -        -       "
            "idle (no traffic)\n");
  EXPECT_EQ(summary_records(ports).at(0).as_json(),
            R"({"device":"sdr0","peer":"10.0.0.1","flows":2,"send_bps":100000000.0,)"
            R"("receive_bps":8000.0,"rtt_ns":25000000,"loss":0.02,"code":"mds","k":8,"m":2,)"
            R"("parity":0.2,"rebuilt":0.01,"resent":0.005,"limited_by":"budget"})");
}

TEST(Summary, KeepsOneAddressInTwoNamespacesApart) {
  const auto table = summary_table({port("", "sdr0", {flow("10.0.0.1", {}, {})}),
                                    port("a\nb", "sdr1", {flow("10.0.0.1", {}, {})})});
  EXPECT_TRUE(table.starts_with("NETNS   DEVICE")) << table;
  EXPECT_TRUE(lines_with("sdr0", table).starts_with("-       sdr0    10.0.0.1")) << table;
  EXPECT_TRUE(lines_with("sdr1", table).starts_with("a\\x0ab  sdr1    10.0.0.1")) << table;
}

TEST(Metrics, AreGroupedEscapedAndInBaseUnits) {
  const auto sent = attribute(SDR_A_COUNTER, attribute(SDR_A_COUNTER_NAME, "port_xmit_data") +
                                                 numbers({{SDR_A_COUNTER_VALUE, 1ULL << 60}}));
  const auto text = format_metrics(
      {port("", "sdr0", {flow("10.0.0.1", {}, {})}, sent), port("\"\\\n\r", "d\xff", {}, sent)},
      true);
  const std::string family = R"(# HELP sdr_rdma_port_xmit_bytes_total UDP payload sent.
# TYPE sdr_rdma_port_xmit_bytes_total counter
sdr_rdma_port_xmit_bytes_total{netns="",device="sdr0"} 4611686018427387904
sdr_rdma_port_xmit_bytes_total{netns="\"\\\n\\x0d",device="d\\xff"} 4611686018427387904
)";
  EXPECT_NE(text.find(family), text.npos) << text;
  EXPECT_TRUE(lines_with("peer_rtt_seconds{", text).ends_with("} 0.025\n")) << text;
  EXPECT_EQ(lines_with("TYPE sdr_rdma_peer_rtt", text), "# TYPE sdr_rdma_peer_rtt_seconds gauge\n");
}

TEST(Metrics, GiveEachKeyOneSeriesFromItsNewestFlow) {
  const auto sent = [](std::uint64_t traffic_class, std::uint64_t bytes) {
    return flow("10.0.0.1", {{SDR_A_PEER_TCLASS, traffic_class}, {SDR_A_SENT_BYTES, bytes}}, {});
  };
  const auto text = format_metrics({port("", "d", {sent(0, 1), sent(0, 2), sent(4, 3)})}, true);
  const std::string series =
      R"(sdr_rdma_peer_sent_bytes_total{netns="",device="d",peer="10.0.0.1",)"
      R"(local="::",traffic_class="0",peer_traffic_class=)";
  EXPECT_EQ(lines_with("peer_sent_bytes_total{", text),
            series + "\"0\"} 1\n" + series + "\"4\"} 3\n");
}

TEST(ReplaceFile, LeavesAReaderTheWholeOfTheOldOne) {
  std::string folder = testing::TempDir() + "metricsXXXXXX";
  ASSERT_TRUE(mkdtemp(folder.data()));
  const std::string path = folder + "/a.prom";
  replace_file(path, "old");
  std::ifstream reader(path);
  replace_file(path, "new");
  EXPECT_EQ(std::string(std::istreambuf_iterator(reader), {}), "old");
  EXPECT_EQ(read_file(path), "new");

  ASSERT_EQ(mkfifo((folder + "/pipe").c_str(), 0600), 0);
  EXPECT_THROW(replace_file(folder + "/pipe", "new"), Error);
  EXPECT_THROW(replace_file(folder + "/absent/a.prom", "new"), Error);
  EXPECT_EQ(list_folder(folder), (std::vector<std::string>{"a.prom", "pipe"}));
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace sdr::monitor
