// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Writes the tables of a Markdown page from benchmark figures.
//
// Such a table follows a comment with the heading of its first column, and then a rule a line:
//
//     <!-- figures: Mb/s
//     demo @ 100 Mb/s, 180 ms, (.*) @ (.*) @ $1 @ $2
//     -->
//
// A rule has a benchmark, patterns for the whole case and peer, and the row and column for each
// figure that matches. $N stands for a group of the two patterns.
#pragma once

#include "table.h"

namespace sdr::report {

// A table stays as it is unless each of its benchmarks has figures. A rule that then matches
// nothing is an error.
std::string with_figures(const std::string& page, const std::vector<Figure>& figures);

}  // namespace sdr::report
