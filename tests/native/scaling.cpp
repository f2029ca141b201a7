// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the core sends and receives on one thread and on two, at MTU 1500, for one peer.
//
// The two ends take turns, so each is timed with the CPUs to itself. A turn ends when no lane of
// that end has anything left to do.
#include <fmt/format.h>
#include <malloc.h>

#include <CLI/CLI.hpp>
#include <thread>

#include "native/end.h"
#include "native/report.h"

namespace sdr::native {
namespace {

constexpr int kWarmUpTurns = 200;
// Of 1 MiB. They outgrow the caches, so no setting gains from having last touched a buffer itself.
constexpr u32 kMessages = 256;

// Sleeping would take longer than a lane's lead over another does.
class SpinBarrier {
 public:
  explicit SpinBarrier(u32 threads) : threads_(threads) {}

  void wait() {
    const u64 last = (arrivals_++ / threads_ + 1) * threads_;
    while (arrivals_ < last) continue;
  }

 private:
  u64 threads_;
  std::atomic<u64> arrivals_ = 0;
};

// In Gb/s of payload.
struct Rates {
  double send = 0;
  double receive = 0;
};

// Each thread has a lane of one flow, or else a pair of hosts of its own.
Rates measure(u32 threads, u32 qps, bool shared, int turns) {
  std::deque<Pair> pairs(shared ? 1 : threads);
  for (Pair& pair : pairs) {
    pair.set_lanes(shared ? threads : 1);
    for (u32 i = 0; i < qps; ++i) pair.add_stream({.depth = kMessages / qps});
  }
  const auto placed = [&] {
    u64 bytes = 0;
    for (const Pair& pair : pairs)
      bytes +=
          pair.b.counter(SDR_CNT_PLACED_DIRECT_BYTES) + pair.b.counter(SDR_CNT_PLACED_HELD_BYTES);
    return bytes;
  };

  SpinBarrier barrier(threads);
  std::atomic<int> busy_threads = 0;
  std::array<u64, 2> spent_ns{};
  u64 before = 0;
  const auto work = [&](u32 number) {
    const Cpu cpu(number);
    Pair& pair = pairs.at(shared ? 0 : number);
    for (int turn = -kWarmUpTurns; turn < turns; ++turn) {
      if (turn == 0 && number == 0) before = placed();
      ++busy_threads;
      barrier.wait();
      const u64 start_ns = sdr_now_ns();
      for (bool busy = true; busy || busy_threads;) {
        const bool served = (turn % 2 ? pair.b : pair.a).serve(cpu, shared ? number : 0);
        if (served != busy) busy_threads += served ? 1 : -1;
        busy = served;
      }
      barrier.wait();
      if (turn >= 0 && number == 0) spent_ns.at(turn % 2) += sdr_now_ns() - start_ns;
    }
  };
  {
    std::vector<std::jthread> others;
    for (u32 number = 1; number < threads; ++number) others.emplace_back(work, number);
    work(0);
  }
  const double bits = 8.0 * static_cast<double>(placed() - before);
  return {bits / static_cast<double>(spent_ns[0]), bits / static_cast<double>(spent_ns[1])};
}

// The settings take turns, and the best run of each counts.
void compare(const Report& report, u32 qps, int runs, int turns) {
  std::array<Rates, 3> best{};
  for (int run = 0; run < runs; ++run)
    for (std::size_t i = 0; i < best.size(); ++i) {
      const Rates rates = measure(i ? 2 : 1, qps, i < 2, turns);
      best.at(i) = {std::max(best.at(i).send, rates.send),
                    std::max(best.at(i).receive, rates.receive)};
    }
  for (const auto& [end, rate] :
       {std::pair{"sender", &Rates::send}, {"receiver", &Rates::receive}}) {
    const std::string name = fmt::format("{}, {} QP{}", end, qps, qps > 1 ? "s" : "");
    report(name, "one thread", best[0].*rate, "Gb/s");
    report(name, "two threads", best[1].*rate, "Gb/s");
    report(name, "gain", best[1].*rate / best[0].*rate, "times");
    report(name, "gain with nothing shared", best[2].*rate / best[0].*rate, "times");
  }
}

}  // namespace
}  // namespace sdr::native

int main(int argc, char** argv) try {
  sdr::native::Report report{"threads"};
  int runs = 5;
  int turns = 1000;
  CLI::App app("Times each end of a flow on one thread and on two.");
  app.add_flag("--json", report.json, "Print one JSON line for each figure");
  app.add_option("--runs", runs, "Of which the best counts")->check(CLI::PositiveNumber);
  app.add_option("--turns", turns, "In a run")->check(CLI::Range(2, 1'000'000));
  CLI11_PARSE(app, argc, argv);

  // Packet memory is used again, as the module's is, and not given back to the system.
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  for (const u32 qps : {8, 1}) sdr::native::compare(report, qps, runs, turns);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "sdr_bench_threads: {}\n", error.what());
  return 1;
}
