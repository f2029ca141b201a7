# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Programs on other projects' libraries, for tests/guest/{mpi,gloo}.sh. Nothing else needs them.
pkg_check_modules(OPENMPI QUIET IMPORTED_TARGET ompi-c)
if(OPENMPI_FOUND)
  add_executable(sdr_mpi_allreduce mpi_allreduce.cpp)
  target_compile_definitions(sdr_mpi_allreduce PRIVATE OMPI_SKIP_MPICXX)
  target_link_libraries(sdr_mpi_allreduce PRIVATE PkgConfig::OPENMPI)
else()
  message(STATUS "Not building sdr_mpi_allreduce: Open MPI (libopenmpi-dev) is missing")
endif()

find_package(Gloo QUIET)
if(Gloo_FOUND)
  add_executable(sdr_gloo_allreduce gloo_allreduce.cpp)
  target_link_libraries(sdr_gloo_allreduce PRIVATE gloo)
else()
  message(STATUS "Not building sdr_gloo_allreduce: Gloo (libgloo-dev) is missing")
endif()

# For tests/guest/{rds,smc}.sh.
find_package(Threads REQUIRED)
add_executable(sdr_rds rds.cpp)
target_link_libraries(sdr_rds PRIVATE sdr_tools_common)
add_executable(sdr_smc smc.cpp)
target_link_libraries(sdr_smc PRIVATE sdr_tools_common Threads::Threads)
