// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A chained CNI plugin that gives a pod's interface an sdr_rdma device.
#include <iostream>

#include "cni/failure.h"
#include "cni/request.h"

namespace {

using namespace sdr::cni;

// Null if the operation has no result. Sets `version` as soon as it is known.
Json serve(std::string& version) {
  const Operation operation = read_operation();
  const Json config = read_config(operation);
  version = version_of(config, operation);
  if (operation == Operation::kVersion) {
    return {{"cniVersion", version}, {"supportedVersions", kVersions}};
  }
  const Attachment attachment = read_attachment(config, operation);
  if (operation == Operation::kAdd) {
    add_device(attachment);
    Json result = config.at("prevResult");
    result.emplace("cniVersion", version);
    return result;
  }
  if (operation == Operation::kDel) remove_device(attachment);
  if (operation == Operation::kCheck) check_device(attachment);
  if (operation == Operation::kStatus) check_modules();
  // GC has nothing to collect: a stale attachment's namespace has gone, and its device with it.
  return nullptr;
}

bool print(const Json& value) {
  return static_cast<bool>(std::cout << to_text(value) << std::endl);
}

}  // namespace

int main() {
  std::string version(kVersions.back());
  try {
    const Json result = serve(version);
    return result.is_null() || print(result) ? 0 : 1;
  } catch (const std::exception& error) {
    const auto* failure = dynamic_cast<const Failure*>(&error);
    print({{"cniVersion", version},
           {"code", failure ? failure->code() : Code::kDeviceFailure},
           {"msg", error.what()}});
    return 1;
  }
}
