// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr-rdma demote. Of the devices that have an address, rdma_cm takes the oldest, and it has no
// setting for that. So the other device is removed and created again.
#include <filesystem>
#include <map>
#include <memory>

#include "common/error.h"
#include "common/file.h"
#include "common/record.h"
#include "sdr-rdma/commands.h"
#include "sdr-rdma/links.h"

namespace sdr {
namespace {

namespace fs = std::filesystem;

// Empty if the link is missing.
fs::path target_of(const fs::path& link) {
  std::error_code ignored;
  return fs::canonical(link, ignored);
}

// The types of "rdma link add" that can rival us, by their devices' description.
bool recreate_link(const std::string& name, const fs::path& folder) {
  static const std::map<std::string, std::string> types{
      {"rxe", "rxe"}, {"Software iWARP stack", "siw"}, {"sdr_rdma", "sdr"}};
  const auto type = types.find(read_attribute(folder / "node_desc").value_or(""));
  if (type == types.end()) return false;
  const auto interface = link_interface(name);
  if (!interface) {
    throw Error("the interface of {} is in another network namespace; run this there", name);
  }
  delete_link(name);
  add_link(name, *interface, type->second);
  return true;
}

// A card's RDMA half is an auxiliary device, whose driver can be bound again without a break in
// its Ethernet half.
bool rebind_card(const fs::path& folder) {
  const fs::path card = target_of(folder / "device");
  bool found = false;
  for (const auto& part : list_folder(card)) {
    const fs::path driver = target_of(card / part / "driver");
    const fs::path module = target_of(driver / "module").filename();
    if (target_of(card / part / "subsystem").filename() != "auxiliary" || module.empty() ||
        !exists("/sys/module/ib_core/holders" / module)) {
      continue;
    }
    for (const char* step : {"unbind", "bind"}) {
      if (const int error = write_attribute(driver / step, part)) {
        throw system_error(fmt::format("write {} to {}", part, (driver / step).string()), error);
      }
    }
    found = true;
  }
  return found;
}

int demote(const std::string& name, bool json) {
  const fs::path folder = "/sys/class/infiniband/" + name;
  if (name.find('/') != name.npos || !exists(folder / "node_guid")) {
    throw Error("there is no RDMA device named '{}'", name);
  }
  if (!recreate_link(name, folder) && !rebind_card(folder)) {
    throw Error(
        "cannot create {} again by itself; unload its RDMA driver with 'modprobe -r', and load it "
        "again if you need it",
        name);
  }
  Record().name("demoted", name).print(json);
  return 0;
}

}  // namespace

void add_demote_command(Command& root) {
  const auto name = std::make_shared<std::string>();
  root.subcommand("demote", "Create another RDMA device again, so that rdma_cm prefers ours")
      .option({"device", "NAME", "A RoCE card's device, say; its programs are cut off",
               store(*name), true})
      .action([=](bool json) { return demote(*name, json); });
}

}  // namespace sdr
