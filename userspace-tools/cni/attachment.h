// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The device of one pod's interface.
//
// Nothing is kept on disk. The device's name is a hash of the attachment, so a device is the
// attachment's if it has that name and is in the pod's namespace. The module removes a device
// with its interface, so none outlives its pod.
#pragma once

#include <string>
#include <vector>

#include "common/address.h"

namespace sdr::cni {

struct Attachment {
  std::string network;
  std::string container;
  std::string netns;
  std::string interface;
  // Those that earlier plugins gave the interface.
  std::vector<Address> addresses;
  // rdma_cm may choose another device.
  bool verbs_only = false;
};

// Returns once the device is usable, and leaves none if it fails.
void add_device(const Attachment& attachment);
void check_device(const Attachment& attachment);
// Succeeds if there is none.
void remove_device(const Attachment& attachment);

// Whether add_device() would find the modules. Loads nothing.
void check_modules();

}  // namespace sdr::cni
