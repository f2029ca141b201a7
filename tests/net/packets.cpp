// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr_packets: sends hand-made packets to a device of the test network.
#include <arpa/inet.h>
#include <isa-l/crc.h>
#include <net/ethernet.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/ether.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>
#include <netpacket/packet.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstring>
#include <iostream>
#include <map>
#include <memory>
#include <span>
#include <system_error>
#include <vector>

#include "uapi/sdr_echo.h"

extern "C" {
#include "seal/seal.h"

u32 sdr_crc32c(u32 crc, const void* data, u32 len) {
  return crc32_iscsi(static_cast<unsigned char*>(const_cast<void*>(data)), static_cast<int>(len),
                     crc);
}
}

namespace {

using Bytes = std::vector<std::uint8_t>;

constexpr std::uint64_t kToken = 0x0123456789abcdef;

struct Options {
  std::string kind;
  std::string address;
  std::uint16_t port = SDR_DEFAULT_UDP_PORT;
  std::size_t size = 1000;
  int count = 1;
  bool batch = false;
  // For frames that are built whole.
  std::string interface;
  std::string mac;
  std::string source;
  std::size_t cut = 0;
  std::string repaired = "nothing";
  bool bad_checksum = false;
};

template <typename T>
T check(T result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

class Socket {
 public:
  explicit Socket(int family) : fd_(check(socket(family, SOCK_DGRAM, 0), "socket")) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() { close(fd_); }

  [[nodiscard]] int fd() const { return fd_; }

  template <typename T>
  void set(int level, int name, const T& value) const {
    check(setsockopt(fd_, level, name, &value, sizeof(value)), "setsockopt");
  }

 private:
  int fd_;
};

template <typename T>
void append(Bytes& bytes, const T& value) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(&value);
  bytes.insert(bytes.end(), first, first + sizeof(value));
}

// With encryption off, which a stranger can forge.
Bytes sealed(std::uint8_t type, std::size_t size) {
  Bytes packet(std::max<std::size_t>(size, SDR_HDR_BYTES), 0x5a);
  sdr_hdr hdr{.flow_id = 1, .body_len = static_cast<u16>(packet.size() - SDR_HDR_BYTES)};
  hdr.type = type;
  const sdr_seal seal{};
  sdr_seal_packet(&seal, 0, packet.data(), &hdr);
  packet.resize(size);
  return packet;
}

Bytes flipped(Bytes packet, std::size_t offset) {
  packet.at(offset) ^= 0x40U;
  return packet;
}

Bytes echo(std::size_t size) {
  Bytes packet;
  // No device speaks version 99, and each must answer it.
  append(packet, sdr_echo{.version = 99,
                          .type = SDR_ECHO_REQUEST,
                          .magic = htonl(SDR_ECHO_MAGIC),
                          .token = kToken});
  packet.resize(size);
  return packet;
}

const std::map<std::string, Bytes (*)(std::size_t)> kKinds{
    {"data", [](std::size_t n) { return sealed(SDR_PKT_DATA, n); }},
    {"datagram", [](std::size_t n) { return sealed(SDR_PKT_DATAGRAM, n); }},
    {"unknown-type", [](std::size_t n) { return sealed(0x70, n); }},
    {"other-version", [](std::size_t n) { return flipped(sealed(SDR_PKT_DATA, n), 0); }},
    {"bad-header", [](std::size_t n) { return flipped(sealed(SDR_PKT_DATA, n), 13); }},
    {"bad-payload", [](std::size_t n) { return flipped(sealed(SDR_PKT_DATAGRAM, n), n - 1); }},
    {"echo", echo},
    {"bad-echo", [](std::size_t n) { return flipped(echo(n), offsetof(sdr_echo, magic)); }},
};

void print_reply(const Socket& socket) {
  sdr_echo reply{};
  socket.set(SOL_SOCKET, SO_RCVTIMEO, timeval{.tv_sec = 5});
  const auto bytes = check(recv(socket.fd(), &reply, sizeof(reply), MSG_TRUNC), "no reply");
  if (reply.type != SDR_ECHO_REPLY || reply.token != kToken) {
    throw std::runtime_error("the reply does not match the request");
  }
  std::cout << "bytes=" << bytes << " version=" << int{reply.version}
            << " received=" << ntohs(reply.received) << " max_packet=" << ntohl(reply.max_packet)
            << '\n';
}

void send_by_udp(const Options& options, const Bytes& packet) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(options.address.c_str(), std::to_string(options.port).c_str(), &hints, &found) !=
      0) {
    throw std::runtime_error(options.address + " is no address");
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> peer(found, freeaddrinfo);
  const Socket socket(peer->ai_family);
  check(connect(socket.fd(), peer->ai_addr, peer->ai_addrlen), "connect");

  Bytes message = packet;
  if (options.batch) {
    socket.set(SOL_UDP, UDP_SEGMENT, static_cast<int>(packet.size()));
    for (int i = 1; i < options.count; ++i) {
      message.insert(message.end(), packet.begin(), packet.end());
    }
  }
  for (int i = 0; i < (options.batch ? 1 : options.count); ++i) {
    check(send(socket.fd(), message.data(), message.size(), 0), "send");
  }
  if (options.kind == "echo" && packet.size() >= sizeof(sdr_echo)) print_reply(socket);
}

// In network order.
std::uint16_t internet_checksum(std::span<const std::uint8_t> bytes) {
  std::uint32_t sum = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) sum += i % 2 == 0 ? bytes[i] * 256U : bytes[i];
  while (sum > 0xffff) sum = (sum & 0xffffU) + (sum >> 16U);
  return htons(static_cast<std::uint16_t>(~sum));
}

