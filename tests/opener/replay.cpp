// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr_replay: sends the packets of a capture again, from their first senders' addresses, and prints
// how many there were. It runs on the test network's router.
#include <netinet/in.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <system_error>

#include "opener/capture.h"

namespace {

template <typename T>
T check(T result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

sockaddr_in6 address_of(const opener::Bytes& gid, std::uint16_t port) {
  sockaddr_in6 address{.sin6_family = AF_INET6, .sin6_port = htons(port)};
  std::ranges::copy(gid, address.sin6_addr.s6_addr);
  return address;
}

bool is_multicast(const in6_addr& ip) {
  return IN6_IS_ADDR_V4MAPPED(&ip) ? IN_MULTICAST(ntohl(ip.s6_addr32[3]))
                                   : IN6_IS_ADDR_MULTICAST(&ip);
}

// Not as the captured frame, whose UDP checksum veth never filled in.
void replay(const opener::Packet& packet, const std::string& multicast_interface) {
  const sockaddr_in6 from = address_of(packet.sender, 0);
  const sockaddr_in6 to = address_of(packet.receiver, opener::kUdpPort);
  const int fd = check(socket(AF_INET6, SOCK_DGRAM, 0), "socket"), on = 1;
  check(setsockopt(fd, SOL_IPV6, IPV6_TRANSPARENT, &on, sizeof(on)), "IPV6_TRANSPARENT");
  if (is_multicast(to.sin6_addr)) {
    check(setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, multicast_interface.data(),
                     multicast_interface.size()),
          "SO_BINDTODEVICE");
  }
  check(bind(fd, reinterpret_cast<const sockaddr*>(&from), sizeof(from)), "bind");
  check(sendto(fd, packet.bytes.data(), packet.bytes.size(), 0,
               reinterpret_cast<const sockaddr*>(&to), sizeof(to)),
        "sendto");
  close(fd);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "Usage: sdr_replay CAPTURE MULTICAST_INTERFACE\n";
    return 2;
  }
  const auto packets = opener::read_capture(argv[1]);
  for (const opener::Packet& packet : packets) replay(packet, argv[2]);
  std::cout << packets.size() << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "sdr_replay: " << error.what() << '\n';
  return 1;
}
