// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr_verify: seeded traffic between two local ports, with every byte and its order checked.
#include <CLI/CLI.hpp>
#include <iostream>
#include <map>

#include "verbs/verify/scenario.h"

namespace {

using namespace verbs::verify;

const std::map<std::string, void (*)(Stage&)> kScenarios{
    {"mixed", mixed_requests},         {"flag", data_then_flag},
    {"atomic-flag", data_then_atomic}, {"immediate", data_then_immediate},
    {"last-byte", last_byte},          {"writes", overlapping_writes},
    {"reads", overlapping_reads},      {"changing", changing_memory},
    {"counter", shared_counter},       {"units", aligned_units},
    {"aliased", aliased_reads},
};

struct Options {
  std::string port_a;
  std::string port_b;
  std::vector<std::string> scenarios;
  std::uint64_t seed = 1;
  std::size_t messages = 256;
  unsigned seconds = 0;
  bool relaxed = false;
};

void run(const Options& options) {
  const verbs::Host a(options.port_a);
  const verbs::Host b(options.port_b);
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(options.seconds);
  std::uint64_t seed = options.seed;
  do {
    for (const std::string& name : options.scenarios) {
      std::cout << name << ", seed " << seed << ": " << std::flush;
      Stage stage(a, b, seed, options.messages, options.relaxed);
      kScenarios.at(name)(stage);
      std::cout << "right" << std::endl;
    }
    ++seed;
  } while (std::chrono::steady_clock::now() < end);
}

}  // namespace

int main(int argc, char** argv) try {
  Options options;
  for (const auto& [name, scenario] : kScenarios) options.scenarios.push_back(name);
  CLI::App app("Sends seeded traffic between two ports of this host, and checks every byte.");
  app.option_defaults()->always_capture_default();
  app.add_option("-a", options.port_a, "The requester's DEVICE:GID_INDEX")
      ->envname("VERBS_A")
      ->required();
  app.add_option("-b", options.port_b, "The responder's")->envname("VERBS_B")->required();
  app.add_option("--seed", options.seed, "Of the first pass");
  app.add_option("--messages", options.messages, "In each scenario")->check(CLI::PositiveNumber);
  app.add_option("--seconds", options.seconds, "Make passes with new seeds for this long");
  app.add_flag("--relaxed", options.relaxed, "Register targets with relaxed ordering");
  app.add_option("scenarios", options.scenarios)->check(CLI::IsMember(kScenarios));
  CLI11_PARSE(app, argc, argv);
  run(options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "sdr_verify: " << error.what() << '\n';
  return 1;
}
