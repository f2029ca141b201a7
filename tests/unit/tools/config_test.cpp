// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sdr-rdma/config.h"

#include <gtest/gtest.h>

#include <random>

#include "common/error.h"
#include "common/file.h"
#include "common/text.h"
#include "sdr-rdma/keys.h"

namespace sdr {
namespace {

std::string source(const std::string& path) { return read_file(SDR_SOURCE_DIR "/" + path); }
std::string released() { return source("tests/unit/tools/released.conf"); }

std::string meaning(const std::string& text) {
  const Config config = Config::parse(text, "f");
  std::vector<std::string> words;
  for (const auto& each : config.settings) words.push_back(each.parameter + '=' + each.value);
  for (const auto& each : config.devices) words.push_back(each.name + '@' + each.interface);
  return join(words, " ");
}

std::string complaint(const std::string& text) {
  try {
    return "accepted as " + meaning(text);
  } catch (const Error& error) {
    return error.what();
  }
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  EXPECT_NE(text.find(from), text.npos) << from;
  for (auto at = text.find(from); at != text.npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

constexpr char kReleased[] =
    "switch_threshold=0.05 max_retry=3 initial_mode=auto batching_enable=Y min_pkt_size=2048 "
    "max_latency=100";

TEST(Config, ReadsTheReleasedFiles) {
  EXPECT_EQ(meaning(released()), kReleased);
  EXPECT_EQ(meaning(source("tests/unit/tools/released-full.conf")),
            "switch_threshold=0.025 target=off max_retry=5 max_overhead=50 ec_k=32 ec_m=4 "
            "policy_mode=manual current_policy=mds batching_enable=N min_pkt_size=4096 "
            "max_latency=2000 max_rate=2500 congestion_control=fixed paths=1 flow_budget=1024 "
            "total_budget=2048 udp_port=5000 dscp_data=26 dscp_trimmed=27 dscp_control=48 "
            "peer_map=10.0.0.5=203.0.113.7,fd00::5=2001:db8::7 cpus=0 dma=N dma_threshold=4096 "
            "dmabuf=Y sdr0@eth_a");
}

TEST(Config, StartingRateAndRandomLoss) {
  EXPECT_EQ(meaning("[transport]\ninitial_rate = 1Gbit\nmax_random_loss = 30%"),
            "initial_rate=1000 max_random_loss=0.3");
  for (const char* line : {"max_random_loss = 51%", "max_random_loss = -1", "initial_rate = fast"})
    EXPECT_TRUE(complaint(std::string("[transport]\n") + line).starts_with("f:2:")) << line;
}

TEST(Config, TimeoutsAndDriverLists) {
  EXPECT_EQ(meaning("[transport]\npeer_timeout = 45"), "peer_timeout=45");
  EXPECT_EQ(meaning("[transport]\npeer_timeout = 2000ms"), "peer_timeout=2");
  EXPECT_EQ(meaning("[offload]\ndma_drivers = ioatdma , idxd"), "dma_drivers=ioatdma,idxd");
  EXPECT_EQ(meaning("[offload]\ndma_drivers = None"), "dma_drivers=none");
  for (const char* value : {"1500ms", "86401", "-1"})
    EXPECT_TRUE(complaint(std::string("[transport]\npeer_timeout = ") + value).starts_with("f:2:"))
        << value;
  for (const std::string& value : {std::string("a b"), std::string("$(x)"), std::string(64, 'a')})
    EXPECT_TRUE(complaint("[offload]\ndma_drivers = " + value).starts_with("f:2:")) << value;
}

TEST(Config, Security) {
  EXPECT_EQ(meaning("[security]\nencryption = No\nmax_clock_skew = 300"),
            "max_clock_skew=300 encryption=off");
  for (const char* line : {"encryption = auto", "max_clock_skew = 0", "max_clock_skew = 86401"})
    EXPECT_TRUE(complaint(std::string("[security]\n") + line).starts_with("f:2:")) << line;
}

TEST(Config, TheInstalledFileSetsNothing) {
  EXPECT_EQ(meaning(source("userspace-tools/system/sdr-rdma.conf")), "");
}

TEST(Config, SpellingDoesNotMatter) {
  const std::pair<std::string, std::string> changes[] = {
      {"[ec_policy]", "\xef\xbb\xbf[ec_policy]"},
      {"[ec_policy]", "[ EC-Policy ] ; section"},
      {"\n", "\r\n"},
      {"\n", "\r"},
      {"\n", " \t\n\n    "},
      {"#", ";"},
      {"      # bytes", "#字节, байты, بايت"},
      {"bytes", std::string(5000, 'x')},
      {" = ", "="},
      {" = ", ": "},
      {" = ", "\u00a0=\u00a0"},
      {"= auto", "= \"AUTO\""},
      {"= auto", "= 'auto'"},
      {"= auto", "= \u201cauto\u201d"},
      {"max_retry", "Max_Retry"},
      {"enable", "batching_enable"},
      {"true", "Yes"},
      {"true", "ON"},
      {"true", "1"},
      {"0.05", "5%"},
      {"0.05", "5.0 %"},
      {"0.05", "5e-2"},
      {"2048", "2KiB"},
      {"100 ", "100us "},
      {"100 ", "100 \u00b5s "},
      {"100 ", "0.1ms "},
      {"microseconds\n", "microseconds"},
  };
  for (const auto& [from, to] : changes) {
    EXPECT_EQ(complaint(replaced(released(), from, to)), std::string("accepted as ") + kReleased)
        << to;
  }
}

TEST(Config, ReadsUtf16) {
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char c : released()) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  EXPECT_EQ(meaning(little), kReleased);
  EXPECT_EQ(meaning(big), kReleased);
  EXPECT_TRUE(complaint(little.substr(2)).starts_with("f:1: this is not text"));
  EXPECT_TRUE(complaint(little + 'x').starts_with("f:9: this is not text"));
}

TEST(Config, NamesFileLineAndKey) {
  const std::pair<std::string, std::string> cases[] = {
      {"[ec_policy]\r\n\r\nmax_rety = 3", "f:3: max_rety: unknown key; [ec_policy] has "},
      {"[ec_polcy]\nx = 3", "f:2: x: unknown section [ec_polcy]"},
      {"paths = 3", "f:1: paths: this key belongs in [transport]"},
      {"[ec_policy]\nmax_retry", "f:2: 'max_retry' is neither"},
      {"[ec_policy] max_retry = 3", "f:1: '[ec_policy] max_retry = 3' is neither"},
      {"[ec_policy", "f:1: '[ec_policy' is neither"},
      {"[ec_policy]\nmax_retry = # 3", "f:2: max_retry: the value is missing"},
      {"[ec_policy]\nmax_retry = -1", "f:2: max_retry: '-1' is not a whole number from 0 to 255"},
      {"[ec_policy]\nmax_retry = 256", "f:2: max_retry: '256' is not"},
      {"[ec_policy]\nmax_retry = 3 4", "f:2: max_retry: '3 4' is not"},
      {"[ec_policy]\nk = 3\nec_k = 4", "f:3: ec_k: already set at f:2: k"},
      {"[ec_policy]\nswitch_threshold = 5", "f:2: switch_threshold: '5' is more than 100%"},
      {"[ec_policy]\nswitch_threshold = 0,05", "f:2: switch_threshold: '0,05' is not a share"},
      {"[ec_policy]\nswitch_threshold = nan", "f:2: switch_threshold: 'nan' is not"},
      {"[ec_policy]\ntarget = 99.99999%", "f:2: target: '99.99999%' is finer"},
      {"[ec_policy]\ntarget = 100%", "f:2: target: '100%' is not from"},
      {"[ec_policy]\nmax_overhead = 0.25", "f:2: max_overhead: '0.25' is not a whole number"},
      {"[ec_policy]\ninitial_mode = \"xor", "f:2: initial_mode: '\"xor' is not one of"},
      {"[ec_policy]\ncurrent_policy = xor", "f:2: current_policy: needs policy_mode = manual"},
      {"[ec_policy]\npolicy_mode=auto\ninitial_mode=xor", "f:2: policy_mode: initial_mode sets"},
      {"[adaptive_batching]\nenable = maybe", "f:2: enable: 'maybe' is neither"},
      {"[adaptive_batching]\nmin_pkt_size = 2.048", "f:2: min_pkt_size: '2.048' is not a whole"},
      {"[adaptive_batching]\nmax_latency = 500ns", "f:2: max_latency: '500ns' is not a whole"},
      {"[transport]\nmax_rate = 100 MB/s", "f:2: max_rate: '100 MB/s' counts bytes"},
      {"[transport]\ncongestion_control = fixed", "f:2: congestion_control: 'fixed' needs"},
      {"[network]\nudp_port = 4791", "f:2: udp_port: port 4791 belongs to RoCE"},
      {"[network]\npeer_map = 10.0.0.1=::1", "f:2: peer_map: '10.0.0.1=::1' is not"},
      {"[network]\npeer_map = " + std::string(300, '1'), "f:2: the line has over"},
      {"[offload]\ncpus = 3-1", "f:2: cpus: '1' is not a whole number from 3"},
      {"[devices]\na/b = eth0", "f:2: a/b: 'a/b' is not a device name"},
      {"[devices]\na = eth0\nb = eth0", "f:3: b: eth0 already has a device"},
      {"[devices]\na = eth0 eth1", "f:2: a: 'eth0 eth1' is not the name of an interface"},
  };
  for (const auto& [text, start] : cases) {
    EXPECT_EQ(complaint(text).substr(0, start.size()), start);
  }
}

TEST(Config, ListsEveryFault) {
  const auto lines = split(complaint("[transport]\npaths = 0\nwhat\nmax_rate = fast"), "\n");
  ASSERT_EQ(lines.size(), 4U);
  EXPECT_TRUE(lines[2].starts_with("f:4: max_rate"));
  EXPECT_EQ(lines[3], "Nothing was applied.");
}

TEST(Config, TheFixedControllerAlwaysHasARate) {
  EXPECT_EQ(meaning("[transport]\ncongestion_control = fixed\nmax_rate = 10"),
            "max_rate=10 congestion_control=fixed");
  EXPECT_EQ(meaning("[transport]\nmax_rate = off\ncongestion_control = auto"),
            "congestion_control=auto max_rate=0");
}

TEST(Config, ADamagedFileIsReadOrRefusedWithItsLine) {
  const std::string good = source("tests/unit/tools/released-full.conf");
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string text = good;
    text[random() % text.size()] = static_cast<char>(random());
    text.erase(random() % text.size(), random() % 3);
    const std::string result = complaint(text);
    ASSERT_TRUE(result.starts_with("accepted") || result.starts_with("f:")) << result;
  }
}

TEST(Config, EachKeyIsDocumented) {
  const std::string page = source("Documentation/configuration.md");
  const std::string manual = source("userspace-tools/man/sdr-rdma.conf.5");
  for (const auto& key : all_keys()) {
    EXPECT_NE(page.find(fmt::format("\n| `{}`", key.name)), page.npos) << key.name;
    EXPECT_NE(page.find(fmt::format("`{}`", key.parameter)), page.npos) << key.parameter;
    EXPECT_NE(manual.find(fmt::format(".TP\n.BR {} ", key.name)), manual.npos) << key.name;
  }
}

}  // namespace
}  // namespace sdr
