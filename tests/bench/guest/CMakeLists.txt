# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(sdr_idle idle.cpp)

add_executable(sdr_report report.cpp)
target_link_libraries(sdr_report PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

add_executable(sdr_incast incast.cpp)
target_link_libraries(sdr_incast PRIVATE sdr_verbs_lib)

add_executable(sdr_rounds rounds.cpp)
target_link_libraries(sdr_rounds PRIVATE sdr_verbs_lib)
