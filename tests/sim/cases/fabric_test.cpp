// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Congestion control, trimming and paths, on links small enough for the sanitizers.
#include "sim/fabric.h"

#include "sim/cases/pair.h"
#include "sim/trimming_queue.h"

namespace sdr::sim {
namespace {

const Options kFast{.checks = Checks::order};
const PathOptions kPath{.rate = 400 * Mbps, .rtt = 25ms};

Steady run_steady(const PathOptions& path,
                  const std::function<void(const TwoHosts&)>& set_up = {}) {
  Simulator sim(kFast);
  const TwoHosts net = two_hosts(sim, path);
  if (set_up) set_up(net);
  return steady(net.a, net.b, path.rate, path.rtt, 30 * path.rtt, 60 * path.rtt);
}

Steady run_paths(const std::vector<PathOptions>& paths, bool spray = false) {
  Simulator sim(kFast);
  const ParallelPaths net = parallel_paths(sim, paths);
  net.a.spray = net.b.spray = spray;
  double capacity = 0;
  for (const PathOptions& path : paths) capacity += path.rate;
  return steady(net.a, net.b, capacity, paths[0].rtt, 40 * paths[0].rtt, 30 * paths[0].rtt);
}

TEST(Congestion, RandomLossDoesNotSlowTheFlow) {
  for (const double loss : {0.0, 0.05, 0.3}) {
    PathOptions path = kPath;
    path.impair.loss = loss;
    const Steady result = run_steady(path, [&](const TwoHosts& net) {
      if (loss > 0.1) net.a.config.max_random_loss_ppm = 350'000;
    });
    EXPECT_GT(result.goodput, 0.92 * (1 - loss)) << loss;
  }
}

TEST(Congestion, RandomLossDoesNotEndAStartEarly) {
  const auto copy_time = [](double loss, std::uint64_t seed) {
    Simulator sim({.seed = seed, .checks = Checks::order});
    const TwoHosts net =
        two_hosts(sim, {.rate = 200 * Mbps, .rtt = 80ms, .impair = {.loss = loss}});
    const Bulk bulk(connect(net.a, net.b), {.depth = 32, .messages = 30});
    sim.drain();
    return sim.now();
  };
  const Time clean = copy_time(0, 1);
  for (std::uint64_t seed = 1; seed <= 20; ++seed)
    EXPECT_LT(copy_time(0.01, seed), clean + 2 * 80ms) << seed;
}

// The loss shows in the first round of the new backlog, before any sample has shown the rate.
TEST(Congestion, LossThatBeginsAfterAPauseCostsLittle) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    Simulator sim({.seed = seed, .checks = Checks::order});
    const TwoHosts net = two_hosts(sim, {.rate = 100 * Mbps, .rtt = 25ms});
    Bulk first(connect(net.a, net.b), {.messages = 16});
    sim.run_for(2s);
    Bulk sparse(connect(net.a, net.b), {.message_bytes = 64, .depth = 1, .messages = 10});
    sim.run_for(1s);
    net.path.forward->impair.loss = 0.1;
    Bulk second(connect(net.a, net.b), {.message_bytes = 64 * KiB, .depth = 512});
    EXPECT_GT(second.measure_trend(2s), 60 * Mbps) << seed;
  }
}

// The last burst of start-up overflows the buffer before any sample has shown the link's rate.
TEST(Congestion, ADipFromStartUpEndsAtTheRateDelivered) {
  const PathOptions path{.rate = 2.5 * Gbps, .rtt = 180ms, .impair = {.loss = 0.05}};
  Simulator sim(kFast);
  const TwoHosts net = two_hosts(sim, path);
  Bulk bulk(connect(net.a, net.b), {.message_bytes = 1 * MiB, .depth = path.bdp_bytes() / MiB});
  EXPECT_GT(bulk.measure(4s, 1s), 0.8 * path.rate);
}

