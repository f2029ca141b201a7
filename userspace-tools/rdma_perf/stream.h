// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Blocking TCP connections. They set a test up and gather its results.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/address.h"
#include "common/file.h"
#include "rdma_perf/options.h"

namespace sdr::perf {

class Stream {
 public:
  // Keeps trying until the timeout, since the other end may start later.
  static Stream connect(const Address& peer, const Options& options);
  Stream(Descriptor socket, const Options& options);

  int fd() const { return socket_.get(); }
  void write(std::span<const std::uint64_t> words);
  std::vector<std::uint64_t> read(std::size_t words);
  // Throws unless the other end gives the same description of the test.
  void agree(const std::string& description);
  // Returns once the other end has called it too.
  void meet();

 private:
  void write_bytes(std::span<const std::byte> bytes);
  void read_bytes(std::span<std::byte> bytes);

  Descriptor socket_;
};

class Listener {
 public:
  // On every address of both families.
  Listener(std::uint16_t port, const Options& options);
  Listener(const Address& address, const Options& options);

  Stream accept();
  // Fails an accept() that another thread waits in.
  void stop() { shutdown(socket_.get(), SHUT_RD); }

 private:
  void listen(const Address& address);

  const Options& options_;
  Descriptor socket_;
};

}  // namespace sdr::perf
