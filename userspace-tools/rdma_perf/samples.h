// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The statistics of a test's times.
#pragma once

#include <vector>

#include "common/record.h"

namespace sdr::perf {

// Adds the least, mean, largest and nearest-rank percentiles of at least one time.
void add_percentiles(Record& record, std::vector<Duration> times);

}  // namespace sdr::perf