TEST(Congestion, BurstsOfRandomLossDoNotEndStartUp) {
  const PathOptions path{.rate = 1 * Gbps, .rtt = 180ms, .impair = {.loss = 0.05, .burst = 4}};
  for (std::uint64_t seed = 1; seed <= 16; ++seed) {
    Simulator sim({.seed = seed, .checks = Checks::order});
    const TwoHosts net = two_hosts(sim, path);
    Bulk bulk(connect(net.a, net.b), {.message_bytes = 64 * KiB, .depth = 2048});
    sim.run_for(3s);
    EXPECT_GT(bulk.measure_trend(500ms), path.rate / 2) << seed;
  }
}

// At first that seems a full queue, which no cut drains.
TEST(Congestion, LongerRouteThatAlsoLosesIsLearnt) {
  Simulator sim({.checks = Checks::order});
  const TwoHosts net = two_hosts(sim, {.rate = 1 * Gbps, .rtt = 100us});
  const QpPair qps = connect(net.a, net.b);
  Bulk bulk(qps, {.message_bytes = 64 * KiB});
  sim.run_for(10ms);
  net.path.forward->delay = 3ms;
  net.path.forward->impair.loss = 0.04;
  sim.run_for(2s);
  EXPECT_GT(Time(qps.a.flow_info().min_rtt_ns), 3ms);
  EXPECT_GT(bulk.measure_trend(1s), 500 * Mbps);
}

// The base is that of full packets, and short ones come back sooner.
TEST(Congestion, LeastRoundTripShownIsNeverAboveTheSmoothedOne) {
  Simulator sim(kFast);
  const TwoHosts net = two_hosts(sim, {.rate = 10 * Mbps, .rtt = 1ms});
  const QpPair qps = connect(net.a, net.b);
  std::uint64_t sent = 0;
  const Paced paced(qps,
                    {.rate = 1 * Mbps, .next_size = [&] { return ++sent < 4 ? 64 * KiB : 64; }});
  for (int i = 0; i < 30; ++i) {
    sim.run_for(100ms);
    const sdr_flow_info info = qps.a.flow_info();
    ASSERT_GE(Time(info.min_rtt_ns), 1ms);
    ASSERT_LE(info.min_rtt_ns, info.rtt_ns);
  }
  EXPECT_GT(sent, 20U);
}

TEST(Congestion, QueueOnTheWayBackCutsNothing) {
  Simulator sim({.checks = Checks::order});
  const TwoHosts net = two_hosts(sim, {.rate = 1 * Gbps, .rtt = 20ms});
  const QpPair qps = connect(net.a, net.b);
  Bulk bulk(qps, {});
  sim.run_for(1s);
  const std::uint64_t before = qps.a.flow_info().window_bytes;
  net.path.reverse->delay += 20ms;
  sim.run_for(200ms);
  EXPECT_GT(qps.a.flow_info().window_bytes, before * 8 / 10);
}

struct Overtaken {
  double goodput;
  Time min_rtt;
};

Overtaken run_overtaken(std::uint64_t seed, double rate, Time rtt, Time warm_up, Time span) {
  Simulator sim({.seed = seed, .checks = Checks::order});
  const TwoHosts net =
      two_hosts(sim, {.rate = rate, .rtt = rtt, .impair = {.loss = 0.03, .overtake = 0.05}});
  const double goodput = steady(net.a, net.b, rate, rtt, warm_up, span).goodput;
  return {goodput, Time(net.a.flows().at(0).min_rtt_ns)};
}

TEST(Congestion, OvertakingPacketsAndAcksAreNoShorterRoute) {
  const Time rtt = 10ms;
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    const Overtaken flow = run_overtaken(seed, 400 * Mbps, rtt, 1s, 1s);
    EXPECT_GT(flow.goodput, 0.8) << seed;
    EXPECT_GT(flow.min_rtt, rtt * 2 / 3) << seed;
  }
}

// Taken for a queue, this delay would make every random loss look like an overflow.
TEST(Congestion, OvertakingIsSeenOnAPathOfFewMilliseconds) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed)
    EXPECT_GT(run_overtaken(seed, 400 * Mbps, 2500us, 1s, 500ms).goodput, 0.8) << seed;
}

