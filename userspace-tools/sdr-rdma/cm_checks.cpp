// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What can be told about rdma_cm: which device it takes, and whether it connects.
#include <cstring>

#include "common/encoding.h"
#include "common/error.h"
#include "common/module.h"
#include "sdr-rdma/checks.h"
#include "sdr-rdma/cm_echo.h"
#include "sdr-rdma/links.h"
#include "sdr-rdma/routes.h"
#include "uapi/sdr_echo.h"

namespace sdr {
namespace {

constexpr char kCmNode[] = "/dev/infiniband/rdma_cm";

std::string demote_command(const std::string& device) {
  return "sudo sdr-rdma demote " + shell_word(device);
}

std::string demote_advice(const std::string& command) {
  return fmt::format(
      "Run '{}', outside any container. That cuts off the programs that use that device now, and "
      "lasts until either device is created again.",
      command);
}

// rdma_cm wants an address to be on the interface by which its packets leave.
std::string move_command(const Address& address, const std::string& from, const std::string& to) {
  return fmt::format(
      "sudo ip address add {0} dev {1}{3} && sudo ip address flush dev {2} to {0} && sudo sdr-rdma "
      "up {1}",
      address.text(), shell_word(to), shell_word(from), address.is_ipv4() ? "" : " nodad");
}

Finding problem(const std::string& detail, const std::string& advice) {
  return {Finding::kProblem, "exchange", detail, advice};
}

Finding explain_no_address(const Address& source, const Address& gid, const std::string& cause) {
  const std::string detail = fmt::format("rdma_cm cannot resolve {} ({})", gid.text(), cause);
  if (const auto misplaced = check_placement(source, gid)) return *misplaced;
  for (const auto& peer : mapped_peers()) {
    if (!peer.gid.same_ip(gid) || route_to(gid)) continue;
    const auto outside = route_to(peer.outside);
    if (!outside) break;
    return problem(detail + ", to which there is no route",
                   fmt::format("Run 'sudo ip route add {} via {} dev {}'.", gid.text(),
                               outside->gateway.value_or(peer.outside).text(),
                               shell_word(outside->interface)));
  }
  return problem(detail,
                 "The route to it must leave by an Ethernet interface that has a device and the "
                 "source address, to a neighbour that answers. Over WireGuard, use VXLAN.");
}

Finding explain_refusal(const CmEcho& echo, const Address& source, const Address& gid,
                        const PeerName& peer) {
  const CmEcho::Offer& offer = echo.offer;
  const std::string detail = fmt::format("the peer's rdma_cm does not accept ({})", echo.cause);
  if (offer.way_back.empty() || offer.way_back == offer.interface) {
    return problem(detail, "Run doctor there, and look at its kernel log.");
  }
  return problem(
      fmt::format("{}: {} is on {}, but its route to this host leaves by {}", detail, gid.text(),
                  offer.interface, offer.way_back),
      offer.is_dummy
          ? fmt::format("Run '{}', and put the address there in its network settings too.",
                        on_peer(peer, move_command(gid, offer.interface, offer.way_back)))
          : fmt::format("Give it a route to {} through {}, or connect to an address of {}.",
                        source.text(), offer.interface, offer.way_back));
}

}  // namespace

std::string on_peer(const PeerName& peer, const std::string& command) {
  std::string quoted;
  for (const char c : command) {
    if (std::strchr("\"\\$`", c)) quoted += '\\';
    quoted += c;
  }
  return fmt::format("ssh {} \"{}\"", shell_word(peer.login), quoted);
}

std::optional<Finding> check_cm_node() {
  if (access(kCmNode, R_OK | W_OK) == 0) return std::nullopt;
  const int error = errno;
  return Finding{Finding::kProblem, "rdma_cm",
                 fmt::format("cannot use {}: {}", kCmNode, std::strerror(error)),
                 error == ENOENT ? "Run 'sudo modprobe rdma_ucm'. Give a container /dev/infiniband."
                                 : "Let this user read and write it, as the udev rules of the "
                                   "package rdma-core do."};
}

std::optional<Finding> check_cm_device(const Attributes& device) {
  const std::string name = device.text(SDR_A_DEVICE_NAME);
  std::optional<Finding> finding;
  for (const auto& gid : gids_of(name)) {
    if (gid.address.is_link_local()) continue;
    const auto holder = interface_of(gid.address);
    if (!holder) continue;
    // An interface above this device's may have a device of its own.
    if (const auto owner = device_on(holder->name); owner && owner != name) continue;
    const auto taken = cm_device(gid.address);
    if (taken == name) {
      finding = {Finding::kOk, "rdma_cm", fmt::format("it takes {} for its addresses", name)};
    } else if (taken) {
      return Finding{Finding::kProblem, "rdma_cm",
                     fmt::format("{} also has {}, so rdma_cm takes it and not {}", *taken,
                                 gid.address.text(), name),
                     demote_advice(demote_command(*taken))};
    }
  }
  return finding;
}

std::optional<Finding> check_placement(const Address& source, const Address& gid) {
  const auto holder = interface_of(source);
  const auto route = route_to(gid);
  if (!holder || !route || route->interface.empty() || route->interface == holder->name) {
    return std::nullopt;
  }
  return Finding{
      Finding::kProblem, "route",
      fmt::format("{} is on {}, but the route to {} leaves by {}, which rdma_cm refuses",
                  source.text(), holder->name, gid.text(), route->interface),
      holder->is_dummy
          ? fmt::format("Run '{}', and put the address there in your network settings too.",
                        move_command(source, holder->name, route->interface))
          : fmt::format("Give that route a source address of {}.", route->interface)};
}

Finding check_exchange(const Address& source, const Address& gid, const PeerName& peer) {
  CmEcho echo;
  try {
    echo = try_cm_echo(gid);
  } catch (const Error& error) {
    return problem(error.what(), "Mend what the lines above show.");
  }
  const std::string ask_there = fmt::format("Run '{}' to see it from there.",
                                            on_peer(peer, "sdr-rdma doctor " + source.text()));
  switch (echo.outcome) {
    case CmEcho::kNoAddress:
      return explain_no_address(source, gid, echo.cause);
    case CmEcho::kNoAnswer:
      return problem(fmt::format("the peer answers echoes, but not rdma_cm ({})", echo.cause),
                     "It may have no route back, or a firewall may stop the packets that it sends "
                     "to our port. " +
                         ask_there);
    case CmEcho::kNoOffer:
      return problem(fmt::format("the peer's connection manager refuses ({})", echo.cause),
                     "Status 8 means another release of sdr_rdma. " + ask_there);
    case CmEcho::kBusy:
      return problem("the peer's module cannot take a trial connection now",
                     "Too many doctors are asking, or it lacks memory. Try again.");
    case CmEcho::kOtherDevice:
      return problem(fmt::format("the peer's {} also has {}, so its servers would listen there",
                                 echo.offer.device, gid.text()),
                     demote_advice(on_peer(peer, demote_command(echo.offer.device))));
    case CmEcho::kRefused:
      return explain_refusal(echo, source, gid, peer);
    case CmEcho::kNoData:
      return problem(
          "rdma_cm connects, but data does not get through: " + echo.cause,
          "Look for a hop that drops large packets, ECN, or the DSCP of dscp_data. " + ask_there);
    case CmEcho::kDone:
      break;
  }
  return {Finding::kOk, "exchange",
          fmt::format("rdma_cm connects to the peer's {}, and 64 bytes and {} come back whole",
                      echo.offer.device, format_bytes(SDR_ECHO_MAX_MESSAGE))};
}

}  // namespace sdr
