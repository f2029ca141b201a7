// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sdr-rdma/commands.h"

int main(int argc, char** argv) {
  return sdr::Command::main(argc, argv, "sdr-rdma", "Sets up and diagnoses sdr_rdma devices.",
                            [](sdr::Command& root) {
                              sdr::add_device_commands(root);
                              sdr::add_doctor_command(root);
                              sdr::add_plan_command(root);
                              sdr::add_switch_command(root);
                            });
}
