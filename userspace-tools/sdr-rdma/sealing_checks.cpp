// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What can be told about keys, modes and clocks.
#include <algorithm>

#include "common/encoding.h"
#include "common/module.h"
#include "common/text.h"
#include "sdr-rdma/checks.h"
#include "sdr-rdma/key_file.h"

namespace sdr {
namespace {

using namespace std::chrono_literals;

constexpr char kSetClocks[] =
    "Run 'sudo timedatectl set-ntp true' on both hosts, or raise max_clock_skew on both.";

struct Drop {
  const char* counter;
  const char* packets;
  const char* advice;
};

constexpr Drop kDrops[] = {
    {"drop_wrong_key", "encrypted with a different key",
     "The kernel log names the sender, which may be a stranger. If it is a host of yours, "
     "'sdr-rdma doctor PEER' gives the command to run."},
    {"drop_wrong_mode", "from a host with another setting of encryption",
     "The kernel log names the sender. Give both ends the same setting."},
    {"drop_clock_skew", "from a host whose clock is too far off", kSetClocks},
    {"drop_replay", "that were too old to be told from a replay",
     "A few are harmless. If the count keeps rising, look for a loop, for someone who replays "
     "them, or just after a start for a peer whose clock is behind."},
    {"drop_header_crc", "with a wrong header tag",
     "They were damaged or forged. Behind NAT, a missing peer_map does this to every packet, since "
     "keys are bound to both GIDs."},
};

std::string turn_on_command() { return "echo on | sudo tee " + parameter_path("encryption"); }

std::string device_option(const std::string& device) {
  return device.empty() ? "" : " --device " + shell_word(device);
}

// The name under which the module keeps this device's keys.
std::string key_owner(const Attributes& device) {
  return device.has(SDR_A_OWN_KEYS) ? device.text(SDR_A_DEVICE_NAME) : "";
}

Finding refusal(const Error& error) {
  const auto lines = split(error.what(), "\n");
  return {Finding::kProblem, "key", lines.front(), lines.size() > 1 ? lines.back() : ""};
}

Finding check_key(const Attributes& device) {
  const std::string name = device.text(SDR_A_DEVICE_NAME);
  const std::string owner = has_entry(key_path(name)) ? name : key_owner(device);
  const std::string path = key_path(owner);
  const Fingerprints held = unpack_fingerprints(device.bytes(SDR_A_FINGERPRINTS));
  std::optional<Keyring> saved;
  bool is_hidden = false;
  try {
    saved = read_key_file(path);
  } catch (const SystemError& error) {
    if (error.code() != EACCES) return refusal(error);
    is_hidden = true;
  } catch (const RefusedKeyFile& error) {
    return refusal(error);
  }
  if (held.empty()) {
    return {Finding::kProblem, "key", name + " has no key, and so carries no traffic",
            saved || is_hidden
                ? "Run 'sudo sdr-rdma apply'."
                : fmt::format("Pipe a peer's 'sudo sdr-rdma key export' into 'sudo sdr-rdma key "
                              "import{}'. For a new key, export here.",
                              device_option(owner))};
  }
  auto detail = fmt::format("{} sends with key {}", name, held[0]);
  if (held.size() > 1) detail += ", and also takes " + held[1];
  if (is_hidden) return {Finding::kOk, "key", detail + "; only root can compare " + path};
  if (!saved && owner.empty()) {
    return {Finding::kOk, "key", detail + "; no file has it, which is fine for one host",
            "For two, run 'sudo sdr-rdma key export | ssh HOST sudo sdr-rdma key import'."};
  }
  if (!saved) {
    return {Finding::kWarning, "key", fmt::format("{}, its own, but {} is missing", detail, path),
            fmt::format("Outside a container, run 'sudo sdr-rdma key remove{}', or export the key "
                        "to save it.",
                        device_option(owner))};
  }
  if (const auto in_file = fingerprints_of(saved->secrets);
      in_file != held || owner != key_owner(device)) {
    return {Finding::kWarning, "key",
            fmt::format("{}, but has not loaded {} ({})", detail, path, join(in_file, ", ")),
            "Run 'sudo sdr-rdma apply', or the key changes at the next boot."};
  }
  return {Finding::kOk, "key", detail + ", from " + path};
}

Finding check_cipher(const std::string& driver) {
  const std::string detail = "AES-GCM runs on " + driver;
  if (!driver.starts_with("gcm_base(")) return {Finding::kOk, "cipher", detail};
  return {Finding::kWarning, "cipher", detail + ", the kernel's slow, generic code",
          "Load the CPU's driver, such as aesni_intel or ghash_ce, before sdr_rdma. Give a virtual "
          "machine the CPU's AES and carry-less multiply instructions."};
}

Finding check_peer_key(const Attributes& device, const Fingerprints& theirs, const PeerName& peer) {
  const Fingerprints ours = unpack_fingerprints(device.bytes(SDR_A_FINGERPRINTS));
  if (ours.empty()) {
    return {Finding::kProblem, "peer_key", "this end has no key to compare with the peer's",
            fmt::format("Run 'ssh {} sudo sdr-rdma key export | sudo sdr-rdma key import{}'.",
                        shell_word(peer.login), device_option(key_owner(device)))};
  }
  if (!theirs.empty() && std::ranges::count(ours, theirs[0]) > 0 &&
      std::ranges::count(theirs, ours[0]) > 0) {
    return {Finding::kOk, "peer_key", "each end takes the key that the other sends with"};
  }
  // A device's own key must not replace that of the peer's whole host.
  const bool own = device.has(SDR_A_OWN_KEYS);
  auto advice = fmt::format(
      "Whoever has the key can read and write all that the group does, and anyone can send this "
      "answer. Only if the host is yours and belongs in the group, run 'sudo sdr-rdma key export{} "
      "| ssh {} sudo sdr-rdma key import{}'.",
      device_option(key_owner(device)), shell_word(peer.login), device_option(own ? peer.gid : ""));
  if (!own) {
    advice += fmt::format(" If its device has a key of its own, add{}.", device_option(peer.gid));
  }
  return {Finding::kProblem, "peer_key",
          theirs.empty() ? "the peer has no key"
                         : fmt::format("the peer has a different key: it has {}, and this end {}",
                                       join(theirs, " and "), join(ours, " and ")),
          advice};
}

Finding check_clock(Duration ahead, Duration rtt) {
  const auto setting = read_attribute(parameter_path("max_clock_skew")).value_or("120");
  const Duration limit = parse_duration(setting, 1s);
  const Duration skew = std::chrono::abs(ahead);
  const auto detail = fmt::format("the peer's clock is {} {}", format_duration(skew),
                                  ahead < 0s ? "behind" : "ahead");
  if (skew <= limit + rtt / 2) return {Finding::kOk, "clock", detail};
  return {Finding::kProblem, "clock",
          fmt::format("{}; beyond max_clock_skew ({} s), UD and rdma_cm fail", detail, setting),
          kSetClocks};
}

}  // namespace

void check_key_file(Findings& findings) {
  try {
    read_key_file(kKeyPath);
  } catch (const RefusedKeyFile& error) {
    findings.push_back(refusal(error));
  } catch (const SystemError& error) {
    if (error.code() != EACCES) findings.push_back(refusal(error));
  }
}

void check_sealing(const Attributes& device, Findings& findings) {
  const std::string name = device.text(SDR_A_DEVICE_NAME);
  if (device.number(SDR_A_ENCRYPTION)) {
    findings.push_back(check_key(device));
    findings.push_back(check_cipher(device.text(SDR_A_CIPHER)));
  } else {
    findings.push_back({Finding::kWarning, "encryption",
                        "it is off: anyone on the path can read and write memory through " + name,
                        "Unless the network is trusted or encrypted, turn it on at both ends."});
  }
  auto counters = counters_of(device);
  for (const auto& drop : kDrops) {
    if (const auto count = counters[drop.counter]) {
      findings.push_back({Finding::kWarning, "drops",
                          fmt::format("{} has dropped {} packets {} ({})", name, count,
                                      drop.packets, drop.counter),
                          drop.advice});
    }
  }
}

void check_peer_sealing(const Attributes& device, const Probe::Reply& reply, const PeerName& peer,
                        Findings& findings) {
  if (!reply.sealing) return;
  const bool is_on = device.number(SDR_A_ENCRYPTION);
  if (is_on != reply.sealing->encryption) {
    const std::string command = is_on ? on_peer(peer, turn_on_command()) : turn_on_command();
    findings.push_back(
        {Finding::kProblem, "peer_mode",
         is_on ? "encryption is on here, and off at the peer"
               : "encryption is off here, and on at the peer",
         fmt::format("Run '{}' while that host has no QP connected, and take 'encryption = off' "
                     "out of its /etc/sdr-rdma.conf.",
                     command)});
  } else if (is_on) {
    findings.push_back(check_peer_key(device, reply.sealing->fingerprints, peer));
    findings.push_back(check_clock(reply.sealing->clock_ahead, reply.rtt));
  }
}

}  // namespace sdr
