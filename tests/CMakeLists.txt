# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
find_package(GTest REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
include(GoogleTest)

# Benchmarks in user space and the long campaign, which the quick tier does not run.
add_custom_target(optimised)

add_subdirectory(crypto)
add_subdirectory(unit)
add_subdirectory(sim)
add_subdirectory(native)
add_subdirectory(fuzz)
add_subdirectory(verbs)
add_subdirectory(net)
add_subdirectory(opener)
add_subdirectory(cni)
add_subdirectory(bench EXCLUDE_FROM_ALL)
add_subdirectory(bench/guest)
add_subdirectory(bench/report)
add_subdirectory(apps)
add_subdirectory(libraries)

add_test(NAME Released.Constants COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/released/check-constants)
add_test(NAME Released.Flags
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/released/check-flags $<TARGET_FILE_DIR:sdr-rdma>)
add_test(NAME Install.Requirements COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/requirements)

# A label names the part of the full tier that a test belongs to.
function(sdr_add_full_script name part script)
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/scripts/${script} ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${part} ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})
endfunction()

sdr_add_full_script(Builds.backports builds build-modules backports -s W=1 KCFLAGS=-Werror)
sdr_add_full_script(Builds.arm64 builds build-modules arm64 -s W=1 KCFLAGS=-Werror)
sdr_add_full_script(Builds.ProviderAbi builds check-provider-abi debian13)
sdr_add_full_script(Builds.NeonCodec builds test-arm64)
sdr_add_full_script(Packages.lintian packages test-debs lintian)
sdr_add_full_script(Packages.dkms packages test-debs dkms)
sdr_add_full_script(Packages.two-boots packages ../tests/guest/two-boots)
sdr_add_full_script(Packages.kernels packages ../tests/install/kernels)
sdr_add_full_script(Packages.rpms packages ../tests/install/rpms)
sdr_add_full_script(Readme.12.source readme ../tests/guest/readme 12 source)
sdr_add_full_script(Readme.12.packages readme ../tests/guest/readme 12 packages)
sdr_add_full_script(Readme.13.source readme ../tests/guest/readme 13 source)
sdr_add_full_script(Readme.13.packages readme ../tests/guest/readme 13 packages)
sdr_add_full_script(Readme.WalkThrough readme ../tests/guest/walk-through)
sdr_add_full_script(PlantedFaults.Campaign planted plant-faults campaign --seeds 5000)

# The judge's floors are a little under what the controller reaches on these 240 networks.
set(judged --seeds 600 --max-packets 3e4 --median-goodput 98 --median-drops 0.9 --passed 76
           --fair 53 --p5-goodput 82)
add_test(NAME Judge COMMAND sdr_judge ${judged})
sdr_add_full_script(PlantedFaults.Judge planted plant-faults judge ${judged})
set_tests_properties(PlantedFaults.Campaign PlantedFaults.Judge PROPERTIES RESOURCE_LOCK build)
sdr_add_full_script(Coverage coverage coverage)
