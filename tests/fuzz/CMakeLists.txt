# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# libFuzzer comes with Clang alone, so the fuzzers are built in a second tree, with SDR_FUZZING on.
option(SDR_FUZZING "This tree builds the fuzzers, with Clang" OFF)
set(fuzzers packets parity rings config key_file)

if(SDR_FUZZING)
  target_compile_options(sdr_core_checked PRIVATE -fsanitize=fuzzer-no-link)
  add_library(sdr_live_flow STATIC live_flow.cpp)
  target_link_libraries(sdr_live_flow PUBLIC sdr_sim_checked)
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  foreach(name ${fuzzers})
    add_executable(sdr_fuzz_${name} ${name}.cpp)
    target_link_options(sdr_fuzz_${name} PRIVATE ${sanitizers})
  endforeach()
  target_link_libraries(sdr_fuzz_packets PRIVATE sdr_live_flow)
  target_link_libraries(sdr_fuzz_parity PRIVATE sdr_live_flow)

  set(kernel ${PROJECT_SOURCE_DIR}/kernel)
  target_sources(sdr_fuzz_rings PRIVATE ${kernel}/verbs/ring.c ${kernel}/verbs/slot.c)
  target_include_directories(sdr_fuzz_rings PRIVATE ${kernel} ${kernel}/port/user)
  target_compile_options(sdr_fuzz_rings PRIVATE ${sanitizers} -fno-strict-aliasing
                         -include ${CMAKE_CURRENT_SOURCE_DIR}/ring_port.h)

  set(tools ${PROJECT_SOURCE_DIR}/userspace-tools)
  set(parser sdr-rdma/config sdr-rdma/ini sdr-rdma/keys common/encoding common/error common/file
             common/record common/units)
  list(TRANSFORM parser REPLACE "(.+)" "${tools}/\\1.cpp")
  find_package(fmt REQUIRED)
  target_sources(sdr_fuzz_config PRIVATE ${parser})
  target_include_directories(sdr_fuzz_config PRIVATE ${tools} ${kernel} ${kernel}/port/user)
  target_compile_options(sdr_fuzz_config PRIVATE ${sanitizers} -O1 -g1)
  target_link_libraries(sdr_fuzz_config PRIVATE fmt::fmt inih)

  set(parser sdr-rdma/keyring sdr-rdma/secret sdr-rdma/token common/encoding common/error)
  list(TRANSFORM parser REPLACE "(.+)" "${tools}/\\1.cpp")
  target_sources(sdr_fuzz_key_file PRIVATE ${parser})
  target_include_directories(sdr_fuzz_key_file PRIVATE ${tools} ${kernel})
  target_compile_options(sdr_fuzz_key_file PRIVATE ${sanitizers} -O1 -g1)
  target_link_libraries(sdr_fuzz_key_file PRIVATE fmt::fmt crypto)
  return()
endif()

include(ExternalProject)
find_program(SDR_CLANG clang REQUIRED)
find_program(SDR_CLANGXX clang++ REQUIRED)
set(tree ${PROJECT_BINARY_DIR}/fuzz)
list(TRANSFORM fuzzers PREPEND sdr_fuzz_ OUTPUT_VARIABLE targets)
ExternalProject_Add(sdr_fuzzers
  SOURCE_DIR ${PROJECT_SOURCE_DIR}
  BINARY_DIR ${tree}
  CMAKE_ARGS -DCMAKE_C_COMPILER=${SDR_CLANG} -DCMAKE_CXX_COMPILER=${SDR_CLANGXX} -DSDR_FUZZING=ON
  BUILD_COMMAND ${CMAKE_COMMAND} --build ${tree} --target ${targets}
  BUILD_ALWAYS ON
  EXCLUDE_FROM_ALL ON
  INSTALL_COMMAND "")

# Only the tests need the second tree, so the first of them builds it.
add_test(NAME Fuzz.Build COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target sdr_fuzzers)
set_tests_properties(Fuzz.Build PROPERTIES FIXTURES_SETUP fuzzers LABELS fuzz)
foreach(name ${fuzzers})
  set(run ${tree}/bin/sdr_fuzz_${name} -len_control=0 -max_len=1024 -timeout=60)
  if(name STREQUAL config)
    list(APPEND run -seed_inputs=${PROJECT_SOURCE_DIR}/tests/unit/tools/released-full.conf)
  elseif(name STREQUAL key_file)
    list(APPEND run -seed_inputs=${PROJECT_SOURCE_DIR}/tests/unit/tools/released.key)
  endif()
  add_test(NAME Fuzz.${name} COMMAND ${run} -seed=1 -runs=1500)
  add_test(NAME FullFuzz.${name} COMMAND ${run} -max_total_time=900)
  set_tests_properties(Fuzz.${name} FullFuzz.${name} PROPERTIES FIXTURES_REQUIRED fuzzers
                                                                LABELS fuzz)
endforeach()
