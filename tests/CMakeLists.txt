# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(unit)
add_subdirectory(sim)
add_subdirectory(fuzz)
add_subdirectory(verbs)
add_subdirectory(net)
add_subdirectory(bench)
add_subdirectory(bench/guest)
add_subdirectory(apps)

add_test(NAME Released.Constants COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/released/check-constants)
foreach(kernel backports arm64)
  add_test(NAME Builds.${kernel}
           COMMAND ${PROJECT_SOURCE_DIR}/scripts/build-modules ${kernel} -s W=1 KCFLAGS=-Werror)
  set_tests_properties(Builds.${kernel} PROPERTIES LABELS full ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})
endforeach()
add_test(NAME Builds.ProviderAbi COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-provider-abi debian13)
add_test(NAME Builds.NeonCodec COMMAND ${PROJECT_SOURCE_DIR}/scripts/test-arm64)
set_tests_properties(Builds.ProviderAbi Builds.NeonCodec
                     PROPERTIES LABELS full ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})
foreach(check lintian dkms)
  add_test(NAME Packages.${check} COMMAND ${PROJECT_SOURCE_DIR}/scripts/test-debs ${check})
  set_tests_properties(Packages.${check} PROPERTIES LABELS full ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})
endforeach()
