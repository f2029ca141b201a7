// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// All that is known of a port with its flows and their paths, and of a QP.
#pragma once

#include <string>

#include "common/record.h"
#include "rdma_stat/survey.h"

namespace sdr::monitor {

Record describe_port(const Port& port, bool with_counters);
Record describe_qp(const Attributes& qp, const std::string& netns);

// Adds the code of a flow or a QP as the fields `name`, k and m.
void add_code(Record& record, const std::string& name, const Attributes& object);

}  // namespace sdr::monitor
