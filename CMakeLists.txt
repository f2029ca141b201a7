# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# User space: the provider, the tools and the test programs. The Makefile drives this file.
cmake_minimum_required(VERSION 3.22)
project(sdr_rdma VERSION 0.1.0 LANGUAGES C CXX)

option(SDR_TESTS "Build the test programs" ON)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
if(SDR_TESTS)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${PROJECT_SOURCE_DIR}/scripts/cached-compiler)
endif()
# A newer compiler's new warning must not stop someone who only installs.
add_compile_options(-Wall -Wextra $<$<BOOL:${SDR_TESTS}>:-Werror> -Wno-missing-field-initializers)

include(GNUInstallDirs)
include(cmake/requirements.cmake)

add_subdirectory(kernel)
add_subdirectory(providers/sdr)
add_subdirectory(userspace-tools)
if(SDR_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

# The modules' sources, which only "cmake --install --component dkms" installs.
set(dkms DESTINATION src/sdr-rdma-${PROJECT_VERSION} COMPONENT dkms EXCLUDE_FROM_ALL)
install(FILES dkms.conf Kbuild ${dkms})
install(DIRECTORY kernel ${dkms} USE_SOURCE_PERMISSIONS
        PATTERN CMakeLists.txt EXCLUDE PATTERN port/user EXCLUDE)
