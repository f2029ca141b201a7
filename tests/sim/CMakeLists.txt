# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The simulator: sdr_sim is optimised; sdr_sim_checked runs under ASan and UBSan.
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)

file(GLOB sim_sources CONFIGURE_DEPENDS *.cpp)

function(sdr_add_sim name core)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${sim_sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/tests)
  # The core and its driver call each other, so the linker must search them together.
  target_link_libraries(${name} PUBLIC ${core} sdr_crypto fmt::fmt PkgConfig::ISAL
                                INTERFACE $<TARGET_FILE:${name}> $<TARGET_FILE:${core}>
                                          $<TARGET_FILE:sdr_crypto> OpenSSL::Crypto)
endfunction()

sdr_add_sim(sdr_sim sdr_core)
sdr_add_sim(sdr_sim_checked sdr_core_checked)
target_compile_definitions(sdr_sim_checked PUBLIC SDR_SIM_CHECKED)
# Under the sanitizers, this halves the time to compile.
target_compile_options(sdr_sim_checked PUBLIC -O1 -g1)

# For scripts/plant-faults, which writes a faulty copy of one file of the core.
function(sdr_add_faulty name sound)
  set(fault ${CMAKE_CURRENT_BINARY_DIR}/${name}-fault.c)
  file(APPEND ${fault} "")
  set_source_files_properties(${fault} PROPERTIES COMPILE_OPTIONS "-w;-fno-strict-aliasing")
  add_executable(sdr_${name}_faulty EXCLUDE_FROM_ALL $<TARGET_OBJECTS:${sound}> ${fault})
  target_link_libraries(sdr_${name}_faulty PRIVATE sdr_sim)
  set_target_properties(sdr_${name}_faulty PROPERTIES LINKER_LANGUAGE CXX)
endfunction()

# The fault campaign. The optimised one is for long runs.
file(GLOB campaign_sources CONFIGURE_DEPENDS campaign/*.cpp)
add_executable(sdr_campaign ${campaign_sources})
target_link_libraries(sdr_campaign PRIVATE sdr_sim_checked CLI11::CLI11)
add_executable(sdr_campaign_fast EXCLUDE_FROM_ALL ${campaign_sources})
target_link_libraries(sdr_campaign_fast PRIVATE sdr_sim CLI11::CLI11)
add_dependencies(optimised sdr_campaign_fast)
sdr_add_faulty(campaign sdr_campaign_fast)
foreach(first 1 151)
  add_test(NAME Campaign.From${first} COMMAND sdr_campaign --seed ${first} --seeds 150)
endforeach()
# In the first four, flows once crawled for good: under random loss, and when sprayed over a narrow hop.
# In the fifth, UC skips a message that has the same bytes as a later one. In the last, a QP fails
# while its connection waits for memory.
foreach(seed 31249 34808 60545 45048 179810 909379)
  add_test(NAME Campaign.Seed${seed} COMMAND sdr_campaign --seed ${seed} --seeds 1)
endforeach()
foreach(first 1 50001)
  add_test(NAME FullCampaign.From${first} COMMAND sdr_campaign_fast --seed ${first} --seeds 50000)
  set_tests_properties(FullCampaign.From${first} PROPERTIES LABELS campaign)
endforeach()

# The judge of congestion control.
file(GLOB judge_sources CONFIGURE_DEPENDS judge/*.cpp)
add_executable(sdr_judge ${judge_sources})
target_link_libraries(sdr_judge PRIVATE sdr_sim CLI11::CLI11)
add_dependencies(optimised sdr_judge)
sdr_add_faulty(judge sdr_judge)

# Suites whose names start with Full are the long ones.
file(GLOB case_sources CONFIGURE_DEPENDS cases/*_test.cpp)
add_executable(sdr_sim_tests ${case_sources})
target_link_libraries(sdr_sim_tests PRIVATE sdr_sim_checked GTest::gmock GTest::gtest_main)
gtest_discover_tests(sdr_sim_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     TEST_FILTER -Full*)
gtest_discover_tests(sdr_sim_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     TEST_FILTER Full* PROPERTIES LABELS long)
