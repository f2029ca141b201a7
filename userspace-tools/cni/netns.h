// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Moves the plugin between the node's network namespace and a pod's.
#pragma once

#include <string>

#include "common/file.h"

namespace sdr::cni {

// Made in the node's namespace, to which it returns.
class PodVisit {
 public:
  // A Failure if `path` is not a network namespace, or is the node's.
  explicit PodVisit(const std::string& path);
  ~PodVisit();

 private:
  Descriptor node_;
};

}  // namespace sdr::cni
