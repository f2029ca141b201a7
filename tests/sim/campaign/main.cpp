// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The fault campaign: each seed runs random programs on many QPs in random weather.
#include <fmt/format.h>
#include <unistd.h>
#include <CLI/CLI.hpp>
#include <csignal>

#include "sim/campaign/conversation.h"
#include "sim/campaign/keys.h"
#include "sim/diagnosis.h"

// A sanitizer's finding then reaches the signal handler, which names the seed.
extern "C" const char* __asan_default_options() { return "abort_on_error=1"; }
extern "C" const char* __ubsan_default_options() { return "abort_on_error=1:print_stacktrace=1"; }

namespace sdr::sim {
namespace {

struct Totals {
  Tally tally;
  Counters counters{};
  std::uint64_t restarts = 0;
  std::uint64_t failed_allocations = 0;
};

class Run {
 public:
  Run(std::uint64_t seed, Totals& totals)
      : random_(~seed),
        sim_(draw_options(seed)),
        weather_(sim_, random_),
        keys_(sim_, weather_.hosts(), weather_.rtt()),
        totals_(totals) {
    for (Host* host : weather_.hosts())
      shared_.push_back({&host->add_account(random_.pick({64 * KiB, 1 * MiB})), &host->add_srq(),
                         &host->add_region(Conversation::kLargestMessage)});
    for (auto count = random_.pick({1, 1, 2, 4, 8, 24}); count > 0; --count) add_conversation();
  }

  void play() {
    const double turmoil = random_.pick({0.0, 0.03, 0.1});
    for (auto steps = random_.between(10, 60); steps > 0; --steps) {
      act(turmoil);
      keys_.act();
      sim_.run_for(pause());
    }
    weather_.calm();
    sim_.make_cipher_busy(0);
    settle();
    // Whatever happened, fresh connections on the same numbers must work.
    sim_.run_for(random_.pick({0s, 5s, 70s}));
    for (Conversation& conversation : conversations_) conversation.mend();
    settle();
    for (Conversation& conversation : conversations_) conversation.post_burst();
    settle();
    sim_.finish();

    totals_.failed_allocations += sim_.failed_allocations();
    for (const Host& host : sim_.hosts())
      std::ranges::transform(totals_.counters, host.counters(), totals_.counters.begin(),
                             std::plus<>());
  }

  void trace_packets() { sim::trace_packets(sim_); }
  void print_state() { sim::print_state(sim_); }

 private:
  Options draw_options(std::uint64_t seed) {
    Options options{.seed = seed,
                    .ipv6 = random_.chance(0.5),
                    .encryption = seed % 8 != 0,
                    .audit_nonces = true};
    if (random_.chance(0.5)) options.numbers_near = random_.pick({1ULL << 31, 1ULL << 32});
    return options;
  }

  Host* any_host() { return weather_.hosts()[random_.below(weather_.hosts().size())]; }

  void add_conversation() {
    std::array hosts{any_host(), any_host()};
    while (hosts[0] == hosts[1] && random_.chance(0.95)) hosts[1] = any_host();
    conversations_.emplace_back(sim_, random_, weather_, totals_.tally, hosts, shared_);
  }

  void act(double turmoil) {
    Conversation& conversation = conversations_[random_.below(conversations_.size())];
    if (random_.chance(turmoil * 2)) weather_.change();
    if (random_.chance(turmoil)) conversation.disturb();
    if (random_.chance(0.1)) conversation.mend();
    if (random_.chance(turmoil / 8)) {
      Host& host = *any_host();
      host.restart();
      ++totals_.restarts;
      for (Conversation& each : conversations_) each.host_restarted(host);
    }
    conversation.post_burst();
  }

  // The longest let one end's flow expire, and perhaps not the other's.
  Time pause() {
    if (random_.chance(0.005)) return from_seconds(random_.log_uniform(1, 40));
    return from_seconds(seconds(weather_.rtt()) * random_.log_uniform(0.001, 5));
  }

  void settle() {
    sim_.run_until([this] { return std::ranges::none_of(conversations_, &Conversation::busy); });
    sim_.drain();
    for (Conversation& conversation : conversations_) conversation.check_outcome();
  }

  Random random_;
  Simulator sim_;
  Weather weather_;
  KeyWeather keys_;
  Totals& totals_;
  std::vector<Shared> shared_;
  std::deque<Conversation> conversations_;
};

std::array<char, 64> last_words;

void name_seed(int signal) {
  [[maybe_unused]] const auto written =
      write(STDERR_FILENO, last_words.data(), std::strlen(last_words.data()));
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void print(const Totals& totals, bool counters) {
  const Tally& tally = totals.tally;
  fmt::print(
      "{} requests on {} connections: {} signalled successes, {} refused as expected, {} "
      "gave up in harsh weather; {} restarts, {} failed allocations\n",
      tally.requests, tally.connections, tally.succeeded, tally.refused, tally.gave_up,
      totals.restarts, totals.failed_allocations);
  for (std::size_t i = 0; counters && i < totals.counters.size(); ++i)
    fmt::print("{:>24} {}\n", counter_name(static_cast<sdr_counter>(i)), totals.counters[i]);
}

}  // namespace
}  // namespace sdr::sim

int main(int argc, char** argv) {
  using namespace sdr::sim;
  std::uint64_t first = 1, seeds = 1, max_failures = 1;
  bool counters = false, trace = false;
  CLI::App app("Runs random verbs programs in the simulator, under random faults.");
  app.add_option("--seed", first, "The first seed")->capture_default_str();
  app.add_option("--seeds", seeds, "How many seeds to run")->capture_default_str();
  app.add_option("--max-failures", max_failures, "Stop after this many")->capture_default_str();
  app.add_flag("--counters", counters, "Print the sum of every port counter");
  app.add_flag("--trace", trace, "Print every packet that arrives");
  CLI11_PARSE(app, argc, argv);

  for (const int signal : {SIGABRT, SIGILL, SIGTRAP, SIGTERM}) std::signal(signal, name_seed);
#ifndef SDR_SIM_CHECKED
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE}) std::signal(signal, name_seed);
#endif

  Totals totals;
  std::uint64_t done = 0, failures = 0;
  for (; done < seeds && failures < max_failures; ++done) {
    const std::uint64_t seed = first + done;
    *fmt::format_to(last_words.data(), "stopped; replay with --seed {}\n", seed) = '\0';
    Run run(seed, totals);
    try {
      if (trace) run.trace_packets();
      run.play();
    } catch (const Violation& violation) {
      if (seeds == 1) run.print_state();
      fmt::print(stderr, "{}; replay with --seed {}\n", violation.what(), seed);
      ++failures;
    }
  }
  print(totals, counters);
  fmt::print("{} seeds from {}, {} failed\n", done, first, failures);
  return failures > 0;
}
