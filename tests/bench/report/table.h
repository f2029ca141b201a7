// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Benchmark figures, and Markdown tables of them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace sdr::report {

struct Figure {
  std::string bench, name, peer, unit, where;
  std::optional<double> value;  // A run that failed has none.
  std::string text;             // In the place of a value.
  bool missed = false;          // Its goal.
};

// From one JSON object a line. An error starts with `source` and the line's number.
std::vector<Figure> parse_figures(const std::string& lines, const std::string& source);

// Rows and columns keep the order in which they were first given. A cell with several figures
// shows their range, and is bold if one of them missed its goal.
class Table {
 public:
  explicit Table(std::string corner) : corner_(std::move(corner)) {}

  void add(const std::string& row, const std::string& column, const Figure& figure);
  // With `aligned`, cells are padded for a terminal.
  std::string markdown(bool aligned) const;

 private:
  std::string corner_;
  std::vector<std::string> rows_, columns_;
  std::map<std::pair<std::size_t, std::size_t>, std::vector<Figure>> cells_;
};

}  // namespace sdr::report
