// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "page.h"

#include <algorithm>
#include <regex>
#include <sstream>

#include "common/text.h"

namespace sdr::report {
namespace {

constexpr std::string_view kOpening = "<!-- figures:", kClosing = "-->";

struct Rule {
  std::string line, bench;
  std::regex pattern;  // Of the case and the peer, on two lines.
  std::string row, column;
};

Rule parse_rule(const std::string& line) {
  const std::vector<std::string> parts = split(line, "@");
  if (parts.size() != 5) throw std::runtime_error("this rule does not have five parts: " + line);
  return {line, parts[0], std::regex("(?:" + parts[1] + ")\n(?:" + parts[2] + ")"), parts[3],
          parts[4]};
}

void apply(const Rule& rule, const std::vector<Figure>& figures, Table& table) {
  bool matched = false;
  for (const Figure& figure : figures) {
    const std::string key = figure.name + "\n" + figure.peer;
    std::smatch match;
    if (figure.bench != rule.bench || !std::regex_match(key, match, rule.pattern)) continue;
    table.add(match.format(rule.row), match.format(rule.column), figure);
    matched = true;
  }
  if (!matched) throw std::runtime_error("no figure matches this rule: " + rule.line);
}

}  // namespace

std::string with_figures(const std::string& page, const std::vector<Figure>& figures) {
  const auto was_run = [&](const Rule& rule) {
    return std::ranges::find(figures, rule.bench, &Figure::bench) != figures.end();
  };
  std::istringstream in(page);
  std::string out, line;
  const auto copy_line = [&] { return std::getline(in, line) && (out += line + "\n", true); };

  while (copy_line()) {
    if (!line.starts_with(kOpening)) continue;
    Table table{std::string(trim(std::string_view(line).substr(kOpening.size())))};
    std::vector<Rule> rules;
    while (copy_line() && line != kClosing) rules.push_back(parse_rule(line));
    if (!std::ranges::all_of(rules, was_run)) continue;
    for (const Rule& rule : rules) apply(rule, figures, table);
    while (in.peek() == '|') std::getline(in, line);
    out += table.markdown(false);
  }
  return out;
}

}  // namespace sdr::report
