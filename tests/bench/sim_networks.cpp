// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Networks that are hard on congestion control, each with the goal that it must meet.
#include <fmt/format.h>
#include <algorithm>

#include "bench/sim_bench.h"
#include "sim/fabric.h"
#include "sim/trial.h"

namespace sdr::sim {
namespace {

constexpr int kRounds = 10;

class Networks {
 public:
  Networks(Bench& bench, std::uint32_t mtu) : bench_(bench), host_{.mtu = mtu} {}

  void add_all() {
    add_crowds();
    add_newcomer();
    add_short_paths();
    add_incasts();
    add_collectives();
    add_outages();
    add_cubic();
    add_unequal();
    add_changes();
    add_satellite();
    add_way_back();
    add_policers();
    add_sparse();
    add_aggregation();
    add_other_paths();
  }

 private:
  void add(const std::string& name, const PathOptions& path, std::function<void()> run) {
    bench_.add(fmt::format("MTU {}, {:g} Mb/s, {:g} ms, {}", host_.mtu, path.rate / Mbps,
                           millis(path.rtt), name),
               std::move(run));
  }

  void add_trial(const std::string& name, Scenario scenario, std::function<void(Trial&)> run) {
    scenario.host.mtu = host_.mtu;
    add(name, scenario.path, [this, scenario, run = std::move(run)] {
      Trial trial(bench_.options(), scenario);
      run(trial);
    });
  }

  void percent(const char* what, double share, const Goal& goal = {}) const {
    bench_.report(what, 100 * share, "%", goal);
  }

  void add_goodput(const std::string& name, const Scenario& scenario, double least,
                   std::function<void(Trial&)> set_up = {}) {
    add_trial(name, scenario, [this, least, set_up = std::move(set_up)](Trial& trial) {
      if (set_up) set_up(trial);
      const Score score = trial.run();
      percent("goodput", score.goodput, {.least = least});
      percent("dropped", score.drops, {.most = 5});
    });
  }

  void add_crowds() {
    const PathOptions near{.rate = 100 * Mbps, .rtt = 25ms}, far{.rate = 100 * Mbps, .rtt = 180ms};
    for (const auto& [flows, path] :
         {std::pair{16, near}, {8, far}, {16, far}, {64, far}, {64, {.rtt = 25ms}}})
      add_trial(fmt::format("{} flows together", flows),
                {.path = path, .senders = std::vector<Sender>(flows), .span = 10s + 600 * path.rtt},
                [this](Trial& trial) {
                  const Score score = trial.run();
                  percent("goodput", score.goodput, {.least = 90});
                  percent("resent", score.resent, {.most = 3});
                  bench_.report("fairness", score.jain, "Jain index", {.least = 0.9});
                });
  }

  // The second half of the run is the half second before the newcomer is two seconds old.
  void add_newcomer() {
    Scenario scenario{.path = {.rate = 100 * Mbps, .rtt = 10ms}, .span = 7s};
    scenario.senders.resize(15);
    scenario.senders.push_back({.start = 5s});
    add_trial("a 16th flow joins", scenario, [this](Trial& trial) {
      std::uint64_t before = 0;
      trial.sim().at(6500ms, [&] { before = trial.placed_bytes(15); });
      trial.run();
      const double share = 100 * Mbps / 8 / 16 * header_efficiency(trial.sim(), host_.mtu);
      percent("of its share, 1.5 to 2 s on",
              static_cast<double>(trial.placed_bytes(15) - before) * 2 / share, {.least = 50});
    });
  }

  void add_short_paths() {
    for (const PathOptions& path : {PathOptions{.rate = 100 * Mbps, .rtt = 2ms},
                                    PathOptions{.rtt = 500us, .impair = {.loss = 0.01}}})
      add_trial(fmt::format("{:g}% loss, the first 2 s", 100 * path.impair.loss),
                {.path = path, .span = 2s}, [this, path](Trial& trial) {
                  const Score score = trial.run();
                  percent("goodput", score.goodput, {.least = 90});
                  percent("dropped", score.drops, {.most = path.impair.loss > 0 ? 2.0 : 1.0});
                });
  }

  // Rounds are 500 ms apart, and the first begins with connecting.
  void report_rounds(const std::function<Time()>& round, Simulator& sim, double ideal_s,
                     double most) const {
    Time sum{};
    for (int i = 0; i < kRounds; ++i, sim.run_for(500ms)) sum += round();
    bench_.report("time", seconds(sum) / kRounds / ideal_s, "times the ideal", {.most = most});
  }

