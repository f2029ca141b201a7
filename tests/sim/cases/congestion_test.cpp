// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Shared and changing paths, starts, and the host's own queue.
#include <numeric>

#include "sim/cases/pair.h"
#include "sim/fabric.h"
#include "sim/trial.h"
#include "sim/trimming_queue.h"

namespace sdr::sim {
namespace {

const Options kFast{.checks = Checks::order};
const PathOptions kLong{.rate = 200 * Mbps, .rtt = 180ms};

TEST(Crowd, FlowsThatStartTogetherResendLittle) {
  const Score score = Trial(kFast, {.path = {.rate = 100 * Mbps, .rtt = 25ms},
                                    .senders = std::vector<Sender>(16),
                                    .span = 10s})
                          .run();
  EXPECT_GT(score.goodput, 0.9);
  EXPECT_LT(score.resent, 0.03);
}

TEST(Crowd, SlowFlowsSpendTheLinkOnData) {
  const Scenario scenario{.path = {.rate = 10 * Mbps, .rtt = 80ms},
                          .host = {.mtu = 1500},
                          .senders = std::vector<Sender>(8),
                          .span = 20s};
  EXPECT_GT(Trial(kFast, scenario).run().goodput, 0.93);
}

TEST(Crowd, PairsThroughATinyBuffer) {
  const Scenario scenario{.path = {.rate = 20 * Mbps, .rtt = 1ms, .buffer_bytes = 3000},
                          .host = {.mtu = 1500},
                          .senders = std::vector<Sender>(256),
                          .span = 4500ms};
  // A request that fails ends the trial with an exception.
  EXPECT_NO_THROW(Trial(kFast, scenario).run());
}

TEST(Crowd, LatecomersGetTheirShareOfALossyPath) {
  Scenario scenario{.path = {.rate = 200 * Mbps, .rtt = 10ms, .impair = {.loss = 0.06}},
                    .host = {.mtu = 1500},
                    .senders = std::vector<Sender>(16),
                    .span = 6s};
  for (int i = 1; i < 16; ++i) scenario.senders[i].start = 500ms + i * 50ms;
  EXPECT_GT(Trial(kFast, scenario).run().jain, 0.9);
}

TEST(Crowd, LargeIncastLeavesNoFlowBehind) {
  const PathOptions path{.rtt = 2ms, .buffer_bytes = 256 * KiB};
  EXPECT_LT(incast(kFast, {256, 512 * KiB, path, false}).times_ideal, 2);
}

// A trim comes back long before the packets that wait in the queue do.
TEST(Crowd, TrimsBehindALongQueueAreAnsweredAtOnce) {
  const PathOptions path{.rate = 100 * Mbps, .rtt = 30us, .buffer_bytes = 256 * KiB};
  Simulator sim(kFast);
  const Dumbbell net = dumbbell(sim, 8, 1, path, 0, {.mtu = 1500});
  net.bottleneck.forward->set_queue(
      std::make_unique<TrimmingQueue>(TrimmingQueue::for_buffer(path.buffer_bytes)));
  std::vector<QpPair> pairs;
  for (Host* sender : net.senders) pairs.push_back(connect(*sender, *net.receivers[0]));
  transfer(sim, pairs, 1 * MiB);
  EXPECT_LT(
      ratio(total(net.senders, SDR_CNT_RETRANSMITS), total(net.senders, SDR_CNT_XMIT_PACKETS)),
      0.1);
}

TEST(Congestion, ShortCleanPathDropsLittle) {
  Simulator sim(kFast);
  const PathOptions path{.rate = 100 * Mbps, .rtt = 2ms, .buffer_bytes = 256 * KiB};
  const TwoHosts net = two_hosts(sim, path);
  const Steady result = steady(net.a, net.b, path.rate, path.rtt, 10ms, 2s);
  EXPECT_GT(result.goodput, 0.9);
  EXPECT_LT(result.resent, 0.01);
}

TEST(Congestion, LongerRouteIsLearntInTwentyRoundTrips) {
  Simulator sim(kFast);
  const TwoHosts net = two_hosts(sim, {.rate = 100 * Mbps, .rtt = 25ms});
  Bulk bulk(connect(net.a, net.b), backlog(100 * Mbps, 180ms));
  sim.run_for(2s);
  net.path.forward->delay = net.path.reverse->delay = 90ms;
  sim.run_for(20 * 180ms);
  EXPECT_GT(bulk.measure_trend(1s), 80 * Mbps);
}

TEST(Congestion, FarLongerRouteIsNotTakenForTcp) {
  for (const Time at : {100ms, 130ms, 170ms, 200ms, 230ms}) {
    const Scenario scenario{.path = {.rtt = 300us},
                            .host = {.mtu = 1500},
                            .changes = {{at, 1 * Gbps, 25ms}},
                            .span = at + 700ms};
    EXPECT_LE(Trial(kFast, scenario).run().recovery_rtts, 20) << millis(at);
  }
}

TEST(Congestion, LateTimersDoNotStopGrowth) {
  Simulator sim(kFast);
  const TwoHosts net = two_hosts(sim, {.rate = 100 * Mbps, .rtt = 100us}, {.timer_latency = 200us});
  Bulk bulk(connect(net.a, net.b), {});
  net.path.forward->impair.trim = 0.9;
  sim.run_for(2s);
  net.path.impair({});
  EXPECT_GT(bulk.measure(10s, 1s), 50 * Mbps);
}

TEST(Congestion, LossOverTheSettingIsCongestion) {
  const auto goodput = [](std::uint32_t ppm) {
    Simulator sim(kFast);
    const PathOptions path{.rate = 200 * Mbps, .rtt = 25ms, .impair = {.loss = 0.05}};
    const TwoHosts net = two_hosts(sim, path);
    net.a.config.max_random_loss_ppm = ppm;
    return steady(net.a, net.b, path.rate, path.rtt, 2s, 2s).goodput;
  };
  EXPECT_GT(goodput(100'000), 0.8);
  EXPECT_LT(goodput(10'000), 0.2);
}

// In round trips, pairing included. The flow then ends.
double write_rounds(Host& a, Host& b, std::uint64_t bytes = 256 * KiB) {
  const QpPair qps = connect(a, b);
  const Time took = transfer(a.sim(), {qps}, bytes);
  qps.a.reset();
  qps.b.reset();
  a.sim().run_for(60s);
  EXPECT_TRUE(a.flows().empty());
  return seconds(took) / seconds(kLong.rtt);
}

TEST(Start, InitialRateSetsTheFirstFlight) {
  Simulator sim(kFast);
  const TwoHosts net = two_hosts(sim, kLong, {.mtu = 1500});
  net.a.config.initial_rate_mbps = 15;
  EXPECT_LT(write_rounds(net.a, net.b), 2.5);
}

TEST(Start, MebibyteTakesTwoFlightsAndThenOne) {
  for (const std::uint32_t mtu : {1500, 9000}) {
    Simulator sim(kFast);
    const TwoHosts net = two_hosts(sim, {.rtt = kLong.rtt}, {.mtu = mtu});
    EXPECT_LT(write_rounds(net.a, net.b, 1 * MiB), 3.5) << mtu;
    EXPECT_LT(write_rounds(net.a, net.b, 1 * MiB), 2.5) << mtu;
  }
}

TEST(Start, KnownPeerSavesARoundTripUntilItIsForgotten) {
  Simulator sim(kFast);
  const TwoHosts net = two_hosts(sim, kLong, {.mtu = 1500});
  EXPECT_GT(write_rounds(net.a, net.b), 3);
  write_rounds(net.a, net.b, 16 * MiB);
  write_rounds(net.a, net.b, 64);
  sim.run_for(600s);
  EXPECT_LT(write_rounds(net.a, net.b), 2.5);
  sim.run_for(1800s);
  EXPECT_GT(write_rounds(net.a, net.b), 3);
}

TEST(Start, MemoryOfAnotherRouteIsNotUsed) {
  Simulator sim(kFast);
  const TwoHosts net = two_hosts(sim, {.rate = kLong.rate, .rtt = 50ms}, {.mtu = 1500});
  write_rounds(net.a, net.b, 16 * MiB);
  net.path.forward->delay = net.path.reverse->delay = kLong.rtt / 2;
  EXPECT_GT(write_rounds(net.a, net.b), 3);
}

TEST(Start, MemoryIsEachDevicesOwnAndKeepsTheLatestPeers) {
  Simulator sim(kFast);
  const Dumbbell net = dumbbell(sim, 2, SDR_REMEMBERED_PEERS + 1, kLong, 0, {.mtu = 1500});
  Host &a = *net.senders[0], &first = *net.receivers[0];
  write_rounds(a, first, 16 * MiB);
  EXPECT_GT(write_rounds(*net.senders[1], first), 3);
  EXPECT_LT(write_rounds(a, first), 2.5);

  std::vector<QpPair> others;
  for (Host* other : std::span(net.receivers).subspan(1)) others.push_back(connect(a, *other));
  transfer(sim, others, 4 * KiB);
  for (const QpPair& qps : others) qps.a.reset();
  sim.run_for(60s);
  EXPECT_GT(write_rounds(a, first), 3);
}

TEST(HostQueue, PushesBackBeforeItFills) {
  const auto longest_queue = [](bool push_back) {
    Simulator sim(kFast);
    const PathOptions path{.rate = 100 * Mbps, .rtt = 40ms};
    const TwoHosts net = two_hosts(sim, path, {.mtu = 1500, .push_back = push_back});
    const QpPair qps = connect(net.a, net.b);
    Bulk bulk(qps, backlog(path.rate, path.rtt));
    std::uint64_t most = 0;
    for (int ms = 0; ms < 3000; ++ms) {
      sim.run_for(1ms);
      most = std::max(most, net.path.forward->queue().bytes());
    }
    EXPECT_GT(bulk.measure_trend(1s), 0.88 * path.rate);
    EXPECT_LT(qps.a.flow_info().rate_bps, 3 * path.rate);
    return most;
  };
  EXPECT_LT(longest_queue(true), longest_queue(false) / 2);
}

TEST(HostQueue, HoldsLittleOfAFastStart) {
  Simulator sim(kFast);
  const PathOptions path{.rate = 1 * Gbps, .rtt = 200ms};
  const TwoHosts net = two_hosts(sim, path, {.push_back = true});
  const Bulk bulk(connect(net.a, net.b), backlog(path.rate, path.rtt));
  for (int ms = 0; ms < 1500; ++ms) {
    sim.run_for(1ms);
    ASSERT_LT(net.path.forward->queue().bytes(), 1 * MiB) << ms;
  }
}

TEST(Recovery, FromARouteThatIsALittleLonger) {
  for (const Time jitter : {0us, 200us})
    for (const Time longer : {1000us, 1600us, 2400us}) {
      Simulator sim(kFast);
      const PathOptions path{.rate = 1 * Gbps, .rtt = 20ms, .impair = {.jitter = jitter}};
      const TwoHosts net = two_hosts(sim, path);
      Bulk bulk(connect(net.a, net.b), backlog(path.rate, 2 * path.rtt));
      sim.run_for(600ms);
      net.path.forward->delay += longer;
      sim.run_for(1s);
      EXPECT_GT(bulk.measure_trend(400ms), 0.9 * path.rate) << millis(longer);
    }
}

TEST(Jitter, OnTheWayOutAloneIsNoFullBuffer) {
  for (const double loss : {0.01, 0.05})
    for (std::uint64_t seed = 1; seed <= 3; ++seed) {
      Simulator sim({.seed = seed, .checks = Checks::order});
      const PathOptions path{.rate = 200 * Mbps, .rtt = 40ms, .impair = {.loss = loss}};
      const TwoHosts net = two_hosts(sim, path, {.mtu = 1500});
      net.path.forward->impair.jitter = 1200us;
      Bulk bulk(connect(net.a, net.b), backlog(path.rate, 2 * path.rtt));
      sim.run_for(4s);
      EXPECT_GT(bulk.measure_trend(2s), 0.7 * path.rate) << loss << ", seed " << seed;
    }
}

// The loss takes the flow to about its least rate.
TEST(Recovery, FromASpellOfHeavyLoss) {
  for (const double after : {0.0, 0.05})
    for (std::uint64_t seed = 1; seed <= 4; ++seed) {
      Simulator sim({.seed = seed, .checks = Checks::order});
      const PathOptions path{.rate = 10 * Mbps, .rtt = 5ms};
      const TwoHosts net = two_hosts(sim, path, {.mtu = 1500});
      Bulk bulk(connect(net.a, net.b), backlog(path.rate, path.rtt));
      sim.run_for(2s);
      net.path.forward->impair.loss = 0.35;
      sim.run_for(1s);
      net.path.forward->impair.loss = after;
      sim.run_for(8s);
      EXPECT_GT(bulk.measure_trend(2s), 0.7 * path.rate) << after << ", seed " << seed;
    }
}

// No cut can then show that the loss which is left is the path's own.
TEST(Recovery, FromTheLeastRateOnALossyPath) {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    Simulator sim({.seed = seed, .checks = Checks::order});
    const PathOptions path{.rate = 2 * Mbps, .rtt = 320ms};
    const TwoHosts net = two_hosts(sim, path, {.mtu = 1500});
    Bulk bulk(connect(net.a, net.b), backlog(path.rate, path.rtt));
    net.path.forward->impair = {.trim = 0.3};
    sim.run_for(60s);
    net.path.forward->impair = {.loss = 0.08};
    sim.run_for(300s);
    EXPECT_GT(bulk.measure_trend(60s), 0.7 * path.rate) << "seed " << seed;
  }
}

// Each QP that waits for its turn probes its peer, and what is lost of that is sent again.
TEST(Recovery, FromTheLeastRateWithManyQpsWaiting) {
  Simulator sim(kFast);
  const PathOptions path{.rate = 10 * Mbps, .rtt = 200ms};
  const TwoHosts net = two_hosts(sim, path, {.mtu = 1500});
  std::deque<Bulk> bulks;
  while (bulks.size() < 200) {
    bulks.emplace_back(connect(net.a, net.b), BulkOptions{.message_bytes = 8 * KiB, .depth = 1});
    sim.run_for(3ms);
  }
  const auto completed_bits = [&] {
    return 8 * std::transform_reduce(bulks.begin(), bulks.end(), 0.0, std::plus<>(),
                                     std::mem_fn(&Bulk::completed_bytes));
  };
  net.path.forward->impair = {.trim = 0.5};
  sim.run_for(20s);
  net.path.forward->impair = {.loss = 0.07};
  sim.run_for(150s);
  const double before = completed_bits();
  sim.run_for(10s);
  EXPECT_GT((completed_bits() - before) / 10, 0.5 * path.rate);
}

TEST(Policer, CrowdAnswersLongRunsOfLoss) {
  const Scenario scenario{
      .path = {.rate = 1 * Gbps, .rtt = 100us, .buffer_bytes = 80'000, .impair = {.jitter = 12us}},
      .discipline = Discipline::policer,
      .access_rate = 20 * Gbps,
      .host = {.mtu = 1500},
      .senders = std::vector<Sender>(32),
      .span = 400ms};
  EXPECT_LT(Trial(kFast, scenario).run().drops, 0.26);
}

TEST(Multipath, DeadPortsAreDrawnAgain) {
  Simulator sim(kFast);
  const TwoHosts net = two_hosts(sim, {.rate = 100 * Mbps, .rtt = 10ms});
  net.path.forward->impair.filter = [](const Packet& packet) {
    return packet.entropy >= 4 && packet.entropy < 8;
  };
  const QpPair qps = connect(net.a, net.b);
  const Bulk bulk(qps, backlog(100 * Mbps, 10ms));
  sim.run_for(4s);
  const sdr_flow_info flow = qps.a.flow_info();
  EXPECT_EQ(flow.paths[0].entropy, 0);
  for (const sdr_path_info& path : std::span(flow.paths, flow.nr_paths))
    EXPECT_TRUE(path.usable) << path.entropy;
}

TEST(Multipath, LoneMessagesPassAFirewallThatTakesOneSourcePort) {
  for (const Time rtt : {1ms, 50ms}) {
    Pair p({.path = {.rate = 100 * Mbps, .rtt = rtt}});
    p.net.path.impair({.filter = [](const Packet& packet) { return packet.entropy != 0; }});
    for (std::uint64_t offset = 0; offset < 5000; offset += 100) {
      p.post(SDR_OP_WRITE, offset, 100);
      p.sim.drain(10s);
    }
    EXPECT_FALSE(p.a.failed());
    EXPECT_TRUE(p.arrived(0, 5000));
  }
}

TEST(Multipath, PortsComeBackBehindAFirewallAfterAnOutage) {
  Simulator sim(kFast);
  const TwoHosts net = two_hosts(sim, {.rate = 100 * Mbps, .rtt = 10ms});
  net.path.forward->impair.filter = [&](const Packet& packet) {
    return packet.entropy >= (sim.now() < 3s ? 8 : SDR_MAX_PATHS);
  };
  const QpPair qps = connect(net.a, net.b);
  const Bulk bulk(qps, backlog(100 * Mbps, 10ms));
  sim.run_for(10s);
  const sdr_flow_info flow = qps.a.flow_info();
  for (const sdr_path_info& path : std::span(flow.paths, flow.nr_paths))
    EXPECT_TRUE(path.usable) << path.entropy;
}

}  // namespace
}  // namespace sdr::sim
