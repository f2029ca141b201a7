// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Prints benchmark figures, given as JSON lines, as Markdown tables: one table for each benchmark
// and place, one row for each case, one column for each peer. All keep the order of the input.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace {

using Line = std::vector<std::string>;

template <typename T>
std::size_t position(std::vector<T>& list, const T& item) {
  const std::size_t index = std::find(list.begin(), list.end(), item) - list.begin();
  if (index == list.size()) list.push_back(item);
  return index;
}

// At least three significant digits, and no exponent.
std::string format_value(const nlohmann::json& value) {
  if (value.is_null()) return "failed";
  if (value.is_string()) return value;
  const auto number = value.get<double>();
  if (number == 0 || !std::isfinite(number)) return fmt::format("{:.0f}", number);
  const int magnitude = static_cast<int>(std::floor(std::log10(std::abs(number))));
  return fmt::format("{:.{}f}", number, std::max(0, 2 - magnitude));
}

class Table {
 public:
  void add(const nlohmann::json& figure) {
    const auto row = position(rows_, Row{figure.at("case"), figure.at("unit")});
    const auto column = position(peers_, figure.at("peer").get<std::string>());
    if (!cells_.emplace(std::pair{row, column}, format_value(figure.at("value"))).second) {
      throw std::runtime_error("this figure was already given");
    }
  }

  void print() const {
    const auto lines = layout();
    std::vector<std::size_t> widths(lines.front().size());
    for (const auto& line : lines) {
      for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
    }
    Line rule;
    for (const auto width : widths) rule.emplace_back(width, '-');
    print_line(lines.front(), widths);
    print_line(rule, widths);
    for (const auto& line : std::span{lines}.subspan(1)) print_line(line, widths);
  }

 private:
  using Row = std::pair<std::string, std::string>;  // The case and its unit.
  static constexpr std::size_t kLabelColumns = 2;
  static constexpr std::size_t kMaxPeers = 7;

  // One figure a line, where the columns would be many and mostly empty.
  std::vector<Line> long_layout() const {
    std::vector<Line> lines{{"case", "figure", "value", "unit"}};
    for (const auto& [at, text] : cells_)
      lines.push_back({rows_[at.first].first, peers_[at.second], text, rows_[at.first].second});
    return lines;
  }

  std::vector<Line> layout() const {
    if (peers_.size() > kMaxPeers) return long_layout();
    std::vector<Line> lines{{"case", "unit"}};
    lines[0].insert(lines[0].end(), peers_.begin(), peers_.end());
    for (const auto& [name, unit] : rows_) {
      lines.push_back({name, unit});
      lines.back().resize(kLabelColumns + peers_.size());
    }
    for (const auto& [at, text] : cells_) lines[1 + at.first][kLabelColumns + at.second] = text;
    return lines;
  }

  static void print_line(const Line& line, const std::vector<std::size_t>& widths) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      if (i < kLabelColumns) {
        fmt::print("| {:<{}} ", line[i], widths[i]);
      } else {
        fmt::print("| {:>{}} ", line[i], widths[i]);
      }
    }
    fmt::print("|\n");
  }

  std::vector<Row> rows_;
  std::vector<std::string> peers_;
  std::map<std::pair<std::size_t, std::size_t>, std::string> cells_;
};

class Report {
 public:
  void read(const char* path) {
    std::ifstream file(path);
    if (!file) throw std::runtime_error(fmt::format("cannot read {}", path));
    std::string line;
    for (int number = 1; std::getline(file, line); ++number) {
      try {
        if (!line.empty()) add(nlohmann::json::parse(line));
      } catch (const std::exception& error) {
        throw std::runtime_error(fmt::format("{}:{}: {}", path, number, error.what()));
      }
    }
  }

  void print() const {
    if (titles_.empty()) throw std::runtime_error("there are no figures");
    for (const auto& title : titles_) {
      fmt::print("\n{}\n\n", title);
      tables_.at(title).print();
    }
  }

 private:
  void add(const nlohmann::json& figure) {
    const auto title = fmt::format("{} ({})", figure.at("bench").get<std::string>(),
                                   figure.at("where").get<std::string>());
    position(titles_, title);
    tables_[title].add(figure);
  }

  std::vector<std::string> titles_;
  std::map<std::string, Table> tables_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    fmt::print(stderr, "Usage: sdr_report FILE.json...\n");
    return 2;
  }
  try {
    Report report;
    for (const char* path : std::span{argv + 1, argv + argc}) report.read(path);
    report.print();
  } catch (const std::exception& error) {
    fmt::print(stderr, "sdr_report: {}\n", error.what());
    return 1;
  }
}
