# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The portable core, compiled for user space from the same files as the module.
# sdr_core is optimised; sdr_core_checked runs under ASan and UBSan. The last two have
# real locks.
file(GLOB core_sources CONFIGURE_DEPENDS ec/*.c lib/*.c port/user/*.c rdma/*.c seal/*.c
     transport/*.c transport/*/*.c)
# Without the optimiser, GCC refuses to unroll the vector loops.
file(GLOB vector_sources ec/gf_*.c)
set_source_files_properties(${vector_sources} PROPERTIES COMPILE_OPTIONS -O2)

function(sdr_add_core name)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${core_sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/kernel
                                            ${PROJECT_SOURCE_DIR}/kernel/port/user)
  target_compile_options(${name} PRIVATE -fno-strict-aliasing -Wno-unused-parameter
                                         -Wno-sign-compare)
  target_compile_options(${name} PUBLIC ${ARGN})
  target_link_options(${name} PUBLIC ${ARGN})
endfunction()

sdr_add_core(sdr_core)
sdr_add_core(sdr_core_checked -fsanitize=address,undefined -fno-sanitize-recover=all)
sdr_add_core(sdr_core_threads -DSDR_THREADS)
sdr_add_core(sdr_core_tsan -DSDR_THREADS -fsanitize=thread)
