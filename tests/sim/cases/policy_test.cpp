// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The automatic policy: where it spends parity, and what that buys.
#include <list>

#include "sim/cases/pair.h"

namespace sdr::sim {
namespace {

constexpr double kRate = 100 * Mbps;
constexpr Time kRtt = 180ms;

struct LongPath {
  explicit LongPath(const Impairments& impair, Checks checks = Checks::order,
                    std::uint64_t seed = 1)
      : sim({.seed = seed, .checks = checks}),
        net(two_hosts(sim, {.rate = kRate, .rtt = kRtt, .impair = impair})) {}

  std::uint64_t count(sdr_counter which) const { return net.a.counter(which); }
  double parity_share() const {
    return static_cast<double>(count(SDR_CNT_EC_PARITY_BYTES)) / count(SDR_CNT_XMIT_BYTES);
  }

  Simulator sim;
  TwoHosts net;
};

Time p99(const Impairments& impair, std::uint64_t message_bytes, double load,
         std::uint64_t seed = 1) {
  LongPath path(impair, Checks::order, seed);
  Paced paced(connect(path.net.a, path.net.b),
              {.message_bytes = message_bytes, .rate = kRate * load});
  paced.measure_from = 8s;
  path.sim.run_for(20s);
  return paced.latency.percentile(99);
}

TEST(Policy, LossCostsNoRoundTrip) {
  EXPECT_LE(p99({.loss = 0.05}, 1 * KiB, 0.05), p99({}, 1 * KiB, 0.05) * 1.2);
  EXPECT_LE(p99({.loss = 0.05}, 64 * KiB, 0.5), p99({}, 64 * KiB, 0.5) * 1.2);
  EXPECT_LE(p99({.loss = 0.01}, 1 * MiB, 0.5), p99({}, 1 * MiB, 0.5) * 1.2);
}

// In these seeds, several losses come close together by chance, twice.
TEST(Policy, ChanceDoesNotCutALightFlowBelowItsLoad) {
  for (const std::uint64_t seed : {14, 25, 35})
    EXPECT_LT(p99({.loss = 0.05}, 1 * KiB, 0.05, seed), kRtt) << seed;
}

TEST(Policy, CleanPathGetsParityOnlyInItsFirstFlight) {
  LongPath path({});
  const Paced paced(connect(path.net.a, path.net.b), {.rate = kRate / 4});
  path.sim.run_for(3 * kRtt);
  const std::uint64_t first = path.count(SDR_CNT_EC_PARITY_BYTES);
  EXPECT_LT(first, 64 * KiB);
  path.sim.run_for(5s);
  EXPECT_GT(paced.latency.size(), 0U);
  EXPECT_EQ(path.count(SDR_CNT_EC_PARITY_BYTES), first);
}

TEST(Policy, SparseFlowHasParityUntilItsPathIsKnownToBeClean) {
  LongPath path({});
  const Paced paced(connect(path.net.a, path.net.b), {.message_bytes = 4 * KiB, .rate = 100'000});
  path.sim.run_for(10s);
  EXPECT_GE(path.count(SDR_CNT_EC_GROUPS), paced.latency.size());
  path.sim.run_for(400s);
  const std::uint64_t tried = path.count(SDR_CNT_EC_PARITY_BYTES);
  path.sim.run_for(100s);
  EXPECT_EQ(path.count(SDR_CNT_EC_PARITY_BYTES), tried);
}

// As a disk's queues do: none is long enough to have a body, but together they fill the path.
TEST(Policy, SmallMessagesThatFillThePathGetLargeGroups) {
  LongPath path({.loss = 0.01});
  std::list<Bulk> queues;
  for (int i = 0; i < 6; ++i)
    queues.emplace_back(connect(path.net.a, path.net.b),
                        BulkOptions{.message_bytes = 4 * KiB, .depth = 255});
  path.sim.run_for(10s);
  std::uint64_t bytes = 0;
  for (const Bulk& queue : queues) bytes += queue.completed_bytes();
  EXPECT_LT(path.parity_share(), 0.05);
  EXPECT_GT(bytes * 8.0 / 10, 0.75 * kRate);
}

TEST(Policy, BodyOfABacklogGoesUncoded) {
  LongPath path({.loss = 0.05});
  Bulk bulk(connect(path.net.a, path.net.b), {.message_bytes = 64 * KiB, .depth = 512});
  path.sim.run_for(10s);
  EXPECT_EQ(path.net.a.flows().at(0).code, SDR_CODE_MDS);
  EXPECT_LT(path.parity_share(), 0.002);

  bulk.stop();
  path.sim.drain();
  EXPECT_GT(path.count(SDR_CNT_EC_RECOVERED) + path.net.b.counter(SDR_CNT_EC_RECOVERED), 0U);
  EXPECT_GT(path.parity_share(), 0.001) << "the tail is coded";
}

TEST(Policy, ShortPathResendsInstead) {
  Simulator sim({.checks = Checks::order});
  auto net = two_hosts(sim, {.rate = 10 * Gbps, .rtt = 20us, .impair = {.loss = 0.01}});
  const Paced paced(connect(net.a, net.b), {.rate = 100 * Mbps});
  sim.run_for(1s);
  EXPECT_GT(net.a.counter(SDR_CNT_RETRANSMITS), 0U);
  EXPECT_EQ(net.a.counter(SDR_CNT_EC_PARITY_BYTES), 0U);
}

TEST(Policy, OvertakingPacketsHideNoLoss) {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    Simulator sim({.seed = seed, .checks = Checks::order});
    auto net = two_hosts(sim, {.rtt = 10ms, .impair = {.loss = 0.03, .overtake = 0.05}});
    Paced paced(connect(net.a, net.b), {.message_bytes = 16 * KiB, .rate = 50 * Mbps});
    paced.measure_from = 3s;
    // A group that fails delays seven messages, so a p99 needs thousands.
    sim.run_for(12s);
    EXPECT_NEAR(net.a.flows().at(0).loss_ppm, 30000, 15000) << seed;
    EXPECT_LT(paced.latency.percentile(99), 10ms) << seed;
  }
}

TEST(Policy, FollowsStepsInLoss) {
  LongPath path({});
  std::vector<sdr_code> codes;
  path.net.a.config.ec.target_ppm = 0;
  path.net.a.config.max_random_loss_ppm = 200'000;
  path.net.a.on_policy = [&](sdr_code, sdr_code to, std::uint32_t, const char*) {
    codes.push_back(to);
  };
  const Paced paced(connect(path.net.a, path.net.b), {.rate = kRate / 3});
  path.sim.run_for(5s);
  path.net.path.impair({.loss = 0.005});
  path.sim.run_for(5s);
  path.net.path.impair({.loss = 0.12});
  path.sim.run_for(2s);  // Until it has outlasted cuts, the loss counts as congestion.
  EXPECT_THAT(codes, testing::ElementsAre(SDR_CODE_XOR, SDR_CODE_MDS));
  path.net.path.impair({});
  path.sim.run_for(8s);
  EXPECT_THAT(codes, testing::ElementsAre(SDR_CODE_XOR, SDR_CODE_MDS, SDR_CODE_NONE));
  EXPECT_EQ(path.count(SDR_CNT_EC_SWITCHES), 3U);
}

TEST(Policy, OutageIsRepairedByResendsAlone) {
  LongPath path({});
  Paced paced(connect(path.net.a, path.net.b), {.rate = kRate / 2});
  Time last{};
  paced.on_message = [&](Time posted, Time received, std::uint64_t) {
    if (posted <= 12100ms) last = received;
  };
  path.sim.run_for(12s);
  const std::uint64_t before = path.count(SDR_CNT_EC_PARITY_BYTES);
  path.net.path.impair({.down = true});
  path.sim.run_for(100ms);
  path.net.path.impair({});
  path.sim.run_for(2s);
  EXPECT_GT(last, 12100ms);
  EXPECT_LE(last, 12500ms);
  EXPECT_EQ(path.count(SDR_CNT_EC_PARITY_BYTES), before);
}

TEST(Policy, QpMayInsistOnACode) {
  LongPath path({});
  QpOptions options;
  options.attr.coding = SDR_CODING_ALWAYS;
  const Paced paced(connect(path.net.a, path.net.b, options), {.rate = kRate / 10});
  path.sim.run_for(3s);
  EXPECT_GT(path.count(SDR_CNT_EC_DATA_BYTES), path.count(SDR_CNT_XMIT_BYTES) / 2);
}

TEST(Policy, QpMayRefuseAnyCode) {
  LongPath path({.loss = 0.05});
  path.net.a.lock_code(SDR_CODE_MDS);
  QpOptions options;
  options.attr.coding = SDR_CODING_NEVER;
  const Paced paced(connect(path.net.a, path.net.b, options), {.rate = kRate / 10});
  path.sim.run_for(3s);
  EXPECT_GT(path.count(SDR_CNT_RETRANSMITS), 0U);
  EXPECT_EQ(path.count(SDR_CNT_EC_PARITY_BYTES), 0U);
}

TEST(Policy, ResendsGoPlainAfterMaxRetry) {
  Pair pair;
  pair.net.a.lock_code(SDR_CODE_XOR);
  pair.net.a.config.ec.max_retry = 2;
  pair.warm_up();
  std::vector<bool> coded;
  pair.net.path.forward->impair.filter = [&](const Packet& packet) {
    const auto whole = Forged::from(packet);
    if (packet.type() == SDR_PKT_DATA && whole->body.size() > 500) {
      coded.push_back((whole->header.flags & SDR_HDR_CODED) != 0);
      return coded.size() < 5;
    }
    return packet.type() == SDR_PKT_PARITY;
  };
  pair.post(SDR_OP_WRITE, 0, 512);
  pair.sim.drain();
  EXPECT_THAT(coded, testing::ElementsAre(true, true, true, false, false));
  EXPECT_TRUE(pair.arrived(0, 512));
}

TEST(Policy, OverheadKeepsToItsCap) {
  LongPath path({.loss = 0.1});
  path.net.a.config.ec.max_overhead_pct = 10;
  const Paced paced(connect(path.net.a, path.net.b), {.message_bytes = 1 * MiB, .rate = kRate / 4});
  path.sim.run_for(10s);
  EXPECT_GT(path.count(SDR_CNT_EC_GROUPS), 0U);
  EXPECT_LE(path.count(SDR_CNT_EC_PARITY_BYTES),
            path.count(SDR_CNT_EC_DATA_BYTES) / 10 + path.count(SDR_CNT_EC_GROUPS) * 9000);
}

TEST(Policy, BacklogOfSmallMessagesIsPackedIntoWindowsOfTwenty) {
  LongPath path({});
  path.net.a.lock_code(SDR_CODE_XOR);
  Bulk bulk(connect(path.net.a, path.net.b), {.message_bytes = 1 * KiB, .depth = 8192});
  // The first round trip has short packets.
  path.sim.run_for(500ms);
  const double first_data = path.count(SDR_CNT_EC_DATA_BYTES);
  const double first_groups = path.count(SDR_CNT_EC_GROUPS);
  path.sim.run_for(3500ms);
  const double data = path.count(SDR_CNT_EC_DATA_BYTES);
  EXPECT_GT(data / (data + path.count(SDR_CNT_EC_PARITY_BYTES)), 0.94);
  EXPECT_NEAR((data - first_data) / (path.count(SDR_CNT_EC_GROUPS) - first_groups), 20 * 8900,
              20 * 500);
}

TEST(Policy, WrongParityIsCountedAndNeverPlaced) {
  Pair pair;
  pair.net.a.lock_code(SDR_CODE_XOR);
  pair.warm_up();
  bool lost = false;
  pair.net.path.forward->impair.filter = [&](const Packet& packet) {
    if (packet.type() == SDR_PKT_DATA) return !std::exchange(lost, true);
    if (packet.type() != SDR_PKT_PARITY) return false;
    auto parity = *Forged::from(packet);
    parity.body.back() ^= 1;
    pair.sim.after(10ms, [&pair, parity] { inject(pair.net.b, pair.net.a, parity.seal()); });
    return true;
  };
  pair.post(SDR_OP_WRITE, 0, 4 * KiB);
  pair.sim.drain();
  pair.net.path.forward->impair.filter = nullptr;
  EXPECT_EQ(pair.net.b.counter(SDR_CNT_EC_DECODE_ERRORS), 1U);
  EXPECT_EQ(pair.net.a.counter(SDR_CNT_RETRANSMITS), 1U);
  EXPECT_TRUE(pair.arrived(0, 4 * KiB));
}

}  // namespace
}  // namespace sdr::sim
