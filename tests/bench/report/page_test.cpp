// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "page.h"

#include <gtest/gtest.h>

namespace sdr::report {
namespace {

constexpr const char* kFigures = R"(
{"bench":"b","case":"1% loss, seed 1","peer":"ours","value":87.54,"unit":"%","where":"guest"}
{"bench":"b","case":"1% loss, seed 1","peer":"TCP","value":null,"unit":"%","where":"guest"}
{"bench":"b","case":"5% loss, seed 1","peer":"ours","value":1234.5,"unit":"%","where":"guest"}
{"bench":"b","case":"5% loss, seed 2","peer":"ours","value":7,"unit":"%","where":"guest","missed":true}
)";

std::string page(const std::string& rules, const std::string& table = "| old |\n| --- |\n") {
  return "Before.\n\n<!-- figures: path\n" + rules + "\n-->\n" + table + "\n| another |\n";
}

std::string written(const std::string& page) {
  return with_figures(page, parse_figures(kFigures, "b.json"));
}

TEST(Page, GetsItsTableFromTheFigures) {
  const std::string rule = "b @ (.*), seed . @ (ours|TCP) @ $1 @ $2";
  const std::string expected = page(rule,
                                    "| path | ours | TCP |\n"
                                    "| --- | --- | --- |\n"
                                    "| 1% loss | 87.5 | failed |\n"
                                    "| 5% loss | **7 to 1234** |  |\n");
  EXPECT_EQ(written(page(rule)), expected);
  EXPECT_EQ(written(page(rule, "")), expected);
  EXPECT_EQ(written(expected), expected);
}

TEST(Page, KeepsATableUnlessAllItsBenchmarksWereRun) {
  const std::string before = page("b @ .* @ .* @ row @ column\nother @ .* @ .* @ row @ column");
  EXPECT_EQ(written(before), before);
}

TEST(Page, RefusesARuleThatCannotFillItsRow) {
  EXPECT_THROW(written(page("b @ 1% loss @ ours @ row @ column")), std::runtime_error);
  EXPECT_THROW(written(page("b @ .* @ .* @ row")), std::runtime_error);
}

}  // namespace
}  // namespace sdr::report
