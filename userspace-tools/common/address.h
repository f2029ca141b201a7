// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// IPv4 and IPv6 socket addresses.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdint>
#include <string>

namespace sdr {

// Of IP and UDP together.
inline constexpr std::uint32_t kIpv4UdpBytes = 28;
inline constexpr std::uint32_t kIpv6UdpBytes = 48;

// Holds IPv4 addresses mapped into IPv6, as a RoCE v2 GID does.
class Address {
 public:
  Address() = default;
  explicit Address(const in6_addr& ip) : ip_(ip) {}

  // The first address of a host name, or a numeric one.
  static Address resolve(const std::string& host, std::uint16_t port);
  static Address local_end(int socket);
  static Address from(const sockaddr& address);

  const in6_addr& ip() const { return ip_; }
  std::uint16_t port() const { return port_; }
  bool is_ipv4() const { return IN6_IS_ADDR_V4MAPPED(&ip_); }
  bool is_link_local() const { return IN6_IS_ADDR_LINKLOCAL(&ip_); }
  bool same_ip(const Address& other) const { return IN6_ARE_ADDR_EQUAL(&ip_, &other.ip_); }
  int family() const { return is_ipv4() ? AF_INET : AF_INET6; }
  Address with_port(std::uint16_t port) const;
  // Without the port.
  std::string text() const;
  sockaddr_storage storage() const;

  // Each returns what the system call does.
  int bind(int socket) const;
  int connect(int socket) const;

 private:
  int call(int (*function)(int, const sockaddr*, socklen_t), int socket) const;

  in6_addr ip_{};
  std::uint16_t port_ = 0;
  std::uint32_t scope_ = 0;
};

// Whether it is an IPv4 or an IPv6 address, and not a name.
bool is_address(const std::string& text);

}  // namespace sdr