  double link_seconds(const Simulator& sim, const PathOptions& path, std::uint64_t bytes) const {
    return static_cast<double>(bytes) * 8 / path.rate / header_efficiency(sim, host_.mtu);
  }

  void add_incast(int senders, Time rtt, bool repeated, double most) {
    const PathOptions path{.rtt = rtt, .buffer_bytes = 256 * KiB};
    add(fmt::format("{}incast of {}", repeated ? "repeated " : "", senders), path, [=, this] {
      Simulator sim(bench_.options());
      const Dumbbell net = dumbbell(sim, senders, 1, path, path.rate, host_);
      std::vector<QpPair> pairs;
      for (Host* sender : net.senders) pairs.push_back(connect(*sender, *net.receivers[0]));
      const auto round = [&] { return transfer(sim, pairs, 512 * KiB); };
      const double ideal = link_seconds(sim, path, pairs.size() * 512 * KiB) + seconds(rtt);
      if (repeated)
        report_rounds(round, sim, ideal, most);
      else
        bench_.report("time", seconds(round()) / ideal, "times the ideal", {.most = most});
    });
  }

  void add_incasts() {
    for (const Time rtt : {1ms, 2ms, 5ms}) add_incast(256, rtt, false, 1.4);
    add_incast(16, 25ms, true, 2.5);
  }

  void report_parity(const Dumbbell& net) const {
    percent(
        "parity",
        ratio(total(net.senders, SDR_CNT_EC_PARITY_BYTES), total(net.senders, SDR_CNT_XMIT_BYTES)),
        {.most = 3});
  }

  void add_collectives() {
    const PathOptions path{.rtt = 25ms};
    for (const std::uint64_t bytes : {512 * KiB, 2 * MiB}) {
      add(fmt::format("all-to-all of {} KiB, two sites of 8", bytes / KiB), path, [=, this] {
        Simulator sim(bench_.options());
        const Dumbbell net = dumbbell(sim, 8, 8, path, 0, host_);
        std::vector<QpPair> pairs;
        for (Host* near : net.senders)
          for (Host* far : net.receivers) {
            pairs.push_back(connect(*near, *far));
            pairs.push_back({pairs.back().b, pairs.back().a});
          }
        report_rounds([&] { return transfer(sim, pairs, bytes); }, sim,
                      link_seconds(sim, path, 64 * bytes) + seconds(path.rtt), 1.3);
        report_parity(net);
      });
      add(fmt::format("ring of {} KiB a step, two sites of 8", bytes / KiB), path, [=, this] {
        Simulator sim(bench_.options());
        const Dumbbell net = dumbbell(sim, 8, 8, path, 0, host_);
        std::vector<Host*> ranks;
        for (int i = 0; i < 8; ++i) ranks.insert(ranks.end(), {net.senders[i], net.receivers[i]});
        RingAllReduce ring(ranks, {.step_bytes = bytes, .relaxed = true});
        const double step = link_seconds(sim, path, 8 * bytes) + seconds(path.rtt) / 2;
        report_rounds([&] { return ring.run(); }, sim, step * ring.steps(), 1.25);
        report_parity(net);
      });
    }
  }

  void add_outages() {
    for (const Time outage : {1ms, 5ms, 20ms})
      add_goodput(fmt::format("outages of {:g} ms each second", millis(outage)),
                  {.path = {.rtt = 180ms},
                   .outage = outage,
                   .outage_period = 1s,
                   .span = host_.mtu > 1500 ? 300s : 60s},
                  90);
  }

  void add_cubic(int cubics, Time rtt, double bdps, Discipline discipline, const Goal& band) {
    for (const bool first : {true, false}) {
      Scenario scenario{.path = {.rate = 100 * Mbps, .rtt = rtt},
                        .discipline = discipline,
                        .cubics = cubics,
                        .span = 60s + 600 * rtt};
      scenario.path.buffer_bytes = std::llround(bdps * scenario.path.bdp_bytes());
      (first ? scenario.senders[0].start : scenario.cubic_start) = 40 * rtt;
      add_trial(fmt::format("{} {} CUBIC, {:g} BDP{}", first ? "after" : "before", cubics, bdps,
                            discipline == Discipline::codel ? ", CoDel" : ""),
                scenario,
                [this, band](Trial& trial) { percent("share", trial.run().shares[0], band); });
    }
  }

