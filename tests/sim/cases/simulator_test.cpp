// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The simulator itself: what its networks do, and that its checks can fail.
#include "sim/cases/pair.h"

namespace sdr::sim {
namespace {

struct Sink : Node {
  explicit Sink(EventQueue& queue) : events(queue) {}
  void receive(Packet packet) override {
    ids.push_back(packet.serial);
    times.push_back(events.now());
    marks += packet.congestion_mark;
  }

  EventQueue& events;
  std::vector<std::uint32_t> ids;
  std::vector<Time> times;
  std::size_t marks = 0;
};

// Sends numbered frames of 1250 bytes through a port, one every `gap`.
struct Wire {
  Wire(const PortOptions& options, std::uint32_t count, Time gap = {})
      : sink(events), port(events, sink, options, 1) {
    for (std::uint32_t id = 0; id < count; ++id) {
      port.send({.frame_bytes = 1250, .serial = id, .ecn_capable = true});
      while (events.step((id + 1) * gap)) {
      }
      events.skip_to((id + 1) * gap);
    }
    while (events.step(Time::max())) {
    }
  }

  EventQueue events;
  Sink sink;
  Port port;
};

TEST(Ports, KeepRateAndDelay) {
  const Wire wire({.rate = 300 * Gbps, .delay = 5ms}, 3000);
  EXPECT_NEAR(wire.sink.times.back().count(), Time{5ms + 100us}.count(), 1);
}

TEST(Ports, DropMarkAndPolice) {
  const Wire tail({.queue = {.limit_bytes = 12500, .ecn_bytes = 6000}}, 100);
  EXPECT_EQ(tail.sink.ids.size(), 11);
  EXPECT_EQ(tail.sink.marks, 5);
  const Wire policed({.queue = {.police_rate = 250 * Mbps, .police_burst_bytes = 2500}}, 4000,
                     10us);
  EXPECT_NEAR(policed.sink.ids.size(), 1000, 3);
}

TEST(Ports, LoseInBurstsOfTheGivenLength) {
  for (const double burst : {1.0, 4.0}) {
    const Wire wire({.impair = {.loss = 0.05, .burst = burst}}, 50000);
    const auto& ids = wire.sink.ids;
    double gaps = 0;
    for (std::size_t i = 1; i < ids.size(); ++i) gaps += ids[i] != ids[i - 1] + 1;
    EXPECT_NEAR(wire.port.stats.lost, 2500, 350);
    EXPECT_NEAR(wire.port.stats.lost / gaps, burst, burst / 8);
  }
}

TEST(Ports, JitterKeepsOrderAndReorderingDoesNot) {
  for (const Time period : {0ms, 300ms}) {
    const Wire wire({.delay = 100ms, .impair = {.jitter = 10ms, .jitter_period = period}}, 5000,
                    100ms);
    double squares = 0;
    for (std::size_t i = 0; i < 5000; ++i)
      squares += std::pow(millis(wire.sink.times[i] - (i + 1) * 100ms), 2);
    EXPECT_NEAR(std::sqrt(squares / 5000), 10, 0.6);
  }
  EXPECT_TRUE(std::ranges::is_sorted(Wire({.impair = {.jitter = 1ms}}, 1000).sink.ids));
  EXPECT_FALSE(std::ranges::is_sorted(Wire({.impair = {.reorder = 0.1}}, 1000).sink.ids));
}

TEST(Ports, OvertakingSkipsTheDelay) {
  const Wire wire({.delay = 1s, .impair = {.overtake = 0.1}}, 5000);
  EXPECT_EQ(wire.sink.ids.size(), 5000);
  EXPECT_NEAR(std::ranges::count_if(wire.sink.times, [](Time at) { return at < 1s; }), 500, 70);
}

TEST(Topologies, LeafSpineSpreadsSourcePortsOverSpines) {
  for (const std::uint32_t paths : {1, 16}) {
    Simulator sim({.checks = Checks::order});
    const LeafSpine net = leaf_spine(sim, {.leaves = 2, .hosts_per_leaf = 2, .spines = 3});
    net.hosts[0]->config.paths = paths;
    Bulk bulk(connect(*net.hosts[0], *net.hosts[3]), {.depth = 2, .messages = 2});
    sim.drain();
    const auto carried = [](const Switch* spine) { return spine->ports()[1]->stats.bytes > 9000; };
    EXPECT_EQ(std::ranges::count_if(net.spines, carried), paths == 1 ? 1 : 3);
  }
}

TEST(Workloads, LatencyAndAllReduceFollowTheRoundTrip) {
  Simulator sim;
  const Star net = star(sim, 4, {.rtt = 20ms});
  Paced paced(connect(*net.hosts[0], *net.hosts[1]),
              {.message_bytes = 1000, .rate = 1 * Mbps, .messages = 100});
  paced.measure_from = 100ms;
  sim.run_until([&] { return paced.done(); });
  EXPECT_NEAR(millis(paced.latency.percentile(99)), 10, 0.1);

  RingAllReduce ring(net.hosts, {.step_bytes = 1000});
  ring.run();
  EXPECT_NEAR(millis(ring.run()), 6 * 10, 1);
}

TEST(Simulator, SameSeedGivesTheSameRun) {
  const auto run = [](std::uint64_t seed) {
    Pair p({.path = {.impair = kRough}, .sim = {.seed = seed}});
    p.post(SDR_OP_WRITE, 0, 500000);
    p.sim.drain();
    return std::pair(p.sim.now(), p.net.b.counters());
  };
  EXPECT_EQ(run(5), run(5));
  EXPECT_NE(run(5), run(6));
}

auto violates(const char* text) {
  return testing::ThrowsMessage<Violation>(testing::HasSubstr(text));
}

TEST(Simulator, ReportsAHangWithItsSeed) {
  Pair p({.sim = {.seed = 42}});
  p.post(SDR_OP_SEND, 0, 8);
  EXPECT_THAT([&] { p.sim.drain(10s); }, violates("seed 42, at 10.000000000 s: hang"));
}

TEST(Simulator, ReportsALeak) {
  Pair p;
  void* block = sdr_alloc(8);
  EXPECT_THAT([&] { p.sim.finish(); }, violates("leak: 1 blocks"));
  sdr_free(block);
}

TEST(Simulator, ReportsAWrongByte) {
  Pair p;
  p.net.path.forward->impair.filter = [](Packet& packet) {
    if (packet.type() == SDR_PKT_DATA) {
      Forged data = *Forged::from(packet);
      data.body[500] ^= 1;
      packet.buffer = BufferRef(data.seal());
      packet.length = SDR_HDR_BYTES + data.body.size();
    }
    return false;
  };
  p.post(SDR_OP_WRITE, 0, 1000);
  EXPECT_THAT([&] { p.sim.drain(); }, violates("a wrong byte was placed"));
}

TEST(Intervals, RefuseOverlapsAndJoin) {
  Intervals set;
  EXPECT_TRUE(set.add(10, 10) && set.add(30, 10) && set.add(0, 10));
  EXPECT_FALSE(set.add(19, 2) || set.add(25, 6) || set.add(30, 1) || set.covers(15, 10));
  EXPECT_TRUE(set.add(20, 10) && set.covers(0, 40));
  EXPECT_EQ(set.bytes(), 40);
}

}  // namespace
}  // namespace sdr::sim
