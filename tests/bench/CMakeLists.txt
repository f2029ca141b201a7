# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Benchmarks that run in user space, on the optimised core.
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)

add_executable(sdr_bench_codec codec.cpp)
target_link_libraries(sdr_bench_codec PRIVATE sdr_core PkgConfig::ISAL CLI11::CLI11 fmt::fmt
                                              nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