  void add_cubic() {
    for (const double bdps : {0.1, 1.0, 4.0})
      add_cubic(10, 25ms, bdps, Discipline::drop_tail, {5, 25});
    add_cubic(10, 25ms, 4, Discipline::codel, {5, 25});
    for (const Time rtt : {25ms, 180ms})
      for (const double bdps : {0.1, 0.25, 1.0, 4.0, 16.0})
        add_cubic(1, rtt, bdps, Discipline::drop_tail, {15, 75});
  }

  void add_unequal() {
    for (const Time buffer : {10ms, 180ms})
      add_trial(fmt::format("beside a flow of 180 ms, buffer of {:g} ms", millis(buffer)),
                {.path = {.rtt = 10ms, .buffer_bytes = PathOptions{.rtt = buffer}.bdp_bytes()},
                 .senders = {{}, {.extra_rtt = 170ms}},
                 .span = 40s},
                [this](Trial& trial) {
                  const Score score = trial.run();
                  percent("the short one", score.shares[0], {.least = 25});
                  percent("the long one", score.shares[1], {.least = 25});
                });
  }

  void add_change(const PathOptions& path, double rate, Time rtt) {
    add_trial(fmt::format("then {:g} Mb/s and {:g} ms", rate / Mbps, millis(rtt)),
              {.path = path, .changes = {{3s, rate, rtt}}, .span = 3s + 100 * rtt},
              [this](Trial& trial) {
                const Score score = trial.run();
                bench_.report("80% after", *score.recovery_rtts, "round trips", {.most = 20});
                percent("dropped", score.drops, {.most = 5});
              });
  }

  void add_changes() {
    add_change({.rate = 100 * Mbps, .rtt = 25ms, .impair = {.loss = 0.01}}, 100 * Mbps, 180ms);
    add_change({.rtt = 300us}, 1 * Gbps, 25ms);
    add_change({.rate = 100 * Mbps, .rtt = 180ms}, 100 * Mbps, 25ms);
    add_change({.rate = 100 * Mbps, .rtt = 25ms}, 1 * Gbps, 25ms);
    add_change({.rtt = 25ms}, 100 * Mbps, 25ms);
  }

  // Twice a second the rate moves by up to 15%. A handover draws a new rate and delay, and loses
  // 50 ms.
  void add_satellite() {
    Scenario scenario{
        .path = {.rate = 150 * Mbps, .rtt = 40ms, .impair = {.loss = 0.005, .jitter = 3ms}},
        .span = 120s};
    Random random(1);
    Change change{.rate = scenario.path.rate, .rtt = scenario.path.rtt};
    for (change.at = 500ms; change.at < scenario.span; change.at += 500ms) {
      change.rate = std::clamp(change.rate * random.log_uniform(0.85, 1.15), 50e6, 250e6);
      if (change.at % 15s == 0s) {
        change.rate = random.log_uniform(80e6, 250e6);
        change.rtt = from_seconds(random.log_uniform(0.03, 0.05));
      }
      scenario.changes.push_back(change);
    }
    add_goodput("satellite", scenario, 85, [span = scenario.span](Trial& trial) {
      for (Time at = 15s; at < span; at += 15s)
        for (const bool down : {true, false})
          trial.sim().at(down ? at - 50ms : at, [&trial, down] { trial.set_down(down); });
    });
  }

  void add_way_back() {
    const PathOptions path{.rate = 100 * Mbps, .rtt = 25ms};
    add_trial("CUBIC fills 500 ms on the way back", {.path = path, .span = 60s},
              [=, this](Trial& trial) {
                Port& back = *trial.net().bottleneck.reverse;
                back.set_queue(std::make_unique<DropTail>(DropTailOptions{20 * path.bdp_bytes()}));
                Cubic cubic(trial.sim(), back, host_.mtu, path.rtt / 2);
                trial.sim().at(2s, [&] { cubic.add_flow(); });
                percent("goodput", trial.run().goodput, {.least = 85});
              });
  }

  void add_policers() {
    for (const std::uint64_t mib : {16, 64, 256})
      add_goodput(fmt::format("policer with a bucket of {} MiB", mib),
                  {.path = {.rate = 100 * Mbps, .rtt = 25ms, .buffer_bytes = mib * MiB},
                   .discipline = Discipline::policer,
                   .access_rate = 1 * Gbps,
                   .span = 30s},
                  90);
  }

