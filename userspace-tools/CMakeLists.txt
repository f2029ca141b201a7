# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
file(GLOB common_sources CONFIGURE_DEPENDS common/*.cpp)
add_library(sdr_tools_common STATIC ${common_sources})
target_include_directories(sdr_tools_common PUBLIC . ${PROJECT_SOURCE_DIR}/kernel)
target_compile_definitions(sdr_tools_common PRIVATE SDR_VERSION="${PROJECT_VERSION}")
target_link_libraries(sdr_tools_common PUBLIC fmt::fmt
                      PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::TOOLS_NL)

# All of a tool but main() is a library, NAME_lib, which the unit tests link too.
function(sdr_add_tool name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name}_lib STATIC ${sources})
  target_link_libraries(${name}_lib PUBLIC sdr_tools_common PRIVATE ${ARGN})
  add_executable(${name} ${name}/main.cpp)
  target_link_libraries(${name} PRIVATE ${name}_lib)
  install(TARGETS ${name})
endfunction()

sdr_add_tool(sdr-rdma sdr_core sdr_library OpenSSL::Crypto PkgConfig::TOOLS_INIH PkgConfig::TOOLS_VERBS
             PkgConfig::TOOLS_RDMACM)
sdr_add_tool(rdma_stat)
sdr_add_tool(rdma_perf PkgConfig::TOOLS_VERBS Threads::Threads)

add_subdirectory(cni)
add_subdirectory(system)
install(FILES man/rdma_perf.1 man/rdma_stat.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES man/sdr-rdma.conf.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
install(FILES man/sdr-rdma.8 DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
install(FILES wireshark/sdr_rdma.lua DESTINATION ${CMAKE_INSTALL_DATADIR}/sdr-rdma)

# The loops that fill, add and check messages run while other messages are being timed.
set_source_files_properties(rdma_perf/allreduce.cpp rdma_perf/pattern.cpp
                            PROPERTIES COMPILE_OPTIONS -O3)
