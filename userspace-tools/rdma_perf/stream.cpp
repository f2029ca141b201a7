// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rdma_perf/stream.h"

#include <endian.h>
#include <netinet/tcp.h>

#include <thread>

#include "common/error.h"

namespace sdr::perf {
namespace {

using namespace std::chrono_literals;

template <typename T>
void set_option(int socket, int level, int name, const T& value) {
  if (setsockopt(socket, level, name, &value, sizeof(value)) != 0) {
    throw system_error("set a socket option");
  }
}

// Bounds connect() and accept() as well as reads and writes.
void set_timeout(int socket, Duration timeout) {
  const timeval limit{timeout / 1s, timeout % 1s / 1us};
  set_option(socket, SOL_SOCKET, SO_RCVTIMEO, limit);
  set_option(socket, SOL_SOCKET, SO_SNDTIMEO, limit);
}

Descriptor open_socket(int family, const Options& options) {
  Descriptor socket(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!socket) throw system_error("open a TCP socket");
  set_timeout(socket.get(), options.timeout);
  const std::string& name = options.congestion;
  if (!name.empty() &&
      setsockopt(socket.get(), IPPROTO_TCP, TCP_CONGESTION, name.data(), name.size()) != 0) {
    if (errno == ENOENT) throw Error("this kernel has no TCP congestion control '{}'", name);
    throw system_error("use TCP congestion control " + name);
  }
  return socket;
}

SystemError stream_error(const char* action) {
  return system_error(action, errno == EAGAIN ? ETIMEDOUT : errno);
}

}  // namespace

Stream::Stream(Descriptor socket, const Options& options) : socket_(std::move(socket)) {
  set_timeout(fd(), options.timeout);
  set_option(fd(), IPPROTO_TCP, TCP_NODELAY, 1);
}

Stream Stream::connect(const Address& peer, const Options& options) {
  const auto deadline = std::chrono::steady_clock::now() + options.timeout;
  for (;;) {
    Descriptor socket = open_socket(peer.family(), options);
    if (peer.connect(socket.get()) == 0) return {std::move(socket), options};
    const int error = errno == EINPROGRESS ? ETIMEDOUT : errno;
    if (error != ECONNREFUSED || std::chrono::steady_clock::now() >= deadline) {
      throw system_error(fmt::format("connect to {} port {}", peer.text(), peer.port()), error);
    }
    std::this_thread::sleep_for(100ms);
  }
}

void Stream::write_bytes(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const auto count = send(fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) throw stream_error("write to the other end");
    if (count > 0) bytes = bytes.subspan(count);
  }
}

void Stream::read_bytes(std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const auto count = recv(fd(), bytes.data(), bytes.size(), 0);
    if (count == 0) throw Error("the other end has gone");
    if (count < 0 && errno != EINTR) throw stream_error("read from the other end");
    if (count > 0) bytes = bytes.subspan(count);
  }
}

void Stream::write(std::span<const std::uint64_t> words) {
  std::vector<std::uint64_t> wire;
  for (const auto word : words) wire.push_back(htobe64(word));
  write_bytes(std::as_bytes(std::span(wire)));
}

std::vector<std::uint64_t> Stream::read(std::size_t words) {
  std::vector<std::uint64_t> wire(words);
  read_bytes(std::as_writable_bytes(std::span(wire)));
  for (auto& word : wire) word = be64toh(word);
  return wire;
}

void Stream::agree(const std::string& description) {
  constexpr std::size_t kBytes = 256;
  std::string ours = description;
  ours.resize(kBytes);
  std::string theirs(kBytes, '\0');
  write_bytes(std::as_bytes(std::span(ours)));
  read_bytes(std::as_writable_bytes(std::span(theirs)));
  if (theirs == ours) return;
  std::erase_if(theirs, [](char c) { return c < ' ' || c > '~'; });
  throw Error("the ends have different options: here '{}', there '{}'", description, theirs);
}

void Stream::meet() {
  const std::uint64_t nothing = 0;
  write({&nothing, 1});
  read(1);
}

Listener::Listener(std::uint16_t port, const Options& options) : options_(options) {
  const bool has_ipv6 = exists("/proc/net/if_inet6");
  listen(Address::resolve(has_ipv6 ? "::" : "0.0.0.0", port));
}

Listener::Listener(const Address& address, const Options& options) : options_(options) {
  listen(address);
}

void Listener::listen(const Address& address) {
  socket_ = open_socket(address.family(), options_);
  set_option(socket_.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  if (!address.is_ipv4()) set_option(socket_.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (address.bind(socket_.get()) != 0 || ::listen(socket_.get(), 2) != 0) {
    throw system_error(fmt::format("listen on {} port {}", address.text(), address.port()));
  }
}

Stream Listener::accept() {
  for (;;) {
    Descriptor socket(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (socket) return {std::move(socket), options_};
    if (errno != EINTR) throw stream_error("accept the other end's connection");
  }
}

}  // namespace sdr::perf
