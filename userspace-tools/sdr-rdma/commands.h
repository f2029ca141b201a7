// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The subcommands of sdr-rdma. Each function adds some to the command line.
#pragma once

#include "common/command_line.h"

namespace sdr {

// up, down, status, apply and load.
void add_device_commands(Command& root);
void add_demote_command(Command& root);
void add_doctor_command(Command& root);
void add_key_commands(Command& root);
void add_map_command(Command& root);
void add_plan_command(Command& root);
void add_switch_command(Command& root);

inline Command::Option config_option(std::string& path) {
  return {"-c,--config", "FILE", "In place of /etc/sdr-rdma.conf", store(path)};
}

}  // namespace sdr
