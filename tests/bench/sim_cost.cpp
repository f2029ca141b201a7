// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Instructions that the core takes for a data packet, at both ends together and with its ACKs.
// Each figure comes from running this program again under callgrind.
#include <fmt/format.h>
#include <unistd.h>
#include <valgrind/callgrind.h>
#include <filesystem>
#include <fstream>

#include "bench/sim_bench.h"

namespace sdr::sim {
namespace {

constexpr std::uint64_t kMessageBytes = 256 * KiB;
constexpr std::uint64_t kLeastPackets = 10'000;
// Names the part that a run under callgrind counts.
constexpr const char* kPartVariable = "SDR_COUNT";
bool counting_locked = false;

struct Row {
  std::uint64_t in_flight;  // Packets.
  double loss;
  std::uint64_t qps = 1;
  bool payloads = false;  // Copies and checksums are made, and counted.
  std::uint32_t mtu = 9000;
  std::uint32_t lanes = 1;
};

std::string describe(const Row& row) {
  return fmt::format("{} packets in flight, {:g}% loss, {} QPs, MTU {}, {} lanes{}", row.in_flight,
                     row.loss * 100, row.qps, row.mtu, row.lanes,
                     row.payloads ? ", with copies and checksums" : "");
}

// Prints how many data packets were sent while callgrind counted.
void send_packets(const Bench& bench, const Row& row, bool locked_only) {
  Simulator sim(bench.options(row.payloads ? Checks::safety : Checks::none));
  const double rate = row.in_flight < 1000 ? 10 * Gbps : 100 * Gbps;
  const Time packet_time = from_seconds(row.mtu * 8 / rate);
  const PathOptions path{
      .rate = rate, .rtt = packet_time * row.in_flight, .impair = {.loss = row.loss}};
  // A NIC interrupts for several packets at once.
  const TwoHosts net = two_hosts(
      sim, path,
      {.memory_bytes = 512 * GiB, .mtu = row.mtu, .rx_coalesce = 72000 / row.mtu * packet_time});
  net.a.config.min_lanes = row.lanes;
  net.a.lock_code(SDR_CODE_NONE);
  net.b.lock_code(SDR_CODE_NONE);
  const std::uint64_t messages = std::max<std::uint64_t>(8 * path.bdp_bytes() / kMessageBytes, 64);
  std::deque<Bulk> senders;
  for (std::uint64_t i = 0; i < row.qps; ++i)
    senders.emplace_back(connect(net.a, net.b),
                         BulkOptions{.message_bytes = kMessageBytes,
                                     .depth = std::max<std::uint64_t>(messages / row.qps, 2),
                                     .relaxed = true});
  sim.run_for(20 * path.rtt + row.qps * 4 * packet_time);

  const auto packets = [&] { return net.a.counter(SDR_CNT_XMIT_PACKETS); };
  const std::uint64_t before = packets(), wanted = std::max(row.in_flight, kLeastPackets);
  counting_locked = locked_only;
  CALLGRIND_START_INSTRUMENTATION;
  if (!locked_only) CALLGRIND_TOGGLE_COLLECT;
  sim.run_until([&] { return packets() >= before + wanted; });
  CALLGRIND_DUMP_STATS;
  fmt::print("{}\n", packets() - before);
  std::fflush(stdout);
  _exit(0);
}

// Sums what ran in the core's own files and, with `payloads`, in memcpy() and the CRC.
std::uint64_t sum_instructions(const std::filesystem::path& profile, bool payloads) {
  std::ifstream in(profile);
  std::uint64_t sum = 0;
  bool in_core = false, counted = false;
  for (std::string line; std::getline(in, line);) {
    const auto has = [&](const char* word) { return line.find(word) != std::string::npos; };
    if (line.starts_with("fl="))
      in_core = has("kernel/");
    else if (line.starts_with("fn="))
      counted = in_core || (payloads && (has("memcpy") || has("crc32")));
    else if (line.starts_with("calls="))
      std::getline(in, line);  // The callee's cost, which is also listed under its own name.
    else if (counted && !line.empty() && std::isdigit(line[0]) && has(" "))
      sum += std::stoull(line.substr(line.find(' ')));
  }
  return sum;
}

double count(const Bench& bench, const Row& row, const char* part) {
  const auto self = std::filesystem::read_symlink("/proc/self/exe");
  const auto profile = std::filesystem::temp_directory_path() / fmt::format("sdr-{}", getpid());
  const std::string command = fmt::format(
      "{}={} valgrind -q --tool=callgrind --instr-atstart=no --collect-atstart=no "
      "--compress-strings=no --compress-pos=no --callgrind-out-file='{}' '{}' --filter '^{}$' "
      "--seed {}",
      kPartVariable, part, profile.string(), self.string(), describe(row), bench.options().seed);
  const std::unique_ptr<FILE, decltype(&pclose)> output(popen(command.c_str(), "r"), pclose);
  std::array<char, 32> line{};
  if (!output || !std::fgets(line.data(), line.size(), output.get()))
    throw Violation("callgrind counted nothing; is valgrind installed?");
  while (std::fgetc(output.get()) != EOF) continue;
  const std::uint64_t sum = sum_instructions(profile.string() + ".1", row.payloads);
  std::filesystem::remove(profile);
  std::filesystem::remove(profile.string() + ".1");
  return static_cast<double>(sum) / std::stod(line.data());
}

void measure(const Bench& bench, const Row& row, bool lock_share) {
  if (const char* part = std::getenv(kPartVariable))
    send_packets(bench, row, std::string_view(part) == "locked");
  const double all = count(bench, row, "all");
  bench.report("a packet", all, "instructions");
  if (lock_share)
    bench.report("under the flow's lock", 100 * count(bench, row, "locked") / all, "%");
}

}  // namespace
}  // namespace sdr::sim

extern "C" void sdr_flow_lock_toggled() {
  if (sdr::sim::counting_locked) CALLGRIND_TOGGLE_COLLECT;
}

int main(int argc, char** argv) {
  using namespace sdr::sim;
  Bench bench("cost");
  const auto add = [&](const Row& row, bool lock_share = false) {
    bench.add(describe(row), [=, &bench] { measure(bench, row, lock_share); });
  };
  add({.in_flight = 2000, .loss = 0}, true);
  add({.in_flight = 2000, .loss = 0, .payloads = true}, true);
  add({.in_flight = 2000, .loss = 0, .qps = 8, .payloads = true, .mtu = 1500, .lanes = 2}, true);
  for (const std::uint64_t in_flight : {100, 2000, 200'000}) add({in_flight, 0.05});
  add({.in_flight = 2000, .loss = 0.05, .qps = 10'000});
  return bench.main(argc, argv);
}
