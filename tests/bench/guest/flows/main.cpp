// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr_flows: runs flows to one target, over RDMA or TCP, and prints what was delivered as JSON.
// The clock starts before they connect.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>
#include <thread>
#include <vector>

#include "bench/guest/flows/flow.h"

namespace flows {
namespace {

constexpr std::chrono::microseconds kTick{500};

using Flows = std::vector<std::unique_ptr<Flow>>;

class Clock {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

nlohmann::json bulk(const Flows& flows, std::uint64_t bytes, double seconds) {
  const Clock clock;
  std::vector<std::uint64_t> delivered(flows.size());
  for (const auto& flow : flows) flow->connect();
  while (std::ranges::min(delivered) < bytes && clock.seconds() < seconds) {
    std::this_thread::sleep_for(kTick);
    for (std::size_t i = 0; i < flows.size(); ++i) delivered[i] = flows[i]->advance(bytes);
  }
  double sum = 0, squares = 0;
  for (const std::uint64_t count : delivered) {
    const double mbps = 8e-6 * static_cast<double>(count) / clock.seconds();
    sum += mbps;
    squares += mbps * mbps;
  }
  return {{"mbps", sum},
          {"jain", sum * sum / squares / static_cast<double>(flows.size())},
          {"seconds", clock.seconds()},
          {"complete", std::ranges::min(delivered) == bytes}};
}

// One message shows that the flow is connected. The others are due from then on, and one that has
// not arrived by twice the time counts with what it has waited.
nlohmann::json paced(Flow& flow, std::uint64_t bytes, double period, double seconds) {
  const Clock connecting;
  flow.connect();
  while (flow.advance(bytes) < bytes) {
    if (connecting.seconds() > seconds) throw std::runtime_error("no message arrives");
    std::this_thread::sleep_for(kTick);
  }
  const Clock clock;
  const auto count = static_cast<std::size_t>(seconds / period) + 1;
  std::vector<double> delays;
  while (delays.size() < count) {
    const double now = clock.seconds();
    const std::size_t due = std::min(static_cast<std::size_t>(now / period) + 1, count);
    const std::size_t arrived = flow.advance((1 + due) * bytes) / bytes - 1;
    while (delays.size() < (now < 2 * seconds ? arrived : count))
      delays.push_back(now - period * static_cast<double>(delays.size()));
    std::this_thread::sleep_for(kTick);
  }
  std::ranges::sort(delays);
  return {{"p99_ms", 1e3 * delays[count * 99 / 100]}};
}

int run(int argc, char** argv) {
  Work work;
  std::string target;
  std::vector<std::string> senders;
  std::uint64_t bytes = UINT64_MAX;
  double seconds = 60, period = 0;
  CLI::App app;
  app.add_option("--kind", work.kind)
      ->check(CLI::IsMember({"write", "ordered", "send", "read", "cubic", "bbr"}));
  app.add_option("--size", work.message_bytes, "Of a message")->check(CLI::PositiveNumber);
  app.add_option("--depth", work.depth, "Messages that an RDMA flow may have posted");
  app.add_option("--bytes", bytes, "Stop once each flow has delivered so many");
  app.add_option("--seconds", seconds, "Stop after this long");
  app.add_option("--period", period, "Seconds between the first sender's messages, to time each");
  app.add_option("target", target, "DEVICE:GID_INDEX, or NAMESPACE_FILE:ADDRESS")->required();
  app.add_option("senders", senders)->required();
  CLI11_PARSE(app, argc, argv);

  const auto make = work.kind == "cubic" || work.kind == "bbr" ? make_tcp_flow : make_rdma_flow;
  Flows flows;
  for (const std::string& sender : senders) flows.push_back(make(work, sender, target));
  std::cout << (period > 0 ? paced(*flows[0], work.message_bytes, period, seconds)
                           : bulk(flows, bytes, seconds))
            << std::endl;
  return 0;
}

}  // namespace
}  // namespace flows

int main(int argc, char** argv) try {
  return flows::run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << "sdr_flows: " << error.what() << '\n';
  return 1;
}
