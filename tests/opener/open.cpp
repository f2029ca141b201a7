// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr_open: opens the sealed packets of a capture.
#include <algorithm>
#include <array>
#include <fstream>
#include <iostream>
#include <iterator>

#include "opener/opener.h"

namespace {

using namespace opener;

constexpr const char* kUsage = R"(Usage: sdr_open SECRET_FILE CAPTURE [BODIES_FILE]

Checks both tags of each packet in a pcap file, which must include the hellos of its flows.
SECRET_FILE holds 64 hexadecimal digits, and "-" is standard input. BODIES_FILE gets the opened
bodies, one after another. Prints for each type how many packets opened, were trimmed but had a
good header, and failed. The status is 1 if any failed or there were none, and 2 after an error.
)";

constexpr std::array kNames{"unknown", "data",     "parity", "probe",  "ack",        "ho",
                            "hello",   "datagram", "slice",  "notice", "notice_ack", "restart"};

std::size_t type_of(const Packet& packet) {
  return packet.bytes.size() > 1 && packet.bytes[1] < kNames.size() ? packet.bytes[1] : 0;
}

Bytes read_secret(const std::string& path) {
  std::ifstream file;
  if (path != "-") file.open(path);
  std::istream& input = path == "-" ? std::cin : file;
  // The path is not repeated, in case it was the secret itself.
  if (!input) throw std::runtime_error("cannot read the secret's file");
  return from_hex({std::istream_iterator<char>(input), {}});
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 4) {
    std::cerr << kUsage;
    return 2;
  }
  Opener opener(read_secret(argv[1]));
  const std::vector<Packet> packets = read_capture(argv[2]);
  std::ofstream bodies(argc == 4 ? argv[3] : "/dev/null", std::ios::binary);

  // A packet may have overtaken a hello.
  for (const Packet& packet : packets) {
    if (type_of(packet) == kHello) opener.open(packet);
  }
  struct Count {
    std::size_t opened = 0, trimmed = 0, failed = 0;
  };
  std::array<Count, kNames.size()> counts;
  for (const Packet& packet : packets) {
    const auto opened = opener.open(packet);
    Count& count = counts[type_of(packet)];
    ++(!opened ? count.failed : opened->trimmed ? count.trimmed : count.opened);
    if (opened) std::ranges::copy(opened->body, std::ostreambuf_iterator(bodies));
  }
  if (!bodies.flush()) throw std::runtime_error("cannot write the bodies");

  std::cout << "type\topened\ttrimmed\tfailed\n";
  for (std::size_t type = 0; type < counts.size(); ++type) {
    const auto [opened, trimmed, failed] = counts[type];
    std::cout << kNames[type] << '\t' << opened << '\t' << trimmed << '\t' << failed << '\n';
  }
  return packets.empty() || std::ranges::any_of(counts, &Count::failed) ? 1 : 0;
} catch (const std::exception& error) {
  std::cerr << "sdr_open: " << error.what() << '\n';
  return 2;
}
