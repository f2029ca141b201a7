// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "table.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

namespace sdr::report {
namespace {

using Line = std::vector<std::string>;

Figure to_figure(const nlohmann::json& json) {
  Figure figure{.bench = json.at("bench"),
                .name = json.at("case"),
                .peer = json.at("peer"),
                .unit = json.at("unit"),
                .where = json.at("where"),
                .value = {},
                .text = "failed",
                .missed = json.value("missed", false)};
  const nlohmann::json& value = json.at("value");
  if (value.is_string())
    figure.text = value;
  else if (!value.is_null())
    figure.value = value.get<double>();
  return figure;
}

std::size_t position(Line& list, const std::string& item) {
  const std::size_t index = std::ranges::find(list, item) - list.begin();
  if (index == list.size()) list.push_back(item);
  return index;
}

// Three digits, or more before the point. A whole number has no point.
std::string show(const Figure& figure) {
  if (!figure.value) return figure.text;
  const double number = *figure.value;
  if (number == std::round(number)) return fmt::format("{:.0f}", number);
  const int magnitude = static_cast<int>(std::floor(std::log10(std::abs(number))));
  return fmt::format("{:.{}f}", number, std::clamp(2 - magnitude, 0, 2));
}

std::string show(const std::vector<Figure>& figures) {
  const auto [least, most] = std::ranges::minmax(figures, {}, &Figure::value);
  std::string text = show(least);
  if (show(most) != text) text += " to " + show(most);
  return std::ranges::any_of(figures, &Figure::missed) ? "**" + text + "**" : text;
}

}  // namespace

std::vector<Figure> parse_figures(const std::string& lines, const std::string& source) {
  std::vector<Figure> figures;
  std::istringstream stream(lines);
  std::string line;
  for (int number = 1; std::getline(stream, line); ++number) {
    try {
      if (!line.empty()) figures.push_back(to_figure(nlohmann::json::parse(line)));
    } catch (const nlohmann::json::exception& error) {
      throw std::runtime_error(fmt::format("{}:{}: {}", source, number, error.what()));
    }
  }
  return figures;
}

void Table::add(const std::string& row, const std::string& column, const Figure& figure) {
  cells_[{position(rows_, row), position(columns_, column)}].push_back(figure);
}

std::string Table::markdown(bool aligned) const {
  std::vector<Line> lines{{corner_}, Line(1 + columns_.size(), "---")};
  lines[0].insert(lines[0].end(), columns_.begin(), columns_.end());
  for (const std::string& row : rows_) lines.emplace_back(1 + columns_.size()).front() = row;
  for (const auto& [at, figures] : cells_) lines[2 + at.first][1 + at.second] = show(figures);

  std::vector<std::size_t> widths(lines[0].size());
  for (const Line& line : lines)
    for (std::size_t i = 0; aligned && i < line.size(); ++i)
      widths[i] = std::max(widths[i], line[i].size());
  std::string text;
  for (const Line& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i)
      text += fmt::format("| {:<{}} ", line[i], widths[i]);
    text += "|\n";
  }
  return text;
}

}  // namespace sdr::report
