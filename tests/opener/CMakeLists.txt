# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# For tests/guest/sealing.sh. The opener checks Documentation/wire-format.md, so it follows that
# page alone and shares no code with the module.
find_package(fmt REQUIRED)
find_package(OpenSSL 3 REQUIRED)
pkg_check_modules(RDMACM REQUIRED IMPORTED_TARGET librdmacm)
add_compile_options(-O1 -g1)

add_library(sdr_opener STATIC capture.cpp crypto.cpp opener.cpp)
target_include_directories(sdr_opener PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(sdr_opener PUBLIC OpenSSL::Crypto)

add_executable(sdr_open open.cpp)
target_link_libraries(sdr_open PRIVATE sdr_opener)

add_executable(sdr_replay replay.cpp)
target_link_libraries(sdr_replay PRIVATE sdr_opener)

add_executable(sdr_marked marked.cpp)
target_link_libraries(sdr_marked PRIVATE sdr_verbs_lib PkgConfig::RDMACM fmt::fmt)

add_executable(sdr_opener_tests opener_test.cpp)
target_link_libraries(sdr_opener_tests PRIVATE sdr_opener GTest::gtest_main)
gtest_discover_tests(sdr_opener_tests)
