# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
find_package(nlohmann_json REQUIRED)

add_executable(sdr_cni_tests request_test.cpp)
add_dependencies(sdr_cni_tests sdr_cni)
target_compile_definitions(sdr_cni_tests PRIVATE SDR_CNI_PLUGIN="$<TARGET_FILE:sdr_cni>")
target_compile_options(sdr_cni_tests PRIVATE -O0 -g1)
target_link_libraries(sdr_cni_tests PRIVATE sdr_tools_common nlohmann_json::nlohmann_json
                                            GTest::gtest_main)
gtest_discover_tests(sdr_cni_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
