# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The portable core on real threads: a benchmark, and a test under ThreadSanitizer.
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)

function(sdr_add_native name main core)
  add_executable(${name} ${ARGN} ${main} end.cpp link.cpp stream.cpp)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${core} sdr_crypto_port fmt::fmt CLI11::CLI11
                                        PkgConfig::ISAL Threads::Threads)
endfunction()

sdr_add_native(sdr_bench_threads scaling.cpp sdr_core_threads EXCLUDE_FROM_ALL)
sdr_add_native(sdr_bench_sealing sealing.cpp sdr_core_threads EXCLUDE_FROM_ALL)
add_dependencies(optimised sdr_bench_sealing sdr_bench_threads)

sdr_add_native(sdr_races races.cpp sdr_core_tsan)
target_compile_options(sdr_races PRIVATE -O1 -g1)
# ThreadSanitizer needs addresses that newer kernels randomise too widely.
add_test(NAME Races COMMAND setarch -R $<TARGET_FILE:sdr_races>)
add_test(NAME FullRaces COMMAND setarch -R $<TARGET_FILE:sdr_races> --rounds 600)
set_tests_properties(FullRaces PROPERTIES LABELS long)
set_tests_properties(Races FullRaces PROPERTIES ENVIRONMENT TSAN_OPTIONS=halt_on_error=1)
