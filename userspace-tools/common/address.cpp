// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "common/address.h"

#include <arpa/inet.h>
#include <netdb.h>

#include <array>
#include <cstring>

#include "common/error.h"

namespace sdr {

Address Address::from(const sockaddr& address) {
  Address result;
  if (address.sa_family == AF_INET) {
    const auto& v4 = reinterpret_cast<const sockaddr_in&>(address);
    result.ip_.s6_addr32[2] = htonl(0xffff);
    result.ip_.s6_addr32[3] = v4.sin_addr.s_addr;
    result.port_ = ntohs(v4.sin_port);
  } else {
    const auto& v6 = reinterpret_cast<const sockaddr_in6&>(address);
    result.ip_ = v6.sin6_addr;
    result.port_ = ntohs(v6.sin6_port);
    result.scope_ = v6.sin6_scope_id;
  }
  return result;
}

Address Address::resolve(const std::string& host, std::uint16_t port) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &hints, &found)) {
    throw Error("cannot find the address of '{}': {}", host, gai_strerror(error));
  }
  const Address address = from(*found->ai_addr);
  freeaddrinfo(found);
  return address.with_port(port);
}

Address Address::local_end(int socket) {
  sockaddr_storage storage{};
  socklen_t size = sizeof(storage);
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  if (getsockname(socket, address, &size) != 0) throw system_error("read a socket's address");
  return from(*address);
}

Address Address::with_port(std::uint16_t port) const {
  Address result = *this;
  result.port_ = port;
  return result;
}

std::string Address::text() const {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  return inet_ntop(family(), &ip_.s6_addr[is_ipv4() ? 12 : 0], buffer.data(), buffer.size());
}

sockaddr_storage Address::storage() const {
  const sockaddr_in v4{AF_INET, htons(port_), {ip_.s6_addr32[3]}};
  const sockaddr_in6 v6{AF_INET6, htons(port_), 0, ip_, scope_};
  sockaddr_storage result{};
  is_ipv4() ? std::memcpy(&result, &v4, sizeof(v4)) : std::memcpy(&result, &v6, sizeof(v6));
  return result;
}

int Address::call(int (*function)(int, const sockaddr*, socklen_t), int socket) const {
  const sockaddr_storage address = storage();
  return function(socket, reinterpret_cast<const sockaddr*>(&address), sizeof(address));
}

int Address::bind(int socket) const { return call(::bind, socket); }
int Address::connect(int socket) const { return call(::connect, socket); }

bool is_address(const std::string& text) {
  in6_addr ip;
  return inet_pton(AF_INET, text.c_str(), &ip) == 1 || inet_pton(AF_INET6, text.c_str(), &ip) == 1;
}

}  // namespace sdr
