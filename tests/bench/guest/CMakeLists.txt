# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(sdr_idle idle.cpp)
add_executable(sdr_tls tls.cpp)

add_executable(sdr_flows flows/main.cpp flows/rdma.cpp flows/tcp.cpp)
target_link_libraries(sdr_flows PRIVATE sdr_verbs_lib CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(sdr_rounds rounds.cpp)
target_link_libraries(sdr_rounds PRIVATE sdr_verbs_lib)

add_library(sdr_nap MODULE nap.cpp)
add_library(sdr_over_tcp MODULE over_tcp.cpp)
