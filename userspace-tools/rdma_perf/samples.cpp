// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rdma_perf/samples.h"

#include <algorithm>
#include <cmath>

namespace sdr::perf {

void add_percentiles(Record& record, std::vector<Duration> times) {
  std::sort(times.begin(), times.end());
  double sum_ns = 0;
  for (const auto time : times) sum_ns += static_cast<double>(time.count());
  const auto per_mille = [&](std::size_t share) {
    return times[(times.size() * share + 999) / 1000 - 1];
  };
  record.count("samples", times.size())
      .duration("min", times.front())
      .duration("mean", Duration(std::llround(sum_ns / static_cast<double>(times.size()))))
      .duration("p50", per_mille(500))
      .duration("p90", per_mille(900))
      .duration("p99", per_mille(990))
      .duration("p999", per_mille(999))
      .duration("max", times.back());
}

}  // namespace sdr::perf
