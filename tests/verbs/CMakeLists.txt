# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Programs that need a device, and so run in a guest: see tests/guest/verbs*.sh.
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)
# Full debug information would double the time to compile.
add_compile_options(-O1 -g1)

add_library(sdr_verbs_lib STATIC lib/seccomp.cpp lib/traffic.cpp lib/verbs.cpp)
target_include_directories(sdr_verbs_lib PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(sdr_verbs_lib PUBLIC PkgConfig::IBVERBS Threads::Threads)

add_executable(sdr_verify verify/contention.cpp verify/mailbox.cpp verify/main.cpp
                          verify/mappings.cpp verify/mixed.cpp verify/scenario.cpp verify/units.cpp)
target_link_libraries(sdr_verify PRIVATE sdr_verbs_lib CLI11::CLI11)

add_executable(sdr_verbs_tests errors_test.cpp extended_test.cpp limits_test.cpp loads_test.cpp
                               memory_test.cpp offload_test.cpp outage_test.cpp queues_test.cpp
                               removal_test.cpp system_calls_test.cpp teardown_test.cpp
                               unreliable_test.cpp)
target_link_libraries(sdr_verbs_tests PRIVATE sdr sdr_verbs_lib GTest::gtest_main)

pkg_check_modules(RDMACM REQUIRED IMPORTED_TARGET librdmacm)
add_executable(sdr_connect connect.cpp)
target_link_libraries(sdr_connect PRIVATE sdr_verbs_lib PkgConfig::RDMACM CLI11::CLI11)

add_executable(sdr_witness witness.cpp)
target_link_libraries(sdr_witness PRIVATE sdr_verbs_lib)

add_executable(sdr_hog hog.cpp)
target_link_libraries(sdr_hog PRIVATE sdr_verbs_lib)
