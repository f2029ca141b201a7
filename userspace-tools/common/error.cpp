// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "common/error.h"

#include <unistd.h>

#include <cstring>

namespace sdr {

SystemError system_error(const std::string& action, int error) {
  const bool needs_root = (error == EACCES || error == EPERM) && geteuid() != 0;
  return {error, fmt::format("cannot {}: {}{}", action, std::strerror(error),
                             needs_root ? "; run as root" : "")};
}

}  // namespace sdr
