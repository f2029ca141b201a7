// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Tests the path to a peer with sdr_rdma's echo, from a plain UDP socket.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "common/address.h"
#include "common/file.h"
#include "common/units.h"
#include "sdr-rdma/secret.h"

namespace sdr {

class Probe {
 public:
  struct Sealing {
    bool encryption;
    Fingerprints fingerprints;
    // Of the peer's clock, to within half a round trip.
    Duration clock_ahead;
  };

  // How the addresses of a request arrived.
  struct Arrival {
    bool source_is_gid;
    bool dest_is_gid;
    Address source;
  };

  struct Reply {
    // Of the request, as UDP payload.
    std::size_t size;
    unsigned wire_version;
    std::size_t max_packet;
    Duration rtt;
    std::optional<Sealing> sealing;
    std::optional<Arrival> arrival;
  };

  struct Result {
    std::optional<Reply> reply;
    // Without a reply: what ICMP or our own kernel reported, or 0 after silence.
    int error = 0;
  };

  // Without a `source`, the route chooses one. Throws if there is no route. `gid` is the peer's
  // own address, if NAT gives it another.
  explicit Probe(const Address& peer, const std::optional<Address>& source = {},
                 const std::optional<Address>& gid = {});

  Address source() const { return Address::local_end(socket_.get()); }
  // What the route knew of the MTU before the first request.
  std::size_t route_mtu() const { return route_mtu_; }
  // Sends small requests, a few a second, until something comes back.
  Result ask(Duration patience);
  // The largest request, of at most `limit` bytes, that is answered without being fragmented.
  std::size_t largest_packet(std::size_t limit, Duration rtt);

 private:
  using Clock = std::chrono::steady_clock;

  struct Sent {
    std::size_t size;
    Clock::time_point time;
  };

  int send_request(std::size_t size);
  Result receive(Clock::time_point deadline);

  Descriptor socket_;
  Address gid_;
  int route_mtu_ = 0;
  std::uint64_t first_token_;
  std::vector<Sent> sent_;
};

}  // namespace sdr
