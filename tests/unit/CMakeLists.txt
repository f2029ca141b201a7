# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Unit tests of the portable core, under ASan and UBSan.
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)

file(GLOB unit_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(sdr_unit_tests port.cpp ${unit_sources})
target_include_directories(sdr_unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(sdr_unit_tests PRIVATE SDR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(sdr_unit_tests PRIVATE -O1 -g1)
target_link_libraries(sdr_unit_tests PRIVATE sdr_core_checked sdr_crypto_port PkgConfig::ISAL
                                             GTest::gtest_main)
gtest_discover_tests(sdr_unit_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)

add_executable(sdr_model_tests port.cpp codec_test.cpp gfni512_model.c)
target_include_directories(sdr_model_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(sdr_model_tests PRIVATE -O1 -g1 -Wno-psabi -Wno-unused-parameter)
target_link_libraries(sdr_model_tests PRIVATE sdr_core PkgConfig::ISAL GTest::gtest_main)
gtest_discover_tests(sdr_model_tests TEST_FILTER */model DISCOVERY_MODE PRE_TEST)

add_subdirectory(tools)
