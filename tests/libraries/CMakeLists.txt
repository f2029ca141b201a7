# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# For tests/guest/{provider,conda}.sh.
add_library(sdr_other_table MODULE other_table.cpp)

pkg_check_modules(UCX QUIET IMPORTED_TARGET ucx)
if(UCX_FOUND)
  add_executable(sdr_ucx_exchange ucx_exchange.cpp)
  target_include_directories(sdr_ucx_exchange PRIVATE ..)
  target_link_libraries(sdr_ucx_exchange PRIVATE PkgConfig::UCX)
else()
  message(STATUS "Not building sdr_ucx_exchange: UCX (libucx-dev) is missing")
endif()
