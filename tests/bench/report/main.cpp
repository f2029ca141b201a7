// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <fmt/format.h>
#include <CLI/CLI.hpp>
#include <fstream>
#include <set>

#include "common/file.h"
#include "page.h"

namespace sdr::report {
namespace {

// With more, the columns would be mostly empty.
constexpr std::size_t kMaxPeers = 7;

void print(const std::vector<Figure>& figures) {
  std::set<std::string> peers;
  for (const Figure& figure : figures) peers.insert(figure.peer);
  Table table("case");
  for (const Figure& figure : figures) {
    if (peers.size() > kMaxPeers)
      table.add(fmt::format("{}: {} ({})", figure.name, figure.peer, figure.unit), "value", figure);
    else
      table.add(fmt::format("{} ({})", figure.name, figure.unit), figure.peer, figure);
  }
  fmt::print("\n{} ({})\n\n{}", figures[0].bench, figures[0].where, table.markdown(true));
}

void rewrite(const std::string& page, const std::vector<Figure>& figures) {
  const std::string before = read_file(page), after = with_figures(before, figures);
  if (after == before) return;
  if (!(std::ofstream(page) << after << std::flush))
    throw std::runtime_error("cannot write " + page);
  fmt::print("Rewrote {}\n", page);
}

int run(int argc, char** argv) {
  std::vector<std::string> files, pages;
  CLI::App app("Prints benchmark figures as tables, or writes them into Markdown pages.");
  app.add_option("FILE", files, "The figures of one benchmark, as JSON lines")->required();
  app.add_option("--pages", pages, "Rewrite the tables of these pages, and print none");
  CLI11_PARSE(app, argc, argv);

  std::vector<Figure> all;
  for (const std::string& file : files) {
    const std::vector<Figure> figures = parse_figures(read_file(file), file);
    if (pages.empty() && !figures.empty()) print(figures);
    all.insert(all.end(), figures.begin(), figures.end());
  }
  if (all.empty()) throw std::runtime_error("there are no figures");
  for (const std::string& page : pages) rewrite(page, all);
  return 0;
}

}  // namespace
}  // namespace sdr::report

int main(int argc, char** argv) {
  try {
    return sdr::report::run(argc, argv);
  } catch (const std::exception& error) {
    fmt::print(stderr, "sdr_report: {}\n", error.what());
    return 1;
  }
}