// The first flight is of many short packets, so one that overtakes is the first to be timed.
TEST(FullCongestion, FirstPacketToArriveDoesNotSetTheUsualDelay) {
  int slow = 0;
  for (std::uint64_t seed = 1; seed <= 20; ++seed)
    slow += run_overtaken(seed, 100 * Mbps, 180ms, 18s, 9s).goodput < 0.5;
  EXPECT_LE(slow, 1);
}

TEST(Congestion, PacketsThatAreHeldBackAreNoLongerRoute) {
  PathOptions path = kPath;
  path.impair = {.reorder = 0.1, .reorder_delay = 2 * path.rtt};
  EXPECT_GT(run_steady(path).goodput, 0.9);
}

TEST(Congestion, HandshakeThatOvertookIsForgotten) {
  Simulator sim(kFast);
  const TwoHosts net = two_hosts(sim, {.rtt = 10ms, .impair = {.overtake = 1}});
  const QpPair qps = connect(net.a, net.b);
  const Paced paced(qps, {.message_bytes = 8 * KiB, .rate = 10 * Mbps});
  sim.run_for(100ms);
  EXPECT_STREQ(qps.a.flow_info().controller, "delay");
  net.path.impair({.overtake = 0.05});
  sim.run_for(30s);
  EXPECT_STREQ(qps.a.flow_info().controller, "model");
  EXPECT_GT(Time(qps.a.flow_info().min_rtt_ns), 9ms);
}

TEST(Congestion, ShorterRouteIsBelievedAfterOvertaking) {
  Simulator sim(kFast);
  const TwoHosts net = two_hosts(sim, {.rtt = 50ms});
  const QpPair qps = connect(net.a, net.b);
  const Paced paced(qps, {.message_bytes = 8 * KiB, .rate = 100 * Mbps});
  net.path.impair({.overtake = 0.05});
  sim.run_for(2s);
  net.path.impair({});
  net.path.forward->delay = net.path.reverse->delay = 50us;
  sim.run_for(1s);
  EXPECT_STREQ(qps.a.flow_info().controller, "delay");
  EXPECT_LT(Time(qps.a.flow_info().rtt_ns), 200us);
}

TEST(Congestion, JitterIsNoQueue) {
  PathOptions path = kPath;
  path.impair.jitter = path.rtt * 15 / 100;
  EXPECT_GT(run_steady(path).goodput, 0.7);
}

// The send queue fills while the flow starts, and repairs then hold its completions back.
TEST(Congestion, BacklogOfStartUpClearsUnderJitterAndLoss) {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    Simulator sim({.seed = seed, .checks = Checks::order});
    const PathOptions path{
        .rate = 200 * Mbps, .rtt = 180ms, .impair = {.loss = 0.01, .jitter = 27ms}};
    const TwoHosts net = two_hosts(sim, path, {.mtu = 1500});
    Paced paced(connect(net.a, net.b), {.message_bytes = 16 * KiB, .rate = path.rate / 2});
    paced.measure_from = 8s;
    sim.run_for(10s);
    EXPECT_LT(paced.latency.percentile(99), 300ms) << seed;
  }
}

TEST(Congestion, ShallowBufferCostsFewResendsAndNoParity) {
  PathOptions path = kPath;
  path.buffer_bytes = path.bdp_bytes() / 50;
  const Steady result = run_steady(path);
  EXPECT_GT(result.goodput, 0.9);
  EXPECT_LT(result.resent, 0.05);
  EXPECT_LT(result.parity, 0.01);
}

TEST(Congestion, PolicerCostsFewResendsAndNoParity) {
  const Steady result = run_steady(kPath, [](const TwoHosts& net) {
    net.path.forward->rate = 10 * kPath.rate;
    net.path.forward->set_queue(
        std::make_unique<DropTail>(DropTailOptions{.police_rate = kPath.rate}));
  });
  EXPECT_GT(result.goodput, 0.9);
  EXPECT_LT(result.resent, 0.05);
  EXPECT_LT(result.parity, 0.01);
}

