// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sdr-rdma/probe.h"

#include <endian.h>
#include <poll.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <random>

#include "common/error.h"
#include "sdr-rdma/core.h"
#include "uapi/sdr_echo.h"

namespace sdr {
namespace {

using namespace std::chrono_literals;

Probe::Arrival read_arrival(std::uint32_t flags, const sdr_echo_gids& gids) {
  return {!(flags & SDR_ECHO_WRONG_SOURCE), !(flags & SDR_ECHO_WRONG_DEST),
          Address(std::bit_cast<in6_addr>(gids.source))};
}

Probe::Sealing read_sealing(const sdr_echo_sealing& sealing, Duration rtt) {
  const std::string_view room(reinterpret_cast<const char*>(sealing.fingerprints),
                              sizeof(sealing.fingerprints));
  const Duration ours = std::chrono::system_clock::now().time_since_epoch() - rtt / 2;
  // Anyone can send any time, and the difference must not overflow.
  const Duration theirs(std::min<std::uint64_t>(be64toh(sealing.clock_ns), INT64_MAX / 2));
  return {sealing.encryption != 0,
          unpack_fingerprints(room.substr(0, sealing.nr_keys * sizeof(sealing.fingerprints[0]))),
          theirs - ours};
}

// A firewall may let through only the source ports that the module uses.
int bind_to_dynamic_port(int socket, const Address& source) {
  for (unsigned port = 65535; port >= 49152; --port) {
    if (source.with_port(port).bind(socket) == 0) return 0;
    if (errno != EADDRINUSE) break;
  }
  return -1;
}

}  // namespace

Probe::Probe(const Address& peer, const std::optional<Address>& source,
             const std::optional<Address>& gid)
    : socket_(socket(peer.family(), SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)),
      gid_(gid.value_or(peer)),
      first_token_(std::uint64_t{std::random_device()()} << 32) {
  const Address any = Address::resolve(peer.is_ipv4() ? "0.0.0.0" : "::", 0);
  const int level = peer.is_ipv4() ? SOL_IP : SOL_IPV6;
  socklen_t size = sizeof(route_mtu_);
  if (!socket_ || bind_to_dynamic_port(socket_.get(), source.value_or(any)) != 0 ||
      peer.connect(socket_.get()) != 0 ||
      getsockopt(socket_.get(), level, peer.is_ipv4() ? IP_MTU : IPV6_MTU, &route_mtu_, &size) !=
          0) {
    throw system_error("reach " + peer.text());
  }
  // Never fragment, and disregard what the kernel has learnt about the path.
  const int mode = peer.is_ipv4() ? IP_PMTUDISC_PROBE : IPV6_PMTUDISC_PROBE;
  if (setsockopt(socket_.get(), level, peer.is_ipv4() ? IP_MTU_DISCOVER : IPV6_MTU_DISCOVER, &mode,
                 sizeof(mode)) != 0) {
    throw system_error("forbid fragments");
  }
}

int Probe::send_request(std::size_t size) {
  sdr_echo_whole request{.echo = {.version = SDR_WIRE_VERSION,
                                  .type = SDR_ECHO_REQUEST,
                                  .magic = htonl(SDR_ECHO_MAGIC),
                                  .token = first_token_ + sent_.size(),
                                  .flags = htonl(SDR_ECHO_SEALING | SDR_ECHO_GIDS)}};
  std::memcpy(request.gids.source, &source().ip(), sizeof(request.gids.source));
  std::memcpy(request.gids.dest, &gid_.ip(), sizeof(request.gids.dest));
  std::vector<char> packet(size);
  std::memcpy(packet.data(), &request, std::min(size, sizeof(request)));
  sent_.push_back({size, Clock::now()});
  const auto attempt = [&] { return send(socket_.get(), packet.data(), size, 0) < 0 ? errno : 0; };
  // EMSGSIZE may be ICMP's word on an earlier packet, which takes the place of this one.
  const int error = attempt();
  return error == EMSGSIZE ? attempt() : error;
}

Probe::Result Probe::receive(Clock::time_point deadline) {
  for (;;) {
    sdr_echo_whole packet;
    const sdr_echo& echo = packet.echo;
    const auto size = recv(socket_.get(), &packet, sizeof(packet), 0);
    if (size >= ssize_t{sizeof(echo)} && echo.type == SDR_ECHO_REPLY &&
        ntohl(echo.magic) == SDR_ECHO_MAGIC && echo.token - first_token_ < sent_.size()) {
      const Sent& request = sent_[echo.token - first_token_];
      // A switch may have trimmed the request.
      Reply reply{std::min<std::size_t>(request.size, ntohs(echo.received)), echo.version,
                  ntohl(echo.max_packet), Clock::now() - request.time};
      const std::uint32_t flags = size == sizeof(packet) ? ntohl(echo.flags) : 0;
      if (flags & SDR_ECHO_SEALING) reply.sealing = read_sealing(packet.sealing, reply.rtt);
      if (flags & SDR_ECHO_GIDS) reply.arrival = read_arrival(flags, packet.gids);
      return {reply};
    }
    if (size < 0 && errno != EAGAIN && errno != EMSGSIZE) return {.error = errno};
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (left <= 0s) return {};
    pollfd readable{socket_.get(), POLLIN};
    poll(&readable, 1, static_cast<int>(left.count()));
  }
}

Probe::Result Probe::ask(Duration patience) {
  for (const auto end = Clock::now() + patience; Clock::now() < end;) {
    if (const int error = send_request(sizeof(sdr_echo_whole))) return {.error = error};
    const Result result = receive(Clock::now() + 200ms);
    if (result.reply || result.error) return result;
  }
  return {};
}

// Each round tries several sizes at once, to need few round trips, and each size several times, so
// that random loss is not taken for a limit.
std::size_t Probe::largest_packet(std::size_t limit, Duration rtt) {
  constexpr std::size_t kSizes = 10;
  constexpr int kCopies = 4;
  std::size_t passes = sizeof(sdr_echo);
  for (std::size_t top = limit; passes < top;) {
    const std::size_t step = (top - passes + kSizes - 1) / kSizes;
    const std::size_t base = passes;
    for (int copy = 0; copy < kCopies && passes < top; ++copy) {
      for (std::size_t size = top; size > passes; size -= std::min(step, size - base)) {
        send_request(size);
      }
      const auto deadline = Clock::now() + (copy + 1 < kCopies ? Duration(20ms) : 2 * rtt + 200ms);
      while (passes < top) {
        const auto reply = receive(deadline).reply;
        if (!reply) break;
        passes = std::max(passes, reply->size);
      }
    }
    // Below the least size that was tried and not answered.
    if (passes < top) top -= (top - passes - 1) / step * step + 1;
  }
  return passes;
}

}  // namespace sdr
