// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What can be told about the path to one peer.
#include <algorithm>
#include <cstring>

#include "common/encoding.h"
#include "common/error.h"
#include "common/module.h"
#include "sdr-rdma/checks.h"
#include "sdr-rdma/core.h"
#include "sdr-rdma/forecast.h"
#include "sdr-rdma/probe.h"
#include "sdr-rdma/routes.h"

namespace sdr {
namespace {

using namespace std::chrono_literals;

constexpr std::uint16_t kRocePort = 4791;
// traceroute's first port, which is left closed by convention.
constexpr std::uint16_t kClosedPort = 33434;
// Longer than the second for which a host may hold back its next ICMP error.
constexpr Duration kPatience = 1500ms;

std::optional<double> read_number(const std::string& path) {
  const auto text = read_attribute(path);
  const double number = text ? std::strtod(text->c_str(), nullptr) : 0;
  return number > 0 ? std::optional(number) : std::nullopt;
}

// Where the module sends the packets for this GID.
Address mapped(const Address& gid) {
  for (const auto& peer : mapped_peers()) {
    if (peer.gid.same_ip(gid)) return peer.outside.with_port(gid.port());
  }
  return gid;
}

bool can_reach(const Address& source, const Address& peer) {
  return source.is_ipv4() == peer.is_ipv4() && source.is_link_local() == peer.is_link_local();
}

// The module routes from the application's GID. If several devices have one at that index, the
// route's own source address tells which is meant.
std::optional<Address> named_source(const PeerQuery& query, const Address& peer) {
  if (!query.gid_index || !module_is_loaded() || peer.is_link_local()) return std::nullopt;
  std::optional<Address> found;
  for (const auto& device : dump(SDR_CMD_GET_DEVICE)) {
    const auto gids = gids_of(device.text(SDR_A_DEVICE_NAME));
    const auto is_routed = [&](const Gid& gid) {
      return gid.address.same_ip(Probe(peer).source());
    };
    for (const auto& gid : gids) {
      if (gid.index != *query.gid_index || !can_reach(gid.address, peer)) continue;
      if (!found || std::any_of(gids.begin(), gids.end(), is_routed)) found = gid.address;
    }
  }
  return found;
}

// Returns the device that has the source address.
std::optional<Attributes> check_source(const Address& source, const Address& peer,
                                       const PeerQuery& query, Findings& findings) {
  if (!module_is_loaded()) return std::nullopt;
  for (const auto& device : dump(SDR_CMD_GET_DEVICE)) {
    const std::string name = device.text(SDR_A_DEVICE_NAME);
    const auto gids = gids_of(name);
    const auto right = std::find_if(gids.begin(), gids.end(),
                                    [&](const Gid& gid) { return gid.address.same_ip(source); });
    if (right == gids.end()) continue;
    const auto advice = fmt::format("Use index {} of {} ({}).", right->index, name, source.text());
    const auto index = query.gid_index.value_or(right->index);
    const auto chosen =
        std::find_if(gids.begin(), gids.end(), [&](const Gid& gid) { return gid.index == index; });
    if (chosen == gids.end()) {
      findings.push_back({Finding::kProblem, "peer_gid",
                          fmt::format("{} has no RoCE v2 GID at index {}", name, index), advice});
    } else if (!can_reach(chosen->address, source)) {
      findings.push_back(
          {Finding::kProblem, "peer_gid",
           fmt::format("index {} ({}) cannot reach {}", index, chosen->address.text(), query.host),
           advice});
    } else {
      findings.push_back({Finding::kOk, "peer_gid",
                          fmt::format("index {} of {} ({}) suits {}", index, name,
                                      chosen->address.text(), query.host)});
    }
    return device;
  }
  findings.push_back(
      check_placement(source, peer)
          .value_or(Finding{Finding::kProblem, "peer_gid",
                            fmt::format("the route to {} starts at {}, which is no device's GID",
                                        query.host, source.text()),
                            fmt::format("Run 'sudo sdr-rdma up {}'.", source.text())}));
  return std::nullopt;
}

// A port that is open, or filtered, is silent. How a closed one behaves tells the two apart.
Finding explain_no_reply(const Address& peer, const std::optional<Address>& source, int error) {
  const std::string host = peer.text();
  const auto open_port = fmt::format(
      "Let UDP to port {} pass in both directions, and the replies to it.", peer.port());
  const auto problem = [](const char* check, const std::string& detail, const std::string& advice) {
    return Finding{Finding::kProblem, check, detail, advice};
  };
  const auto error_at = [&](std::uint16_t port) {
    return Probe(peer.with_port(port), source).ask(kPatience).error;
  };
  if (error == EPERM) {
    return problem("port", fmt::format("this host's firewall filters UDP port {}", peer.port()),
                   open_port);
  }
  if (error == ECONNREFUSED) {
    if (error_at(kRocePort) == 0 && error_at(kClosedPort) == ECONNREFUSED) {
      return problem("peer",
                     fmt::format("{} seems to run plain RoCE: it takes UDP port {} and "
                                 "refuses {}",
                                 host, kRocePort, peer.port()),
                     "Both ends need sdr_rdma. Install it there and run 'sdr-rdma up INTERFACE'.");
    }
    return problem("port", fmt::format("{} refuses UDP port {}", host, peer.port()),
                   fmt::format("Run '{}'. If that address has a device, it has another udp_port, "
                               "or a firewall rejects the port. {}",
                               on_peer({host}, "sudo sdr-rdma up " + host), open_port));
  }
  if (error_at(kClosedPort) == ECONNREFUSED) {
    return problem("port", fmt::format("{} is up, but UDP port {} is filtered", host, peer.port()),
                   open_port);
  }
  return problem("port",
                 fmt::format("{} is down, or UDP port {} is filtered: {}", host, peer.port(),
                             error ? std::strerror(error) : "no answer"),
                 "Check the address and the route. " + open_port);
}

Finding check_version(const Probe::Reply& reply, std::uint64_t ours) {
  if (reply.wire_version == ours) {
    return {Finding::kOk, "wire_version", fmt::format("both ends have {}", reply.wire_version)};
  }
  return {
      Finding::kProblem, "wire_version",
      fmt::format("the peer has wire version {}, and this host has {}", reply.wire_version, ours),
      "Install the same release of sdr_rdma on both ends."};
}

// Keys are bound to both GIDs, so each end must know the other's own address.
void check_nat(const Probe::Arrival& arrival, const Address& source, const Address& outside,
               const PeerName& peer, Findings& findings) {
  if (!arrival.source_is_gid) {
    findings.push_back(
        {Finding::kProblem, "nat",
         fmt::format("packets from {} reach the peer from {}, which its peer_map does not undo",
                     source.text(), arrival.source.text()),
         fmt::format(
             "Run '{}'. The NAT must pass UDP port {} of that address on to this host alone.",
             on_peer(peer,
                     fmt::format("sudo sdr-rdma map {} {}", source.text(), arrival.source.text())),
             outside.port())});
  }
  if (arrival.dest_is_gid) return;
  const auto peers = mapped_peers();
  const auto known = std::ranges::find_if(
      peers, [&](const MappedPeer& each) { return each.outside.same_ip(outside); });
  const auto map_it =
      fmt::format(R"(sudo sdr-rdma map $(ssh {} ip route get {} | grep -oP "src \K\S+") {})",
                  shell_word(peer.login), arrival.source.text(), outside.text());
  findings.push_back({Finding::kProblem, "nat",
                      fmt::format("the peer is behind NAT: {} is not its own address", peer.gid),
                      known != peers.end() && known->gid.text() != peer.gid
                          ? fmt::format("Name it as {} in programs, and here.", known->gid.text())
                          : fmt::format("Run '{}', and name the peer as that says.", map_it)});
}

Finding check_mtu(Probe& probe, const Probe::Reply& reply, const std::string& interface) {
  const std::size_t headers = probe.source().is_ipv4() ? kIpv4UdpBytes : kIpv6UdpBytes;
  const auto link_mtu = read_number("/sys/class/net/" + interface + "/mtu").value_or(1500);
  // The ends settle on the smaller of their own limits without any help.
  const auto limit = std::min<std::size_t>(
      {static_cast<std::size_t>(link_mtu) - headers, reply.max_packet, SDR_MAX_PACKET});
  const std::size_t mtu = probe.largest_packet(limit, reply.rtt) + headers;
  if (mtu >= limit + headers) {
    return {Finding::kOk, "mtu", fmt::format("packets of {} bytes get through", mtu)};
  }
  const auto detail =
      fmt::format("the path's MTU is {}, and that of {} is {:.0f}", mtu, interface, link_mtu);
  if (mtu < SDR_MAX_ACK + headers) {
    return {Finding::kProblem, "mtu", detail,
            fmt::format("Raise the path's MTU to {} or more.", SDR_MAX_ACK + headers)};
  }
  if (mtu >= probe.route_mtu())
    return {Finding::kOk, "mtu", detail + "; the route allows for that"};
  return {Finding::kWarning, "mtu", detail,
          fmt::format("Each new flow loses time finding that out. Raise the path's MTU, or give "
                      "the route to the peer 'mtu {}'.",
                      mtu)};
}

std::optional<double> interface_rate(const std::string& interface) {
  const auto speed = read_number("/sys/class/net/" + interface + "/speed");
  const auto cap = read_number(parameter_path("max_rate"));
  if (!speed && !cap) return std::nullopt;
  return 1e6 * (speed && cap ? std::min(*speed, *cap) : speed ? *speed : *cap);
}

Finding check_queue(const PeerQuery& query, Duration rtt, std::optional<double> rate_bps) {
  const double seconds = std::chrono::duration<double>(rtt).count();
  const auto detail =
      fmt::format("a send queue of {} messages of {} carries at most {} at this round trip",
                  query.depth, format_bytes(query.message_bytes),
                  format_rate(8.0 * query.depth * query.message_bytes / seconds));
  if (!rate_bps) return {Finding::kOk, "queue", detail + "; --rate compares that with the path"};
  const auto needed = queue_depth(*rate_bps, rtt, query.message_bytes);
  if (query.depth >= needed) return {Finding::kOk, "queue", detail};
  const auto lossy = queue_depth(*rate_bps, rtt, query.message_bytes, kRoundTripsWithResends);
  auto advice = fmt::format(
      "To fill {}, keep {} such messages in flight (perftest: -t), or {} if the path loses "
      "packets.",
      format_rate(*rate_bps), needed, lossy);
  if (lossy > SDR_MAX_WR) {
    advice +=
        fmt::format(" A QP holds {}; for more, use larger messages or several QPs.", SDR_MAX_WR);
  }
  return {Finding::kWarning, "queue", detail, advice};
}

}  // namespace

void check_peer(const PeerQuery& query, Findings& findings) {
  const auto port = read_number(parameter_path("udp_port")).value_or(SDR_DEFAULT_UDP_PORT);
  std::optional<Probe> probe;
  std::optional<Address> source;
  Address gid;
  Address peer;
  try {
    gid = Address::resolve(query.host, static_cast<std::uint16_t>(port));
    peer = mapped(gid);
    source = named_source(query, peer);
    probe.emplace(peer, source, gid);
  } catch (const Error& error) {
    findings.push_back({Finding::kProblem, "route", error.what(),
                        "Check the peer's name, and 'ip route get' with its address."});
    return;
  }
  const auto earlier = std::ssize(findings);
  const auto device = check_source(probe->source(), peer, query, findings);
  auto [reply, error] = probe->ask(2 * kPatience);
  if (!reply) {
    findings.push_back(explain_no_reply(peer, source, error));
    return;
  }
  // The first may have waited for the neighbour's address.
  if (const auto second = probe->ask(kPatience).reply; second && second->rtt < reply->rtt)
    reply = second;
  findings.push_back({Finding::kOk, "port",
                      fmt::format("{} answers on UDP port {} in {}", peer.text(), peer.port(),
                                  format_duration(reply->rtt))});
  findings.push_back(
      check_version(*reply, device ? device->number(SDR_A_WIRE_VERSION) : SDR_WIRE_VERSION));
  if (!device) return;
  const PeerName name{peer.same_ip(gid) ? query.host : peer.text(), gid.text()};
  if (reply->arrival) check_nat(*reply->arrival, probe->source(), peer, name, findings);
  check_peer_sealing(*device, *reply, name, findings);
  const std::string interface = device->text(SDR_A_IFNAME);
  findings.push_back(check_mtu(*probe, *reply, interface));
  // After a problem on the way, or with a rival of the device, it would only time out.
  const auto taken = check_cm_device(*device);
  if (std::none_of(findings.begin() + earlier, findings.end(), is_problem) &&
      !(taken && is_problem(*taken))) {
    findings.push_back(check_exchange(probe->source(), gid, name));
  }
  findings.push_back(
      check_queue(query, reply->rtt, query.rate_bps ? query.rate_bps : interface_rate(interface)));
}

}  // namespace sdr
