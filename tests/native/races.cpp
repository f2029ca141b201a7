// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// For ThreadSanitizer: threads serve any lane of either end, while lanes open and close, packets
// are lost and rebuilt, and streams fail in mid-copy.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <random>
#include <thread>

#include "native/end.h"

namespace sdr::native {
namespace {

constexpr u32 kLanes = 3;
constexpr u64 kPatienceNs = 120'000'000'000;

void serve_any(Pair& pair, const Cpu& cpu, std::mt19937& random) {
  End& end = random() % 2 ? pair.a : pair.b;
  if (!end.serve(cpu, random() % kLanes) && random() % 16 == 0) std::this_thread::yield();
}

void change_weather(Pair& pair, std::mt19937& random) {
  const auto set = [](auto& setting, auto value) {
    std::atomic_ref(setting).store(value, std::memory_order_relaxed);
  };
  pair.set_lanes(1 + random() % kLanes);
  for (End* end : {&pair.a, &pair.b}) {
    end->loss_permille = random() % 2 * 20;
    set(end->config.ec.manual, true);
    set(end->config.ec.code, random() % (SDR_CODE_MDS + 1));
    if (sdr_flow* flow = sdr_host_next_flow(&end->host, 0)) {
      sdr_flow_info info;
      sdr_flow_get_info(flow, &info);
    }
  }
}

void run(const std::vector<StreamOptions>& streams, int rounds, u32 seed) {
  Pair pair;
  const Cpu cpu(0);
  std::mt19937 random(seed);
  pair.a.inbox_packets = pair.b.inbox_packets = 100;
  for (const StreamOptions& options : streams) pair.add_stream(options);
  {
    std::vector<std::jthread> threads;
    for (std::size_t number = 1; number < 3; ++number)
      threads.emplace_back([&, number](const std::stop_token& stop) {
        const Cpu own(number);
        std::mt19937 choices(seed + number);
        while (!stop.stop_requested()) serve_any(pair, own, choices);
      });
    for (; rounds > 0; --rounds) {
      change_weather(pair, random);
      const u64 end_ns = sdr_now_ns() + kPatienceNs;
      for (const Queues& qp : pair.a.qps)
        for (const u64 before = qp.successes(); qp.successes() < before + 4;) {
          serve_any(pair, cpu, random);
          if (sdr_now_ns() > end_ns) fail("a stream has stalled");
        }
      if (random() % 2) pair.restart(random() % streams.size());
    }
  }
  const auto both = [&](sdr_counter which) {
    return pair.a.counter(which) + pair.b.counter(which);
  };
  fmt::print("{} streams: {} MiB placed, {} resends, {} packets rebuilt\n", streams.size(),
             both(SDR_CNT_PLACED_DIRECT_BYTES) >> 20, both(SDR_CNT_RETRANSMITS),
             both(SDR_CNT_EC_RECOVERED));
  if (!pair.a.links.at(1).load() && !pair.b.links.at(1).load()) fail("no lane has opened");
}

}  // namespace
}  // namespace sdr::native

int main(int argc, char** argv) try {
  using sdr::native::StreamOptions;
  int rounds = 20;
  u32 seed = 1;
  CLI::App app("Drives the portable core from several threads, and checks every byte.");
  app.add_option("--rounds", rounds, "Changes of the weather")->check(CLI::PositiveNumber);
  app.add_option("--seed", seed);
  CLI11_PARSE(app, argc, argv);

  const auto stream = [](sdr_op op, bool reliable = true, u32 bytes = 200'000) {
    return StreamOptions{op, reliable, bytes, 4, true};
  };
  const std::vector streams{stream(SDR_OP_SEND), stream(SDR_OP_WRITE), stream(SDR_OP_READ),
                            stream(SDR_OP_SEND, false), stream(SDR_OP_SEND, true, 64)};
  sdr::native::run(streams, rounds, seed);
  // Alone, a stream is striped.
  for (const StreamOptions& options : std::span(streams).first(4))
    sdr::native::run({options}, rounds, seed);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "sdr_races: {}\n", error.what());
  return 1;
}