TEST(Congestion, RateCapHolds) {
  const Steady result =
      run_steady(kPath, [](const TwoHosts& net) { net.a.config.max_rate_mbps = 100; });
  EXPECT_LT(result.goodput, 0.25);
  EXPECT_GT(result.goodput, 0.24);
}

TEST(Congestion, LateComersGetTheirShareBehindAShortQueue) {
  // No seed changes such a run, but a byte more in a header does.
  double jain = 0;
  for (const Time rtt : {23ms, 24ms, 25ms, 26ms, 27ms}) {
    const Sharing result = sharing(kFast, {.rate = kPath.rate, .rtt = rtt}, 8, 250ms, 2500ms, 1s);
    jain += result.jain / 5;
    EXPECT_GT(result.goodput, 0.9);
    EXPECT_LT(result.queue_rtts, 0.25);
  }
  EXPECT_GT(jain, 0.95);
}

TEST(Congestion, SharesWithCubic) {
  const Shares shares = beside_cubic(kFast, {.rate = 100 * Mbps, .rtt = 25ms}, false, 10s);
  EXPECT_GT(shares.ours, 0.25);
  EXPECT_GT(shares.cubic, 0.25);
}

TEST(Congestion, FullRateSurvivesAPauseAndAnOutage) {
  Simulator sim(kFast);
  const TwoHosts net = two_hosts(sim, kPath);
  net.a.lock_code(SDR_CODE_NONE);
  const QpPair qps = connect(net.a, net.b);
  {
    Bulk bulk(qps, backlog(kPath.rate, kPath.rtt));
    sim.run_for(1s);
    net.path.impair({.down = true});
    sim.run_for(100ms);
    net.path.impair({});
    sim.run_for(8 * kPath.rtt);
    EXPECT_GT(bulk.measure_trend(8 * kPath.rtt), 0.85 * kPath.rate);
    bulk.stop();
    sim.drain();
  }
  sim.run_for(30s);
  Paced message(qps, {.message_bytes = 1 * MiB, .messages = 1});
  sim.run_until([&] { return message.done(); });
  EXPECT_LT(seconds(message.latency.mean() - kPath.rtt / 2), 1.1 * MiB * 8 / kPath.rate);
}

TEST(Incast, KeepsTheLinkFull) {
  for (const bool trimming : {true, false}) {
    const Incast result = incast(kFast, {.bytes = 1 * MiB, .trimming = trimming});
    EXPECT_LT(result.times_ideal, trimming ? 1.1 : 1.25);
    // A drop-tail queue drops probes too.
    if (!trimming) continue;
    EXPECT_EQ(result.timeouts, 0);
    EXPECT_EQ(result.control_lost, 0);
  }
}

// Here a full packet takes twice as long as the handshake did, with no queue at all.
TEST(Incast, LeavesNoSenderBehindOnASlowLink) {
  const PathOptions path{.rate = 1 * Gbps, .rtt = 80us, .buffer_bytes = 256 * KiB};
  for (const bool trimming : {true, false})
    EXPECT_LT(incast(kFast, {16, 1 * MiB, path, trimming}).times_ideal, trimming ? 1.1 : 1.25);
}

TEST(Incast, LeavesNoSenderInADipOnALongPath) {
  const PathOptions path{.rate = 100 * Mbps, .rtt = 25ms, .buffer_bytes = 256 * KiB};
  EXPECT_LT(incast(kFast, {8, 2 * MiB, path, true}).times_ideal, 1.25);
}

// Taken for the path's own loss, the overflow would raise each window until a request failed.
TEST(Incast, DoesNotLearnAnOverflowInStartUp) {
  const PathOptions path{.rate = 200 * Mbps, .rtt = 80us, .buffer_bytes = 256 * KiB};
  EXPECT_LT(incast(kFast, {64, 1 * MiB, path, false}).times_ideal, 2);
}

