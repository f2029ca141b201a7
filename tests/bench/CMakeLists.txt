# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Benchmarks that run in user space, on the optimised core.
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)

add_executable(sdr_bench_codec codec.cpp)
target_include_directories(sdr_bench_codec PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(sdr_bench_codec PRIVATE sdr_core PkgConfig::ISAL CLI11::CLI11 fmt::fmt
                                              nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
add_dependencies(optimised sdr_bench_codec)

# Benchmarks in the simulator: sim_NAME.cpp becomes sdr_bench_NAME.
add_library(sdr_sim_bench STATIC EXCLUDE_FROM_ALL sim_bench.cpp)
target_link_libraries(sdr_sim_bench PUBLIC sdr_sim
                                    PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

function(sdr_add_sim_bench name)
  add_executable(sdr_bench_${name} sim_${name}.cpp)
  target_link_libraries(sdr_bench_${name} PRIVATE sdr_sim_bench)
  add_dependencies(optimised sdr_bench_${name})
endfunction()

sdr_add_sim_bench(bulk)
sdr_add_sim_bench(fabric)
sdr_add_sim_bench(networks)
sdr_add_sim_bench(policy)
sdr_add_sim_bench(start)

# Its own copy of the core comes first, so the linker takes nothing from the usual one.
get_target_property(core_sources sdr_core SOURCES)
get_target_property(core_options sdr_core COMPILE_OPTIONS)
add_library(sdr_core_watched OBJECT EXCLUDE_FROM_ALL ${core_sources})
target_link_libraries(sdr_core_watched PRIVATE sdr_core)
target_compile_options(sdr_core_watched PRIVATE ${core_options}
                       -include ${CMAKE_CURRENT_SOURCE_DIR}/watch_locks.h)
sdr_add_sim_bench(cost)
target_link_libraries(sdr_bench_cost PRIVATE sdr_core_watched)
