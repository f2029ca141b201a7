# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
file(GLOB tools_test_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(sdr_tools_tests ${tools_test_sources})
target_compile_definitions(sdr_tools_tests PRIVATE SDR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(sdr_tools_tests PRIVATE -O0)
target_link_libraries(sdr_tools_tests PRIVATE sdr-rdma_lib rdma_perf_lib rdma_stat_lib
                      GTest::gtest_main)
gtest_discover_tests(sdr_tools_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
