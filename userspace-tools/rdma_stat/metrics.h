// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Prometheus' text format, for the node exporter's textfile collector.
#pragma once

#include <string>
#include <vector>

#include "rdma_stat/survey.h"

namespace sdr::monitor {

std::string format_metrics(const std::vector<Port>& ports, bool module_is_loaded);

// A reader finds the old contents or the new, and never a part. After an Error it is as it was.
void replace_file(const std::string& path, const std::string& text);

}  // namespace sdr::monitor
