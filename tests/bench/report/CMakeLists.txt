# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(sdr_report_lib STATIC page.cpp table.cpp)
target_compile_options(sdr_report_lib PUBLIC -O0)
target_link_libraries(sdr_report_lib PUBLIC sdr_tools_common fmt::fmt
                                     PRIVATE nlohmann_json::nlohmann_json)

add_executable(sdr_report main.cpp)
target_link_libraries(sdr_report PRIVATE sdr_report_lib CLI11::CLI11)

add_executable(sdr_report_tests page_test.cpp)
target_link_libraries(sdr_report_tests PRIVATE sdr_report_lib GTest::gtest_main)
gtest_discover_tests(sdr_report_tests DISCOVERY_MODE PRE_TEST)