TEST(Trimming, EachTrimCostsOneResendAndOneRoundTrip) {
  const RandomTrims result = random_trims({}, kPath, 0.05);
  EXPECT_GT(result.goodput, 0.9);
  EXPECT_EQ(result.resends_per_trim, 1);
  EXPECT_LT(result.repair_rtts, 1.1);
  EXPECT_EQ(result.timeouts, 0);
}

// Where 2% of packets meet congestion, TCP keeps eight in flight.
TEST(Trimming, SteadyTrimsLeaveAWindow) {
  Simulator sim(kFast);
  const TwoHosts net =
      two_hosts(sim, {.rtt = 200ms, .impair = {.loss = 0.025, .trim = 0.02}}, {.mtu = 1500});
  Bulk bulk(connect(net.a, net.b), {.message_bytes = 16 * KiB, .depth = 64});
  EXPECT_GT(bulk.measure(100s, 200s), 8 * 1400 * 8 / 0.2);
}

TEST(Trimming, SteadyTrimsBehindAFalseQueueLeaveAWindow) {
  Simulator sim(kFast);
  const TwoHosts net = two_hosts(sim, {.rtt = 20ms, .impair = {.trim = 0.05}}, {.mtu = 1500});
  net.a.config.cc = SDR_CC_DELAY;
  const QpPair qps = connect(net.a, net.b);
  Bulk bulk(qps, {.message_bytes = 16 * KiB});
  sim.run_for(1s);
  net.path.forward->delay += 20ms;
  sim.run_for(8s);
  EXPECT_GE(qps.a.flow_info().window_bytes, 4 * 1400);
}

TEST(Trimming, LostHeadersAreRepairedByAcks) {
  Pair p;
  p.net.a.lock_code(SDR_CODE_NONE);
  p.net.path.forward->impair.trim = 0.2;
  p.net.path.reverse->impair.filter = [](const Packet& packet) {
    return packet.type() == SDR_PKT_HO;
  };
  p.post(SDR_OP_WRITE, 0, Pair::kMemory);
  p.sim.drain();
  EXPECT_TRUE(p.arrived(0, Pair::kMemory));
  EXPECT_GT(p.net.b.counter(SDR_CNT_HO_RECEIVED), 0);
  EXPECT_EQ(p.net.a.counter(SDR_CNT_HO_RETRANSMITS), 0);
}

// Every packet is trimmed, and every returned header comes twenty times.
TEST(Trimming, StormOfHeadersStaysWithinTheWindow) {
  Pair p;
  p.net.a.lock_code(SDR_CODE_NONE);
  p.warm_up();
  p.net.path.forward->impair.trim = 1;
  p.net.path.reverse->impair.filter = [&](const Packet& packet) {
    for (int i = 0; i < 20 && packet.type() == SDR_PKT_HO; ++i)
      p.sim.after(15ms, [&p, bytes = Forged::from(packet)->renumber().seal()] {
        inject(p.net.a, p.net.b, bytes);
      });
    return false;
  };
  const std::uint64_t window = p.a.flow_info().window_bytes;
  p.post(SDR_OP_WRITE, 0, Pair::kMemory);
  for (int ms = 0; ms < 200; ++ms) {
    p.sim.run_for(1ms);
    ASSERT_LE(p.a.flow_info().inflight_bytes, window + SDR_MAX_PACKET);
  }
  EXPECT_GT(p.net.a.drops(SDR_DROP_STALE_HO), 100);
  EXPECT_LE(p.net.a.counter(SDR_CNT_HO_RETRANSMITS), p.net.b.counter(SDR_CNT_HO_RECEIVED));
  p.net.path.impair({});
  p.sim.drain();
  EXPECT_TRUE(p.arrived(0, Pair::kMemory));
}

