// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The files that keep keys across a boot. Each holds one token.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "common/error.h"
#include "common/file.h"
#include "sdr-rdma/keyring.h"

namespace sdr {

inline constexpr char kKeyPath[] = "/etc/sdr-rdma.key";
inline constexpr char kDeviceKeyFolder[] = "/etc/sdr-rdma.key.d";

// Here and in module_keys.h, an empty device name stands for the host.
std::string key_path(const std::string& device);

// Its first line is the cause, and its second the remedy.
class RefusedKeyFile : public Error {
 public:
  using Error::Error;
};

// Nothing if there is no such file. A file that this user may not read is a SystemError.
std::optional<Keyring> read_key_file(const std::string& path, uid_t owner = 0);

// The two changes reach the disk whole or not at all. They need the lock.
void write_key_file(const std::string& path, const Keyring& keyring);
void remove_key_file(const std::string& path);

// Waits until no other command is at the key files or the module's keys. Closing releases it.
Descriptor lock_keys();

}  // namespace sdr
