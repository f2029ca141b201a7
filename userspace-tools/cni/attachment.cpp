// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cni/attachment.h"

#include <net/if.h>
#include <openssl/sha.h>

#include <array>
#include <chrono>
#include <thread>

#include "cni/failure.h"
#include "cni/netns.h"
#include "common/encoding.h"
#include "common/module.h"
#include "common/text.h"
#include "sdr-rdma/links.h"
#include "sdr-rdma/modprobe.h"

namespace sdr::cni {
namespace {

using namespace std::chrono_literals;

// IPv6 takes up to two seconds to find that an address has no duplicate, and a busy node longer.
constexpr auto kPatience = 10s;

// Among a thousand pods, 48 bits give one ADD in 10^11 a name that is taken, and it fails.
std::string device_name(const Attachment& attachment) {
  const std::string text =
      join({attachment.network, attachment.container, attachment.interface}, "/");
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash;
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), hash.data());
  return "sdr_" + to_hex({reinterpret_cast<const char*>(hash.data()), 6});
}

// Repeats `work` while the kernel refuses it.
void persist(const std::function<void()>& work) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (true) {
    try {
      return work();
    } catch (const SystemError& error) {
      if (std::chrono::steady_clock::now() > deadline) {
        throw Failure(Code::kTryAgain, "{}", error.what());
      }
    }
    std::this_thread::sleep_for(50ms);
  }
}

// The module's folder is there from the start of its loading, which another ADD may be doing.
bool module_is_live() { return read_attribute("/sys/module/sdr_rdma/initstate") == "live"; }

void modprobe_all(std::vector<std::string> arguments) {
  if (module_is_live() && exists("/dev/infiniband/rdma_cm")) return;
  arguments.insert(arguments.end(), {"--all", "ib_uverbs", "rdma_ucm"});
  if (!module_is_live()) arguments.emplace_back("sdr_rdma");
  if (!modprobe(arguments)) {
    throw Failure(Code::kNotAvailable,
                  "cannot load sdr_rdma, ib_uverbs and rdma_ucm; run 'sdr-rdma up' on the node to "
                  "see why");
  }
}

// In this network namespace.
std::optional<Attributes> find_device(const std::string& name) {
  if (!module_is_live()) return std::nullopt;
  for (const auto& device : dump(SDR_CMD_GET_DEVICE)) {
    if (device.text(SDR_A_DEVICE_NAME) == name) return device;
  }
  return std::nullopt;
}

// The device may go by itself meanwhile, and the kernel's list skips one when others go.
void remove_if_present(const std::string& name) {
  persist([&] {
    if (find_device(name)) delete_link(name);
  });
}

void require_interface(const Attachment& attachment) {
  if (if_nametoindex(attachment.interface.c_str()) == 0) {
    throw Failure(Code::kInvalidVariable, "CNI_IFNAME '{}' is not an interface in {}",
                  attachment.interface, attachment.netns);
  }
}

// There is one once the address has become a GID.
std::string device_for(const Address& address) {
  if (const auto name = cm_device(address)) return *name;
  throw SystemError(EADDRNOTAVAIL, fmt::format("rdma_cm has no device for {}, which is missing or "
                                               "tentative",
                                               address.text()));
}

void require_usable(const Attachment& attachment, const std::string& name) {
  const auto device = find_device(name);
  if (!device) throw Error("{} has no device {}", attachment.netns, name);
  if (device->number(SDR_A_ENCRYPTION) && device->bytes(SDR_A_FINGERPRINTS).empty()) {
    throw Error("the node has no key; run 'sdr-rdma doctor' there to see why");
  }
  for (const auto& address : attachment.addresses) {
    std::string chosen;
    persist([&] { chosen = device_for(address); });
    if (chosen != name && !attachment.verbs_only) {
      throw Failure(Code::kOtherDeviceChosen,
                    "rdma_cm would use {0} for {1}, and not sdr_rdma; put the node's RDMA devices "
                    "in exclusive mode, or remove {0}, or set \"verbsOnly\": true if the pod's "
                    "programs do not use rdma_cm",
                    chosen, address.text());
    }
  }
}

}  // namespace

void add_device(const Attachment& attachment) {
  {
    const PodVisit visit(attachment.netns);
    require_interface(attachment);
  }
  // Loading applies the node's configuration, whose interfaces are not the pod's.
  modprobe_all({});
  const PodVisit visit(attachment.netns);
  const std::string name = device_name(attachment);
  add_link(name, attachment.interface);
  try {
    require_usable(attachment, name);
  } catch (const Error&) {
    remove_if_present(name);
    throw;
  }
}

void check_device(const Attachment& attachment) {
  const PodVisit visit(attachment.netns);
  require_interface(attachment);
  require_usable(attachment, device_name(attachment));
}

void remove_device(const Attachment& attachment) {
  std::optional<PodVisit> visit;
  try {
    visit.emplace(attachment.netns);
  } catch (const Failure&) {
    // The pod's namespace has gone, and takes the device with it.
    return;
  }
  remove_if_present(device_name(attachment));
}

void check_modules() { modprobe_all({"--dry-run"}); }

}  // namespace sdr::cni
