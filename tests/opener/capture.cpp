// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "opener/capture.h"

#include <net/ethernet.h>
#include <netinet/in.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iterator>

namespace opener {
namespace {

constexpr std::uint32_t kMicrosecondMagic = 0xa1b2c3d4, kNanosecondMagic = 0xa1b23c4d;
constexpr std::uint32_t kEthernet = 1;
constexpr std::size_t kFileHeaderBytes = 24, kRecordHeaderBytes = 16;
constexpr std::size_t kIpv6Bytes = 40, kUdpBytes = 8;
constexpr std::uint8_t kEchoRequest = 0xfe;

// A pcap file has the byte order of the host that wrote it.
std::uint32_t native_word(View bytes, std::size_t offset) {
  std::uint32_t word;
  std::memcpy(&word, part(bytes, offset, sizeof(word)).data(), sizeof(word));
  return word;
}

Bytes mapped(View ipv4) {
  Bytes gid = from_hex("00000000000000000000ffff");
  append(gid, ipv4);
  return gid;
}

// The frame's length is used, since a switch that trims may leave the others as they were.
void read_frame(View frame, std::vector<Packet>& packets) {
  const auto protocol = integer(frame, 12, 2);
  const View ip = frame.subspan(ETH_HLEN);
  Packet packet;
  std::size_t udp = kIpv6Bytes;
  if (protocol == ETH_P_IP && integer(ip, 9, 1) == IPPROTO_UDP) {
    packet = {mapped(part(ip, 12, 4)), mapped(part(ip, 16, 4))};
    udp = 4 * (integer(ip, 0, 1) & 0xf);
  } else if (protocol == ETH_P_IPV6 && integer(ip, 6, 1) == IPPROTO_UDP) {
    packet = {copy(part(ip, 8, 16)), copy(part(ip, 24, 16))};
  } else {
    return;
  }
  if (ip.size() < udp + kUdpBytes + 2 || integer(ip, udp + 2, 2) != kUdpPort) return;
  View rest = ip.subspan(udp + kUdpBytes);
  if (rest[1] >= kEchoRequest) return;
  while (!rest.empty()) {
    const std::size_t body_len = rest.size() < kHeaderBytes ? 0 : integer(rest, 28, 2);
    packet.bytes = copy(rest.first(std::min(rest.size(), kHeaderBytes + body_len)));
    packets.push_back(packet);
    rest = rest.subspan(packet.bytes.size());
  }
}

}  // namespace

std::vector<Packet> read_capture(const std::string& path) {
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw std::runtime_error("cannot read " + path);
  const Bytes file(std::istreambuf_iterator<char>(stream), {});
  const std::uint32_t magic = file.size() < kFileHeaderBytes ? 0 : native_word(file, 0);
  if ((magic != kMicrosecondMagic && magic != kNanosecondMagic) ||
      native_word(file, 20) != kEthernet) {
    throw std::runtime_error(path + " is not a pcap file of Ethernet frames");
  }
  std::vector<Packet> packets;
  for (std::size_t at = kFileHeaderBytes; at < file.size();) {
    const View frame = part(file, at + kRecordHeaderBytes, native_word(file, at + 8));
    if (frame.size() < native_word(file, at + 12)) {
      throw std::runtime_error(path + " has frames that were not captured whole");
    }
    read_frame(frame, packets);
    at += kRecordHeaderBytes + frame.size();
  }
  return packets;
}

}  // namespace opener
