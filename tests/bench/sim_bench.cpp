// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "bench/sim_bench.h"

#include <fmt/format.h>
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>
#include <regex>

namespace sdr::sim {

void Bench::add(std::string name, std::function<void()> run) {
  cases_.push_back({std::move(name), std::move(run)});
}

void Bench::report(const std::string& peer, double value, const std::string& unit,
                   const Goal& goal) const {
  const bool met = value >= goal.least && value <= goal.most;
  if (json_) {
    const nlohmann::ordered_json figure{
        {"bench", name_}, {"case", running_->name}, {"peer", peer},  {"value", value},
        {"unit", unit},   {"where", "simulator"},   {"missed", !met}};
    fmt::print("{}\n", figure.dump());
  } else {
    fmt::print("{:<60} {:<26} {:>12.3f} {}\n", running_->name, peer, value, unit);
  }
  std::fflush(stdout);
  if (met) return;
  fmt::print(stderr, "{}: {} is {:.3f} {}, and must be from {} to {}\n", running_->name, peer,
             value, unit, goal.least, goal.most);
  failed_ = true;
}

Options Bench::options(Checks checks) const {
  return {.seed = seed_,
          .checks = check_bytes_ && checks == Checks::order ? Checks::bytes : checks,
          .mtu = mtu_};
}

int Bench::main(int argc, char** argv) {
  std::string filter;
  bool list = false;
  CLI::App app(fmt::format("The {} benchmark, in the simulator's virtual time.", name_));
  app.add_flag("--json", json_, "Print one JSON object for each figure");
  app.add_option("--filter", filter, "Run only the cases that this regular expression matches");
  app.add_flag("--list", list, "Name the cases, and run none");
  app.add_option("--seed", seed_, "Seed of losses and hashes")->capture_default_str();
  if (mtu_) app.add_option("--mtu", mtu_)->check(CLI::Range(1280, 9000))->capture_default_str();
  app.add_flag("--check-bytes", check_bytes_, "Also copy, checksum and compare every payload");
  CLI11_PARSE(app, argc, argv);

  try {
    std::erase_if(cases_, [pattern = std::regex(filter)](const Case& candidate) {
      return !std::regex_search(candidate.name, pattern);
    });
  } catch (const std::regex_error& error) {
    fmt::print(stderr, "--filter: {}\n", error.what());
    return 2;
  }
  if (cases_.empty()) {
    fmt::print(stderr, "no case matches '{}'\n", filter);
    return 2;
  }

  for (const Case& each : cases_) {
    running_ = &each;
    try {
      if (list)
        fmt::print("{}\n", each.name);
      else
        each.run();
    } catch (const std::exception& error) {
      fmt::print(stderr, "{}: {}\n", each.name, error.what());
      failed_ = true;
    }
  }
  return failed_;
}

}  // namespace sdr::sim
