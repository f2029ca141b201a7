// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Adds, removes and finds devices, as "rdma link" does.
#pragma once

#include <optional>
#include <string>

#include "common/address.h"

namespace sdr {

// The code of its SystemError is ENOTUNIQ if the name is taken, and EEXIST if the interface is.
void add_link(const std::string& name, const std::string& interface,
              const std::string& type = "sdr");
void delete_link(const std::string& name);

// The interface of any driver's device, if it is in this network namespace.
std::optional<std::string> link_interface(const std::string& name);
// Our device for that interface.
std::optional<std::string> device_on(const std::string& interface);
// The device, of any driver, that rdma_cm takes for a local address.
std::optional<std::string> cm_device(const Address& address);

// Where the module puts a device that is added on `interface`: beneath any VLANs, if that is in
// this network namespace.
std::string device_interface(const std::string& interface);

}  // namespace sdr