TEST(Trimming, CutOrDamagedHeaderIsNotReturned) {
  Pair p;
  p.net.a.lock_code(SDR_CODE_NONE);
  p.warm_up();
  int seen = 0;
  p.net.path.forward->impair.filter = [&](Packet& packet) {
    if (packet.type() != SDR_PKT_DATA || ++seen > 2) return false;
    packet.trim(seen == 1 ? p.sim.header_bytes() + SDR_HDR_BYTES - 1 : 128);
    if (seen == 2) packet.unshare()[SDR_HDR_BYTES - 5] ^= 1;
    return false;
  };
  p.post(SDR_OP_WRITE, 0, 64 * KiB);
  p.sim.drain();
  p.net.path.impair({});
  EXPECT_EQ(p.net.b.drops(SDR_DROP_SHORT_HEADER), 1);
  EXPECT_EQ(p.net.b.drops(SDR_DROP_HEADER_CRC), 1);
  EXPECT_EQ(p.net.b.counter(SDR_CNT_HO_RECEIVED), 0);
}

TEST(TrimmingPort, QueuesShareTheLinkByWeight) {
  sdr_dcp_port port{.data_bytes = 1 << 30, .control_bytes = 1 << 30};
  sdr_dcp_defaults(&port.options);
  double control_bytes = 0, data_bytes = 0;
  for (int i = 0; i < 100'000; ++i) {
    const bool control = sdr_dcp_control_is_next(&port);
    sdr_dcp_sent(&port, control, control ? 128 : 9000);
    (control ? control_bytes : data_bytes) += control ? 128 : 9000;
  }
  EXPECT_NEAR(control_bytes / data_bytes, port.options.weight, 0.1);
}

TEST(TrimmingPort, OnlyDataAndParityAreTrimmed) {
  sdr_dcp_port port{};
  sdr_dcp_defaults(&port.options);
  port.data_bytes = port.options.trim_threshold;
  for (std::uint8_t type = SDR_PKT_DATA; type <= SDR_PKT_DATAGRAM; ++type) {
    const sdr_dcp_class kind = sdr_dcp_classify(&port.options, port.options.dscp_data, type);
    EXPECT_EQ(sdr_dcp_admit(&port, kind, 1500, 0),
              type <= SDR_PKT_PARITY ? SDR_DCP_TRIM : SDR_DCP_MARK);
  }
  EXPECT_EQ(sdr_dcp_classify(&port.options, 0, SDR_PKT_DATA), SDR_DCP_OTHER);
}

const PathOptions kQuarter{.rate = 200 * Mbps, .rtt = 25ms};

TEST(Multipath, UnequalPathsAddUp) {
  PathOptions longer = kQuarter, slower = kQuarter;
  longer.rtt = 30ms;
  slower.rate /= 4;
  for (const PathOptions& other : {kQuarter, longer, slower}) {
    const Steady result = run_paths({kQuarter, other});
    EXPECT_GT(result.goodput, 0.85);
    EXPECT_LT(result.needless, 0.01);
  }
}

TEST(Multipath, SprayingSwitchesCauseFewNeedlessResends) {
  PathOptions longer = kQuarter;
  longer.rtt = 30ms;
  const Steady result = run_paths({kQuarter, longer}, true);
  EXPECT_GT(result.goodput, 0.9);
  EXPECT_LT(result.needless, 0.01);
}

TEST(Multipath, BlackHoleIsAvoidedUntilItHeals) {
  for (const bool ports : {false, true}) {
    const BlackHole result = black_hole_run(kFast, {.rate = 100 * Mbps, .rtt = 25ms}, ports, ports);
    EXPECT_GT(result.recovered, 0.9) << ports;
    EXPECT_GT(result.healed, 0.9) << ports;
  }
}

TEST(Multipath, SprayingBeatsHashingInAFabric) {
  const auto time = [](bool spraying) {
    return fabric_all_reduce(kFast, {.leaves = 4, .spraying = spraying}, 1 * MiB, 2);
  };
  EXPECT_LT(time(true), time(false) * 3 / 4);
}

}  // namespace
}  // namespace sdr::sim
