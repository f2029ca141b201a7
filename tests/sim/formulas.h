// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The chance that a group can be rebuilt, in floating point and apart from the core's arithmetic.
#pragma once

#include <cmath>

#include "sim/core.h"

namespace sdr::sim {

// For XOR, m must divide k.
inline double group_survival(sdr_code code, unsigned k, unsigned m, double p) {
  if (code == SDR_CODE_XOR) {
    const unsigned n = k / m + 1;
    return std::pow(std::pow(1 - p, n) + n * p * std::pow(1 - p, n - 1), m);
  }
  double sum = 0, ways = 1;
  for (unsigned i = 0; i <= m; ways = ways * (k + m - i) / (i + 1), ++i)
    sum += ways * std::pow(p, i) * std::pow(1 - p, k + m - i);
  return sum;
}

}  // namespace sdr::sim
