// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <sys/prctl.h>

#include <algorithm>
#include <cstdio>

#include "sdr-rdma/commands.h"
#include "sdr-rdma/token.h"

int main(int argc, char** argv) {
  // Keys pass through this process, and must not reach a core dump.
  prctl(PR_SET_DUMPABLE, 0);
  // A complaint about usage would repeat the argument.
  if (std::any_of(argv, argv + argc, sdr::resembles_token)) {
    std::fputs(
        "sdr-rdma: an argument looks like a key, which other users can see there. Pass keys on "
        "standard input, and rotate this one if it is in use.\n",
        stderr);
    return 2;
  }
  return sdr::Command::main(argc, argv, "sdr-rdma", "Sets up and diagnoses sdr_rdma devices.",
                            [](sdr::Command& root) {
                              sdr::add_device_commands(root);
                              sdr::add_demote_command(root);
                              sdr::add_map_command(root);
                              sdr::add_doctor_command(root);
                              sdr::add_key_commands(root);
                              sdr::add_plan_command(root);
                              sdr::add_switch_command(root);
                            });
}