  // Of a thousand messages on each of a few new flows.
  Time sparse_p99(const PathOptions& path, bool reply) const {
    Samples times;
    Options options = bench_.options();
    for (int i = 0; i < 20; ++i, options.seed += 1000) {
      Simulator sim(options);
      const TwoHosts net = two_hosts(sim, path, host_);
      const QpPair qps = connect(net.a, net.b);
      Paced requests(qps, {.message_bytes = 4 * KiB, .rate = 8.0 * 4 * KiB, .messages = 300});
      Bulk replies({qps.b, qps.a}, {.message_bytes = 4 * KiB, .messages = 0});
      std::deque<Time> asked;
      requests.on_message = [&](Time posted, Time received, std::uint64_t) {
        if (!reply) return times.add(received - posted);
        asked.push_back(posted);
        replies.add_message();
      };
      // A reply is timed until its completion, which takes half a round trip more.
      replies.on_done = [&] {
        for (; !asked.empty(); asked.pop_front()) times.add(sim.now() - asked.front());
      };
      sim.run_for(302s);
    }
    return times.percentile(99);
  }

  void add_sparse() {
    const PathOptions clean{.rtt = 180ms}, lossy{.rtt = 180ms, .impair = {.loss = 0.01}};
    for (const bool reply : {false, true})
      add(reply ? "4 KiB and a reply each second" : "4 KiB each second", clean, [=, this] {
        bench_.report("p99 at 1% loss",
                      seconds(sparse_p99(lossy, reply)) / seconds(sparse_p99(clean, reply)),
                      "times that with none", {.most = 1.2});
      });
  }

  void add_aggregation() {
    const Scenario scenario{.path = {.rate = 100 * Mbps, .rtt = 25ms}, .span = 20s};
    add_goodput("ACKs come every 50 ms", scenario, 90,
                [](Trial& trial) { trial.net().bottleneck.reverse->impair.slot = 50ms; });
    add_goodput("data comes every 10 ms", scenario, 90,
                [](Trial& trial) { trial.net().bottleneck.forward->impair.slot = 10ms; });
    add_goodput("a stall of 50 ms each second", scenario, 90, [](Trial& trial) {
      trial.net().bottleneck.forward->impair.slot = 1s;
      trial.net().bottleneck.forward->impair.slot_open = 950ms;
    });
  }

  void add_other_paths() {
    const Scenario plain{.path = {.rate = 100 * Mbps, .rtt = 25ms}, .span = 20s};
    Scenario scenario = plain;
    scenario.path.impair.loss = 0.1;
    add_goodput("10% loss", scenario, 92);
    scenario.path.impair.loss = 0.3;
    add_goodput("30% loss, all of it ignored", scenario, 90,
                [](Trial& trial) { trial.net().senders[0]->config.max_random_loss_ppm = 300'000; });
    add_trial("30% loss", scenario,
              [this](Trial& trial) { percent("goodput", trial.run().goodput, {.most = 10}); });

    for (const Discipline discipline : {Discipline::codel, Discipline::red}) {
      scenario = plain;
      scenario.discipline = discipline;
      add_goodput(discipline == Discipline::red ? "RED" : "CoDel", scenario, 95);
    }
    for (const double ppm : {-500, 500}) {
      scenario = plain;
      scenario.host.clock_drift = ppm / 1e6;
      scenario.span = 100s;
      add_goodput(fmt::format("clocks {:+g} ppm apart", ppm), scenario, 95);
    }
    add_goodput("a way back of a fiftieth", plain, 92,
                [](Trial& trial) { trial.net().bottleneck.reverse->rate /= 50; });
    add_trial("bulk both ways", plain, [=, this](Trial& trial) {
      const Bulk back(connect(*trial.net().receivers[0], *trial.net().senders[0]),
                      backlog(plain.path.rate, plain.path.rtt));
      percent("goodput", trial.run().goodput, {.least = 90});
    });
  }

  Bench& bench_;
  HostOptions host_;
};

}  // namespace
}  // namespace sdr::sim

int main(int argc, char** argv) {
  using namespace sdr::sim;
  Bench bench("networks");
  Networks jumbo(bench, 9000), plain(bench, 1500);
  plain.add_all();
  jumbo.add_all();
  return bench.main(argc, argv);
}