Bytes parse_address(const std::string& text, bool v4) {
  Bytes address(v4 ? sizeof(in_addr) : sizeof(in6_addr));
  if (inet_pton(v4 ? AF_INET : AF_INET6, text.c_str(), address.data()) != 1) {
    throw std::runtime_error(text + " is no address");
  }
  return address;
}

// The headers of a packet with the first @bytes of @payload.
struct Headers {
  Headers(const Options& options, bool v4, const Bytes& payload, std::size_t bytes) {
    const Bytes source = parse_address(options.source, v4);
    const Bytes dest = parse_address(options.address, v4);
    udp.source = udp.dest = htons(options.port);
    udp.len = htons(static_cast<std::uint16_t>(sizeof(udp) + bytes));

    Bytes summed = source;
    summed.insert(summed.end(), dest.begin(), dest.end());
    append(summed, htons(IPPROTO_UDP));
    append(summed, udp.len);
    append(summed, udp);
    summed.insert(summed.end(), payload.data(), payload.data() + bytes);
    udp.check = internet_checksum(summed);

    if (v4) {
      iphdr header{.ihl = 5, .version = 4, .ttl = 64, .protocol = IPPROTO_UDP};
      header.tot_len = htons(static_cast<std::uint16_t>(sizeof(header) + ntohs(udp.len)));
      std::memcpy(&header.saddr, source.data(), source.size());
      std::memcpy(&header.daddr, dest.data(), dest.size());
      header.check = internet_checksum({reinterpret_cast<std::uint8_t*>(&header), sizeof(header)});
      append(ip, header);
    } else {
      ip6_hdr header{};
      header.ip6_vfc = 0x60;
      header.ip6_plen = udp.len;
      header.ip6_nxt = IPPROTO_UDP;
      header.ip6_hlim = 64;
      std::memcpy(&header.ip6_src, source.data(), source.size());
      std::memcpy(&header.ip6_dst, dest.data(), dest.size());
      append(ip, header);
    }
  }

  Bytes ip;
  udphdr udp{};
};

// What a switch leaves of the packet.
Bytes trimmed(const Options& options, bool v4, const Bytes& payload) {
  Headers headers(options, v4, payload, payload.size());
  std::size_t kept = payload.size();
  if (options.cut != 0) {
    kept = std::min(kept, options.cut - ETH_HLEN - headers.ip.size() - sizeof(udphdr));
  }
  const Headers repaired(options, v4, payload, kept);
  if (options.repaired != "nothing") headers.ip = repaired.ip;
  if (options.repaired == "lengths") headers.udp.len = repaired.udp.len;
  if (options.repaired == "all") headers.udp = repaired.udp;
  if (options.bad_checksum) headers.udp.check ^= 0x100U;

  Bytes frame = headers.ip;
  append(frame, headers.udp);
  frame.insert(frame.end(), payload.data(), payload.data() + kept);
  return frame;
}

void send_frames(const Options& options, const Bytes& packet) {
  const bool v4 = options.address.find(':') == std::string::npos;
  const Bytes frame = trimmed(options, v4, packet);
  sockaddr_ll to{.sll_family = AF_PACKET,
                 .sll_protocol = htons(v4 ? ETH_P_IP : ETH_P_IPV6),
                 .sll_ifindex = static_cast<int>(if_nametoindex(options.interface.c_str())),
                 .sll_halen = ETH_ALEN};
  if (ether_aton_r(options.mac.c_str(), reinterpret_cast<ether_addr*>(to.sll_addr)) == nullptr) {
    throw std::runtime_error(options.mac + " is no Ethernet address");
  }
  const Socket socket(AF_PACKET);
  for (int i = 0; i < options.count; ++i) {
    check(sendto(socket.fd(), frame.data(), frame.size(), 0, reinterpret_cast<sockaddr*>(&to),
                 sizeof(to)),
          "sendto");
  }
}

}  // namespace

int main(int argc, char** argv) try {
  Options options;
  CLI::App app("Sends hand-made packets. They belong to no flow. An echo's reply is printed.");
  app.add_option("kind", options.kind)->required()->check(CLI::IsMember(kKinds));
  app.add_option("address", options.address)->required();
  app.add_option("--port", options.port);
  app.add_option("--size", options.size, "Of the UDP payload");
  app.add_option("--count", options.count)->check(CLI::PositiveNumber);
  app.add_flag("--batch", options.batch, "Send all as one GSO batch");
  auto* interface = app.add_option("--interface", options.interface, "Send whole frames there");
  interface->needs(app.add_option("--mac", options.mac, "The frames' destination"),
                   app.add_option("--source", options.source, "Their source IP address"));
  app.add_option("--cut", options.cut, "Trim each frame to this many bytes")
      ->needs(interface)
      ->check(CLI::Range(64, 65535));
  app.add_option("--repaired", options.repaired, "What the trimming switch repairs")
      ->check(CLI::IsMember({"nothing", "ip", "lengths", "all"}));
  app.add_flag("--bad-checksum", options.bad_checksum, "Spoil the UDP checksum")->needs(interface);
  CLI11_PARSE(app, argc, argv);

  const Bytes packet = kKinds.at(options.kind)(options.size);
  (options.interface.empty() ? send_by_udp : send_frames)(options, packet);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "sdr_packets: " << error.what() << '\n';
  return 1;
}
