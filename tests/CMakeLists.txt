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

foreach(check lintian dkms)
  add_test(NAME Packages.${check} COMMAND ${PROJECT_SOURCE_DIR}/scripts/test-debs ${check})
  set_tests_properties(Packages.${check} PROPERTIES LABELS full ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})
endforeach()
