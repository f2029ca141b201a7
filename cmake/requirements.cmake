# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Finds what the provider and the tools need, and names all that is missing at once.

# need(NAME CONDITION...)
macro(need name)
  if(NOT (${ARGN}))
    string(APPEND missing "  ${name}\n")
  endif()
endmacro()

set(missing "")
set(oldest_GNU 11)
set(oldest_Clang 14)
need("GCC 11 or Clang 14, or later; ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}"
     CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL oldest_${CMAKE_CXX_COMPILER_ID})

find_package(PkgConfig REQUIRED)
pkg_check_modules(TOOLS_VERBS QUIET IMPORTED_TARGET libibverbs)
need("libibverbs, of rdma-core" TOOLS_VERBS_FOUND)
pkg_check_modules(TOOLS_RDMACM QUIET IMPORTED_TARGET librdmacm)
need("librdmacm, of rdma-core" TOOLS_RDMACM_FOUND)
pkg_check_modules(TOOLS_NL QUIET IMPORTED_TARGET libnl-genl-3.0)
need("libnl-genl 3" TOOLS_NL_FOUND)
pkg_check_modules(TOOLS_INIH QUIET IMPORTED_TARGET inih)
need("inih" TOOLS_INIH_FOUND)

find_package(CLI11 2.1 QUIET)
need("CLI11 2.1 or later" CLI11_FOUND)
find_package(fmt 8 QUIET)
need("fmt 8 or later" fmt_FOUND)
find_package(nlohmann_json 3.10 QUIET)
need("nlohmann/json 3.10 or later" nlohmann_json_FOUND)
find_package(OpenSSL 3 QUIET COMPONENTS Crypto)
need("OpenSSL 3 or later" OpenSSL_FOUND)
find_package(Threads REQUIRED)

if(missing)
  message(FATAL_ERROR "These are missing, and a library needs its headers too:\n${missing}"
                      "Documentation/installing.md names their packages.")
endif()
