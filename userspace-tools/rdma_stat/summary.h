// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One line for each peer of each port, however many flows lead to it.
#pragma once

#include <string>
#include <vector>

#include "common/record.h"
#include "rdma_stat/survey.h"

namespace sdr::monitor {

std::string summary_table(const std::vector<Port>& ports);
std::vector<Record> summary_records(const std::vector<Port>& ports);

}  // namespace sdr::monitor
